"""The FALCON network: nodes that each tie a state and an action to a value. A stored node is a memotype.

`x ∧ w` is the element-wise minimum, and `|x|` the sum of the elements.
"""

from typing import NamedTuple

import numpy as np

from gcl_env.core.kernels.arrays import Floats, Ints, unsigned
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.trial_view import Table, row_type

STATE, ACTION, REWARD = range(3)
"""The three fields of a node."""
FIELD = row_type(alpha=np.float64, beta=np.float64, gamma=np.float64, rho=np.float64)
NOW, NEXT = range(2)
"""The state that an agent acts in, and the one that this leads to."""
STRIDE = 16
"""Loops over nodes run to a multiple of this, which a processor does faster than an exact count."""


class Networks(NamedTuple):
    """One network for each agent. The uncommitted node follows the committed ones, and spare room holds its copies."""

    weights: Floats
    """By agent, input and node. The inputs are the state's channels, the action (one-hot), then v and 1 - v."""
    sizes: Floats
    """|w| by agent, span and node."""
    committed: Ints
    delta: Floats
    """Attention intensities, by agent and channel."""
    edges: Ints
    """Span i is the inputs `edges[i]:edges[i + 1]`. The spans are the channels, the action and the reward."""
    fields: Table
    """The parameters α, β, γ and ρ of each field."""
    overwrites_any_action: bool
    action_gain: Floats
    """γ / (α + |w|) of the action field, by agent and node."""
    known_terms: Floats
    """By agent, NOW or NEXT, and node: the state's term of T, for the states of the step under way."""
    known_for: Floats
    """By agent, and NOW or NEXT: the state and then the δ that those terms are for. NaN first if there are none."""
    takes_shortcuts: bool


class Scratch(NamedTuple):
    """What a kernel computes in, for one agent at a time."""

    terms: Floats
    choice: Floats
    state: Floats
    q: Floats
    winner: Ints


@kernel
def new_scratch(nets: Networks) -> Scratch:
    nodes, actions = nets.weights.shape[2], nets.edges[-2] - nets.edges[-3]
    state = np.empty(nets.edges[-3])
    return Scratch(np.empty(nodes), np.empty(nodes), state, np.empty(actions), np.empty(actions, np.int64))


@inlined
def state_match(nets: Networks, agent: int, node: int, state: Floats) -> float:
    """|x ∧ w| / |x|. Attention does not weigh it."""
    overlap, size = 0.0, 0.0
    for row in range(len(state)):
        overlap += min(state[row], nets.weights[unsigned(agent), row, unsigned(node)])
        size += state[row]
    return overlap / size


@inlined
def action_match(nets: Networks, agent: int, node: int, action: int) -> float:
    return nets.weights[agent, nets.edges[-3] + action, node]


@inlined
def measure(nets: Networks, agent: int, node: int) -> None:
    """Bring a node's `sizes` and `action_gain` up to date."""
    for span in range(len(nets.edges) - 1):
        size = 0.0
        for row in range(unsigned(nets.edges[span]), unsigned(nets.edges[span + 1])):
            size += nets.weights[unsigned(agent), row, unsigned(node)]
        nets.sizes[agent, span, node] = size
    field = nets.fields[ACTION]
    nets.action_gain[agent, node] = field.gamma / (field.alpha + nets.sizes[agent, -2, node])


@kernel
def measure_all(nets: Networks, first_agent: int) -> None:
    """Call this after writing into `weights`."""
    for agent in range(first_agent, len(nets.committed)):
        nets.known_for[agent, NOW, 0] = nets.known_for[agent, NEXT, 0] = np.nan
        for node in range(nets.committed[agent]):
            measure(nets, agent, node)


@inlined
def reward_match(nets: Networks, agent: int, node: int, value: float) -> float:
    """|x ∧ w|, as the input (v, 1 - v) sums to 1."""
    return min(value, nets.weights[agent, -2, node]) + min(1 - value, nets.weights[agent, -1, node])


@inlined
def store(nets: Networks, agent: int, node: int, state: Floats, action: int, value: float, replace: bool) -> None:
    """Let a node learn the inputs, or replace its weights by them."""
    w, first_action = nets.weights[agent, :, node], nets.edges[-3]
    for row in range(len(state)):
        w[row] = _learned(w[row], state[row], nets.fields[STATE].beta, replace)
    for row in range(unsigned(first_action), unsigned(nets.edges[-2])):
        w[row] = _learned(
            w[row], 1.0 if row == unsigned(first_action + action) else 0.0, nets.fields[ACTION].beta, replace
        )
    w[-2] = _learned(w[-2], value, nets.fields[REWARD].beta, replace)
    w[-1] = _learned(w[-1], 1 - value, nets.fields[REWARD].beta, replace)
    measure(nets, agent, node)


@inlined
def _learned(w: float, x: float, beta: float, replace: bool) -> float:
    """w = (1 - β) w + β (x ∧ w), or w = x."""
    return x if replace else (1 - beta) * w + beta * min(x, w)
