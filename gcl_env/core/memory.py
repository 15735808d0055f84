"""What a learner for a population remembers of each agent and each link.

The learner declares a table, and asks for it with each view. The table then has an entry for each agent or link of that
view. Entries of newcomers hold `fill`, and nothing is left of those who have gone.
"""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Ints, unsigned
from gcl_env.core.kernels.compiling import kernel

MAX_TABLE_CELLS = 4_000_000_000
"""For tables with a cell per action and agent or link, such as private labels and Q-values."""


class Memory(ABC):
    """A table whose last axis runs over agents or links. `shape` gives the axes before it, such as the actions."""

    def __init__(self, *shape: int, dtype: DTypeLike = np.float64, fill: Any = 0) -> None:
        self.table, self.fill = np.zeros((*shape, 0), dtype), fill
        self.size = self._generation = 0

    def of(self, view: Any) -> NDArray[Any]:
        """The table, to read and to write to. Ask again for each view."""
        return self.padded(view)[..., : self.size]

    def padded(self, view: Any) -> NDArray[Any]:
        """The same with spare entries at the end. It is contiguous, which kernels need to be fast."""
        if view.generation < self._generation:
            raise InputError("the learner has seen a later generation: reset it for each episode")
        self._generation = view.generation
        if view.spec.has_turnover:
            self._forget(view)
        self.size = self._needed(view)
        if self.size > self.table.shape[-1]:
            self._grow()
        return self.table

    @abstractmethod
    def _needed(self, view: Any) -> int: ...

    @abstractmethod
    def _forget(self, view: Any) -> None: ...

    def _grow(self) -> None:
        *shape, held = self.table.shape
        if self.size * math.prod(shape) > MAX_TABLE_CELLS:
            raise InputError(
                f"the learner would need a table of {math.prod(shape):,} by {self.size:,} numbers; "
                f"the limit is {MAX_TABLE_CELLS:,}"
            )
        # Spare entries keep the cost of growth linear. Large tables get few, as memory is what limits them.
        spare = max(self.size // 16, min(self.size // 2, 1 << 18))
        larger = np.zeros((*shape, self.size + spare), self.table.dtype)
        larger[..., :held] = self.table
        if self.fill != 0:  # Zeros take no memory until they are written to.
            larger[..., held:] = self.fill
        self.table = larger


class AgentMemory(Memory):
    """Entry i belongs to the agent in row i of the view, and moves with it when others die."""

    def __init__(self, *shape: int, dtype: DTypeLike = np.float64, fill: Any = 0) -> None:
        super().__init__(*shape, dtype=dtype, fill=fill)
        self._survivors = Survivors()

    def _needed(self, view: Any) -> int:
        return view.n_agents

    def _forget(self, view: Any) -> None:
        if (survivors := self._survivors.rows(view)) is not None:
            self.table[..., : len(survivors)] = self.table.take(survivors, axis=-1)
            self.table[..., len(survivors) : self.size] = self.fill


class LinkMemory(Memory):
    """Entry i belongs to the link whose `view.link_id` is i, and is cleared when a new link takes that id."""

    _moment = 0

    def _needed(self, view: Any) -> int:
        return view.link_capacity

    def _forget(self, view: Any) -> None:
        reused, self._moment = view.link_ids_reused_since(self._moment), view.moment
        self.table[..., reused[reused < self.size]] = self.fill


class Survivors:
    """Tells who is left from one view to the next, for memory that is no single table."""

    def __init__(self) -> None:
        self._ids: Ints = np.zeros(0, np.int64)

    def rows(self, view: Any) -> Ints | None:
        """The rows that the first agents of this view had in the last one, or None if nobody has left."""
        before, self._ids = self._ids, view.agent_id
        # Ids rise with the row, so if the last agent has kept its row, all have.
        if len(before) == 0 or (len(before) <= len(self._ids) and self._ids[len(before) - 1] == before[-1]):
            return None
        return _earlier_rows(before, self._ids)


@kernel
def _earlier_rows(before: Ints, now: Ints) -> Ints:
    rows, found = np.empty(len(before), np.int64), 0
    for row in range(len(before)):
        if found < len(now) and now[unsigned(found)] == before[row]:
            rows[unsigned(found)] = row
            found += 1
    return rows[:found]
