"""The named networks, made by networkx."""

from abc import abstractmethod
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from gcl_env.arrays import Floats
from gcl_env.coordination.graph import Graph, from_networkx
from gcl_env.coordination.limits import MAX_AGENTS, MAX_GENERATED
from gcl_env.coordination.networks.base import Network
from gcl_env.errors import InputError
from gcl_env.options import option

if TYPE_CHECKING:
    import networkx as nx

SMALL_GRAPH = 3_000
"""Agents plus edges."""


class Generated(Network):
    """A named networkx generator, drawn anew for each run."""

    def __init__(self, **given: Any) -> None:
        super().__init__(**given)
        if (size := sum(self.expected_size)) > MAX_GENERATED:
            raise InputError(f"this {self.name} has {size:,} nodes and edges; the limit is {MAX_GENERATED:,}")

    @abstractmethod
    def generate(self, nx: Any, seed: int) -> "nx.Graph": ...

    def draw(self, seed: int) -> Graph:
        # Drawing a small graph takes longer than playing on it, and every learner of a study meets the same ones.
        return self._draw_with(_draw_remembered if sum(self.expected_size) <= SMALL_GRAPH else _draw, seed)

    def _draw_with(self, draw: Callable[..., Graph], seed: int) -> Graph:
        settings = self.settings()
        can_be_remembered = all(isinstance(value, Hashable) for value in settings.values())
        return (draw if can_be_remembered else _draw)(type(self), tuple(settings.items()), seed)


def _draw(kind: Any, settings: tuple[tuple[str, Any], ...], seed: int) -> Graph:
    import networkx

    drawn = kind(**dict(settings)).generate(networkx, seed)
    graph = from_networkx(drawn)
    drawn.clear()  # It refers to itself, and would otherwise hold its memory until the next garbage collection.
    return graph


def _bare_graph() -> "nx.Graph":
    from gcl_env.coordination.networks.bare_graph import BareGraph

    return BareGraph()


_draw_remembered = lru_cache(maxsize=1024)(_draw)
_draw_last = lru_cache(maxsize=1)(_draw)


class Deterministic(Generated):
    """A generator that gives every run the same graph."""

    def draw(self, seed: int) -> Graph:
        return self._draw_with(_draw_last, 0)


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

    def generate(self, nx: Any, seed: int) -> "nx.Graph":
        return nx.watts_strogatz_graph(self.n, self.k, self.p, seed, create_using=_bare_graph())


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

    def generate(self, nx: Any, seed: int) -> "nx.Graph":
        return nx.barabasi_albert_graph(self.n, self.m, seed, create_using=_bare_graph())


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

    def generate(self, nx: Any, seed: int) -> "nx.Graph":
        ring = nx.cycle_graph(self.side)
        torus = (nx.cartesian_product if self.neighbors == 4 else nx.strong_product)(ring, ring)
        return nx.convert_node_labels_to_integers(torus)


class Communities(Generated):
    """Planted partition: equal groups, densely linked inside and sparsely between."""

    groups: int = option(5, "number of groups", ge=1, le=1_000)
    size: int = option(40, "agents in each group", ge=1)
    p_in: float = option(0.3, "probability of an edge inside a group", ge=0, le=1)
    p_out: float = option(0.01, "probability of an edge between groups", ge=0, le=1)

    @property
    def expected_size(self) -> tuple[int, int]:
        n = self.groups * self.size
        return n, round(n * (self.p_in * (self.size - 1) + self.p_out * (n - self.size)) / 2)

    def generate(self, nx: Any, seed: int) -> "nx.Graph":
        return nx.planted_partition_graph(self.groups, self.size, self.p_in, self.p_out, seed)


class Random(Generated):
    """Erdős-Rényi: each pair is linked with probability p."""

    n: int = option(100, "number of agents", ge=1, le=MAX_AGENTS)
    p: float = option(0.1, "probability of each edge", ge=0, le=1)

    @property
    def expected_size(self) -> tuple[int, int]:
        return self.n, round(self.p * self.n * (self.n - 1) / 2)

    def generate(self, nx: Any, seed: int) -> "nx.Graph":
        return nx.fast_gnp_random_graph(self.n, self.p, seed, create_using=_bare_graph())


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

    def generate(self, nx: Any, seed: int) -> "nx.Graph":
        if 2 * self.k > self.n:  # networkx retries until a pairing fits, which a dense one hardly ever does.
            return nx.complement(nx.random_regular_graph(self.n - 1 - self.k, self.n, seed))
        return nx.random_regular_graph(self.k, self.n, seed)


class Complete(Deterministic):
    """Everyone is linked to everyone: a well-mixed population."""

    n: int = option(100, "number of agents", ge=1, le=MAX_AGENTS)

    @property
    def expected_size(self) -> tuple[int, int]:
        return self.n, self.n * (self.n - 1) // 2

    def generate(self, nx: Any, seed: int) -> "nx.Graph":
        return nx.complete_graph(self.n, _bare_graph())


class Star(Deterministic):
    """Node 0 is the hub, and the other n - 1 are linked to it alone."""

    n: int = option(100, "number of agents, the hub included", ge=1, le=MAX_AGENTS)

    @property
    def expected_size(self) -> tuple[int, int]:
        return self.n, self.n - 1

    def generate(self, nx: Any, seed: int) -> "nx.Graph":
        return nx.star_graph(self.n - 1)
