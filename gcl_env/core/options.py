"""Options, each declared once. Keyword arguments, flags, study files and the reference all read this.

class SmallWorld(Configured):
    n: int = option(100, "number of agents", ge=1)
"""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, Union, get_args, get_origin

from gcl_env.core.errors import InputError, InputTypeError, UnknownOption, shown, unknown
from gcl_env.core.notation import MAX_DEPTH, format_call, name_in, parse_call, reads_back
from gcl_env.core.paths import user_path
from gcl_env.core.user_code.loading import is_reference, load_reference
from gcl_env.core.user_code.parameters import parameters_of, with_parameters

_BOUND_SIGNS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}
_TYPE_WORDS = {int: "an integer", float: "a number", bool: "true or false", str: "text"}
HOME_FINDERS: list[Callable[[str, str], str | None]] = []
"""Given who refused an option and its name, each may say where it belongs. The layers above fill this in."""


@dataclass(frozen=True, eq=False)
class Option:
    """One declared option: a plain value with bounds, or one that `read` turns into what it stands for."""

    default: Any
    help: str
    bounds: dict[str, float] = field(default_factory=dict)
    read: Callable[[Any], Any] | None = None
    accepts: str = ""
    type: Any = Any
    lends_options: bool = False

    @property
    def accepted(self) -> str:
        """What the option takes, in words."""
        if self.accepts or isinstance(self.read, Catalog):
            return self.accepts or ", ".join(self.read.kinds)  # type: ignore[union-attr]
        limits = " and ".join(f"{_BOUND_SIGNS[sign]} {bound:,}" for sign, bound in self.bounds.items())
        return f"{_in_words(self.type)} {limits}".strip()

    def check(self, name: str, value: Any) -> Any:
        """The value as the option's type, or an error that says what would be accepted."""
        if value is None and self.default is None:
            return None
        if self.read is not None:
            return self.read(value)
        if value is self.default:
            return value
        if hasattr(value, "tolist"):
            value = value.tolist()
        problem = f"{name} must be {self.accepted}, not {shown(value)}"
        if isinstance(value, bool) and self.type is not bool:
            raise InputTypeError(problem)
        try:
            return _validator(self)(value)
        except ValueError:
            if get_origin(self.type) is Literal:
                raise unknown(name, value, map(str, get_args(self.type))) from None
            raise (InputError if isinstance(value, int | float) else InputTypeError)(problem) from None


def option(
    default: Any, help: str, *, read: Callable[[Any], Any] | None = None, accepts: str = "", **bounds: float
) -> Any:
    """Declare an option. `bounds` are `ge`, `gt`, `le` and `lt`; a default of `...` makes it required."""
    return Option(default, help, bounds, read, accepts)


def part(default: Any, help: str, catalog: "Catalog") -> Any:
    """Declare a replaceable part, whose own options may also be given directly to its owner."""
    return Option(default, help, read=catalog, lends_options=True)


def unknown_option(owner: str, name: str, known: Iterable[str]) -> InputError:
    """The error for an option that is not among `known`. It says where the option belongs, or else what is near."""
    for find_home in HOME_FINDERS:
        if home := find_home(owner, name):
            return UnknownOption(f"unknown {owner} option {shown(name)}: {home}")
    return unknown(f"{owner} option", name, known, UnknownOption)


class Configured:
    """Something built from declared options. Its repr is the text that builds it again."""

    name: ClassVar[str]
    options: ClassVar[dict[str, Option]] = {}

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()
        types = inspect.get_annotations(cls)
        cls.options = {key: held for base in cls.__bases__[::-1] for key, held in getattr(base, "options", {}).items()}
        for key, value in vars(cls).items():
            if isinstance(value, Option):
                cls.options[key] = replace(value, type=_without_none(types.get(key, Any)))
            elif key in cls.options:  # A subclass that only changes a default.
                cls.options[key].check(key, value)
                cls.options[key] = replace(cls.options[key], default=value)

    def __init__(self, **given: Any) -> None:
        for key, declared in self.options.items():
            value = given.get(key, declared.default)
            if value is ...:
                raise InputError(f"{self.name} needs {key}, the {declared.help}: {declared.accepted}")
            setattr(self, key, declared.check(key, value))
        self._lend({key: value for key, value in given.items() if key not in self.options})
        self.check()

    def check(self) -> None:
        """Refuse combinations of options that are each fine alone."""

    def idle_options(self) -> dict[str, str]:
        """The options that the others leave without effect, each with the reason. A world refuses them if given."""
        return {}

    def switches_off(self, name: str, value: Any) -> bool:
        """Whether this value of an idle option asks for nothing to happen, so that it gets what it asks for."""
        return False

    def settings(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in self.options}

    def with_options(self, **more: Any) -> Self:
        return type(self)(**self.settings() | more)

    def describe(self) -> dict[str, Any]:
        """Every resolved option as plain data, with parts spelled out down to their defaults."""
        return {key: _plain(value) for key, value in self.settings().items()}

    def _lend(self, spare: dict[str, Any]) -> None:
        """Pass options that this class does not declare to the parts that do."""
        known = set(self.options)
        for key, declared in self.options.items():
            held = getattr(self, key)
            if declared.lends_options and isinstance(held, Configured):
                known |= set(held.options)
                if lent := {name: spare[name] for name in spare if name in held.options}:
                    setattr(self, key, held.with_options(**lent))
        for key in spare:
            if key not in known:
                raise unknown_option(self.name, key, known)

    def __repr__(self) -> str:
        given = {key: as_text(value) for key, value in self.settings().items()}
        defaults = {
            key: as_text(declared.check(key, declared.default))
            for key, declared in self.options.items()
            if declared.default is not ...
        }
        return format_call(self.name, {key: text for key, text in given.items() if text != defaults.get(key)})


