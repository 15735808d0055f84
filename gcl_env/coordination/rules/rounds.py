"""The two rounds of a generation. In each, every agent plays one action against all its neighbors, or one of them."""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.chance import Chance
from gcl_env.coordination.model.adjacency import Adjacency
from gcl_env.coordination.model.labels import translate
from gcl_env.coordination.model.params import Payoffs
from gcl_env.coordination.model.state import SocietyState
from gcl_env.coordination.model.units import as_payoff, exact_sum, in_units
from gcl_env.coordination.rules.pairs import INHERITED, LEARNING, pair_up, pay_pairs, remember_pairs
from gcl_env.coordination.rules.shortcuts import actions_already_paid, agents_to_pay
from gcl_env.kernels.arrays import Bools, Floats, Ints, at, links_of
from gcl_env.kernels.compiling import inlined, kernel


class Paid(NamedTuple):
    """Per agent, the outcome of a round."""

    reward: Floats
    met_other_action: Bools


def inherited_round(state: SocietyState, chance: Chance, keeps_payoffs: bool) -> None:
    """Everyone plays their behavior. E starts anew with this round, unless it `keeps_payoffs`."""
    if state.in_pairs:
        payoff = pay_pairs(state, pair_up(state, INHERITED, chance), state.behavior)
    else:
        payoff = _play_all(state, state.behavior, None)[0]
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
        kept = state.link_reward if state.stores("link_reward") else None
        state.reward, state.met_other_action, link_reward = _play_all(state, actions, kept)
        if link_reward is not None:
            state.link_reward = link_reward
        state.paid_under = params
        if state.stores("link_played"):  # All were played, which is what these columns imply.
            del state.link_played, state.games_played
    state.played = actions
    _add_to_cumulative_payoff(state, state.reward)


def _add_to_cumulative_payoff(state: SocietyState, payoff: Floats) -> None:
    so_far, unit = state.cumulative_payoff, state.params.unit
    state.cumulative_payoff = so_far + payoff if unit == (1, 1) else exact_sum(so_far, payoff, unit)
    state.rounds_counted += 1


def _play_all(state: SocietyState, action: Ints, link_reward: Floats | None) -> tuple[Floats, Bools, Any]:
    last = Paid(state.reward, state.met_other_action)
    return _pay_anew(state.adjacency, state.params.payoffs, action, actions_already_paid(state), last, link_reward)


@kernel
def _pay_anew(
    graph: Adjacency, game: Payoffs, action: Ints, paid_for: Ints, last: Paid, link_reward: Floats | None
) -> tuple[Floats, Bools, Any]:
    """Agents whom no change of action concerns keep what they had in the last learning round."""
    agents = agents_to_pay(graph, action, paid_for)
    if len(agents) > 0:
        last = Paid(last.reward.copy(), last.met_other_action.copy())
        if link_reward is not None:
            link_reward = np.empty_like(link_reward) if len(agents) == len(action) else link_reward.copy()
        _pay(agents, graph, game, action, last, link_reward)
    return last.reward, last.met_other_action, link_reward


@inlined
def _pay(agents: Ints, graph: Adjacency, game: Payoffs, action: Ints, paid: Paid, link_reward: Floats | None) -> None:
    """A link pays `game[own action, other's action]`, and an agent's reward is the sum over its links."""
    for place in range(len(agents)):
        agent = agents[place]
        own, total, differing_bits = at(action[agent]), 0.0, at(0)
        for link in links_of(graph.offsets, agent):
            other = at(action[graph.neighbor[link]])
            payoff = game.matrix[own, other]
            total += in_units(payoff, game.unit)
            differing_bits |= own ^ other
            if link_reward is not None:
                link_reward[link] = payoff
        paid.reward[agent], paid.met_other_action[agent] = as_payoff(total, game.unit), differing_bits != 0
