"""Dicts, default dicts, counters and sets."""

import collections
import dataclasses
import zlib
from collections.abc import Hashable, Iterable, Iterator
from enum import Enum
from typing import Self

from gcl_env.agents.compiler.conversion import Block
from gcl_env.agents.compiler.library.numbers import FLOAT, INTEGER, NUMBER
from gcl_env.agents.compiler.library.primitives import block, new, refuse, variable
from gcl_env.agents.compiler.replacements import Dynamic, Function, known_ahead, replaces
from gcl_env.agents.compiler.sources import CompileError

FIRST_ROOM, LOW_BITS, ABSENT = 8, 2**30 - 1, object()


@known_ahead
def _hash_of_name(key: object) -> int:
    return zlib.crc32(str.encode(key if isinstance(key, str) else repr(key)))


@known_ahead
def _compared_fields(cls: Dynamic) -> tuple[str, ...]:
    """Those of a dataclass whose `==` was generated."""
    home = next(base for base in cls.__mro__ if "__eq__" in vars(base))
    is_generated = dataclasses.is_dataclass(home) and home.__eq__.__code__.co_filename == "<string>"
    return tuple(each.name for each in dataclasses.fields(home) if each.compare) if is_generated else ()


def hashed(key: Dynamic) -> int:
    """It runs in Python too, for the dicts that a constructor has made."""
    if isinstance(key, tuple):
        total = 0
        for item in key:
            total = (total * 40503 + hashed(item)) & LOW_BITS
        return total
    if isinstance(key, FLOAT):
        return hashed(int(key)) + int((key - int(key)) * 40503) & LOW_BITS if abs(key) < 2.0**62 else 0
    if isinstance(key, NUMBER):
        return (int(key) ^ int(key) >> 9) & LOW_BITS
    if isinstance(key, str | Enum | None):
        return _hash_of_name(key)
    if _compared_fields(type(key)) and issubclass(type(key), Hashable):
        return sum(hashed(getattr(key, name)) * 40503 >> 3 for name in _compared_fields(type(key))) & LOW_BITS
    if hasattr(key, "hash_"):
        return key.hash_()
    raise CompileError("a key must be a number, a text, None, an enum, a frozen dataclass or a tuple of those")


@replaces("== of dataclasses")
def have_equal_fields(one: object, other: object) -> Dynamic:
    if not _compared_fields(type(one)):
        refuse("compiled code cannot compare these")
    if type(one) is not type(other):
        return NotImplemented
    return one is other or all(getattr(one, name) == getattr(other, name) for name in _compared_fields(type(one)))


class Table:
    """Keys and values in the order of insertion. `index_` has twice their room, and holds a key's place plus one."""

    keys_: Dynamic
    values_: Dynamic
    index_: Dynamic
    size_: int
    room_: int

    @staticmethod
    def of(value: Dynamic) -> dict[str, object]:
        table, room = Table(), 1 << len(value).bit_length()
        spare = [*value.items()] + [*value.items()][:1] * (room - len(value))  # They add no other kind.
        table.keys_, table.values_ = Block(key for key, _ in spare), Block(item for _, item in spare)
        table.index_, table.size_, table.room_ = Block([0] * 2 * room), len(value), room if value else 0
        table.reindex()
        return vars(table)

    def plain(self) -> Dynamic:
        return {self.keys_(place): self.values_(place) for place in range(self.size_)}

    def slot(self, key: object) -> int:
        """Where in the index the key is, or would go."""
        mask = max(2 * self.room_ - 1, 0)
        slot = hashed(key) & mask
        while (entry := self.index_[slot]) and not self.keys_[entry - 1] == key:  # noqa: SIM201
            slot = slot + 1 & mask
        return slot

    def find(self, key: object) -> int:
        """Its place, or -1."""
        return self.index_[self.slot(key)] - 1

    def put(self, key: object, value: object) -> int:
        """Its place. A key that is already there keeps its value."""
        if place := self.index_[slot := self.slot(key)]:
            return place - 1
        if is_full := (place := self.size_) == self.room_:
            self.room_ = max(2 * place, FIRST_ROOM)
            keys, values = block(self.room_), block(self.room_)
            for old in range(place):
                keys[old], values[old] = self.keys_[old], self.values_[old]
            self.keys_, self.values_, self.index_ = keys, values, block(2 * self.room_)
        self.keys_[place], self.values_[place], self.size_ = key, value, place + 1
        if is_full:
            self.reindex()
        else:
            self.index_[slot] = place + 1
        return place

    def reindex(self) -> None:
        for slot in range(2 * self.room_):
            self.index_[slot] = 0
        for place in range(self.size_):
            slot = hashed(self.keys_[place])
            while self.index_[slot := slot & 2 * self.room_ - 1]:
                slot += 1
            self.index_[slot] = place + 1

    def drop(self, first: int) -> None:
        self.size_ -= 1
        for place in range(first, self.size_):
            self.keys_[place], self.values_[place] = self.keys_[place + 1], self.values_[place + 1]
        self.reindex()

    def places(self) -> Iterator[int]:
        for place in range(size := self.size_):
            yield place
            if self.size_ != size:
                raise RuntimeError("the size changed during iteration")

    def in_any_order(self) -> Iterator[Dynamic]:
        return (self.keys_[place] for place in self.places())

    def __len__(self) -> int:
        return self.size_

    def __contains__(self, key: object) -> bool:
        return self.find(key) >= 0

    def clear(self) -> None:
        self.size_ = 0
        self.reindex()


