"""Who is linked to whom, and who belongs to which run, in the forms that kernels take."""

from typing import NamedTuple

import numpy as np

from gcl_env.core.kernels.arrays import STRIDE, Ints, along_links, links_of, padded_degree, unsigned
from gcl_env.core.kernels.compiling import kernel

Adjacency = tuple[Ints, Ints]
"""`offsets` and `neighbor`: the neighbors of row i are in the rows `neighbor[offsets[i]:offsets[i + 1]]`."""


class Edges(NamedTuple):
    """Edge e lies between the agents in rows `one[e]` and `other[e]`."""

    one: Ints
    other: Ints


class Members(NamedTuple):
    """The agents of run r, in order of birth, are in the rows `rows[starts[r]:starts[r + 1]]`."""

    starts: Ints
    rows: Ints

    def of(self, run: int) -> Ints:
        return self.rows[self.starts[run] : self.starts[run + 1]]


NO_ROWS: Ints = np.zeros(0, np.int64)
NO_EDGES = Edges(NO_ROWS, NO_ROWS)


@kernel
def members_by_run(run: Ints, population: Ints) -> tuple[Ints, Ints]:
    starts, rows = np.zeros(len(population) + 1, np.int64), np.empty(len(run), np.int64)
    for society in range(len(population)):
        starts[society + 1] = starts[society] + population[society]
    free = starts.copy()
    for agent in range(len(run)):
        rows[unsigned(free[unsigned(run[agent])])] = agent
        free[unsigned(run[agent])] += 1
    return starts, rows


def links_of_all(offsets: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The positions of these agents' links, and for each the row of its agent."""
    degree = offsets[rows + 1] - offsets[rows]
    skipped = offsets[rows] - (degree.cumsum() - degree)
    return np.arange(degree.sum()) + skipped.repeat(degree), rows.repeat(degree)


@kernel
def links_of_some(graph: Adjacency, agents: Ints) -> tuple[Ints, Ints, Ints]:
    """The offsets, owners and neighbors of a graph that holds only the links of these rising rows."""
    (offsets, neighbor), own_offsets = graph, np.zeros(len(agents) + 1, np.int64)
    for place in range(len(agents)):
        own_offsets[place + 1] = own_offsets[place] + offsets[unsigned(agents[place] + 1)] - offsets[agents[place]]
    owners, (first, end) = along_links(agents, own_offsets, np.int64(0)), (offsets[agents[0]], offsets[agents[-1] + 1])
    if end - first == own_offsets[-1]:  # Nobody between them is left out.
        return own_offsets, owners, neighbor[first:end]
    neighbors = np.empty(len(owners) + STRIDE, neighbor.dtype)
    for place in range(len(agents)):
        source, target = unsigned(offsets[agents[place]]), unsigned(own_offsets[place])
        for step in range(min(padded_degree(offsets, agents[place]), unsigned(len(neighbor)) - source)):
            neighbors[target + step] = neighbor[source + step]
    return own_offsets, owners, neighbors[: len(owners)]


@kernel
def places_of_links(offsets: Ints, neighbor: Ints, other: Ints) -> Ints:
    """For each agent, the place among its links of the one to its `other`, or -1."""
    places = np.full(len(other), -1, np.int32)
    for agent in range(len(other)):
        for link in links_of(offsets, agent):
            if np.int64(neighbor[link]) == other[agent]:
                places[agent] = np.int64(link) - offsets[agent]
    return places
