"""The FALCON network: nodes that each tie a state and an action to a value. A stored node is a memotype.

`x ∧ w` is the element-wise minimum, and `|x|` the sum of the elements.
"""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.core.trial_view import row_type
from gcl_env.kernels.arrays import NONE, Bools, Floats, Ints, at
from gcl_env.kernels.compiling import inlined, kernel

STATE, ACTION, REWARD = range(3)
"""The three fields of a node."""
FIELD = row_type(alpha=np.float64, beta=np.float64, gamma=np.float64, rho=np.float64)
UNKNOWN_VALUE = 0.5
PERFECT = 1 - 1e-9
TRACKING_STEP = 0.001
STRIDE = 16
"""Loops over nodes run to a multiple of this, which a processor does faster than an exact count."""


class Networks(NamedTuple):
    """One network for each agent. The uncommitted node follows the committed ones. It and all spare room are ones."""

    weights: Floats
    """By agent, input and node. The inputs are the state's channels, the action (one-hot), then v and 1 - v."""
    sizes: Floats
    """|w| by agent, span and node."""
    committed: Ints
    delta: Floats
    """Attention intensities, by agent and channel."""
    edges: Ints
    """Span i is the inputs `edges[i]:edges[i + 1]`. The spans are the channels, the action and the reward."""
    fields: Any
    """The parameters α, β, γ and ρ of each field."""


@inlined
def predict(nets: Networks, agent: int, state: Floats, legal: Bools, q: Floats, winner: Ints, room: Floats) -> None:
    """For each legal action, the node with the highest T, without a vigilance test, and its first reward weight."""
    _choice_without_action(nets, agent, state, 1.0, 1.0, room)  # The value is unknown, so both its inputs are 1.
    for action in range(len(legal)):
        if legal[action]:
            _add_action_term(nets, agent, action, room)
            node = _strongest(room[2], nets.committed[agent])
            winner[action] = node
            q[action] = UNKNOWN_VALUE if node == nets.committed[agent] else nets.weights[agent, nets.edges[-2], node]


@inlined
def learn(nets: Networks, agent: int, state: Floats, action: int, value: float, room: Floats) -> None:
    """Visit the nodes in order of falling T, until one takes the input."""
    _choice_without_action(nets, agent, state, value, 1 - value, room)
    _add_action_term(nets, agent, action, room)
    choice, vigilance = room[2], nets.fields[STATE].rho
    while True:
        node = _strongest(choice, nets.committed[agent])
        if node == nets.committed[agent]:
            _store(nets, agent, node, state, action, value, True)
            nets.committed[agent] += 1
            measure(nets, agent, node + 1)
            return
        match = state_match(nets, agent, node, state)
        if match >= vigilance and _action_and_reward_match(nets, agent, node, action, value):
            _store(nets, agent, node, state, action, value, False)
            return
        if match >= PERFECT:
            _store(nets, agent, node, state, action, value, True)
            return
        if match > vigilance:  # Match tracking.
            vigilance = min(match + TRACKING_STEP, 1.0)
        choice[node] = -1.0


@inlined
def state_match(nets: Networks, agent: int, node: int, state: Floats) -> float:
    """|x ∧ w| / |x|. Attention does not weigh it."""
    overlap, size = 0.0, 0.0
    for row in range(len(state)):
        overlap += min(state[row], nets.weights[at(agent), row, at(node)])
        size += state[row]
    return overlap / size


@inlined
def action_match(nets: Networks, agent: int, node: int, action: int) -> float:
    return nets.weights[agent, nets.edges[-3] + action, node]


@inlined
def measure(nets: Networks, agent: int, node: int) -> None:
    """Bring a node's `sizes` up to date."""
    for span in range(len(nets.edges) - 1):
        size = 0.0
        for row in range(at(nets.edges[span]), at(nets.edges[span + 1])):
            size += nets.weights[at(agent), row, at(node)]
        nets.sizes[agent, span, node] = size


@kernel
def measure_all(nets: Networks, first_agent: int) -> None:
    for agent in range(first_agent, len(nets.committed)):
        for node in range(nets.committed[agent] + 1):
            measure(nets, agent, node)


