"""The two rounds of a generation. In each, every agent plays one action against all its neighbors, or one of them."""

from typing import Any

import numpy as np

from gcl_env.chance import Chance
from gcl_env.core.kernels.arrays import Bools, Floats, Ints, links_of, unsigned
from gcl_env.core.kernels.compiling import inlined
from gcl_env.core.kernels.pieces import in_pieces
from gcl_env.worlds.coordination.model.adjacency import Adjacency
from gcl_env.worlds.coordination.model.labels import translate
from gcl_env.worlds.coordination.model.params import Payoffs, link_payoff
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.model.units import as_payoff, exact_sum, in_units
from gcl_env.worlds.coordination.model.weights import weighted
from gcl_env.worlds.coordination.rules.group_games import GroupGame
from gcl_env.worlds.coordination.rules.pairs import INHERITED, LEARNING, pair_up, pay_pairs, remember_pairs
from gcl_env.worlds.coordination.rules.shortcuts import agents_to_pay

Paid = tuple[Floats, Any, Any]
"""The outcome of a round: each agent's reward, whether it met another action, and each link's reward.

The last, or the last two, are None where they are not kept.
"""


def inherited_round(state: SocietyState, chance: Chance, keeps_payoffs: bool) -> None:
    """Everyone plays their behavior. E starts anew with this round, unless it `keeps_payoffs`."""
    if isinstance(game := state.params.game, GroupGame):
        trial = state.copy()  # This round only measures fitness, so what the game writes is not kept.
        trial.round = "inherited"
        payoff = _play_in_groups(trial, game, state.behavior, INHERITED, chance)
    elif state.in_pairs:
        payoff = pay_pairs(state, pair_up(state, INHERITED, chance), state.behavior)
    else:
        payoff = _play_all(state, state.behavior, (state.reward, None, None))[0]
    if keeps_payoffs:
        _add_to_cumulative_payoff(state, payoff)
    else:
        state.cumulative_payoff, state.rounds_counted = payoff, 1


def learning_round(state: SocietyState, actions: Ints, chance: Chance) -> None:
    """Everyone plays the action handed in, unless habit, a tremble or zeal decides otherwise."""
    params = state.params
    if state.true_action is not None:
        actions = translate(state.true_action, actions)
    if params.habit:
        actions = np.where(chance.uniform(state, "habit") < params.habit, state.behavior, actions)
    if params.tremble:
        trembling = state.some(np.flatnonzero(chance.uniform(state, "tremble") < params.tremble))
        actions = actions.copy()
        actions[trembling.row] = chance.integers(trembling, "trembled action", params.n_actions)
    actions = state.unless_fixed(actions)

    if isinstance(params.game, GroupGame):
        state.reward = _play_in_groups(state, params.game, actions, LEARNING, chance)
    elif state.in_pairs:
        remember_pairs(state, pairs := pair_up(state, LEARNING, chance), actions)
        state.reward = pay_pairs(state, pairs, actions)
    else:
        kept = state.link_reward if state.stores("link_reward") else None
        last = state.reward, state.met_other_action, kept
        state.reward, state.met_other_action, link_reward = _play_all(state, actions, last)
        state.paid_under = params
        state.forget("link_played", "games_played")  # All were played, which implies these.
        if kept is not None:
            state.link_reward = link_reward
    state.forget("is_relinked")
    state.played = actions
    _add_to_cumulative_payoff(state, state.reward)
    if state.earned is not None and state.rounds_earned is not None:
        state.earned, state.rounds_earned = state.earned + state.in_units(state.reward), state.rounds_earned + 1


def _play_in_groups(state: SocietyState, game: GroupGame, action: Ints, purpose: str, chance: Chance) -> Floats:
    """A round of a game that is no matrix."""
    if state.in_pairs:
        remember_pairs(state, pair_up(state, purpose, chance), action)
    else:
        state.forget("link_played", "games_played", "link_reward")
    state.forget("is_relinked")
    state.played, state.paid_under = action, None
    return game.pay(state, f"game with {purpose}", chance)


def _add_to_cumulative_payoff(state: SocietyState, payoff: Floats) -> None:
    so_far, unit = state.cumulative_payoff, state.params.unit
    state.cumulative_payoff = so_far + payoff if unit == (1, 1) else exact_sum(so_far, payoff, unit)
    state.rounds_counted += 1


def _play_all(state: SocietyState, action: Ints, last: Paid) -> Paid:
    """Agents whom no change concerns keep what they had in the last learning round."""
    agents, (reward, met_other_action, link_reward) = agents_to_pay(state, action), last
    if len(agents) == 0:
        return last
    if link_reward is not None:
        link_reward = np.empty(len(link_reward)) if len(agents) == len(action) else link_reward.copy()
    paid = reward.copy(), None if met_other_action is None else met_other_action.copy(), link_reward
    graph, game = state.adjacency, tuple(state.params.payoffs)
    in_pieces(_pay, len(agents), len(state.neighbor), agents, graph, state.weight, game, action, *paid)
    return paid


@inlined
def _pay(
    agents: Ints, graph: Adjacency, weight: Floats | None, payoffs: tuple[Any, Any], action: Ints,
    reward: Floats, met_other_action: Bools | None, link_reward: Floats | None, first: int, last: int,
) -> None:  # fmt: skip
    """An agent's reward is the sum of what its links pay."""
    (offsets, neighbor), game = graph, Payoffs(*payoffs)
    for place in range(unsigned(first), unsigned(last)):
        agent = agents[place]
        own, total, differing_bits = unsigned(action[agent]), 0.0, unsigned(0)
        for link in links_of(offsets, agent):
            other = unsigned(action[neighbor[link]])
            payoff = weighted(link_payoff(game, own, other), weight, link)
            total += in_units(payoff, game.unit)
            differing_bits |= own ^ other
            if link_reward is not None:
                link_reward[link] = payoff
        reward[agent] = as_payoff(total, game.unit)
        if met_other_action is not None:
            met_other_action[agent] = differing_bits != 0
