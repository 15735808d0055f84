"""What this learner can skip once a society all but agrees. None of it changes a result.

It holds for any edit of Eq. 4 or 5. It assumes that learning changes only the value of the action played, that a link
with one best action votes for it, and that an action wins the vote with over half of the unweighted ballots.
"""

from typing import Any

import numpy as np

from gcl_env.chance import KeySource
from gcl_env.core.kernels.arrays import (
    Bools,
    Floats,
    Ints,
    along_links,
    gathered,
    gathered_columns,
    links_of,
    padded_degree,
    unsigned,
    where_true,
)
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.kernels.pieces import in_pieces
from gcl_env.core.memory import AgentMemory
from gcl_env.worlds.coordination.model.weights import weighted
from gcl_env.worlds.coordination.view.population import SocietyView
from learners.collective_q.ballots import cast_ballots
from learners.collective_q.q_learning import Rates, update_value
from learners.collective_q.ties import find_best, room_for_best

LONG_STRETCH = 48
"""Links from which a stretch is worth vector instructions."""

FAVORITE, N_SURE = range(2)

Links = tuple[Ints, Ints]
"""The view's `offsets` and `link_id`."""


class Agreement:
    """A link is *sure* if the action that its agent last played, its favorite, is its only best one.

    It stays sure for as long as the agent plays that action and the value does not fall. For each agent, the notes hold
    its favorite and how many of its links, from the oldest on, are known to be sure.
    """

    def __init__(self) -> None:
        self.sees_all_changes = True
        """Whether nothing but `learn` writes to the table."""
        self._notes, self._generation = AgentMemory(2, dtype=np.int32), 0

    def learn(self, q: Floats, view: SocietyView, rates: Rates) -> bool:
        """If most agents got one reward on all their links, update the values and return True."""
        common_reward, listed_rewards = view.link_rewards_in_brief(per_weight=True)
        if len(listed_rewards) == view.n_links:
            return False
        links, notes = (view.offsets, view.link_id), self._notes.padded(view)
        if self._generation != view.generation - 1:
            notes[N_SURE] = 0
        self._generation = view.generation
        weight = view.link_weight if view.spec.weighted else None
        in_pieces(_learn_alike, view.n_agents, view.n_links, q, links, weight, view.played, common_reward, rates, notes)
        last_round = view.played, view.link_played, common_reward, listed_rewards
        _learn_others(q, links, last_round, rates, notes, view.spec.has_turnover)
        return True

    def knows_most_ballots(self, view: SocietyView) -> bool:
        return self.sees_all_changes and self._generation == view.generation

    def ballots(self, q: Floats, view: SocietyView, keys: KeySource) -> Ints:
        return _ballots(q, (view.offsets, view.link_id), view.behavior, keys, self._notes.padded(view))


@kernel
def _ballots(q: Floats, links: Links, behavior: Ints, keys: KeySource, notes: Ints) -> Ints:
    """Only the links that are not sure cast their ballots anew."""
    (offsets, link_id), (run_keys, occasion, run, number) = links, keys
    n_sure, is_unsure = notes[N_SURE], np.empty(len(behavior), np.bool_)
    for agent in range(len(behavior)):
        is_unsure[agent] = n_sure[agent] < offsets[agent + 1] - offsets[agent]
    agents = where_true(is_unsure)
    own_offsets, owner, positions = _links_after(offsets, agents, gathered(n_sure, agents))

    best, cast = room_for_best(len(q), len(owner)), np.empty(len(owner), np.int32)
    find_best(gathered_columns(q, gathered(link_id, positions)), best, np.int64(0), len(owner))
    own_keys = run_keys, occasion, gathered(run, agents), gathered(number, agents)
    voters, column = (own_offsets, owner, gathered(behavior, agents), own_keys), np.empty(len(owner), np.uint32)
    for link in range(len(owner)):
        column[link] = link
    cast_ballots(cast, best, column, voters, np.int64(0), len(owner))

    ballots = along_links(notes[FAVORITE], offsets, np.int64(0))
    for link in range(len(owner)):
        agent, position = agents[unsigned(owner[link])], positions[link]
        ballots[position] = cast[link]
        n_sure[agent] += (position == offsets[agent] + n_sure[agent]) & (best[1][link] == notes[FAVORITE, agent])
    return ballots


@kernel
def _learn_others(
    q: Floats, links: Links, outcome: tuple[Ints, Bools, Floats, Floats], rates: Rates, notes: Ints, may_lose: bool
) -> None:
    """Those whose links did not all pay the same. If links may be lost, these are the agents that it can concern."""
    (offsets, link_id), (played, was_played, common_reward, listed_rewards) = links, outcome
    listed = unsigned(0)
    for agent in where_true(np.isnan(common_reward)):
        in_doubt = may_lose
        for link in links_of(offsets, agent):
            if was_played[link]:
                reward = listed_rewards[listed]
                in_doubt |= update_value(q, played[agent], link_id[link], reward, rates[0], rates[1], rates[2])
            listed += unsigned(1)
        notes[N_SURE, agent] *= not in_doubt


