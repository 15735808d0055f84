"""Lists, tuples, deques, ranges and slices."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Self

from gcl_env.agents.compiler.conversion import Block
from gcl_env.agents.compiler.kinds import Constant, Value, as_tuple, constant
from gcl_env.agents.compiler.library.numbers import INTEGER, as_index
from gcl_env.agents.compiler.library.primitives import block, new, refuse, variable
from gcl_env.agents.compiler.replacements import Dynamic, Function, primitive, replaces
from gcl_env.agents.compiler.sources import CompileError
from gcl_env.agents.compiler.translation.syntax import Syntax

FIRST_ROOM = 16


def checked_index(index: Dynamic, size: int) -> int:
    place = as_index(index)
    place = place + size if place < 0 else place
    if not 0 <= place < size:
        raise IndexError("index out of range")
    return place


@replaces(slice)
class Slice:
    is_record = True
    start: int | None
    stop: int | None
    step: int | None

    @staticmethod
    def of(value: slice | range) -> dict[str, object]:
        return {"start": value.start, "stop": value.stop, "step": value.step}

    def plain(self) -> slice:
        return slice(self.start, self.stop, self.step)

    def among(self, size: int) -> range:
        """The places that it selects."""
        step = 1 if self.step is None else as_index(self.step)
        least, most = (0, size) if step > 0 else (-1, size - 1)

        def bounded(index: Dynamic, default: int) -> int:
            return default if index is None else min(max(as_index(index) + (size if index < 0 else 0), least), most)

        first, last = (least, most) if step > 0 else (most, least)
        return range(bounded(self.start, first), bounded(self.stop, last), step)


class Sequence:
    """What follows from `size` and `at`, which checks no bounds."""

    size: int
    at: Function
    original_: type

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[Dynamic]:
        place = variable(0)
        while place < self.size:
            yield self.at(place)
            place += 1

    def __getitem__(self, index: Dynamic) -> Dynamic:
        if isinstance(index, Slice):
            return self.like(self.at(place) for place in index.among(self.size))
        return self.at(checked_index(index, self.size))

    def like(self, items: Iterable[Dynamic]) -> Dynamic:
        return tuple(items) if isinstance(self, tuple) else list(items)

    def places(self) -> Iterable[int]:
        return range(self.size)

    def is_like(self, other: object) -> bool:
        return isinstance(other, tuple if isinstance(self, tuple) else type(self))

    def __eq__(self, other: Dynamic) -> Dynamic:
        if not self.is_like(other):
            return NotImplemented
        if len(self) != len(other):
            return False
        for place in self.places():  # noqa: SIM110, since only in a loop is each place of a tuple a constant
            if self[place] != other[place]:
                return False
        return True

    def __lt__(self, other: Dynamic) -> Dynamic:
        if not self.is_like(other):
            return NotImplemented
        for place in self.places():
            if place < len(other) and self[place] != other[place]:
                return self[place] < other[place]
        return len(self) < len(other)

    def __le__(self, other: Dynamic) -> Dynamic:
        return self < other or self == other

    def __add__(self, other: Dynamic) -> Dynamic:
        return self.like([*self, *other]) if self.is_like(other) else NotImplemented

    def __mul__(self, count: Dynamic) -> Dynamic:
        return self.like(item for _ in range(count) for item in self) if isinstance(count, INTEGER) else NotImplemented

    __rmul__ = __mul__

    def count(self, wanted: object) -> int:
        return sum(1 if item == wanted else 0 for item in self)

    def index(self, wanted: object) -> int:
        for place, item in enumerate(self):
            if item == wanted:
                return place
        raise ValueError("the item is not in the sequence")

    def copy(self) -> Dynamic:
        return self.like(self)


@replaces(tuple)
class FixedTuple(Sequence):
    """The methods of a tuple whose length is known, and whose items keep their own kinds."""

    size = property(primitive(lambda code, items: constant(len(items.parts))))
    places = primitive(lambda code, items: constant(tuple(range(len(items.parts)))))

    @primitive
    def __getitem__(code: Syntax, items: Value, index: Value) -> Value:
        parts = list(items.parts.values())
        try:
            if index.kind.cls is Slice:
                return as_tuple(parts[slice(*(part.known for part in index.parts.values()))])
            return parts[index.known]
        except (LookupError, TypeError):
            return code.call(constant(Sequence.__getitem__), items, index)

    def at(self, wanted: int) -> Dynamic:
        for place in self.places():
            if place == wanted:
                return self[place]
        raise IndexError("index out of range")

    def __add__(self, other: Dynamic) -> Dynamic:
        return (*self, *other) if is_fixed(other) else Sequence.__add__(self, other)

    @primitive
    def __mul__(code: Syntax, items: Value, count: Value) -> Value:
        if isinstance(count.kind, Constant) and count.kind.cls is int and count.known < 10:
            return as_tuple([*items.parts.values()] * count.known)
        return code.call(constant(Sequence.__mul__), items, count)


is_fixed = primitive(lambda code, items: constant(isinstance(cls := items.kind.cls, type) and issubclass(cls, tuple)))


class Stored(Sequence):
    """Its items lie in a block, from `start_` on."""

    items_: Dynamic
    start_: int
    room_: int

    @staticmethod
    def of(value: Dynamic) -> dict[str, object]:
        return {"items_": Block(value), "start_": 0, "size": len(value), "room_": len(value)}

    def plain(self) -> Dynamic:
        return self.original_(self.items_(self.start_ + place) for place in range(self.size))

    def at(self, place: int) -> Dynamic:
        return self.items_[self.start_ + place]

    def push(self, item: object) -> None:
        if self.start_ + self.size == self.room_:
            items = self.items_
            if self.start_ <= self.size:
                self.room_ = 2 * self.size + FIRST_ROOM
                items = block(self.room_)
            for place in range(self.size):
                items[place] = self.at(place)
            self.items_, self.start_ = items, 0
        self.items_[self.start_ + self.size] = item
        self.size += 1


def filled(cls: type, items: Iterable[object], **more: object) -> Dynamic:
    made = new(cls, items_=block(FIRST_ROOM), start_=0, size=variable(0), room_=variable(FIRST_ROOM), **more)
    for item in items:
        made.append(item)
    return made


class Tuple(Stored):
    """One whose length only the run can tell."""

    original_, append = tuple, Stored.push


@replaces(list)
class List(Stored):
    append = Stored.push

    def extend(self, items: Iterable[object]) -> None:
        for item in list(items) if isinstance(items, Stored) else items:  # They may be its own.
            self.append(item)

    def __iadd__(self, items: Iterable[object]) -> Self:
        self.extend(items)
        return self

    def __imul__(self, count: int) -> Self:
        self[:] = self * count
        return self

    def __setitem__(self, index: Dynamic, item: Dynamic) -> None:
        if isinstance(index, Slice):
            if (places := index.among(self.size)).step != 1:
                raise CompileError("compiled code cannot change a slice of a list that has a step")
            items = [*self[: places.start], *item, *self[max(places.start, places.stop) :]]
            self.clear()
            self.extend(items)
        else:
            self.items_[self.start_ + checked_index(index, self.size)] = item

    def __delitem__(self, index: Dynamic) -> None:
        if isinstance(index, Slice):
            self[index] = ()
        else:
            self.pop(index)

    def pop(self, index: int = -1) -> Dynamic:
        item = self.at(first := checked_index(index, self.size))
        self.size -= 1
        for place in range(self.start_ + first, self.start_ + self.size):
            self.items_[place] = self.items_[place + 1]
        return item

    def insert(self, index: int, item: object) -> None:
        self[index:index] = (item,)

    def remove(self, item: object) -> None:
        self.pop(self.index(item))

    def clear(self) -> None:
        self.size = 0

    def reverse(self) -> None:
        self[:] = self[::-1]

    def sort(self, *, key: Function | None = None, reverse: bool = False) -> None:
        self[:] = sorted(self, key=key, reverse=reverse)


@replaces(deque)
class Deque(Stored):
    maxlen: int | None
    extend, __iadd__, pop, remove, clear = List.extend, List.__iadd__, List.pop, List.remove, List.clear

    @staticmethod
    def of(value: Dynamic) -> dict[str, object]:
        return Stored.of(value) | {"maxlen": value.maxlen}

    def plain(self) -> deque[object]:
        return deque(super().plain(), self.maxlen)

    def __iter__(self) -> Iterator[Dynamic]:
        start, size = self.start_, self.size
        for item in Sequence.__iter__(self):
            yield item
            if self.start_ != start or self.size != size:
                raise RuntimeError("deque mutated during iteration")

    def like(self, items: Iterable[Dynamic]) -> Dynamic:
        return deque(items, self.maxlen)

    def __getitem__(self, index: int) -> Dynamic:
        return self.at(checked_index(index, self.size))

    def __setitem__(self, index: int, item: object) -> None:
        self.items_[self.start_ + checked_index(index, self.size)] = item

    def __imul__(self, count: int) -> None:
        refuse("compiled code cannot repeat a deque in place")

    def append(self, item: object) -> None:
        self.push(item)
        if self.maxlen is not None and self.size > self.maxlen:
            self.start_, self.size = self.start_ + 1, self.size - 1

    def popleft(self) -> Dynamic:
        item = self[0]
        self.start_, self.size = self.start_ + 1, self.size - 1
        return item

    def appendleft(self, item: object) -> None:
        items = [item, *self][: self.maxlen]
        self.clear()
        self.extend(items)


@replaces(range)
class Range(Sequence):
    is_record, of = True, Slice.of
    start: int
    stop: int
    step: int

    def plain(self) -> range:
        return range(self.start, self.stop, self.step)

    @property
    def size(self) -> int:
        span = self.stop - self.start
        return max(span if self.step == 1 else -(-span // self.step), 0)

    def at(self, place: int) -> int:
        return self.start + place * self.step

    def __iter__(self) -> Iterator[int]:
        number = variable(self.start)
        while number < self.stop if self.step > 0 else number > self.stop:
            yield number
            number += self.step


@replaces(range)
def new_range(*given: int) -> Range:
    start, stop, step = ((0, *given, 1), (*given, 1), given)[len(given) - 1]
    if step == 0:
        raise ValueError("the step must not be zero")
    return new(Range, start=as_index(start), stop=as_index(stop), step=as_index(step))


@replaces(list)
def new_list(items: Iterable[object] = ()) -> List:
    return filled(List, items)


@replaces(tuple)
def new_tuple(items: Iterable[object] = ()) -> Dynamic:
    return (*items,) if is_fixed(items) else filled(Tuple, items)


@replaces(deque)
def new_deque(iterable: Iterable[object] = (), maxlen: int | None = None) -> Deque:
    if maxlen is not None and maxlen < 0:
        raise ValueError("maxlen must be non-negative")
    return filled(Deque, iterable, maxlen=maxlen)
