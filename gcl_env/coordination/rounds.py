"""A round: every agent plays one action against all its neighbors."""

from typing import Any

import numpy as np

from gcl_env.arrays import Floats, Ints, at, links_of, where_true
from gcl_env.compiling import inlined, kernel
from gcl_env.coordination.state import State


def play_round(state: State, game: Floats, action: Ints) -> Floats:
    """Each agent's payoff, summed over its links."""
    return _play(state.offsets, state.neighbor, game, action, state.played, state.reward, None)[0]


def play_round_by_link(state: State, game: Floats, action: Ints) -> tuple[Floats, Floats]:
    """The same, and also each link's own payoff."""
    return _play(state.offsets, state.neighbor, game, action, state.played, state.reward, state.link_reward)


@kernel
def _play(
    offsets: Ints, neighbor: Ints, game: Floats, action: Ints,
    last_action: Ints, last_reward: Floats, last_link_reward: Floats | None,
) -> tuple[Floats, Any]:  # fmt: skip
    """Only what differs from the last learning round is worked out anew."""
    agents, reward = _affected(offsets, neighbor, action, last_action), last_reward.copy()
    if last_link_reward is None:
        link_reward = None
    else:
        link_reward = np.empty_like(last_link_reward) if len(agents) == len(action) else last_link_reward.copy()
    _pay(reward, link_reward, offsets, neighbor, game, action, agents)
    return reward, link_reward


@inlined
def _pay(
    reward: Floats, link_reward: Floats | None, offsets: Ints, neighbor: Ints, game: Floats, action: Ints, agents: Ints
) -> None:
    for agent in agents:
        own, total = at(action[agent]), 0.0
        for link in links_of(offsets, agent):
            payoff = game[own, at(action[neighbor[link]])]
            total += payoff
            if link_reward is not None:
                link_reward[link] = payoff
        reward[agent] = total


@kernel
def _affected(offsets: Ints, neighbor: Ints, action: Ints, last_action: Ints) -> Ints:
    """The agents whose action has changed, newborns among them, and their neighbors. If they are many, everyone."""
    is_affected = np.empty(len(action), np.bool_)
    for agent in range(len(action)):
        is_affected[agent] = action[agent] != last_action[agent]
    changed = where_true(is_affected)
    if 8 * len(changed) > len(action):
        is_affected[:] = True
    else:
        for agent in changed:
            for link in links_of(offsets, agent):
                is_affected[neighbor[link]] = True
    return where_true(is_affected)
