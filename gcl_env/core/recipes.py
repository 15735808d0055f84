"""What sets some runs apart from the defaults, and the command that plays one of them again."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NotRequired, TypedDict

from gcl_env.core.errors import InputError
from gcl_env.core.expressions import is_text
from gcl_env.core.notation import format_call, parse_call, parse_value
from gcl_env.core.options import Catalog, Configured, Option, as_text
from gcl_env.core.user_code.loading import is_reference

LONGEST_COMMAND = 100_000
"""A system refuses an argument that is much longer."""


class Origin(TypedDict):
    """What a learner's label and a world's described options leave out. Values are Python expressions."""

    learner: str
    parts: dict[str, str]
    """The options that hold something of the user's own."""
    folder: str
    """Where relative paths start, or nothing if there are none."""
    trainings: NotRequired[list[str]]
    """For a method that was trained several times, each of its learners."""


@dataclass(frozen=True)
class Recipe:
    env: str
    """Empty for the default world."""
    kind: type[Configured]
    described: dict[str, Any] = field(repr=False)
    """The world's class, and all its options."""
    origin: Origin
    unplayed: Sequence[str] = ()
    """The options that only measure runs, and which a replay therefore leaves out."""

    @cached_property
    def options(self) -> dict[str, Any]:
        """Those that differ from the defaults."""
        return changed_options(self.kind, self.described)

    def of_training(self, training: int) -> "Recipe":
        origin = self.origin.copy()
        origin["learner"] = origin.pop("trainings", [origin["learner"]])[training]
        return replace(self, origin=origin)

    def replay(self, seed: int, beside: Sequence["Recipe"] = ()) -> str:
        """A shell command or, where something has no text, a Python call. `beside` adds learners of the same world."""
        origins = [recipe.origin for recipe in (self, *beside)]
        folder = max(origin["folder"] for origin in origins)
        learners = [origin["learner"] for origin in origins]
        keywords = {"env": repr(self.env)} if self.env else {}
        keywords |= {key: repr(value) for key, value in self.options.items() if key not in self.unplayed}
        keywords |= self.origin["parts"]
        keywords |= {"paths_from": repr(folder)} if folder else {}
        keywords["seed"] = str(seed)
        given = [*learners, *self.origin["parts"].values()]
        if all(map(is_text, given)) and max(map(len, keywords.values())) < LONGEST_COMMAND:
            flags = [word for key, value in keywords.items() for word in _flag(key, parse_value(value))]
            return " ".join(map(_quoted, ["gcl-env", "watch", *map(parse_value, learners), *flags]))
        first = f"[{', '.join(learners)}]" if beside else learners[0]
        return f"gcl_env.watch({first}, {', '.join(f'{key}={value}' for key, value in keywords.items())})"


def changed_options(kind: type[Configured], described: dict[str, Any]) -> dict[str, Any]:
    """Those of a world's described options that differ from its defaults. No file is read for this."""
    declared, defaults = kind.options, {key: option.default for key, option in kind.options.items()}
    if ... not in defaults.values():  # A world with a required option cannot be built without it.
        defaults = kind().describe()
    changed = {key: value for key, value in described.items() if value != defaults.get(key)}
    # A default of None is worked out from other options, as agent_sonar is from n_agents.
    derived = [key for key in described if key in declared and declared[key].default is None]
    plain = [key for key in changed if key in declared and key not in derived and declared[key].read is None]
    with suppress(InputError):  # They may suit only the parts that were left out.
        alike = kind(**{key: changed[key] for key in plain})
        defaults |= {key: getattr(alike, key) for key in derived}
    return {key: _brief(declared.get(key), value) for key, value in described.items() if value != defaults.get(key)}


def names_files(values: Sequence[Any], folder: str) -> bool:
    """Whether any of these options or learners, at any depth, is found from the folder."""
    words = [word for word in _words(list(values)) if not os.path.isabs(word)]
    return any(is_reference(word) or os.path.isfile(os.path.join(folder, word)) for word in words)


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value.startswith("{"):
        value = parse_value(value)
    if isinstance(value, list | tuple | dict):
        for entry in value.values() if isinstance(value, dict) else value:
            yield from _words(entry)
    elif isinstance(value, str):
        yield value
        with suppress(InputError):
            name, options = parse_call(value)
            yield from [name, *_words(list(options.values()))]


def _brief(declared: Option | None, value: Any) -> Any:
    """A value as a user would give it: a part's text without its defaults, and a matrix or a dict as such."""
    if not isinstance(value, str):
        return value
    catalog = declared.read if declared else None
    if isinstance(catalog, Catalog) and (kind := catalog.kinds.get(value.partition("(")[0])):
        name, options = parse_call(value)
        defaults = {key: option.default for key, option in kind.options.items()}
        return format_call(name, {key: as_text(held) for key, held in options.items() if held != defaults.get(key)})
    return parse_value(value) if value.startswith(("[", "{")) else value


def _quoted(word: str) -> str:
    """For a shell. Where they are safe, double quotes keep a word that has single ones readable."""
    return f'"{word}"' if "'" in word and not set(word) & set('"$`\\!') else shlex.quote(word)


def _flag(key: str, value: Any) -> list[str]:
    name = key.replace("_", "-")
    if isinstance(value, bool):
        return [f"--{name}" if value else f"--no-{name}"]
    return [f"--{name}", value if isinstance(value, str) else as_text(value)]
