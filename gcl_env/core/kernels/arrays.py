"""Array types and helpers that worlds and learners share."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from gcl_env.core.kernels.compiling import inlined, kernel

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Keys = NDArray[np.uint64]
Array = TypeVar("Array", bound=NDArray[Any])

NONE = -1
"""The action of an agent that has not played yet, and the parent of an agent that has none."""
STRIDE = 16
"""Links that two vector instructions cover, and that most agents have fewer of."""

# Freeing one large block teaches glibc to keep memory between steps, instead of faulting it in anew in each.
np.empty(12_000_000, np.uint8)

unsigned: Any = np.uint64
"""Marks an index as not negative. Numba then skips its count-from-the-end test in inner loops."""


@inlined
def select(condition: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true if condition else if_false`, for integers. It has no branch, which chance would keep mispredicting."""
    return if_false ^ ((if_false ^ if_true) & -np.int32(condition))


@inlined
def links_of(offsets: Ints, agent: Any) -> range:
    """The positions of one agent's links in any per-link array."""
    return range(unsigned(offsets[unsigned(agent)]), unsigned(offsets[unsigned(agent + 1)]))


@inlined
def padded_degree(offsets: Ints, agent: Any) -> Any:
    """An agent's degree, rounded up to whole strides.

    A loop of this length runs past the agent's links, and must not leave its arrays. In return it becomes a few vector
    instructions, and has no exit to mispredict.
    """
    return unsigned((offsets[unsigned(agent + 1)] - offsets[unsigned(agent)] + STRIDE - 1) & -STRIDE)


@kernel
def where_true(flags: Bools) -> Ints:
    """`np.flatnonzero`, with a branch for each block of flags instead of each flag."""
    found, count = np.empty(len(flags), np.uint32), unsigned(0)
    for first in range(0, len(flags), 128):
        size, n_true = unsigned(min(128, len(flags) - first)), np.uint8(0)
        for place in range(size):
            n_true = np.uint8(n_true + flags[unsigned(first) + place])
        if n_true == size:
            for place in range(size):
                found[count + place] = unsigned(first) + place
            count += size
        elif n_true:
            for index in range(unsigned(first), unsigned(first) + size):
                found[count] = index
                count += unsigned(flags[index])
    return found[:count]


@kernel
def gathered(values: Array, indices: Ints) -> Array:
    """`values[indices]` for unsigned indices that are known to be in range."""
    chosen: Any = np.empty(len(indices), values.dtype)
    for place in range(len(indices)):
        chosen[place] = values[indices[place]]
    return chosen


@kernel
def gathered_columns(table: Floats, indices: Ints) -> Floats:
    """`table[:, indices]`, likewise."""
    columns = np.empty((len(table), len(indices)), table.dtype)
    for row in range(len(table)):
        for place in range(len(indices)):
            columns[row, place] = table[row, indices[place]]
    return columns


@kernel
def along_links(first_values: Ints, offsets: Ints, step: Any) -> Ints:
    """For each agent's links: its value, that plus `step`, and so on. With no step, this is `np.repeat`."""
    per_link = np.empty(offsets[-1] - offsets[0] + STRIDE, first_values.dtype)
    for agent in range(len(offsets) - 1):
        first, value = unsigned(offsets[agent] - offsets[0]), np.int32(first_values[agent])
        for place in range(padded_degree(offsets, agent)):  # The next agent overwrites the excess.
            per_link[first + place] = value
            value = np.int32(value + np.int32(step))
    return per_link[: offsets[-1] - offsets[0]]


@kernel
def totals_by_run(values: Floats, run: Ints, n_runs: int) -> Floats:
    """The sum of each run's values, added in the order of its agents, so that no batch changes its rounding."""
    totals, current, total = np.zeros(n_runs), unsigned(0), 0.0
    for agent in range(len(run)):
        if unsigned(run[agent]) != current:  # Founders lie together, so their sum can stay in a register.
            totals[current], current = total, unsigned(run[agent])
            total = totals[current]
        total += values[agent]
    totals[current] = total
    return totals


class read_only(Generic[Array]):
    """A property that is computed on first use and kept, as an array that cannot be written to."""

    def __init__(self, compute: Callable[[Any], Array]) -> None:
        self.compute, self.name = compute, compute.__name__
        self.__doc__ = compute.__doc__

    def __get__(self, holder: Any, kind: type | None = None) -> Array:
        if holder is None:
            return self  # type: ignore[return-value]
        array: Any = self.compute(holder).view()
        array.setflags(False)
        holder.__dict__[self.name] = array
        return array
