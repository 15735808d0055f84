"""Array types and helpers that worlds and learners share."""

from collections.abc import Callable
from typing import Any, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from gcl_env.compiling import inlined

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Keys = NDArray[np.uint64]
Array = TypeVar("Array", bound=NDArray[Any])

NONE = -1
"""The action of an agent that has not played yet, and the parent of an agent that has none."""


@inlined
def at(index: Any) -> Any:
    """An index known not to be negative. Numba then skips its count-from-the-end test in inner loops."""
    return np.uint64(index)


@inlined
def links_of(offsets: Ints, agent: Any) -> range:
    """The positions of one agent's links in any per-link array."""
    return range(at(offsets[at(agent)]), at(offsets[at(agent + 1)]))


def with_room(array: Array, rows: int, fill: float = 0, order: Literal["C", "F"] = "C") -> Array:
    """`array` with at least `rows` rows, new ones holding `fill`. Spare rows keep the cost of growth linear."""
    if rows <= len(array):
        return array
    larger: Any = np.empty((max(rows, len(array) * 3 // 2), *array.shape[1:]), array.dtype, order)
    larger[: len(array)] = array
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