@kernel
def working_room(nets: Networks) -> Floats:
    """What `predict` and `learn` compute in: three numbers for each node."""
    return np.empty((3, nets.weights.shape[2]))


# The choice function is T = Σ_k γ_k |x_k ∧ w_k| / (α_k + |w_k|). Only its action term differs between actions.


@inlined
def _choice_without_action(nets: Networks, agent: int, state: Floats, v: float, not_v: float, room: Floats) -> None:
    """Leave the state and reward terms in `room[0]`, and γ / (α + |w|) of the action term in `room[1]`.

    With attention, the state ratio is Σ_i δ_i |x_i ∧ w_i| / (α + Σ_i δ_i |w_i|) over the channels i.
    """
    weights, sizes, nodes = nets.weights[agent], nets.sizes[agent], _padded(nets.committed[agent])
    terms, divisor = room[0], room[1]
    alpha, gamma = nets.fields[STATE].alpha, nets.fields[STATE].gamma
    for node in range(nodes):
        terms[node], divisor[node] = 0.0, alpha
    for channel in range(nets.delta.shape[1]):
        delta = nets.delta[agent, channel]
        for row in range(at(nets.edges[channel]), at(nets.edges[channel + 1])):
            x = state[row]
            if x > 0:
                for node in range(nodes):
                    terms[node] += delta * _lesser(x, weights[row, node])
        for node in range(nodes):
            divisor[node] += delta * sizes[channel, node]
    for node in range(nodes):
        terms[node] *= gamma / divisor[node]

    alpha, gamma = nets.fields[REWARD].alpha, nets.fields[REWARD].gamma
    if gamma > 0:
        for node in range(nodes):
            overlap = _lesser(v, weights[-2, node]) + _lesser(not_v, weights[-1, node])
            terms[node] += gamma * overlap / (alpha + sizes[-1, node])

    alpha, gamma, action_size = nets.fields[ACTION].alpha, nets.fields[ACTION].gamma, sizes[-2]
    for node in range(nodes):
        room[1, node] = gamma / (alpha + action_size[node])


@inlined
def _add_action_term(nets: Networks, agent: int, action: int, room: Floats) -> None:
    """Leave T in `room[2]`. The action is one-hot, so its |x ∧ w| is a single weight."""
    overlap, choice = nets.weights[agent, nets.edges[-3] + action], room[2]
    for node in range(_padded(nets.committed[agent])):
        choice[node] = room[0, node] + room[1, node] * overlap[node]


@inlined
def _strongest(choice: Floats, last: int) -> int:
    """The first of the nodes up to `last` with the highest T."""
    # The bits of numbers ≥ 0 sort as the numbers do, and a maximum of integers is taken several at a time.
    bits, top = choice.view(np.int64), NONE
    for node in range(last + 1):
        top = max(top, bits[node])
    for node in range(last):
        if bits[node] == top:
            return node
    return last


@inlined
def _action_and_reward_match(nets: Networks, agent: int, node: int, action: int, value: float) -> bool:
    """Whether both reach their vigilance. Both inputs sum to 1, so each match is |x ∧ w|."""
    reward_match = min(value, nets.weights[agent, -2, node]) + min(1 - value, nets.weights[agent, -1, node])
    return (
        action_match(nets, agent, node, action) >= nets.fields[ACTION].rho and reward_match >= nets.fields[REWARD].rho
    )


@inlined
def _store(nets: Networks, agent: int, node: int, state: Floats, action: int, value: float, replace: bool) -> None:
    """w = (1 - β) w + β (x ∧ w), or w = x."""
    first_reward = nets.edges[-2]
    for row in range(nets.weights.shape[1]):
        if row < len(state):
            field, x = STATE, state[row]
        elif row < first_reward:
            field, x = ACTION, 1.0 if row == len(state) + action else 0.0
        else:
            field, x = REWARD, value if row == first_reward else 1 - value
        w, beta = nets.weights[at(agent), row, at(node)], nets.fields[field].beta
        nets.weights[at(agent), row, at(node)] = x if replace else (1 - beta) * w + beta * min(x, w)
    measure(nets, agent, node)


@inlined
def _padded(count: int) -> int:
    return (count // STRIDE + 1) * STRIDE


@inlined
def _lesser(x: float, w: float) -> float:
    return w if w < x else x