class Catalog:
    """The named kinds of one thing, such as networks. Calling it turns a user's value into one of them.

    `adapt` gets the first look at a value, and returns None unless it is another form of the thing,
    such as a graph for a network or a matrix for a game.
    """

    def __init__(
        self, what: str, base: type, *kinds: type[Configured], adapt: Callable[[Any], Any] | None = None
    ) -> None:
        self.what, self.base, self.adapt = what, base, adapt
        self.kinds: Mapping[str, Any] = {kind.name: kind for kind in kinds}

    def __call__(self, value: Any) -> Any:
        if isinstance(value, self.base):
            return value
        if value is None and "none" in self.kinds:  # The text `none` is read as None.
            return self.kinds["none"]()
        if isinstance(value, type) and issubclass(value, self.base):
            return value()
        if isinstance(value, str):
            name = name_in(value)
            if name in self.kinds and not _is_file_name(value):
                return self.kinds[name](**parse_call(value)[1])
            if is_reference(name):
                found, options = load_reference(name), parse_call(value)[1]
                is_kind = isinstance(found, type) and issubclass(found, self.base)
                return self(found(**options) if is_kind else with_parameters(found, options) if options else found)
        if self.adapt is not None and (adapted := self.adapt(value)) is not None:
            return adapted
        if isinstance(value, str):
            raise unknown(self.what, name, self.kinds)
        raise InputTypeError(f"{shown(value)} cannot be the {self.what}. Accepted: {', '.join(self.kinds)}")


def _is_file_name(text: str) -> bool:
    """Such as "star (1).csv" or "random (old)/edges", which begin like a call."""
    return Path(text).suffix[1:].isalpha() or ("(" in text and os.path.isfile(user_path(text)))


def as_text(value: Any, depth: int = 0) -> str:
    """A value as `name(key=value)` would spell it."""
    if depth > MAX_DEPTH:
        raise InputError(f"an option's lists are nested more than {MAX_DEPTH} deep")
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list):
        return f"[{', '.join(as_text(each, depth + 1) for each in value)}]"
    if isinstance(value, str) and reads_back(value):
        return value
    if isinstance(value, partial) and (origin := parameters_of(value))[0] is not value:
        return format_call(as_text(origin[0]), {key: as_text(held, depth + 1) for key, held in origin[1].items()})
    text = getattr(value, "__name__", None) or repr(value)
    return re.sub(" object at 0x[0-9a-f]+", "", str(value)) if " at 0x" in text else text  # An address never recurs.


def spelled_out(value: Any) -> str:
    """As `as_text`, but naming options that have their default too."""
    if isinstance(value, Configured) and value.options:
        return format_call(value.name, {key: spelled_out(held) for key, held in value.settings().items()})
    return as_text(value)


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return value if value is None or isinstance(value, int | float | str | list) else spelled_out(value)


@cache
def _validator(declared: Option) -> Callable[[Any], Any]:
    from pydantic import ConfigDict, Field, TypeAdapter

    bounds: dict[str, Any] = declared.bounds
    bounded: Any = Annotated[declared.type, Field(**bounds)]
    return TypeAdapter(bounded, config=ConfigDict(allow_inf_nan=False)).validate_python


def _without_none(annotation: Any) -> Any:
    if get_origin(annotation) in (Union, UnionType) and NoneType in get_args(annotation):
        return next(kind for kind in get_args(annotation) if kind is not NoneType)
    return annotation


def _in_words(annotation: Any) -> str:
    if get_origin(annotation) is Literal:
        return ", ".join(map(str, get_args(annotation)))
    if get_origin(annotation) in (list, tuple):
        return f"a list, each entry {_in_words(get_args(annotation)[0])}"
    return _TYPE_WORDS.get(annotation, str(annotation))
