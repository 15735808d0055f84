"""Where an agent's attributes lie: in one record for the agent, and one for each of its links."""

import inspect
import re
from typing import Any, NamedTuple

import numpy as np

from gcl_env.agents.compiler import draws
from gcl_env.agents.declared import LinkValues, PerAction, annotations
from gcl_env.core.errors import InputError, shown

_NUMBERS = [bool, int, float]
"""Each can stand for those before it."""
_BY_LETTER = {"b": bool, "i": int, "u": int, "f": float}


class Field(NamedTuple):
    name: str
    """The attribute's. In the record it is `key`, and `flag` tells whether it is known or None."""
    key: str
    kind: Any
    shape: tuple[int, ...] = ()
    is_optional: bool = False
    is_per_link: bool = False
    is_generator: bool = False
    is_declared: bool = False

    @property
    def flag(self) -> str:
        return f"{self.key}_is_known"

    def columns(self) -> list[Any]:
        return [(self.key, self.kind, self.shape), *[(self.flag, bool)] * self.is_optional]

    def packed(self, value: Any) -> list[Any]:
        if self.is_generator:
            return [np.array(draws.words_of(value), np.uint64)]
        value = value.start if self.is_per_link else value
        fits = np.shape(value) == self.shape and np.can_cast(np.asarray(value).dtype, self.kind)
        if not (fits or (self.is_optional and value is None)):
            raise InputError(f"self.{self.name} must be of one type and shape for all, but one has {shown(value)}")
        return [0 if value is None else value, *[value is not None] * self.is_optional]

    def unpacked(self, record: Any) -> Any:
        if self.is_generator:
            return draws.generator_of(record[self.key].tolist())
        if self.is_optional and not record[self.flag]:
            return None
        return record[self.key].copy() if self.shape else record[self.key].item()


class Layout:
    """Learns from a newborn agent what the attributes hold, as the translation comes upon them."""

    def __init__(self, newborn: Any) -> None:
        self.newborn, self.kind = newborn, type(newborn)
        self.fields: dict[str, Field] = {}
        self.constants: dict[str, Any] = {}

    def field(self, name: str) -> Field | None:
        """None for what is no memory, such as text, or a table on the class."""
        if name not in self.fields:
            if field := self._new_field(name, value := getattr(self.newborn, name)):
                self.fields[name] = field
            else:
                self.constants[name] = value
        return self.fields.get(name)

    def dtype(self, per_link: bool) -> np.dtype[Any]:
        columns = [column for field in self._stored(per_link) for column in field.columns()]
        return np.dtype(columns or [("nothing", bool)], align=True)

    def record(self, agent: Any, per_link: bool) -> tuple[Any, ...]:
        for name, value in self.constants.items():
            if getattr(agent, name) is not value and not np.array_equal(getattr(agent, name), value):
                raise InputError(f"self.{name} differs between agents, so it must be a number or an array")
        packed = [part for field in self._stored(per_link) for part in field.packed(getattr(agent, field.name))]
        return tuple(packed or [False])

    def _stored(self, per_link: bool) -> list[Field]:
        return list({field.key: field for field in self.fields.values() if field.is_per_link == per_link}.values())

    def _new_field(self, name: str, value: Any) -> Field | None:
        key = f"field_{len(self.fields)}"
        is_own = name in getattr(self.newborn, "__dict__", [name])
        if isinstance(value, np.ndarray | np.random.Generator):
            for other in self.fields.values():
                if getattr(self.newborn, other.name) is value:  # Two names for one thing.
                    return other._replace(name=name)
        if isinstance(value, np.random.Generator) and isinstance(value.bit_generator, np.random.PCG64):
            return Field(name, key, np.uint64, (draws.N_WORDS,), is_generator=True) if is_own else None
        is_per_link = isinstance(value, LinkValues)
        value = value.start if is_per_link else value
        if isinstance(value, np.ndarray):
            is_declared = is_per_link or isinstance(inspect.getattr_static(self.kind, name, None), PerAction)
            field = Field(name, key, value.dtype, value.shape, is_per_link=is_per_link, is_declared=is_declared)
            return field if is_own and value.ndim and value.dtype.kind in _BY_LETTER else None
        if not isinstance(value, int | float | np.integer | np.floating | np.bool_ | None):
            return None
        words = re.findall(r"\w+", str(annotations(self.kind).get(name, "")))
        kinds = [kind for kind in _NUMBERS if kind.__name__ in words]
        kinds += [] if value is None else [_BY_LETTER.get(np.asarray(value).dtype.kind, float)]
        is_optional = value is None or "None" in words or "Optional" in words
        return Field(name, key, max(kinds, key=_NUMBERS.index, default=int), (), is_optional, is_per_link)
