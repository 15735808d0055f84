"""What a user has said about a file, and how a reader asks for more."""

from typing import Any, NamedTuple

from gcl_env.core.errors import InputError, shown, unknown
from gcl_env.core.notation import format_call
from gcl_env.core.options import as_text


class Settings(NamedTuple):
    """The options of `file(...)` that readers follow. None leaves the matter to the content."""

    encoding: str = "utf-8"
    skip: int = 0
    part: str | None = None
    format: str | None = None
    weight: int | str | bool | None = None
    negative: str | None = None
    directions: str | None = None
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
"""For each thing that may be true of a file, the settings that say so."""

HEADER_OR_NOT: Answers = {"the first row is a header": {"header": True}, "there is no header": {"header": False}}
MATRIX: Answers = {"it is an adjacency matrix": {"format": "matrix"}}
TWO_MODE: Answers = {"its rows and columns are two kinds of node": {"format": "two_mode"}}


class Question(InputError):
    """A doubt about a file, with the settings that would end it."""

    def __init__(self, doubt: str, answers: Answers) -> None:
        super().__init__(doubt)
        self.answers = answers
        self.first_rows: list[str] = []


class TooLarge(InputError):
    """More bytes than the reader was allowed."""


def chosen_part(names: list[str], what: str, settings: Settings) -> int:
    """Which of the files of an archive, the sheets of a workbook or the networks of a file is meant."""
    if not names:
        raise InputError(f"it holds no {what}")
    if "" in names or len(set(names)) < len(names):
        names = [str(number + 1) for number in range(len(names))]
    if settings.part and settings.part not in names:
        raise unknown("part", settings.part, names[:100])
    if settings.part == USED_UP and len(names) > 1:
        raise InputError(f"that file holds several {what}: unpack it first")
    if settings.part is None and len(names) > 1:
        raise Question(f"it holds several {what}", {f"you mean {shown(name)}": {"part": name} for name in names[:20]})
    return names.index(settings.part) if settings.part else 0


def refusal(error: Exception, path: str, settings: Settings) -> InputError:
    return InputError(f"cannot read {path}: {error}{advice(error, path, settings)}")


def advice(error: Exception, path: str, settings: Settings) -> str:
    """For a question, the first rows and each answer as a whole `file(...)`, to be copied as it stands."""
    if not isinstance(error, Question):
        return ""
    lines = [". It starts:" if error.first_rows else ".", *(f"    {shown(row)}" for row in error.first_rows)]
    given = {key: value for key, value in settings._asdict().items() if value != Settings._field_defaults[key]}
    for case, answer in error.answers.items():
        options = {key: as_text(value) for key, value in ({"path": path} | given | answer).items()}
        spelled = {key: text.lower() if text in ("True", "False") else text for key, text in options.items()}
        lines.append(f"If {case}, give {format_call('file', spelled)}")
    return "\n".join(lines)
