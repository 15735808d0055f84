"""What a user has said about a file, and how a reader asks for more."""

from typing import Any, NamedTuple

from gcl_env.core.errors import InputError, shown, unknown


class Settings(NamedTuple):
    """The options of `file(...)` that readers follow. None leaves the matter to the content."""

    encoding: str = "utf-8"
    skip: int = 0
    part: str | None = None
    format: str | None = None
    weight: int | str | bool | None = None
    separator: str | None = None
    header: bool | None = None
    columns: list[int | str] | None = None
    comments: bool | None = None
    missing: str | None = None
    lone_nodes: bool = False
    verbatim: bool = False


USED_UP = ""
"""What `part` becomes once it has chosen a file in an archive."""

Answers = dict[str, dict[str, Any]]
"""For each thing that may be true of a file, the settings that say so. The likeliest comes first."""

HEADER_OR_NOT: Answers = {"it is a header": {"header": True}, "it is not": {"header": False}}
TWO_MODE: Answers = {"its rows and columns are two kinds of node": {"format": "two_mode"}}


class Question(InputError):
    """A doubt about a file, with the settings that would end it."""

    def __init__(self, doubt: str, answers: Answers) -> None:
        super().__init__(doubt)
        self.answers = answers
        self.first_rows: list[str] = []


def chosen_part(names: list[str], what: str, settings: Settings) -> int:
    """Which of the files of an archive, the sheets of a workbook or the networks of a file is meant."""
    if not names:
        raise InputError(f"it holds no {what}")
    if settings.part and settings.part not in names:
        raise unknown("part", settings.part, names[:100])
    if settings.part == USED_UP and len(names) > 1:
        raise InputError(f"that file holds several {what}: unpack it first")
    if settings.part is None and len(names) > 1:
        raise Question(f"it holds several {what}", {f"you mean {shown(name)}": {"part": name} for name in names[:20]})
    return names.index(settings.part) if settings.part else 0
