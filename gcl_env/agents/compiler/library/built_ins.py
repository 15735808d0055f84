"""Python's built-in functions on iterables, and the parts of its syntax that need a loop."""

import heapq
import itertools
import math
import operator
import sys
from collections.abc import Iterable, Iterator
from enum import Enum
from types import GeneratorType

from gcl_env.agents.compiler.library.mappings import ABSENT, in_any_order
from gcl_env.agents.compiler.library.primitives import block, each, refuse, special, variable
from gcl_env.agents.compiler.library.sequences import Sequence, is_fixed
from gcl_env.agents.compiler.replacements import CALLS, Dynamic, Function, replaces
from gcl_env.agents.compiler.sources import CompileError

_SUM_COMPENSATES = (float,) * (sys.version_info >= (3, 12)) + (int,) * (sys.version_info >= (3, 14))
"""For which items Python's `sum` keeps track of its rounding errors (Neumaier, 1974)."""


@replaces("in")
def contains(items: Dynamic, wanted: object) -> bool:
    if isinstance(items, str):
        return items.__contains__(wanted)
    found = special(items, "__contains__", wanted)
    return any(item == wanted for item in items) if found is NotImplemented else found


@replaces("unpacking")
def unpacked(items: Dynamic, places: tuple[int, ...]) -> tuple[object, ...]:
    if is_fixed(items) and len(items) == len(places):
        return items
    listed = items if isinstance(items, Sequence) else list(items)
    if len(listed) != len(places):
        raise ValueError("the number of values to unpack is not that of the names")
    return each(lambda place: listed[place], places)


@replaces("enum member")
def member(members: tuple[Enum, ...], value: object) -> Enum:
    return members[each(lambda one: one.value, members).index(value)]


@replaces(sum)
def total_of(items: Iterable[Dynamic], start: Dynamic = 0) -> Dynamic:
    total, error = start, 0.0
    for item in items:
        if _SUM_COMPENSATES and type(total) is float and type(item) in _SUM_COMPENSATES:
            larger, smaller = (total, item) if abs(total) >= abs(item) else (item, total)
            total = total + item
            error += larger - total + smaller
        else:
            if error and not isinstance(item, int):
                total, error = total + error if math.isfinite(error) else total, 0.0
            total = total + item
    return total + error if error and math.isfinite(error) else total


def _best(beats: Function) -> Function:
    def best_of(*given: Dynamic, key: Function | None = None, default: object = ABSENT) -> Dynamic:
        items = given if len(given) > 1 else given[0] if key else in_any_order(given[0])
        best: Dynamic = ABSENT
        for item in items:
            value = key(item) if key else item
            if best is ABSENT or beats(value, best[0]):
                best = (value, item) if key else (value,)
        if best is not ABSENT:
            return best[-1]
        if default is ABSENT:
            raise ValueError("there are no items to choose from")
        return default

    return best_of


@replaces(sorted)
def in_order(given: Iterable[Dynamic], *, key: Function | None = None, reverse: bool = False) -> list[Dynamic]:
    """A merge sort of the items' places."""
    items = list(given if key else in_any_order(given))
    keys: Dynamic = [key(item) for item in items] if key else items
    order, merged, size, width = block(len(items)), block(len(items)), len(items), variable(1)
    for place in range(size):
        order[place] = place
        if size > 1 and keys[place] != keys[place]:
            raise CompileError("compiled code cannot tell where Python would sort NaN")
    while width < size:
        for start in range(0, size, 2 * width):
            left, right, end = start, start + width, min(start + 2 * width, size)
            for place in range(start, end):
                takes_right = left == start + width
                if right < end and not takes_right:
                    one, other = keys.at(order[left]), keys.at(order[right])
                    takes_right = bool(one < other if reverse else other < one)
                merged[place] = order[right if takes_right else left]
                left, right = left + (not takes_right), right + takes_right
        order, merged, width = merged, order, 2 * width
    return [items[order[place]] for place in range(size)]


@replaces(any)
def any_of(items: Iterable[object]) -> bool:
    return next((True for item in items if item), False)


@replaces(all)
def all_of(items: Iterable[object]) -> bool:
    return next((False for item in items if not item), True)


@replaces(next)
def first_of(items: Iterator[object], default: object = ABSENT) -> object:
    if not isinstance(items, GeneratorType):
        raise TypeError("next needs an iterator")
    for item in items:
        return item
    if default is ABSENT:
        raise StopIteration
    return default


@replaces(enumerate)
def numbered(items: Iterable[object], start: int = 0) -> Iterator[tuple[int, object]]:
    number = variable(start)
    for item in items:
        yield number, item
        number += 1


@replaces(zip)
def zipped(first: Iterable[object], *others: Dynamic, strict: bool = False) -> Iterator[tuple[object, ...]]:
    lists, count = each(_indexable, others), variable(0)
    for item in first:
        if any(count >= len(one) for one in lists):
            count = -1
            break
        yield (item, *each(lambda one: one[count], lists))  # noqa: B023
        count += 1
    if strict and any(count != len(one) for one in lists):
        raise ValueError("the arguments of zip differ in length")


@replaces("zip(*rows)")
def columns_of(given: Iterable[Dynamic]) -> Iterator[object]:
    if not (rows := list(given)):
        return
    if is_fixed(first := rows[0]) and any(len(row) != len(first) for row in rows):
        raise CompileError("compiled code takes rows of one length here")
    for place in first.places() if is_fixed(first) else range(min(len(row) for row in rows)):
        yield tuple(row[place] for row in rows)


@replaces(itertools.product)
def product(*factors: Iterable[object], repeat: int = 1) -> Iterator[tuple[object, ...]]:
    lists = each(list, factors) * repeat
    return ((item, *rest) for item in lists[0] for rest in (product(*lists[1:]) if lists[1:] else ((),)))


@replaces(reversed)
def backwards(items: Dynamic) -> Iterator[object]:
    listed = _indexable(items)
    return (listed[place] for place in range(len(listed) - 1, -1, -1))


def _indexable(items: Dynamic) -> Dynamic:
    if isinstance(items, GeneratorType):
        refuse("a generator can only be the first argument of zip. Make a list of it")
    return items if isinstance(items, Sequence) else list(items)


CALLS[max], CALLS[min] = _best(lambda one, other: one > other), _best(lambda one, other: one < other)
CALLS[abs] = lambda number: number.__abs__()
CALLS[iter] = lambda items: (item for item in items)
CALLS[map] = lambda function, items: (function(item) for item in items)
CALLS[filter] = lambda function, items: (item for item in items if (function(item) if function else item))
CALLS[dict.fromkeys] = lambda keys, value=None: {key: value for key in keys}  # noqa: C420
CALLS[itertools.chain] = lambda *parts: (item for part in parts for item in part)
CALLS[heapq.nlargest] = lambda n, items, key=None: sorted(items, key=key, reverse=True)[: max(n, 0)]
CALLS[heapq.nsmallest] = lambda n, items, key=None: sorted(items, key=key)[: max(n, 0)]
CALLS[operator.itemgetter] = lambda index: lambda items: items[index]
CALLS[operator.attrgetter] = lambda name: lambda holder: getattr(holder, name)
CALLS[object.__init__] = lambda *itself: None
