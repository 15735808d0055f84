"""A shortcut for ballots, which skips the links whose best action cannot have changed.

Once conventions have formed, one action is strictly best on nearly all of an agent's links, and stays so for as long
as the agent plays it and its value does not fall. That action is the agent's `favorite`, and `n_sure` counts the links,
from its oldest on, for which this is known. It assumes that learning changes only the values of the action played.
"""

from typing import Any

import numpy as np

from gcl_env.coordination.view.population import SocietyView
from gcl_env.core.memory import AgentMemory
from gcl_env.kernels.arrays import (
    NONE,
    Bools,
    Floats,
    Ints,
    all_rows,
    along_links,
    at,
    gathered,
    gathered_columns,
    where_true,
)
from gcl_env.kernels.compiling import inlined, kernel
from learners.kernels.action_sets import SEVERAL
from learners.kernels.ballots import Ties, Voters, break_ties, in_link_order
from learners.kernels.ties import best_sets

FAVORITE, N_SURE, LAST_SURE, N_NOTES = range(4)
"""The rows of the notes. LAST_SURE is the number of the last sure link, which shows whether one before it has left."""


class Sureness:
    def __init__(self) -> None:
        self._notes = AgentMemory(N_NOTES, dtype=np.int32)

    def ballots(self, q: Floats, voters: Voters, view: SocietyView) -> Ints:
        """The same as `cast_ballots`."""
        notes, has_turnover = self._notes.padded(view), view.spec.has_turnover
        if has_turnover:
            _doubt_after_losses(notes, view.offsets, view.link_number)
        ballots = _cast_unsure(q, view.link_id, view.link_capacity, voters, notes[FAVORITE], notes[N_SURE])
        if has_turnover:
            _note_last_sure(notes, view.offsets, view.link_number)
        return ballots

    def keep_or_doubt(self, has_fallen: Bools, view: SocietyView) -> None:
        _keep_or_doubt(self._notes.padded(view), view.played, has_fallen)


@kernel
def _cast_unsure(q: Floats, link_id: Ints, n_ids: int, voters: Voters, favorite: Ints, n_sure: Ints) -> Ints:
    offsets, n_agents = voters.offsets, len(voters.behavior)
    is_unsure, n_unsure_links = np.empty(n_agents, np.bool_), np.int64(0)
    for agent in range(n_agents):
        left = max(offsets[agent + 1] - offsets[agent] - n_sure[agent], 0)
        is_unsure[agent], n_unsure_links = left > 0, n_unsure_links + left
    agents = where_true(is_unsure)

    if 3 * n_unsure_links > n_ids:  # One sweep over all values is then faster than picking some out.
        best, leader = best_sets(q, n_ids)
        ballots, ties = in_link_order(leader, link_id, offsets)
        asked = all_rows(n_agents)
    else:
        links, voter = _unsure_links(offsets, n_sure, agents, n_unsure_links)
        best, leader = best_sets(gathered_columns(q, gathered(link_id, links)), len(links))
        ballots = along_links(favorite, offsets, 0)
        is_tied = np.empty(len(links), np.bool_)
        for place in range(len(links)):
            ballots[links[place]], is_tied[place] = leader[place], leader[place] == SEVERAL
        asked, tied = agents, where_true(is_tied)
        ties = Ties(gathered(links, tied), tied, gathered(voter, tied))

    _extend_sureness(n_sure, favorite, ballots, offsets, agents)
    break_ties(ballots, ties, best, voters, asked)
    return ballots


@kernel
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


@kernel
def _unsure_links(offsets: Ints, n_sure: Ints, agents: Ints, count: Any) -> tuple[Ints, Ints]:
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
