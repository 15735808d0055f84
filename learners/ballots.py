"""Each link's best action, found without a look at the links whose answer cannot have changed.

Once conventions have formed, one action is strictly best on nearly all of an agent's links, and stays so for as long
as the agent plays it and its value does not fall. That action is the agent's `favorite`, and `n_sure` counts the links,
from its oldest on, for which this is known. Neither changes any ballot: they only save time.
"""

import numpy as np

from gcl_env.arrays import NONE, Floats, Ints, Keys, along_links, at, gathered, where_true
from gcl_env.compiling import inlined, kernel
from learners.ties import TIED, break_tie, leaders


@kernel
def cast_ballots(
    q: Floats, favorite: Ints, n_sure: Ints, offsets: Ints, link_id: Ints, behavior: Ints, keys: Keys
) -> Ints:
    """For each link, the action with the highest `q[action, link id]`, by the rule for ties."""
    is_unsure, n_unsure_links = np.empty(len(behavior), np.bool_), 0
    for agent in range(len(behavior)):
        left = max(offsets[agent + 1] - offsets[agent] - n_sure[agent], 0)
        is_unsure[agent], n_unsure_links = left > 0, n_unsure_links + left
    agents = where_true(is_unsure)

    if 3 * n_unsure_links > len(link_id):  # One sweep over all values is then faster than picking some out.
        leader, top = leaders(q, len(link_id))
        ballots = gathered(leader, link_id)
        tied = where_true(ballots == TIED)
        tied_top = gathered(top, gathered(link_id, tied))
    else:
        links = _unsure_links(offsets, n_sure, agents, n_unsure_links)
        leader, top = leaders(_columns(q, gathered(link_id, links)), len(links))
        ballots = along_links(favorite, offsets, 0)
        for place in range(len(links)):
            ballots[links[place]] = leader[place]
        places = where_true(leader == TIED)
        tied, tied_top = gathered(links, places), gathered(top, places)

    _extend_sureness(n_sure, favorite, ballots, offsets, agents)
    _break_ties(ballots, tied, tied_top, q, offsets, link_id, behavior, keys, np.zeros(len(q), np.int32))
    return ballots


@kernel
def keep_or_doubt(favorite: Ints, n_sure: Ints, played: Ints, least_error: Floats) -> None:
    """After an update, the action played is the favorite if none of its values fell. A new one has no sure links."""
    for agent in range(len(played)):
        candidate = played[agent] if least_error[agent] >= 0 else NONE
        n_sure[agent] *= candidate == favorite[agent]
        favorite[agent] = candidate


@kernel
def _unsure_links(offsets: Ints, n_sure: Ints, agents: Ints, count: int) -> Ints:
    links, place = np.empty(count, np.uint32), at(0)
    for agent in agents:
        for link in range(at(offsets[agent] + n_sure[agent]), at(offsets[agent + 1])):
            links[place], place = link, place + at(1)
    return links


@kernel
def _columns(q: Floats, ids: Ints) -> Floats:
    columns = np.empty((len(q), len(ids)), q.dtype)
    for action in range(len(q)):
        for place in range(len(ids)):
            columns[action, place] = q[action, ids[place]]
    return columns


@inlined
def _extend_sureness(n_sure: Ints, favorite: Ints, leader: Ints, offsets: Ints, agents: Ints) -> None:
    for agent in agents:
        if favorite[agent] != NONE:
            link = offsets[agent] + n_sure[agent]
            while link < offsets[agent + 1] and leader[at(link)] == favorite[agent]:
                link += 1
            n_sure[agent] = link - offsets[agent]


@inlined
def _break_ties(
    ballots: Ints, tied: Ints, top: Floats, q: Floats,
    offsets: Ints, link_id: Ints, behavior: Ints, keys: Keys, room: Ints,
) -> None:  # fmt: skip
    agent = at(0)
    for tie in range(len(tied)):
        link = tied[tie]
        while offsets[agent + at(1)] <= link:
            agent += at(1)
        ballots[link] = break_tie(q, link_id[link], top[tie], behavior[agent], keys[agent], link - offsets[agent], room)
