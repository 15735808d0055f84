"""The two rounds of a generation. In each, every agent plays one action against all its neighbors, or one of them."""

from typing import NamedTuple

import numpy as np

from gcl_env.chance import Chance
from gcl_env.coordination.model.adjacency import Adjacency
from gcl_env.coordination.model.labels import translate
from gcl_env.coordination.model.params import Payoffs
from gcl_env.coordination.model.state import SocietyState
from gcl_env.coordination.model.units import as_payoff, exact_sum, in_units
from gcl_env.coordination.rules.pairs import INHERITED, LEARNING, pair_up, pay_pairs, remember_pairs
from gcl_env.coordination.rules.shortcuts import agents_to_pay
from gcl_env.kernels.arrays import Bools, Floats, Ints, at, links_of
from gcl_env.kernels.compiling import inlined, kernel

Paid = tuple[Floats, Floats, Bools]
"""The rewards, followed by the details."""


class Details(NamedTuple):
    """What is remembered of a learning round, beside the rewards."""

    link_reward: Floats
    met_other_action: Bools


def inherited_round(state: SocietyState, chance: Chance, keeps_payoffs: bool) -> None:
    """Everyone plays their behavior. E starts anew with this round, unless it `keeps_payoffs`."""
    if state.in_pairs:
        payoff = pay_pairs(state, pair_up(state, INHERITED, chance), state.behavior)
    else:
        agents, payoff = agents_to_pay(state, state.behavior), state.reward
        if len(agents):
            payoff = _pay_anew(agents, state.adjacency, state.params.payoffs, state.behavior, payoff)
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

    if state.in_pairs:
        remember_pairs(state, pair_up(state, LEARNING, chance), actions)
    else:
        if len(agents := agents_to_pay(state, actions)):
            last = state.reward, state.link_reward, state.met_other_action
            paid = _pay_anew_in_detail(agents, state.adjacency, params.payoffs, actions, last)
            state.reward, state.link_reward, state.met_other_action = paid
        state.paid_under = params
        if state.stores("link_played"):  # All were played, which is what these columns imply.
            del state.link_played, state.games_played
    state.played = actions
    _add_to_cumulative_payoff(state, state.reward)


def _add_to_cumulative_payoff(state: SocietyState, payoff: Floats) -> None:
    state.cumulative_payoff = exact_sum(state.cumulative_payoff, payoff, state.params.unit)
    state.rounds_counted += 1


@kernel
def _pay_anew(agents: Ints, graph: Adjacency, game: Payoffs, action: Ints, last_reward: Floats) -> Floats:
    """Pay these agents. The others keep what they had in the last learning round."""
    reward = last_reward.copy()
    _pay(agents, graph, game, action, reward, None)
    return reward


@kernel
def _pay_anew_in_detail(agents: Ints, graph: Adjacency, game: Payoffs, action: Ints, last: Paid) -> Paid:
    reward, link_reward = last[0].copy(), np.empty_like(last[1]) if len(agents) == len(action) else last[1].copy()
    details = Details(link_reward, last[2].copy())
    _pay(agents, graph, game, action, reward, details)
    return reward, details.link_reward, details.met_other_action


@inlined
def _pay(agents: Ints, graph: Adjacency, game: Payoffs, action: Ints, reward: Floats, details: Details | None) -> None:
    """A link pays `game[own action, other's action]`, and an agent's reward is the sum over its links."""
    for place in range(len(agents)):
        agent = agents[place]
        own, total, differing_bits = at(action[agent]), 0.0, at(0)
        for link in links_of(graph.offsets, agent):
            other = at(action[graph.neighbor[link]])
            payoff = game.matrix[own, other]
            total += in_units(payoff, game.unit)
            differing_bits |= own ^ other
            if details is not None:
                details.link_reward[link] = payoff
        reward[agent] = as_payoff(total, game.unit)
        if details is not None:
            details.met_other_action[agent] = differing_bits != 0
