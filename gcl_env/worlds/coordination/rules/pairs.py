"""Encounters in pairs: in a round, each agent plays one game with one neighbor, or sits out."""

from typing import NamedTuple

import numpy as np

from gcl_env.chance import Chance, fork, take_one, uniform
from gcl_env.core.kernels.arrays import NONE, Floats, Ints, Keys, along_links, links_of, unsigned
from gcl_env.core.kernels.compiling import kernel
from gcl_env.worlds.coordination.model.adjacency import Adjacency, Members
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.model.weights import draw_among

INHERITED, LEARNING = "inherited pairs", "learning pairs"
"""Each round draws its own pairs."""


class Pairs(NamedTuple):
    """Per agent."""

    partner: Ints
    """Its row, or -1 for an agent that sits out."""
    role: Ints
    """In a game with two roles, 0 or 1 by a coin, and the other for its partner. Otherwise 0."""
    link: Ints
    """The position of the link that one of the two chose. It is empty in a well-mixed society."""


def pair_up(state: SocietyState, purpose: str, chance: Chance) -> Pairs:
    keys = chance.keys(state, purpose)
    members = state.members
    order = Members(members.starts, _shuffled(members, keys))
    link: Ints
    if state.is_well_mixed:
        partner, link = _pair_anyone(order), np.zeros(0, np.uint32)
    else:
        partner, link = _pair_neighbors(order.rows, state.adjacency, state.weight, keys)
    has_roles = len(state.params.ranges_by_role) > 1
    return Pairs(partner, _toss_coins(partner, keys) if has_roles else np.zeros(len(partner), np.int32), link)


def pay_pairs(state: SocietyState, pairs: Pairs, action: Ints) -> Floats:
    """Each agent's payoff in its role, or 0 if it sits out."""
    by_role = state.params.payoffs_by_role
    return _pay(pairs, state.weight, by_role[0].matrix, by_role[-1].matrix, action)


def remember_pairs(state: SocietyState, pairs: Pairs, action: Ints) -> None:
    """Keep in `state` what agents will know of whom they met."""
    has_met = pairs.partner != NONE
    state.partner, state.games_played = pairs.partner, has_met.astype(np.int32)
    state.partner_played = np.where(has_met, action.take(pairs.partner), pairs.partner)
    if state.is_well_mixed:
        state.link_played = has_met
    else:
        state.link_played = state.neighbor == along_links(pairs.partner, state.offsets, 0).view(np.uint32)
    state.forget("link_reward")
    if state.role is not None:
        state.played_role = pairs.role
    state.paid_under = None


@kernel
def _shuffled(members: Members, keys: Keys) -> Ints:
    rows = members.rows.copy()
    for run in range(len(members.starts) - 1):
        pool = rows[members.starts[run] : members.starts[run + 1]]
        for left in range(len(pool), 1, -1):
            take_one(pool, left, keys[members.rows[members.starts[run]]])
    return rows


@kernel
def _pair_anyone(order: Members) -> Ints:
    """In an odd population the last sits out."""
    partner = np.full(len(order.rows), NONE, np.int32)
    for run in range(len(order.starts) - 1):
        for place in range(order.starts[run], order.starts[run + 1] - 1, 2):
            one, other = order.rows[place], order.rows[place + 1]
            partner[one], partner[other] = other, one
    return partner


@kernel
def _pair_neighbors(order: Ints, graph: Adjacency, weight: Floats | None, keys: Keys) -> tuple[Ints, Ints]:
    """In random order, each agent that is still free draws one of its free neighbors."""
    offsets, neighbor = graph
    partner, free = np.full(len(order), NONE, np.int32), np.empty(len(order), np.uint32)
    chosen = np.empty(len(order), np.uint32)
    for place in range(len(order)):
        agent = order[place]
        if partner[unsigned(agent)] == NONE:
            n_free = 0
            for link in links_of(offsets, agent):
                free[unsigned(n_free)] = link
                n_free += partner[neighbor[link]] == NONE
            if n_free:
                drawn = free[draw_among(free, 0, n_free, weight, uniform(keys[unsigned(agent)], 0))]
                partner[unsigned(agent)], partner[neighbor[drawn]] = neighbor[drawn], agent
                chosen[unsigned(agent)] = chosen[neighbor[drawn]] = drawn
    return partner, chosen


@kernel
def _toss_coins(partner: Ints, keys: Keys) -> Ints:
    """The younger of a pair tosses. Who sits out gets a role too, so that roles give nothing away."""
    role = np.empty(len(partner), np.int32)
    for agent in range(len(partner)):
        tosser = max(agent, partner[agent])
        role[agent] = (fork(keys[unsigned(tosser)], 1) & np.uint64(1)) ^ np.uint64(tosser == agent)
    return role


@kernel
def _pay(pairs: Pairs, weight: Floats | None, as_row: Floats, as_column: Floats, action: Ints) -> Floats:
    payoff = np.zeros(len(action))
    for agent in range(len(action)):
        if pairs.partner[agent] != NONE:
            own, other = unsigned(action[agent]), unsigned(action[unsigned(pairs.partner[agent])])
            payoff[agent] = as_column[own, other] if pairs.role[agent] else as_row[own, other]
            if weight is not None:
                payoff[agent] *= weight[pairs.link[agent]]
    return payoff
