"""A round: every agent plays one action against all its neighbors."""

import numpy as np

from gcl_env.arrays import Floats, Ints, at, links_of, where_true
from gcl_env.compiling import kernel
from gcl_env.coordination.state import State


def play_round(state: State, game: Floats, action: Ints, link_reward: Floats | None = None) -> Floats:
    """Each agent's payoff summed over its links. Each link's own payoff goes to `link_reward`, if given.

    Only what differs from the last learning round is worked out, so `link_reward` must come holding that round's.
    """
    return _play(state.offsets, state.neighbor, game, action, state.played, state.reward, link_reward)


@kernel
def _play(
    offsets: Ints, neighbor: Ints, game: Floats, action: Ints,
    last_action: Ints, last_reward: Floats, link_reward: Floats | None,
) -> Floats:  # fmt: skip
    reward = last_reward.copy()
    for agent in _affected(offsets, neighbor, action, last_action):
        own, total = at(action[agent]), 0.0
        for link in links_of(offsets, agent):
            payoff = game[own, at(action[neighbor[link]])]
            total += payoff
            if link_reward is not None:
                link_reward[link] = payoff
        reward[agent] = total
    return reward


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
