"""Array types and helpers that worlds and learners share."""

from collections.abc import Callable
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from gcl_env.compiling import inlined, kernel

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Keys = NDArray[np.uint64]
Array = TypeVar("Array", bound=NDArray[Any])

NONE = -1
"""The action of an agent that has not played yet, and the parent of an agent that has none."""
STRIDE = 16
"""Loops of this fixed length over an agent's links become a few vector instructions, with no exit to mispredict."""


@inlined
def at(index: Any) -> Any:
    """An index known not to be negative. Numba then skips its count-from-the-end test in inner loops."""
    return np.uint64(index)


@inlined
def links_of(offsets: Ints, agent: Any) -> range:
    """The positions of one agent's links in any per-link array."""
    return range(at(offsets[at(agent)]), at(offsets[at(agent + 1)]))


@kernel
def where_true(flags: Bools) -> Ints:
    """`np.flatnonzero`, without a branch for each flag."""
    found, count = np.empty(len(flags), np.uint32), 0
    for index in range(len(flags)):
        found[at(count)] = index
        count += flags[index]
    return found[:count]


@kernel
def gathered(values: Array, indices: Ints) -> Array:
    """`values[indices]` for unsigned indices that are known to be in range."""
    chosen: Any = np.empty(len(indices), values.dtype)
    for place in range(len(indices)):
        chosen[place] = values[indices[place]]
    return chosen


@kernel
def along_links(first_values: Ints, offsets: Ints, step: int) -> Ints:
    """For each agent's links: its value, that plus `step`, and so on. With no step, this is `np.repeat`."""
    per_link = np.empty(offsets[-1] + STRIDE, first_values.dtype)
    for agent in range(len(offsets) - 1):
        link, value = at(offsets[agent]), np.uint32(first_values[agent])
        while True:
            for ahead in range(STRIDE):  # The next agent overwrites the excess.
                per_link[link + at(ahead)] = value + np.uint32(ahead) * np.uint32(step)
            link, value = link + at(STRIDE), np.uint32(value + np.uint32(STRIDE) * np.uint32(step))
            if link >= at(offsets[agent + 1]):
                break
    return per_link[: offsets[-1]]


@kernel
def totals_by_run(values: Floats, run: Ints, n_runs: int) -> Floats:
    """The sum of each run's values, added in the order of its agents, so that no batch changes its rounding."""
    totals, current, total = np.zeros(n_runs), at(0), 0.0
    for agent in range(len(run)):
        if at(run[agent]) != current:  # Founders lie together, so their sum can stay in a register.
            totals[current], current = total, at(run[agent])
            total = totals[current]
        total += values[agent]
    totals[current] = total
    return totals


def with_room(array: Array, rows: int, fill: float = 0, order: Literal["C", "F"] = "C") -> Array:
    """`array` with at least `rows` rows, new ones holding `fill`. Spare rows keep the cost of growth linear."""
    if rows <= len(array):
        return array
    # Large tables get little to spare, as memory is what limits them. Zeros take none until they are written to.
    spare = max(rows // 16, min(rows // 2, 1 << 18))
    larger: Any = np.zeros((rows + spare, *array.shape[1:]), array.dtype, order)
    larger[: len(array)] = array
    if fill:
        larger[len(array) :] = fill
    return larger


class read_only(Generic[Array]):
    """A property that is computed on first use and kept, as an array that cannot be written to."""

    def __init__(self, compute: Callable[[Any], Array]) -> None:
        self.compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, holder: Any, kind: type | None = None) -> Array:
        if holder is None:
            return self  # type: ignore[return-value]
        array: Any = self.compute(holder).view()
        array.setflags(False)
        holder.__dict__[self.compute.__name__] = array
        return array
