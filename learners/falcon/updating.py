"""Temporal-difference learning: the value that a step teaches."""

from typing import Any

import numpy as np

from gcl_env.core.trial_view import Table
from gcl_env.kernels.arrays import NONE, Bools, Floats
from gcl_env.kernels.compiling import inlined, kernel
from learners.falcon.coding import encode, unit
from learners.falcon.network import Networks, learn, predict, working_room
from learners.falcon.team import end_trial, learns
from learners.minefield.choosing import highest

RULES = "bounded", "plain", "direct"
BOUNDED, PLAIN, DIRECT = range(3)


@inlined
def value_to_learn(rule: int, rate: float, discount: float, q: float, reward: float, future: float) -> float:
    """v = Q + rate · (r + discount · V' - Q) · (1 - Q). The plain rule drops the last factor; the direct one is r."""
    if rule == DIRECT:
        return reward
    change = rate * (reward + discount * future - q)
    return min(max(q + (change * (1 - q) if rule == BOUNDED else change), 0.0), 1.0)


@kernel
def update(
    nets: Networks, inputs: Table, situation: Table, observations: Floats, action_mask: Bools,
    members: Table, recent: Bools, states: Floats, q: Floats,
    rule: int, rate: float, discount: float, low: float, span: float,
) -> int:  # fmt: skip
    """Let each agent that has just moved learn from it. Returns the most nodes that any agent has."""
    room, most = working_room(nets), 0
    after, next_q, winner = np.empty(states.shape[1]), np.empty(q.shape[1]), np.empty(q.shape[1], np.int64)
    for agent in range(len(situation)):
        me: Any = situation[agent]
        if learns(members[agent], me):
            reward = unit(me.reward, low, span)
            if me.terminated:
                # An ending is worth its own reward: V' is 1 at the target. With the textbook 0 nothing is learned.
                future = reward
            else:
                encode(inputs, observations[agent], after)
                predict(nets, agent, after, action_mask[agent], next_q, winner, room)
                future = highest(next_q, action_mask[agent])
            value = value_to_learn(rule, rate, discount, q[agent, me.played], reward, future)
            learn(nets, agent, states[agent], me.played, value, room)
            if me.terminated or me.truncated:
                end_trial(members[agent], recent[agent], reward == 1)
        members[agent].waiting &= me.played == NONE
        most = max(most, nets.committed[agent])
    return most
