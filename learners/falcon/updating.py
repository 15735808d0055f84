"""Temporal-difference learning: the value that a step teaches, and the node that takes it.

The rules are those of the Minefield Navigation Simulator. With immediate rewards it stores r, which `rule=direct` does
in a world with `paid_timeout`. The default is the TD rule there too, because the paper's Table I lists its parameters.
V' is our generalization of the simulator's 1 at the target and 0 on a mine, and its maximum is over legal actions.
"""

from typing import NamedTuple

from gcl_env.core.kernels.arrays import NONE, Floats
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.trial_view import Plain, ViewArrays
from learners.falcon.choice import cache_terms, fill_choice, predict, refresh_terms, strongest
from learners.falcon.coding import encode, unit
from learners.falcon.network import (
    ACTION,
    NEXT,
    NOW,
    REWARD,
    STATE,
    Networks,
    Scratch,
    action_match,
    new_scratch,
    reward_match,
    state_match,
    store,
)
from learners.falcon.team import AgentState, end_trial, learns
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
def learn(nets: Networks, agent: int, state: Floats, action: int, value: float, scratch: Scratch) -> None:
    node, replace = _search(nets, agent, state, action, value, scratch)
    store(nets, agent, node, state, action, value, replace)
    is_new = node == nets.committed[agent]
    nets.committed[agent] += is_new
    refresh_terms(nets, agent, node, is_new, scratch)


@inlined
def _search(nets: Networks, agent: int, state: Floats, action: int, value: float, scratch: Scratch) -> tuple[int, bool]:
    """Visit the nodes in order of falling T. Returns the one that takes the input, and whether it is overwritten."""
    cache_terms(nets, agent, NOW, state, scratch)
    fill_choice(nets, agent, nets.known_terms[agent, NOW], action, value, 1 - value, scratch.choice)
    vigilance = nets.fields[STATE].rho
    while True:
        node = strongest(scratch.choice, nets.committed[agent])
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
        scratch.choice[node] = -1.0


@inlined
def update(nets: Networks, agents: AgentState, seen: ViewArrays, agent: int, td: Td, scratch: Scratch) -> None:
    """Let an agent learn from its move, if it has just made one."""
    me = seen.situation[agent]
    member, legal = agents.members[agent], seen.action_mask[agent]
    if learns(member, me):
        reward = unit(me.reward, td.low, td.span)
        if me.terminated:
            # An ending is worth its own reward: V' is 1 at the target. With the textbook 0 nothing is learned.
            future = reward
        else:
            encode(agents.inputs, seen.observations[agent], scratch.state)
            cache_terms(nets, agent, NEXT, scratch.state, scratch)
            predict(nets, agent, nets.known_terms[agent, NEXT], legal, scratch.q, scratch.winner, scratch)
            future = highest(scratch.q, legal)
        value = value_to_learn(td.rule, td.rate, td.discount, agents.q[agent, me.played], reward, future)
        learn(nets, agent, agents.states[agent], me.played, value, scratch)
        if me.terminated or me.truncated:
            end_trial(member, agents.recent[agent], reward == 1)
    member.waiting &= me.played == NONE


@kernel
def update_all(of_nets: Plain, of_agents: Plain, of_seen: Plain, of_td: Plain) -> int:
    """Returns the most nodes that any agent has."""
    nets, agents, seen, td = Networks(*of_nets), AgentState(*of_agents), ViewArrays(*of_seen), Td(*of_td)
    scratch, most = new_scratch(nets), 0
    for agent in range(len(seen.situation)):
        update(nets, agents, seen, agent, td, scratch)
        most = max(most, nets.committed[agent])
    return most
