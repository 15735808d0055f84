"""Temporal-difference learning: the value that a step teaches, and the node that takes it."""

from typing import Any, NamedTuple

from gcl_env.core.kernels.arrays import NONE, Floats
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.trial_view import Plain, Seen
from learners.falcon.choice import fill_choice, predict, recall, revise, strongest
from learners.falcon.coding import encode, unit
from learners.falcon.network import (
    ACTION,
    NEXT,
    NOW,
    REWARD,
    STATE,
    Networks,
    Room,
    action_match,
    reward_match,
    state_match,
    store,
    working_room,
)
from learners.falcon.team import Thoughts, end_trial, learns
from learners.minefield.choosing import highest

RULES = "bounded", "plain", "direct"
BOUNDED, PLAIN, DIRECT = range(3)
PERFECT = 1 - 1e-9
TRACKING_STEP = 0.001


class Td(NamedTuple):
    """The TD rule, and the range of rewards."""

    rule: int
    rate: float
    discount: float
    low: float
    span: float


@inlined
def value_to_learn(rule: int, rate: float, discount: float, q: float, reward: float, future: float) -> float:
    """v = Q + rate · (r + discount · V' - Q) · (1 - Q). The plain rule drops the last factor; the direct one is r."""
    if rule == DIRECT:
        return reward
    change = rate * (reward + discount * future - q)
    return min(max(q + (change * (1 - q) if rule == BOUNDED else change), 0.0), 1.0)


@inlined
def learn(nets: Networks, agent: int, state: Floats, action: int, value: float, room: Room) -> None:
    node, replace = _search(nets, agent, state, action, value, room)
    store(nets, agent, node, state, action, value, replace)
    is_new = node == nets.committed[agent]
    nets.committed[agent] += is_new
    revise(nets, agent, node, is_new, room)


@inlined
def _search(nets: Networks, agent: int, state: Floats, action: int, value: float, room: Room) -> tuple[int, bool]:
    """Visit the nodes in order of falling T. Returns the one that takes the input, and whether it is overwritten."""
    recall(nets, agent, NOW, state, room)
    fill_choice(nets, agent, nets.known_terms[agent, NOW], action, value, 1 - value, room.choice)
    vigilance = nets.fields[STATE].rho
    while True:
        node = strongest(room.choice, nets.committed[agent])
        if node == nets.committed[agent]:
            return node, True
        match = state_match(nets, agent, node, state)
        action_fits = action_match(nets, agent, node, action) >= nets.fields[ACTION].rho
        if match >= vigilance and action_fits and reward_match(nets, agent, node, value) >= nets.fields[REWARD].rho:
            return node, False
        if match >= PERFECT and (action_fits or nets.overwrites_any_action):
            return node, True
        if match > vigilance:  # Match tracking.
            vigilance = min(match + TRACKING_STEP, 1.0)
        room.choice[node] = -1.0


@inlined
def update(nets: Networks, thoughts: Thoughts, seen: Seen, agent: int, td: Td, room: Room) -> None:
    """Let an agent learn from its move, if it has just made one."""
    me: Any = seen.situation[agent]
    member, legal = thoughts.members[agent], seen.action_mask[agent]
    if learns(member, me):
        reward = unit(me.reward, td.low, td.span)
        if me.terminated:
            # An ending is worth its own reward: V' is 1 at the target. With the textbook 0 nothing is learned.
            future = reward
        else:
            encode(thoughts.inputs, seen.observations[agent], room.state)
            recall(nets, agent, NEXT, room.state, room)
            predict(nets, agent, nets.known_terms[agent, NEXT], legal, room.q, room.winner, room)
            future = highest(room.q, legal)
        value = value_to_learn(td.rule, td.rate, td.discount, thoughts.q[agent, me.played], reward, future)
        learn(nets, agent, thoughts.states[agent], me.played, value, room)
        if me.terminated or me.truncated:
            end_trial(member, thoughts.recent[agent], reward == 1)
    member.waiting &= me.played == NONE


@kernel
def update_all(of_nets: Plain, of_thoughts: Plain, of_seen: Plain, of_td: Plain) -> int:
    """Returns the most nodes that any agent has."""
    nets, thoughts, seen, td = Networks(*of_nets), Thoughts(*of_thoughts), Seen(*of_seen), Td(*of_td)
    room, most = working_room(nets), 0
    for agent in range(len(seen.situation)):
        update(nets, thoughts, seen, agent, td, room)
        most = max(most, nets.committed[agent])
    return most
