"""What is known of a value before a run, and how it lies in words of 64 bits.

Nothing is declared. The class is translated over and over, and kinds widen until they hold all that can reach them.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from gcl_env.agents.compiler.replacements import Dynamic

WHOLE, REAL, POINTER = "i64", "double", "i8*"
"""What a word can hold, in LLVM's terms."""
FLOATS = {float, np.float64, np.float32}
NUMBERS = {*FLOATS, bool, np.bool_, int, np.int64, np.int32, np.int16, np.int8, np.uint32, np.uint16, np.uint8}
MOST_DEPTH, MOST_FIELDS = 10, 500
Word = TypeVar("Word")


class Missing(Enum):
    UNSET = "a variable or attribute that has no value yet"
    STALE = "a generator that has been used, or a function whose outer variables have changed"


class Kind:
    cls: Dynamic
    slots: tuple[str, ...]
    depth = 0
    key: Hashable
    """Kinds with the same key merge into one. Others become the options of an `Either`."""

    @cached_property
    def options(self) -> dict[Hashable, "Kind"]:
        return {self.key: self}


@dataclass(eq=False)
class Constant(Kind):
    value: Dynamic

    def __post_init__(self) -> None:
        self.cls, self.slots = type(self.value), ()
        is_name = isinstance(self.value, str | np.dtype)
        self.key = self.cls if self.cls in NUMBERS else (self.cls, self.value if is_name else id(self.value))


@dataclass(eq=False)
class Number(Kind):
    cls: type

    def __post_init__(self) -> None:
        self.key, self.slots = self.cls, (REAL if self.cls in FLOATS else WHOLE,)


@dataclass(eq=False)
class Record(Kind):
    """A value that never changes, such as a tuple, a link or the description of an array."""

    cls: Dynamic
    fields: dict[str, Kind]

    def __post_init__(self) -> None:
        self.slots, self.spans = (), {}
        for name, kind in self.fields.items():
            self.spans[name] = slice(len(self.slots), len(self.slots) + len(kind.slots))
            self.slots += kind.slots
        self.depth = 1 + max((kind.depth for kind in self.fields.values()), default=0)
        if self.depth > MOST_DEPTH or len(self.fields) > MOST_FIELDS:
            raise OverflowError("a tuple is too large, or keeps growing. Use a list")
        self.key = self.cls, *self.fields, *(self.fields[name].key for name in getattr(self.cls, "told_apart_by", ()))


@dataclass(eq=False)
class Site:
    """The objects that are made at one place, with all others that a variable may hold in their stead."""

    cls: type
    is_shared: bool = False
    fields: dict[str, Kind] = field(default_factory=dict)
    merged_into: "Site | None" = None

    @property
    def current(self) -> "Site":
        return self.merged_into.current if self.merged_into else self

    def layout(self) -> tuple[dict[str, list[int]], int, int]:
        """The places of each field's words, their number, and how many are pointers. Those come first."""
        slots = [slot for kind in self.fields.values() for slot in kind.slots]
        n_pointers = slots.count(POINTER)
        places = {True: iter(range(n_pointers)), False: iter(range(n_pointers, len(slots)))}
        by_name = {name: [next(places[slot == POINTER]) for slot in kind.slots] for name, kind in self.fields.items()}
        return by_name, max(len(slots), 1), n_pointers


@dataclass(eq=False)
class Reference(Kind):
    origin: Site

    def __post_init__(self) -> None:
        self.cls = self.key = self.origin.cls
        self.slots = (POINTER,)

    @property
    def site(self) -> Site:
        return self.origin.current


@dataclass(eq=False)
class Either(Kind):
    """A word that tells which of the options it is, and then words that they share."""

    choices: tuple[Kind, ...]

    def __post_init__(self) -> None:
        most: Counter[str] = Counter()
        for kind in self.choices:
            most |= Counter(kind.slots)
        self.cls, self.key, self.options = Either, Either, {kind.key: kind for kind in self.choices}
        self.depth = max((kind.depth for kind in self.choices), default=0)
        self.slots = (WHOLE, *sorted(most.elements())) if self.choices else ()

    def places(self, option: Kind) -> list[int]:
        return [self.slots.index(slot, 1) + option.slots[:place].count(slot) for place, slot in enumerate(option.slots)]

    def words_of(self, option: Kind, words: Sequence[Word]) -> tuple[Word, ...]:
        return tuple(words[place] for place in self.places(option))


NOTHING = Either(())


