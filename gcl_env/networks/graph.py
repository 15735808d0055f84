"""Undirected simple graphs as arrays: how they are made, stacked into a batch and grown."""

from collections.abc import Hashable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gcl_env.config.errors import InputError
from gcl_env.kernels.arrays import Array, Floats, Ints, at, links_of, where_true
from gcl_env.kernels.compiling import kernel
from gcl_env.networks.limits import MAX_AGENTS

if TYPE_CHECKING:
    import networkx as nx


class Graph(NamedTuple):
    """The neighbors of agent i are `neighbor[offsets[i]:offsets[i + 1]]`, so each edge appears twice."""

    offsets: Ints
    neighbor: Ints
    labels: Sequence[Hashable]
    """What the user calls each node."""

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


def from_networkx(graph: "nx.Graph") -> Graph:
    return from_edges(*edge_ends(graph), list(graph))


def edge_ends(graph: "nx.Graph") -> tuple[Ints, Ints]:
    """The two ends of each edge, as places among the nodes. Reading the adjacency is much faster than `edges()`."""
    row = {label: index for index, label in enumerate(graph)}
    adjacency = dict(graph.adjacency())
    circles = [adjacency[label] for label in row]
    sources = np.repeat(np.arange(len(row), dtype=np.int32), [len(circle) for circle in circles])
    targets = np.fromiter(map(row.__getitem__, chain.from_iterable(circles)), np.int32, len(sources))
    if graph.is_multigraph():
        copies = [len(parallel) for circle in circles for parallel in circle.values()]
        sources, targets = sources.repeat(copies), targets.repeat(copies)
    once = slice(None) if graph.is_directed() else sources <= targets
    return sources[once], targets[once]


def owners(offsets: Ints) -> Ints:
    """For each link, the row of the agent that it belongs to."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def stacked(graphs: Sequence[Graph]) -> tuple[Ints, Ints]:
    """The offsets and neighbors of one graph that holds all of these side by side."""
    offsets: list[Ints] = [np.zeros(1, np.int64)]
    neighbor, agents, links = [], 0, 0
    for graph in graphs:
        offsets.append(graph.offsets[1:] + links)
        neighbor.append(graph.neighbor + np.uint32(agents))
        agents, links = agents + graph.n_agents, links + len(graph.neighbor)
    return np.concatenate(offsets), np.concatenate(neighbor)


@kernel
def rows_by_run(run: Ints, number: Ints, population: Ints) -> tuple[Ints, Ints]:
    """The agents of run r, in order of birth, are in rows `rows[starts[r]:starts[r + 1]]`. Returns both arrays."""
    starts, rows = np.zeros(len(population) + 1, np.int64), np.empty(len(run), np.int64)
    for society in range(len(population)):
        starts[society + 1] = starts[society] + population[society]
    for agent in range(len(run)):
        rows[starts[run[agent]] + number[agent]] = agent
    return starts, rows


@kernel
def with_children(
    offsets: Ints, neighbor: Ints, link_id: Ints, link_reward: Floats, starts: Ints, partners: Ints
) -> tuple[Ints, Ints, Ints, Floats]:
    """The link arrays once child c is linked to `partners[starts[c]:starts[c + 1]]`.

    Children take the rows after the last agent, and a new link goes to the end of its agent's links.
    """
    n_agents, n_links, n_children = len(offsets) - 1, len(neighbor), len(starts) - 1
    gained = np.zeros(n_agents, np.int64)
    for partner in partners:
        gained[partner] += 1
    grown, shift = np.empty(n_agents + n_children + 1, np.int64), 0
    for agent in range(n_agents):
        grown[agent] = offsets[agent] + shift
        shift += gained[agent]
    for child in range(n_children + 1):
        grown[n_agents + child] = n_links + shift + starts[child]

    gainers = where_true(gained > 0)
    neighbor = _with_gaps(neighbor, offsets, grown, gainers)
    link_id = _with_gaps(link_id, offsets, grown, gainers)
    link_reward = _with_gaps(link_reward, offsets, grown, gainers)
    for child in range(n_children):
        for edge in links_of(starts, child):
            partner = partners[edge]
            inward, outward = grown[partner + 1] - gained[partner], grown[n_agents] + np.int64(edge)
            gained[partner] -= 1
            neighbor[inward], neighbor[outward] = n_agents + child, partner
            link_id[inward], link_id[outward] = n_links + np.int64(edge), outward
            link_reward[inward] = link_reward[outward] = 0.0
    return grown, neighbor, link_id, link_reward


@kernel
def _with_gaps(per_link: Array, offsets: Ints, grown: Ints, gainers: Ints) -> Array:
    """The old links at their new places. They move in stretches, each of which ends with an agent that gains some."""
    spaced: Any = np.empty(grown[-1], per_link.dtype)
    first = 0
    for stretch in range(len(gainers) + 1):
        end = int(gainers[stretch]) + 1 if stretch < len(gainers) else len(offsets) - 1
        source, target = at(offsets[first]), at(grown[first])
        for place in range(at(offsets[end]) - source):
            spaced[target + place] = per_link[source + place]
        first = end
    return spaced


@kernel
def count_regions(offsets: Ints, neighbor: Ints, action: Ints, run: Ints, n_runs: int) -> Ints:
    """For each run, the number of connected groups of agents that play one action."""
    regions = np.zeros(n_runs, np.int64)
    reached, frontier = np.zeros(len(action), np.bool_), np.empty(len(action), np.uint32)
    for first in range(len(action)):
        if reached[first]:
            continue
        regions[run[first]] += 1
        reached[first], frontier[0], waiting = True, first, 1
        while waiting:
            waiting -= 1
            for link in links_of(offsets, frontier[at(waiting)]):
                other = neighbor[link]
                if not reached[other] and action[other] == action[first]:
                    reached[other], frontier[at(waiting)] = True, other
                    waiting += 1
    return regions
