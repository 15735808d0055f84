"""A shortcut for ballots, which skips the links whose best action cannot have changed.

Once conventions have formed, one action is strictly best on nearly all of an agent's links, and stays so for as long
as the agent plays it and its value does not fall. That action is the agent's `favorite`, and `n_sure` counts the links,
from its oldest on, for which this is known. It assumes that learning changes only the values of the action played.
"""

import numpy as np

from gcl_env.coordination.view.population import SocietyView
from gcl_env.core.memory import AgentMemory
from gcl_env.kernels.arrays import NONE, Bools, Floats, Ints, along_links, at, gathered_columns, where_true
from gcl_env.kernels.compiling import brief_kernel, inlined, kernel
from gcl_env.kernels.pieces import in_pieces
from learners.kernels.action_sets import SEVERAL
from learners.kernels.ballots import Ties, Voters, break_ties, cast_ballots
from learners.kernels.ties import find_best, room_for_best

FAVORITE, N_SURE, LAST_SURE, N_NOTES = range(4)
"""The rows of the notes. LAST_SURE is the number of the last sure link, which shows whether one before it has left."""


class Sureness:
    def __init__(self) -> None:
        self._notes = AgentMemory(N_NOTES, dtype=np.int32)

    def ballots(self, q: Floats, voters: Voters, view: SocietyView) -> Ints:
        """The same ballots as `cast_ballots` gives."""
        notes, has_turnover = self._notes.padded(view), view.spec.has_turnover
        if has_turnover:
            _doubt_after_losses(notes, view.offsets, view.link_number)
        ballots, n_ids = _cast_if_few_are_unsure(q, voters, notes, view.link_capacity), view.link_capacity
        if ballots is None:  # One sweep over all values is then faster than picking some out.
            ballots, leader = cast_ballots(q, n_ids, voters)
            in_pieces(_extend_sureness, view.n_agents, n_ids, notes, view.offsets, None, leader, view.link_id)
        if has_turnover:
            _note_last_sure(notes, view.offsets, view.link_number)
        return ballots

    def keep_or_doubt(self, has_fallen: Bools, view: SocietyView) -> None:
        _keep_or_doubt(self._notes.padded(view), view.played, has_fallen)


@kernel
def _cast_if_few_are_unsure(q: Floats, voters: Voters, notes: Ints, n_ids: int) -> Ints | None:
    offsets, link_id, _, _ = voters
    is_unsure, n_unsure = np.empty(len(offsets) - 1, np.bool_), 0
    for agent in range(len(is_unsure)):
        left = max(offsets[agent + 1] - offsets[agent] - notes[N_SURE, agent], 0)
        is_unsure[agent], n_unsure = left > 0, n_unsure + left
    if 3 * n_unsure > n_ids:
        return None

    agents = where_true(is_unsure)
    links, ids, voter = np.empty(n_unsure, np.uint32), np.empty(n_unsure, np.uint32), np.empty(n_unsure, np.uint32)
    place = at(0)
    for number, agent in enumerate(agents):
        for link in range(at(offsets[agent] + notes[N_SURE, agent]), at(offsets[agent + 1])):
            links[place], ids[place], voter[place], place = link, link_id[link], number, place + at(1)
    sets, leader = room_for_best(len(q), n_unsure)
    find_best(gathered_columns(q, ids), (sets, leader), np.int64(0), n_unsure)

    ballots, n_tied = along_links(notes[FAVORITE], offsets, np.int64(0)), at(0)
    for place in range(at(n_unsure)):  # The three lists shrink to those of the ties.
        ballots[links[place]] = leader[place]
        links[n_tied], ids[n_tied], voter[n_tied] = links[place], place, voter[place]
        n_tied += at(leader[place] == SEVERAL)
    _extend_sureness(notes, offsets, agents, ballots, None, 0, len(agents))
    break_ties(ballots, Ties(links[:n_tied], ids[:n_tied], voter[:n_tied]), sets, voters, agents)
    return ballots


@brief_kernel
def _keep_or_doubt(notes: Ints, played: Ints, has_fallen: Bools) -> None:
    """After an update, the action played is the favorite if none of its values fell. A new one has no sure links."""
    for agent in range(len(played)):
        candidate = NONE if has_fallen[agent] else played[agent]
        notes[N_SURE, agent] *= candidate == notes[FAVORITE, agent]
        notes[FAVORITE, agent] = candidate


@kernel
def _doubt_after_losses(notes: Ints, offsets: Ints, link_number: Ints) -> None:
    for agent in range(len(offsets) - 1):
        last = offsets[agent] + notes[N_SURE, agent] - 1
        if notes[N_SURE, agent] and (last >= offsets[agent + 1] or link_number[at(last)] != notes[LAST_SURE, agent]):
            notes[N_SURE, agent] = 0


@kernel
def _note_last_sure(notes: Ints, offsets: Ints, link_number: Ints) -> None:
    for agent in range(len(offsets) - 1):
        if notes[N_SURE, agent]:
            notes[LAST_SURE, agent] = link_number[at(offsets[agent] + notes[N_SURE, agent] - 1)]


@inlined
def _extend_sureness(
    notes: Ints, offsets: Ints, agents: Ints | None, leader: Ints, link_id: Ints | None, first: int, last: int
) -> None:
    """`leader` has each link's one best action or SEVERAL, by id, or by position if no ids are given.

    Without `agents`, it takes everyone.
    """
    for place in range(at(first), at(last)):
        agent = place if agents is None else at(agents[place])
        favorite, n_sure = notes[FAVORITE, agent], notes[N_SURE, agent]
        if favorite != NONE:
            for link in range(at(offsets[agent] + n_sure), at(offsets[agent + at(1)])):
                if leader[link if link_id is None else at(link_id[link])] != favorite:
                    break
                n_sure += 1
            notes[N_SURE, agent] = n_sure
