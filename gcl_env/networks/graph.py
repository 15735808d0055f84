"""Undirected simple graphs as arrays: how they are made, and stacked into a batch."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Floats, Ints
from gcl_env.networks.limits import MAX_AGENTS


class Graph(NamedTuple):
    """The neighbors of agent i are `neighbor[offsets[i]:offsets[i + 1]]`, so each edge appears twice."""

    offsets: Ints
    neighbor: Ints
    labels: Sequence[Hashable]
    """What the user calls each node."""
    weight: Floats | None = None
    """One for each entry of `neighbor`, equal at both ends of an edge and never zero."""

    @property
    def n_agents(self) -> int:
        return len(self.offsets) - 1

    @property
    def n_edges(self) -> int:
        return len(self.neighbor) // 2


def check_node_count(count: int) -> None:
    if not 1 <= count <= MAX_AGENTS:
        raise InputError(f"the network has {count:,} nodes; it must have 1 to {MAX_AGENTS:,}")


def from_edges(sources: Ints, targets: Ints, labels: Sequence[Hashable]) -> Graph:
    """The graph on `len(labels)` nodes with these edges, less direction, duplicates and self-loops."""
    n = len(labels)
    proper = sources != targets
    sources, targets = sources[proper].astype(np.int64), targets[proper].astype(np.int64)
    # Sorted neighbors make a run independent of the order in which the edges were listed.
    links = np.concatenate([sources * n + targets, targets * n + sources])
    links.sort()
    links = links[np.diff(links, prepend=-1) > 0]
    return Graph(np.searchsorted(links, np.arange(n + 1) * n), (links % n).astype(np.uint32), labels)


def owners(offsets: Ints) -> Ints:
    """For each link, the row of the agent that it belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def stacked(graphs: Sequence[Graph]) -> tuple[Ints, Ints]:
    """The offsets and neighbors of one graph that holds all of these side by side."""
    agents, links = np.array([(len(graph.offsets) - 1, len(graph.neighbor)) for graph in graphs]).T
    offsets = np.concatenate([[0], *(graph.offsets[1:] for graph in graphs)])
    offsets[1:] += (links.cumsum() - links).repeat(agents)
    neighbor = np.concatenate([graph.neighbor for graph in graphs])
    neighbor += (agents.cumsum() - agents).astype(np.uint32).repeat(links)
    return offsets, neighbor