def empty(cls: type, **more: object) -> Dynamic:
    index = block(2 * FIRST_ROOM)
    for slot in range(2 * FIRST_ROOM):
        index[slot] = variable(0)
    sizes = variable(0), variable(FIRST_ROOM)
    return new(
        cls, keys_=block(FIRST_ROOM), values_=block(FIRST_ROOM), index_=index, size_=sizes[0], room_=sizes[1], **more
    )


class View:
    """What `keys`, `values` and `items` give."""

    is_record, told_apart_by = True, ("part",)
    table: Table
    part: str

    def __iter__(self) -> Iterator[Dynamic]:
        for place in self.table.places():
            key, value = self.table.keys_[place], self.table.values_[place]
            yield key if self.part == "keys" else value if self.part == "values" else (key, value)

    def __len__(self) -> int:
        return self.table.size_

    def __eq__(self, other: object) -> bool:
        return refuse("compiled code cannot compare the keys, values or items of a dict. Make a list or a set of them")


@replaces(dict)
class Dict(Table):
    __iter__ = Table.in_any_order

    def __getitem__(self, key: object) -> Dynamic:
        place = self.find(key)
        return self.__missing__(key) if place < 0 else self.values_[place]

    def __missing__(self, key: object) -> Dynamic:
        raise KeyError("the key is not in the dict")

    def __setitem__(self, key: object, value: object) -> None:
        place = self.put(key, value)
        self.values_[place] = value

    def __delitem__(self, key: object) -> None:
        self.pop(key)

    def __eq__(self, other: object) -> Dynamic:
        if not isinstance(other, Dict):
            return NotImplemented
        return len(self) == len(other) and all(key in other and other[key] == value for key, value in self.items())

    def get(self, key: object, default: object = None) -> Dynamic:
        place = self.find(key)
        return default if place < 0 else self.values_[place]

    def setdefault(self, key: object, default: object = None) -> Dynamic:
        place = self.put(key, default)
        return self.values_[place]

    def pop(self, key: object, default: object = ABSENT) -> Dynamic:
        if (place := self.find(key)) < 0:
            return Dict.__missing__(self, key) if default is ABSENT else default
        value = self.values_[place]
        self.drop(place)
        return value

    def update(self, items: Dynamic = ()) -> None:
        for key, value in items.items() if isinstance(items, dict) else items:
            self[key] = value

    def copy(self) -> Dynamic:
        return dict(self)

    def keys(self) -> View:
        return new(View, table=self, part="keys")

    def values(self) -> View:
        return new(View, table=self, part="values")

    def items(self) -> View:
        return new(View, table=self, part="items")


@replaces(collections.defaultdict)
class DefaultDict(Dict):
    default_factory: Function

    @staticmethod
    def of(value: Dynamic) -> dict[str, object]:
        return Table.of(value) | {"default_factory": value.default_factory}

    def plain(self) -> Dynamic:
        return collections.defaultdict(self.default_factory, super().plain())

    def __missing__(self, key: object) -> Dynamic:
        self[key] = value = self.default_factory()
        return value

    def copy(self) -> Dynamic:
        return collections.defaultdict(self.default_factory, self)


@replaces(collections.Counter)
class Counter(Dict):
    def plain(self) -> Dynamic:
        return collections.Counter(super().plain())

    def __missing__(self, key: object) -> int:
        return 0

    def __delitem__(self, key: object) -> None:
        self.pop(key, None)

    def __eq__(self, other: object) -> Dynamic:
        if isinstance(other, Counter):
            return all(self[key] == other[key] for key in [*self, *other])
        return Dict.__eq__(self, other)

    def update(self, items: Dynamic = ()) -> None:
        for key in items:
            place = self.put(key, 0)
            self.values_[place] += items[key] if isinstance(items, dict) else 1

    def copy(self) -> Dynamic:
        return collections.Counter(self)

    def total(self) -> Dynamic:
        return sum(self.values())

    def most_common(self, n: int | None = None) -> list[Dynamic]:
        if n == 1:
            return [max(self.items(), key=lambda item: item[1])] if self else []
        return sorted(self.items(), key=lambda item: item[1], reverse=True)[: None if n is None else max(n, 0)]