def holds(kind: Kind, cls: type, seen: set[Site]) -> bool:
    """Whether an object of this class may be within a value of this kind."""
    parts = kind.choices if isinstance(kind, Either) else getattr(kind, "fields", {}).values()
    if isinstance(kind, Reference) and kind.site not in seen:
        seen.add(kind.site)
        parts = kind.site.fields.values()
    return kind.cls is cls or any(holds(part, cls, seen) for part in parts)


class Value(NamedTuple):
    """A value in the code that is being written, with an LLVM operand such as `i64 %7` for each of its words."""

    kind: Kind
    words: tuple[str, ...] = ()

    @property
    def known(self) -> Dynamic:
        """What it is for certain. It raises a LookupError if only the run can tell."""
        if isinstance(self.kind, Constant):
            return self.kind.value
        if self.kind.cls is tuple:
            return tuple(part.known for part in self.parts.values())
        raise LookupError

    @property
    def parts(self) -> dict[str, "Value"]:
        assert isinstance(self.kind, Record)
        return {name: self.part(name) for name in self.kind.fields}

    def part(self, name: str) -> "Value":
        assert isinstance(self.kind, Record)
        return Value(self.kind.fields[name], self.words[self.kind.spans[name]])

    def is_constant(self, value: object) -> bool:
        return isinstance(self.kind, Constant) and self.kind.value is value


def record(cls: object, parts: dict[str, Value]) -> Value:
    kind = Record(cls, {name: part.kind for name, part in parts.items()})
    return Value(kind, tuple(word for part in parts.values() for word in part.words))


def as_tuple(items: Sequence[Value], cls: type = tuple) -> Value:
    return record(cls, dict(zip(names_in(cls, len(items)), items, strict=True)))


def names_in(cls: type, length: int) -> Sequence[str]:
    return getattr(cls, "_fields", None) or [str(place) for place in range(length)]


def constant(value: object) -> Value:
    if isinstance(value, tuple):
        return as_tuple([constant(item) for item in value], type(value))
    return Value(Constant(value))


NONE, TRUE, FALSE, UNSET, STALE = map(constant, [None, True, False, *Missing])


class Inference:
    """What the rounds of translation have found so far."""

    def __init__(self) -> None:
        self.sites: dict[Hashable, Site] = {}
        self.loops: dict[Hashable, dict[tuple[int, str], Kind]] = {}
        """For each loop, the variables that it changes."""
        self.numbers: dict[Hashable, int] = {}
        self.has_changed = False

    def number(self, key: Hashable) -> int:
        return self.numbers.setdefault(key, len(self.numbers) + 1)

    def reference(self, key: Hashable, cls: type, fields: dict[str, Kind], is_shared: bool = False) -> Reference:
        """To an object that is made with these fields, and without any others that it may get later."""
        made = Reference(self.sites.setdefault((key, cls), Site(cls, is_shared, dict(fields))))
        for name in fields | made.site.fields:
            self.widen(made.site, name, fields.get(name, UNSET.kind))
        return made

    def widen(self, site: Site, name: str, kind: Kind) -> None:
        while (wider := self.joined(old := site.current.fields.get(name, UNSET.kind), kind)) is not old:
            self.has_changed = True
            if site.current.fields.get(name, UNSET.kind) is old:  # Joining may have merged this very site.
                site.current.fields[name] = wider

    def joined(self, old: Kind, new: Kind) -> Kind:
        """The least kind that holds both, which is `old` itself if that does."""
        if old is new:
            return old
        if old.key != new.key or isinstance(old, Either):
            options = dict(old.options)
            for key, kind in new.options.items():
                options[key] = self.joined(options.get(key, kind), kind)
            for key in options:  # Tags are given out here, so that they are the same in every process.
                self.number(key)
            if options == old.options:
                return old
            return Either(tuple(options.values())) if len(options) > 1 else options.popitem()[1]
        if isinstance(old, Record) and isinstance(new, Record):
            fields = {name: self.joined(kind, new.fields[name]) for name, kind in old.fields.items()}
            return old if fields == old.fields else Record(old.cls, fields)
        if isinstance(old, Reference) and isinstance(new, Reference) and (kept := old.site) is not (other := new.site):
            other.merged_into, kept.is_shared, self.has_changed = kept, kept.is_shared or other.is_shared, True
            for name in kept.fields | other.fields:
                self.widen(kept, name, other.fields.get(name, UNSET.kind))
        if isinstance(old, Constant) and old.cls in NUMBERS:
            return old if isinstance(new, Constant) and repr(old.value) == repr(new.value) else Number(old.cls)
        return old
