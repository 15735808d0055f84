"""Where links go when some leave and others arrive. Only `change.py` needs this."""

from typing import Any

import numpy as np

from gcl_env.coordination.model.adjacency import Adjacency, Edges
from gcl_env.kernels.arrays import NONE, STRIDE, Array, Bools, Ints, at, links_of, where_true
from gcl_env.kernels.compiling import kernel


@kernel
def lost_links(graph: Adjacency, dead: Ints, cut: Edges, is_relinked: Bools) -> tuple[Ints, Ints]:
    """The positions of the links that go, in order, and the offsets without them. Marks the agents who lose any."""
    (offsets, neighbor), n_agents, n_cut = graph, len(graph.offsets) - 1, len(cut.one)
    is_dead, is_touched = np.zeros(n_agents, np.bool_), np.zeros(n_agents, np.bool_)
    for agent in dead:
        is_dead[agent] = is_touched[agent] = True
        for link in links_of(offsets, agent):
            is_touched[neighbor[link]] = True
    # Chaining each agent's cuts lets one pass over its links find them all, even at a hub.
    last_cut, earlier_cut = np.full(n_agents, np.int32(NONE)), np.empty(2 * n_cut, np.int64)
    for end in range(2 * n_cut):
        agent = cut.one[end] if end < n_cut else cut.other[end - n_cut]
        is_touched[agent], earlier_cut[end], last_cut[agent] = True, last_cut[agent], end

    lost, shrunk = np.empty(len(neighbor), np.int64), np.empty(n_agents + 1, np.int64)
    cut_from, n_lost, n_done = np.full(n_agents, np.int32(NONE)), 0, at(0)
    for agent in where_true(is_touched):
        for row in range(n_done, at(agent + 1)):
            shrunk[row] = offsets[row] - n_lost
        is_relinked[agent], n_done, end = True, at(agent + 1), last_cut[agent]
        while end != NONE:
            cut_from[cut.other[end] if end < n_cut else cut.one[end - n_cut]] = agent
            end = earlier_cut[end]
        for link in links_of(offsets, agent):
            lost[at(n_lost)] = link
            n_lost += is_dead[agent] | is_dead[neighbor[link]] | (cut_from[neighbor[link]] == agent)
    for row in range(n_done, at(n_agents + 1)):
        shrunk[row] = offsets[row] - n_lost
    return lost[:n_lost], shrunk


@kernel
def room_for_links(offsets: Ints, one: Ints, other: Ints, is_relinked: Bools) -> tuple[Ints, Ints, Ints, Ints]:
    """The offsets once the new links follow their agents' older ones, and three arrays on those links.

    They give, in order of position: that position, the neighbor, and which end it is, counting all of `one` before
    `other`. Edges may instead all be loops, which have one end. Marks the agents who gain a link.
    """
    n_edges, n_agents = len(one), len(is_relinked)
    gained = np.zeros(n_agents + 1, np.int32)
    for edge in range(n_edges):
        gained[at(one[edge] + 1)] += 1
        gained[at(other[edge] + 1)] += one[edge] != other[edge]
        is_relinked[at(one[edge])] = is_relinked[at(other[edge])] = True
    grown, n_old, shift = np.empty(n_agents + 1, np.int64), len(offsets) - 1, 0
    for agent in range(n_agents + 1):
        shift += gained[agent]
        gained[agent] = shift  # Now it counts the new links of all earlier agents.
        grown[agent] = offsets[at(min(agent, n_old))] + shift

    gaps, neighbor, ends = np.empty(shift, np.int64), np.empty(shift, np.uint32), np.empty(shift, np.uint32)
    for end in range(shift):
        edge = at(end if end < n_edges else end - n_edges)
        agent, far = (one[edge], other[edge]) if end < n_edges else (other[edge], one[edge])
        place = at(gained[at(agent)])
        gained[at(agent)] += 1
        gaps[place], neighbor[place], ends[place] = offsets[at(min(agent + 1, n_old))] + np.int64(place), far, end
    return grown, gaps, neighbor, ends


@kernel
def spliced(column: Array, lost: Ints, gaps: Ints, new: Array) -> Array:
    """A copy without the entries at the old positions `lost`, and with `new` ones, or its one entry, at the `gaps`."""
    size = len(column) - len(lost) + len(gaps)
    moved: Any = np.empty(size + STRIDE, column.dtype)
    source = target = n_lost = n_gaps = 0
    while target < size:
        to_loss = lost[at(n_lost)] - source if n_lost < len(lost) else size + 1
        to_gap = (gaps[at(n_gaps)] if n_gaps < len(gaps) else size) - target
        stretch = min(to_loss, to_gap)
        for place in range(at(min((stretch + STRIDE - 1) & -STRIDE, len(column) - source))):  # Whole strides are quick.
            moved[at(target) + place] = column[at(source) + place]
        source, target = source + stretch, target + stretch
        if stretch == to_loss:
            source, n_lost = source + 1, n_lost + 1
        elif target < size:
            moved[at(target)] = new[at(min(n_gaps, len(new) - 1))]
            target, n_gaps = target + 1, n_gaps + 1
    return moved[:size]


@kernel
def new_rows(dead: Ints, n_agents: int) -> Ints:
    """By a survivor's old row, its new one. The dead get -1, and so does -1, which reads the spare last entry."""
    new_row, first = np.empty(n_agents + 1, np.int32), 0
    for n_gone in range(len(dead) + 1):
        end = dead[n_gone] if n_gone < len(dead) else n_agents
        for row in range(at(first), at(end)):
            new_row[row] = np.int64(row) - n_gone
        new_row[end], first = NONE, end + 1
    return new_row


@kernel
def renumber(rows: Ints, new_row: Ints) -> None:
    for place in range(len(rows)):
        rows[place] = new_row[rows[place]]