@replaces(set)
class Set(Table):
    is_ordered_: bool
    """Whether it has only ever had single items added. The order in Python depends on all of a set's past."""

    @staticmethod
    def of(value: Dynamic) -> dict[str, object]:
        return Table.of(dict.fromkeys(value)) | {"is_ordered_": not value}

    def plain(self) -> Dynamic:
        return set(iter(super().plain()))

    def __iter__(self) -> Iterator[Dynamic]:
        size = self.size_
        for entry in self._pythons_table() if size > 1 else [1] * size:
            if entry:
                yield self.keys_[entry - 1]
                if self.size_ != size:
                    raise RuntimeError("the size changed during iteration")

    def _pythons_table(self) -> list[int]:
        """CPython's hash table after the same additions, as the place plus one of the item in each slot."""

        def insert(table: list[int], entry: int) -> None:
            key, mask = self.keys_[entry - 1], len(table) - 1
            if not (isinstance(key, INTEGER) and self.is_ordered_ and 0 <= key < 2**60 and entry < 50_000):
                raise CompileError(
                    "compiled code cannot tell in which order Python goes through this set. Use sorted()"
                )
            first = slot = int(key) & mask
            higher = int(key)
            while table[slot]:
                if slot < first + 9 <= mask:
                    slot += 1
                else:
                    higher >>= 5
                    first = slot = first * 5 + 1 + higher & mask
            table[slot] = entry

        table = [0] * 8
        for entry in range(1, self.size_ + 1):
            insert(table, entry)
            if 5 * entry >= 3 * (len(table) - 1):
                smaller, size = table, 8
                while size <= 4 * entry:
                    size *= 2
                table = [0] * size
                for old in smaller:
                    if old:
                        insert(table, old)
        return table

    def add(self, item: object) -> None:
        self.put(item, None)

    def update(self, items: Dynamic) -> None:
        if isinstance(items, Table):
            self.is_ordered_ = False
        for item in in_any_order(items):
            self.add(item)

    def discard(self, item: object) -> None:
        if (place := self.find(item)) >= 0:
            self.drop(place)
            self.is_ordered_ = False

    def remove(self, item: object) -> None:
        if item not in self:
            raise KeyError("the item is not in the set")
        self.discard(item)

    def copy(self) -> Dynamic:
        return set(self)

    def __or__(self, other: Iterable[object]) -> Dynamic:
        return self.copy().__ior__(other)

    def __ior__(self, other: Iterable[object]) -> Self:
        self.update(other)
        return self

    def __and__(self, other: Iterable[object]) -> Dynamic:
        return self - (self - other)

    def __sub__(self, other: Iterable[object]) -> Dynamic:
        unwanted = set(other)
        return unordered_set(item for item in self.in_any_order() if item not in unwanted)

    def __isub__(self, other: Iterable[object]) -> Self:
        for item in list(in_any_order(other)):
            self.discard(item)
        return self

    def __iand__(self, other: Iterable[object]) -> Self:
        self.is_ordered_ = False
        return self.__isub__(self - other)

    def __le__(self, other: Iterable[object]) -> bool:
        return not self - other

    def __eq__(self, other: Dynamic) -> Dynamic:
        return len(self) == len(other) and self <= other if isinstance(other, Set) else NotImplemented

    union, intersection, difference, issubset = __or__, __and__, __sub__, __le__


def in_any_order(items: Dynamic) -> Dynamic:
    return items.in_any_order() if isinstance(items, Table) else items


def _updated(made: Dynamic, items: Iterable[object]) -> Dynamic:
    made.update(items)
    return made


@replaces(dict)
def new_dict(items: Iterable[object] = ()) -> Dict:
    return _updated(empty(Dict), items)


@replaces(collections.defaultdict)
def new_default_dict(factory: Function, items: Iterable[object] = ()) -> DefaultDict:
    return _updated(empty(DefaultDict, default_factory=factory), items)


@replaces(collections.Counter)
def new_counter(items: Iterable[object] = ()) -> Counter:
    return _updated(empty(Counter), items)


@replaces(set)
def new_set(items: Iterable[object] = ()) -> Set:
    return _updated(empty(Set, is_ordered_=True), items)


def unordered_set(items: Iterable[object]) -> Set:
    return _updated(empty(Set, is_ordered_=False), items)


@replaces("set display")
def set_display(items: tuple[object, ...]) -> Dynamic:
    return set(items) if len(items) < 3 else unordered_set(items)  # Python makes longer ones ahead if it can.
