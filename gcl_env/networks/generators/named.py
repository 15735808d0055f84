"""The named networks. Their algorithms are our own code, so that no library's version changes a seed's graph."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Floats, Ints
from gcl_env.core.options import option
from gcl_env.networks.base import Network
from gcl_env.networks.generators import by_degree, by_pair
from gcl_env.networks.generators import ring as rewiring
from gcl_env.networks.generators.sets import put_in_set_order
from gcl_env.networks.generators.twister import seeded
from gcl_env.networks.graph import Graph, from_edges
from gcl_env.networks.limits import MAX_AGENTS, MAX_GENERATED


class Generated(Network):
    """A named generator, drawn anew for each run."""

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        if (size := sum(self.expected_size)) > MAX_GENERATED:
            raise InputError(f"this {self.name} has {size:,} nodes and edges; the limit is {MAX_GENERATED:,}")

    @abstractmethod
    def edges(self, seed: int) -> tuple[Ints, Ints]:
        """The two ends of each edge, with the nodes numbered from 0."""

    def labels(self) -> Sequence[int]:
        return range(self.expected_size[0])

    def draw(self, seed: int) -> Graph:
        return from_edges(*self.edges(seed), self.labels())


class Deterministic(Generated):
    """A generator that gives every run the same graph."""

    def draw(self, seed: int) -> Graph:
        return _only_graph(self)


@lru_cache(maxsize=1)
def _only_graph(network: Deterministic) -> Graph:
    return Generated.draw(network, 0)


class SmallWorld(Generated):
    """Watts-Strogatz: a ring whose edges are rewired at random."""

    n: int = option(100, "number of agents", ge=1, le=MAX_AGENTS)
    k: int = option(12, "neighbors on the ring, rounded down to an even number", ge=0)
    p: float = option(0.8, "probability that an edge is rewired", ge=0, le=1)

    def check(self) -> None:
        if self.k > self.n:
            raise InputError(f"small_world needs k ≤ n, not k={self.k} with n={self.n}")

    @property
    def expected_size(self) -> tuple[int, int]:
        return self.n, self.n * (self.k // 2)

    def edges(self, seed: int) -> tuple[Ints, Ints]:
        if self.k == self.n:
            return Complete(n=self.n).edges(seed)
        return rewiring.small_world(seeded(seed), self.n, self.k, self.p)


class ScaleFree(Generated):
    """Barabási-Albert: each new node links to m others, preferring those of high degree."""

    n: int = option(100, "number of agents", ge=2, le=MAX_AGENTS)
    m: int = option(1, "edges that each new node brings", ge=1)

    def check(self) -> None:
        if self.m >= self.n:
            raise InputError(f"scale_free needs m < n, not m={self.m} with n={self.n}")

    @property
    def expected_size(self) -> tuple[int, int]:
        return self.n, (self.n - self.m) * self.m

    def edges(self, seed: int) -> tuple[Ints, Ints]:
        return by_degree.scale_free(seeded(seed), self.n, self.m)


class Lattice(Deterministic):
    """A square torus, its nodes numbered row by row."""

    side: int = option(20, "agents along one side", ge=3)
    neighbors: Literal[4, 8] = option(4, "neighbors of each agent; 8 adds the diagonals")

    @property
    def expected_size(self) -> tuple[int, int]:
        return self.side**2, self.side**2 * self.neighbors // 2

    def positions(self) -> Floats:
        row, column = np.divmod(np.arange(self.side**2), self.side)
        return np.column_stack([column, row]) * 2 / (self.side - 1) - 1

    def edges(self, seed: int) -> tuple[Ints, Ints]:
        grid = np.arange(self.side**2).reshape(self.side, self.side)
        steps = [(0, 1), (1, 0), (1, 1), (1, -1)][: self.neighbors // 2]
        return np.tile(grid.ravel(), len(steps)), np.ravel([np.roll(grid, step, (0, 1)) for step in steps])


class Communities(Generated):
    """Planted partition: equal groups, linked with the chance `p_in` inside and `p_out` between."""

    groups: int = option(5, "number of groups", ge=1, le=1_000)
    size: int = option(40, "agents in each group", ge=1)
    p_in: float = option(0.3, "probability of an edge inside a group", ge=0, le=1)
    p_out: float = option(0.01, "probability of an edge between groups", ge=0, le=1)

    @property
    def expected_size(self) -> tuple[int, int]:
        n = self.groups * self.size
        return n, round(n * (self.p_in * (self.size - 1) + self.p_out * (n - self.size)) / 2)

    def edges(self, seed: int) -> tuple[Ints, Ints]:
        return by_pair.planted_partition(seeded(seed), self.groups, self.size, self.p_in, self.p_out)

    def labels(self) -> Sequence[int]:
        """Group g has the labels from g · size on, though not always in ascending order."""
        labels = np.arange(self.groups * self.size, dtype=np.int32)
        for group in labels.reshape(self.groups, self.size):
            put_in_set_order(group)
        return labels.tolist()


class Random(Generated):
    """Erdős-Rényi: each pair is linked with probability p."""

    n: int = option(100, "number of agents", ge=1, le=MAX_AGENTS)
    p: float = option(0.1, "probability of each edge", ge=0, le=1)

    @property
    def expected_size(self) -> tuple[int, int]:
        return self.n, round(self.p * self.n * (self.n - 1) / 2)

    def edges(self, seed: int) -> tuple[Ints, Ints]:
        return by_pair.erdos_renyi(seeded(seed), self.n, self.p)


class RandomRegular(Generated):
    """A random graph in which every agent has k neighbors."""

    n: int = option(100, "number of agents", ge=1, le=MAX_AGENTS)
    k: int = option(4, "neighbors of each agent", ge=0)

    def check(self) -> None:
        if self.k >= self.n or self.n * self.k % 2:
            raise InputError(f"random_regular needs k < n and an even n · k, not k={self.k} with n={self.n}")

    @property
    def expected_size(self) -> tuple[int, int]:
        return self.n, self.n * self.k // 2

    def edges(self, seed: int) -> tuple[Ints, Ints]:
        return by_degree.regular(seeded(seed), self.n, self.k)


class Complete(Deterministic):
    """Everyone is linked to everyone: a well-mixed population."""

    n: int = option(100, "number of agents", ge=1, le=MAX_AGENTS)

    @property
    def expected_size(self) -> tuple[int, int]:
        return self.n, self.n * (self.n - 1) // 2

    def edges(self, seed: int) -> tuple[Ints, Ints]:
        one, other = np.triu_indices(self.n, 1)
        return one, other


class Star(Deterministic):
    """Node 0 is the hub, and the other n - 1 are linked to it alone."""

    n: int = option(100, "number of agents, the hub included", ge=1, le=MAX_AGENTS)

    @property
    def expected_size(self) -> tuple[int, int]:
        return self.n, self.n - 1

    def edges(self, seed: int) -> tuple[Ints, Ints]:
        return np.zeros(self.n - 1, np.int64), np.arange(1, self.n)
