"""A round: every agent plays one action against all its neighbors."""

from typing import Any

import numpy as np

from gcl_env.coordination.model.state import SocietyState
from gcl_env.coordination.model.units import Unit, as_payoff, in_units
from gcl_env.kernels.arrays import Bools, Floats, Ints, at, links_of, where_true
from gcl_env.kernels.compiling import inlined, kernel


def play_round(state: SocietyState, game: Floats, action: Ints) -> Floats:
    """Each agent's payoff, summed over its links."""
    return _play(state.offsets, state.neighbor, game, state.unit, action, state.played, state.reward, None, None)[0]


def play_learning_round(state: SocietyState, game: Floats, action: Ints) -> None:
    """The same, but `state` remembers all of it."""
    state.reward, state.link_reward, state.met_other_action = _play(
        state.offsets, state.neighbor, game, state.unit, action,
        state.played, state.reward, state.link_reward, state.met_other_action,
    )  # fmt: skip
    state.played = action


@kernel
def _play(
    offsets: Ints, neighbor: Ints, game: Floats, unit: Unit, action: Ints,
    last_action: Ints, reward: Floats, link_reward: Floats | None, met_other: Bools | None,
) -> tuple[Floats, Any, Any]:  # fmt: skip
    """Only what differs from the last learning round is worked out anew, in copies of that round's arrays."""
    agents = _affected(offsets, neighbor, action, last_action)
    if len(agents) > 0:
        reward = reward.copy()
        if link_reward is not None and met_other is not None:
            link_reward = np.empty_like(link_reward) if len(agents) == len(action) else link_reward.copy()
            met_other = met_other.copy()
        _pay(reward, link_reward, met_other, offsets, neighbor, game, unit, action, agents)
    return reward, link_reward, met_other


@inlined
def _pay(
    reward: Floats, link_reward: Floats | None, met_other: Bools | None,
    offsets: Ints, neighbor: Ints, game: Floats, unit: Unit, action: Ints, agents: Ints,
) -> None:  # fmt: skip
    for place in range(len(agents)):
        agent = agents[place]
        own, total, differing_bits = at(action[agent]), 0.0, at(0)
        for link in links_of(offsets, agent):
            other = at(action[neighbor[link]])
            payoff = game[own, other]
            total += in_units(payoff, unit)
            differing_bits |= own ^ other
            if link_reward is not None:
                link_reward[link] = payoff
        reward[agent] = as_payoff(total, unit)
        if met_other is not None:
            met_other[agent] = differing_bits != 0


@kernel
def _affected(offsets: Ints, neighbor: Ints, action: Ints, last_action: Ints) -> Ints:
    """The agents whose action has changed, newborns among them, and their neighbors. If they are many, everyone."""
    is_affected, n_changed = np.empty(len(action), np.bool_), 0
    for agent in range(len(action)):
        is_affected[agent] = action[agent] != last_action[agent]
        n_changed += is_affected[agent]
    if 8 * n_changed > len(action):
        is_affected[:] = True
    else:
        for agent in where_true(is_affected):
            for link in links_of(offsets, agent):
                is_affected[neighbor[link]] = True
    return where_true(is_affected)
