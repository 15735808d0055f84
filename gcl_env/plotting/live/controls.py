"""Controls made from declared options. They are also all that a page may set: numbers, and entries of menus.

No text from a page is ever read as an option, since that could name code or a file.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args, get_origin

from gcl_env.core.errors import InputError, shown
from gcl_env.core.options import Catalog, Configured, Option, as_text

REACH = {int: 20, float: 5}
"""Where an option has no near bound, its slider goes up to so many times the value that it starts with."""
AS_GIVEN = "as given"


@dataclass
class Control:
    """A slider, a menu, or a group of controls. An entry of a menu may have a group for its own options."""

    help: str = ""
    value: float | str | None = None
    option: Option | None = None
    """A slider's."""
    span: tuple[float, float, float] | None = None
    """A slider's least and greatest value, and its step."""
    menu: dict[str, Any] = field(default_factory=dict)
    """By its text, what each entry stands for."""
    parts: dict[str, "Control"] = field(default_factory=dict)
    """A group's members, or by entry the groups of a menu."""

    def described(self) -> dict[str, object]:
        parts = [[name, part.described()] for name, part in self.parts.items()]
        return {"help": self.help, "value": self.value, "span": self.span, "menu": list(self.menu), "parts": parts}

    def read(self, name: str, sent: object) -> Any:
        """A slider sends what its box holds, a menu `[entry, values of its group]`, and a group its values by name."""
        if self.option and self.span:
            return _number(name, sent, self.option, self.span)
        if self.menu:
            match sent:
                case [str(entry), values] if entry in self.parts:
                    return self.menu[entry](**self.parts[entry].read(entry, values))
                case [str(entry), _] if entry in self.menu:
                    return self.menu[entry]
        elif isinstance(sent, dict) and sent.keys() <= self.parts.keys():
            return {key: self.parts[key].read(key, value) for key, value in sent.items()}
        raise InputError(f"{shown(sent)} is not on offer for {name}")


def _number(name: str, sent: object, declared: Option, span: tuple[float, float, float]) -> float | None:
    if sent == "" and declared.default is None:
        return None
    if sent in ("", None):
        raise InputError(f"{name} is blank: give {declared.accepted}")
    if not span[0] <= (value := declared.check(name, sent)) <= span[1]:
        raise InputError(
            f"{name} goes from {span[0]:,} to {span[1]:,} here, not to {value:,}. "
            "To go further, give it on the command line"
        )
    return value


def group_of(options: Mapping[str, Option | Mapping[str, Option]], values: Mapping[str, object]) -> Control:
    """Controls for those options that can have one. They start at `values`, or else at their defaults."""
    made = {
        name: _control(each, values.get(name, each.default)) if isinstance(each, Option) else group_of(each, {})
        for name, each in options.items()
    }
    return Control(parts={name: control for name, control in made.items() if control})


def _control(declared: Option, value: Any) -> Control | None:
    if isinstance(declared.read, Catalog):
        return _kinds(declared.help, declared.read, declared.read(value))
    if declared.read is not None or value is ...:
        return None
    if declared.type in REACH:
        return Control(declared.help, value, declared, _span(declared, value))
    if declared.type is bool or get_origin(declared.type) is Literal:
        entries = [*[None] * (declared.default is None), *(get_args(declared.type) or (True, False))]
        return Control(declared.help, _text(value), menu={_text(entry): entry for entry in entries})
    return None


def _kinds(help: str, catalog: Catalog, held: Configured) -> Control:
    """Kinds with an option that has no control, such as a file's path, are not on offer."""
    control = Control(help, AS_GIVEN)
    for name, kind in catalog.kinds.items():
        group = group_of(kind.options, held.settings() if type(held) is kind else {})
        if len(group.parts) == len(kind.options):
            control.menu[name], control.parts[name] = kind, group
            control.value = name if type(held) is kind else control.value
    if control.value == AS_GIVEN:
        control.menu[AS_GIVEN] = held
    return control


def _span(declared: Option, value: float | None) -> tuple[float, float, float]:
    step, bounds = 1 if declared.type is int else 0.01, declared.bounds
    reach = REACH[declared.type] * max(abs(value or 0), 5 if declared.type is int else 1)
    least, most = bounds.get("ge", bounds.get("gt", -reach)), bounds.get("le", bounds.get("lt", reach))
    return max(least, -reach), min(most, reach), step


def _text(entry: object) -> str:
    return "automatic" if entry is None else entry if isinstance(entry, str) else as_text(entry).lower()
