"""Where links go when some leave and others arrive. Only `change.py` needs this."""

from typing import Any

import numpy as np

from gcl_env.core.kernels.arrays import NONE, STRIDE, Array, Bools, Ints, links_of, unsigned, where_true
from gcl_env.core.kernels.compiling import brief_kernel, kernel
from gcl_env.worlds.coordination.model.adjacency import Adjacency

EdgeCounts = tuple[Ints, Ints, Bools]
"""Each agent's run, and two arrays that are kept up to date in place: `n_edges` and `is_relinked`."""


@kernel
def lost_links(graph: Adjacency, dead: Ints, one: Ints, other: Ints, counts: EdgeCounts) -> tuple[Ints, Ints]:
    """The rising positions of the dead's links and of those from `one` to `other`, and the offsets without them."""
    (offsets, neighbor), (run, n_edges, is_relinked) = graph, counts
    n_agents, n_cut = len(offsets) - 1, len(one)
    is_dead, is_touched = np.zeros(n_agents, np.bool_), np.zeros(n_agents, np.bool_)
    for agent in dead:
        is_dead[agent] = is_touched[agent] = True
        for link in links_of(offsets, agent):
            is_touched[neighbor[link]] = True
    # Chaining each agent's cuts lets one pass over its links find them all, even at a hub.
    last_cut, earlier_cut = np.full(n_agents, np.int32(NONE)), np.empty(2 * n_cut, np.int64)
    for end in range(2 * n_cut):
        agent = one[end] if end < n_cut else other[end - n_cut]
        is_touched[agent], earlier_cut[end], last_cut[agent] = True, last_cut[agent], end

    lost, shrunk = np.empty(len(neighbor), np.int64), np.empty(n_agents + 1, np.int64)
    cut_from, n_lost, n_done = np.full(n_agents, np.int32(NONE)), 0, unsigned(0)
    for agent in where_true(is_touched):
        for row in range(n_done, unsigned(agent + 1)):
            shrunk[row] = offsets[row] - n_lost
        is_relinked[agent], n_done, end = True, unsigned(agent + 1), last_cut[agent]
        while end != NONE:
            cut_from[other[end] if end < n_cut else one[end - n_cut]] = agent
            end = earlier_cut[end]
        for link in links_of(offsets, agent):
            is_lost = is_dead[agent] | is_dead[neighbor[link]] | (cut_from[neighbor[link]] == agent)
            lost[unsigned(n_lost)], n_lost = link, n_lost + is_lost
            n_edges[unsigned(run[agent])] -= is_lost & (agent < neighbor[link])
    for row in range(n_done, unsigned(n_agents + 1)):
        shrunk[row] = offsets[row] - n_lost
    return lost[:n_lost], shrunk


@brief_kernel
def room_for_links(
    offsets: Ints, one: Ints, other: Ints, counts: EdgeCounts, reused_ids: Ints, first_new_id: int
) -> tuple[Ints, Ints, Ints, Ints, Ints, Ints]:
    """The offsets once new links follow their agents' older ones, and their positions, owners, neighbors, ids, edges.

    The ends at `one` get their ids before those at `other`. Edges may instead all be loops, which have one end.
    """
    (run, n_edges, is_relinked), n_joined, n_old = counts, len(one), len(offsets) - 1
    gained = np.zeros(len(run) + 1, np.int32)
    for edge in range(n_joined):
        gained[unsigned(one[edge] + 1)] += 1
        gained[unsigned(other[edge] + 1)] += one[edge] != other[edge]
        n_edges[unsigned(run[unsigned(one[edge])])] += one[edge] != other[edge]
        is_relinked[unsigned(one[edge])] = is_relinked[unsigned(other[edge])] = True
    grown, shift = np.empty(len(run) + 1, np.int64), 0
    for agent in range(n_old):
        shift += gained[agent]
        gained[agent], grown[agent] = shift, offsets[agent] + shift  # It now counts the gains of all earlier agents.
    for agent in range(n_old, len(run) + 1):
        shift += gained[agent]
        gained[agent], grown[agent] = shift, offsets[n_old] + shift
    for newborn in range(n_old, len(run)):
        is_relinked[newborn] = True

    gaps, neighbor, link_id = np.empty(shift, np.int64), np.empty(shift, np.uint32), np.empty(shift, np.uint32)
    owner, edges = np.empty(shift, np.int32), np.empty(shift, np.int32)
    for end in range(shift):
        edge = unsigned(end if end < n_joined else end - n_joined)
        agent, far = (one[edge], other[edge]) if end < n_joined else (other[edge], one[edge])
        place = unsigned(gained[unsigned(agent)])
        gained[unsigned(agent)] += 1
        gaps[place] = offsets[unsigned(min(agent + 1, n_old))] + np.int64(place)
        owner[place], neighbor[place], edges[place] = agent, far, edge
        link_id[place] = reused_ids[end] if end < len(reused_ids) else first_new_id + end - len(reused_ids)
    return grown, gaps, owner, neighbor, link_id, edges


@kernel
def spliced(column: Array, lost: Ints, gaps: Ints, new: Array) -> Array:
    """A copy without the entries at the old positions `lost`, and with `new` ones, or its one entry, at the `gaps`."""
    size = len(column) - len(lost) + len(gaps)
    moved: Any = np.empty(size + STRIDE, column.dtype)
    source = target = n_lost = n_gaps = 0
    while target < size:
        to_loss = lost[unsigned(n_lost)] - source if n_lost < len(lost) else size + 1
        to_gap = (gaps[unsigned(n_gaps)] if n_gaps < len(gaps) else size) - target
        stretch = min(to_loss, to_gap)
        for place in range(
            unsigned(min((stretch + STRIDE - 1) & -STRIDE, len(column) - source))
        ):  # Whole strides are quick.
            moved[unsigned(target) + place] = column[unsigned(source) + place]
        source, target = source + stretch, target + stretch
        if stretch == to_loss:
            source, n_lost = source + 1, n_lost + 1
        elif target < size:
            moved[unsigned(target)] = new[unsigned(min(n_gaps, len(new) - 1))]
            target, n_gaps = target + 1, n_gaps + 1
    return moved[:size]


@kernel
def new_rows(dead: Ints, n_agents: int) -> Ints:
    """By a survivor's old row, its new one. The dead get -1, and so does -1, which reads the spare last entry."""
    new_row, first = np.empty(n_agents + 1, np.int32), 0
    for n_gone in range(len(dead) + 1):
        end = dead[n_gone] if n_gone < len(dead) else n_agents
        for row in range(unsigned(first), unsigned(end)):
            new_row[row] = np.int64(row) - n_gone
        new_row[end], first = NONE, end + 1
    return new_row


@kernel
def renumber(rows: Ints, new_row: Ints) -> None:
    for place in range(len(rows)):
        rows[place] = new_row[rows[place]]
