"""Each link's best action, found without a look at the links whose answer cannot have changed.

Once conventions have formed, one action is strictly best on nearly all of an agent's links, and stays so for as long
as the agent plays it and its value does not fall. That action is the agent's `favorite`, and `n_sure` counts the links,
from its oldest on, for which this is known. Neither changes any ballot: they only save time.
"""

import numpy as np

from gcl_env.chance import KeySource, keys_at, uniform
from gcl_env.kernels.arrays import NONE, Floats, Ints, Keys, along_links, at, gathered, gathered_columns, where_true
from gcl_env.kernels.compiling import inlined, kernel
from learners.kernels.action_sets import SEVERAL
from learners.kernels.ties import best_sets, break_tie


@kernel
def cast_ballots(
    q: Floats, favorite: Ints, n_sure: Ints, offsets: Ints, link_id: Ints, behavior: Ints, keys: KeySource
) -> Ints:
    """For each link, the action with the highest `q[action, link id]`, by the rule for ties."""
    is_unsure, n_unsure_links = np.empty(len(behavior), np.bool_), 0
    for agent in range(len(behavior)):
        left = max(offsets[agent + 1] - offsets[agent] - n_sure[agent], 0)
        is_unsure[agent], n_unsure_links = left > 0, n_unsure_links + left
    agents = where_true(is_unsure)

    # Either way gives the `tied` links, and for each its column in `best` and the place of its agent in `voters`.
    if 3 * n_unsure_links > len(link_id):  # One sweep over all values is then faster than picking some out.
        best, leader = best_sets(q, len(link_id))
        ballots, tied = _in_link_order(leader, link_id)
        voters: Ints = np.arange(len(behavior)).astype(np.uint32)
        tied_column, tied_voter = gathered(link_id, tied), gathered(along_links(voters, offsets, 0), tied)
    else:
        links, voter = _unsure_links(offsets, n_sure, agents, n_unsure_links)
        best, leader = best_sets(gathered_columns(q, gathered(link_id, links)), len(links))
        ballots = along_links(favorite, offsets, 0)
        for place in range(len(links)):
            ballots[links[place]] = leader[place]
        voters, tied_column = agents, where_true(leader == SEVERAL)
        tied, tied_voter = gathered(links, tied_column), gathered(voter, tied_column)

    _extend_sureness(n_sure, favorite, ballots, offsets, agents)
    own, first_link = gathered(behavior, voters), gathered(offsets, voters)
    _break_ties(ballots, tied, tied_column, tied_voter, best, own, first_link, keys_at(keys, voters))
    return ballots


@kernel
def keep_or_doubt(favorite: Ints, n_sure: Ints, played: Ints, least_error: Floats) -> None:
    """After an update, the action played is the favorite if none of its values fell. A new one has no sure links."""
    for agent in range(len(played)):
        candidate = played[agent] if least_error[agent] >= 0 else NONE
        n_sure[agent] *= candidate == favorite[agent]
        favorite[agent] = candidate


@kernel
def _in_link_order(leader: Ints, link_id: Ints) -> tuple[Ints, Ints]:
    """Each link's leader, and the links that have several."""
    ballots, tied, n_tied = np.empty(len(link_id), np.int32), np.empty(len(link_id), np.uint32), 0
    for link in range(len(link_id)):
        ballots[link], tied[at(n_tied)] = leader[link_id[link]], link
        n_tied += ballots[link] == SEVERAL
    return ballots, tied[:n_tied]


@kernel
def _unsure_links(offsets: Ints, n_sure: Ints, agents: Ints, count: int) -> tuple[Ints, Ints]:
    """The links, and for each the place of its agent in `agents`."""
    links, voters, place = np.empty(count, np.uint32), np.empty(count, np.uint32), at(0)
    for voter, agent in enumerate(agents):
        for link in range(at(offsets[agent] + n_sure[agent]), at(offsets[agent + 1])):
            links[place], voters[place], place = link, voter, place + at(1)
    return links, voters


@inlined
def _extend_sureness(n_sure: Ints, favorite: Ints, leader: Ints, offsets: Ints, agents: Ints) -> None:
    for agent in agents:
        if favorite[agent] != NONE:
            link = offsets[agent] + n_sure[agent]
            while link < offsets[agent + 1] and leader[at(link)] == favorite[agent]:
                link += 1
            n_sure[agent] = link - offsets[agent]


@kernel
def _break_ties(
    ballots: Ints, links: Ints, columns: Ints, voters: Ints, best: Ints, behavior: Ints, first_link: Ints, keys: Keys
) -> None:
    draws = np.empty(len(links))
    for tie in range(len(links)):  # Two short loops overlap their turns better than one long one.
        draws[tie] = uniform(keys[voters[tie]], links[tie] - first_link[voters[tie]])
    for tie in range(len(links)):
        ballots[links[tie]] = break_tie(best, columns[tie], behavior[voters[tie]], draws[tie])
