"""Where links go when some leave and others arrive. Only `change.py` needs this."""

from typing import Any

import numpy as np

from gcl_env.coordination.model.adjacency import Adjacency, Edges
from gcl_env.kernels.arrays import NONE, Array, Bools, Ints, at, links_of, where_true
from gcl_env.kernels.compiling import kernel


@kernel
def lost_links(graph: Adjacency, is_dead: Bools, cut: Edges) -> tuple[Ints, Ints]:
    """The positions of the links that go, in order, and the offsets that the survivors have without them."""
    n_agents, n_cut = len(is_dead), len(cut.one)
    is_touched = is_dead.copy()
    for agent in where_true(is_dead):
        for link in links_of(graph.offsets, agent):
            is_touched[graph.neighbor[link]] = True
    # Chaining each agent's cuts lets one pass over its links find them all, even at a hub.
    last_cut, earlier_cut = np.full(n_agents, NONE), np.empty(2 * n_cut, np.int64)
    for end in range(2 * n_cut):
        agent = cut.one[end] if end < n_cut else cut.other[end - n_cut]
        is_touched[agent], earlier_cut[end], last_cut[agent] = True, last_cut[agent], end

    lost, offsets = np.empty(len(graph.neighbor), np.int64), np.zeros(n_agents + 1, np.int64)
    cut_from, n_lost, n_left = np.full(n_agents, NONE), 0, 0
    for agent in range(n_agents):
        if is_touched[agent]:
            end = last_cut[agent]
            while end != NONE:
                cut_from[cut.other[end] if end < n_cut else cut.one[end - n_cut]] = agent
                end = earlier_cut[end]
            for link in links_of(graph.offsets, agent):
                other = graph.neighbor[link]
                lost[at(n_lost)] = link
                n_lost += is_dead[agent] | is_dead[other] | (cut_from[other] == agent)
        if not is_dead[agent]:
            n_left += 1
            offsets[at(n_left)] = graph.offsets[agent + 1] - n_lost
    return lost[:n_lost], offsets[: n_left + 1]


@kernel
def room_for_links(offsets: Ints, n_agents: int, join: Edges) -> tuple[Ints, Ints, Ints, Ints]:
    """The offsets of so many agents once the new links follow their older ones, and three arrays on those links.

    They give, in order of position: that position, the neighbor, and which end it is, counting all of `join.one` before
    `join.other`. Edges may instead all be loops, which have one end.
    """
    (one, other), n_edges, gained = join, len(join.one), np.zeros(n_agents + 1, np.int64)
    for edge in range(n_edges):
        gained[one[edge] + 1] += 1
        gained[other[edge] + 1] += one[edge] != other[edge]
    grown, n_old, shift = np.empty(n_agents + 1, np.int64), len(offsets) - 1, 0
    for agent in range(n_agents + 1):
        shift += gained[agent]
        gained[agent] = shift  # Now it counts the new links of all earlier agents.
        grown[agent] = offsets[at(min(agent, n_old))] + shift

    n_ends = gained[-1]
    gaps, neighbor, ends = np.empty(n_ends, np.int64), np.empty(n_ends, np.uint32), np.empty(n_ends, np.uint32)
    for end in range(len(ends)):
        edge = end if end < n_edges else end - n_edges
        agent, far = (one[edge], other[edge]) if end < n_edges else (other[edge], one[edge])
        place, gained[agent] = gained[agent], gained[agent] + 1
        gaps[place], neighbor[place], ends[place] = offsets[min(agent + 1, n_old)] + place, far, end
    return grown, gaps, neighbor, ends


@kernel
def spliced(column: Array, lost: Ints, gaps: Ints, new: Array) -> Array:
    """A copy without the entries at the old positions `lost`, and with `new` ones, or its one entry, at the `gaps`."""
    size = len(column) - len(lost) + len(gaps)
    moved: Any = np.empty(size, column.dtype)
    source = target = n_lost = n_gaps = 0
    while target < size:
        to_loss = lost[n_lost] - source if n_lost < len(lost) else size + 1
        to_gap = (gaps[n_gaps] if n_gaps < len(gaps) else size) - target
        stretch = min(to_loss, to_gap)
        for place in range(at(stretch)):
            moved[at(target) + place] = column[at(source) + place]
        source, target = source + stretch, target + stretch
        if stretch == to_loss:
            source, n_lost = source + 1, n_lost + 1
        elif target < size:
            moved[at(target)] = new[at(min(n_gaps, len(new) - 1))]
            target, n_gaps = target + 1, n_gaps + 1
    return moved