@kernel
def _links_after(offsets: Ints, agents: Ints, n_skipped: Ints) -> tuple[Ints, Ints, Ints]:
    """These agents' links but their first few, with the place of each one's agent, and its position in the view.

    The first array has the place in this list at which an agent's first link would be.
    """
    count = 0
    for place in range(len(agents)):
        count += offsets[unsigned(agents[place] + 1)] - offsets[agents[place]] - n_skipped[place]
    starts, owner, positions = np.empty(len(agents), np.int64), np.empty(count, np.int32), np.empty(count, np.uint32)
    count = 0
    for place in range(len(agents)):
        starts[place] = count - n_skipped[place]
        for link in range(offsets[agents[place]] + n_skipped[place], offsets[unsigned(agents[place] + 1)]):
            owner[unsigned(count)], positions[unsigned(count)], count = place, link, count + 1
    return starts, owner, positions


@inlined
def _learn_alike(
    q: Floats,
    links: Links,
    weight: Floats | None,
    played: Ints,
    reward: Floats,
    rates: Rates,
    notes: Ints,
    agent: int,
    last_agent: int,
) -> None:
    """Take the agents in stretches that played one action and got one reward per weight on all their links."""
    (offsets, link_id), (alpha, discount, best_q) = links, rates
    while agent < last_agent:
        action, paid, end = played[unsigned(agent)], reward[unsigned(agent)], agent + 1
        while end < last_agent and (reward[unsigned(end)] == paid) & (played[unsigned(end)] == action):
            end += 1
        first, last, fell = (
            unsigned(offsets[unsigned(agent)]),
            unsigned(offsets[unsigned(agent if np.isnan(paid) else end)]),
            False,
        )
        if _are_consecutive(link_id, first, last):  # Without its lookups, the loop becomes vector instructions.
            column = unsigned(link_id[first])
            for place in range(last - first):
                fell |= update_value(
                    q, action, column + place, weighted(paid, weight, first + place), alpha, discount, best_q
                )
        else:
            for link in range(first, last):
                fell |= update_value(q, action, link_id[link], weighted(paid, weight, link), alpha, discount, best_q)
        for member in range(unsigned(agent), unsigned(end)):
            notes[N_SURE, member] *= (notes[FAVORITE, member] == action) & (not fell)
            notes[FAVORITE, member] = action
        agent = end


@inlined
def _are_consecutive(link_id: Ints, first: Any, last: Any) -> Any:
    """Whether the stretch is long, and its ids count up one by one."""
    if (
        last - first < unsigned(LONG_STRETCH)
        or unsigned(link_id[last - unsigned(1)]) + unsigned(1) - unsigned(link_id[first]) != last - first
    ):
        return False
    differing_bits, shift = np.uint32(0), np.uint32(unsigned(link_id[first]) - first)
    for link in range(first, last):
        differing_bits = np.uint32(differing_bits | (np.uint32(link_id[link] - np.uint32(link)) ^ shift))
    return differing_bits == 0


@kernel
def open_votes(offsets: Ints, ballots: Ints, behavior: Ints) -> tuple[bool, Ints]:
    """Whether few agents have at most half of their ballots for their own behavior and, if so, those agents."""
    agents, count = np.empty(len(behavior), np.uint32), unsigned(0)
    for agent in range(unsigned(len(behavior))):
        start, n_own = unsigned(offsets[agent]), np.int32(0)
        degree = np.int32(offsets[agent + unsigned(1)] - offsets[agent])
        for place in range(min(padded_degree(offsets, agent), unsigned(len(ballots)) - start)):
            n_own = np.int32(n_own + ((ballots[start + place] == behavior[agent]) & (np.int32(place) < degree)))
        if 2 * n_own <= degree and degree:
            agents[count], count = agent, count + unsigned(1)
            if unsigned(4) * count > agent + unsigned(128):
                return False, agents[:0]
    return True, agents[:count]


@kernel
def ballots_of(
    agents: Ints, offsets: Ints, ballots: Ints, keys: KeySource
) -> tuple[tuple[Ints, Ints, KeySource], Ints]:
    """The offsets, owners and keys of a society of these agents alone, and their ballots."""
    starts, owner, positions = _links_after(offsets, agents, np.zeros(len(agents), np.int32))
    own_offsets = np.empty(len(agents) + 1, offsets.dtype)
    for place in range(len(agents)):
        own_offsets[place] = starts[place]
    own_offsets[-1] = len(owner)
    own_keys = keys[0], keys[1], gathered(keys[2], agents), gathered(keys[3], agents)
    return (own_offsets, owner, own_keys), gathered(ballots, positions)
