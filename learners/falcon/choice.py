"""The choice function T = Σ_k γ_k |x_k ∧ w_k| / (α_k + |w_k|), and the values that it predicts.

The state's term is the costly one, and is the same for all actions.
"""

import numpy as np

from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, unsigned
from gcl_env.core.kernels.compiling import inlined
from learners.falcon.network import NEXT, NOW, REWARD, STATE, STRIDE, Networks, Scratch

UNKNOWN_VALUE = 0.5


@inlined
def state_terms(nets: Networks, agent: int, state: Floats, nodes: range, terms: Floats, scratch: Scratch) -> None:
    """γ Σ_i δ_i |x_i ∧ w_i| / (α + Σ_i δ_i |w_i|) over the channels i, for each of these nodes."""
    weights, sizes, divisor = nets.weights[agent], nets.sizes[agent], scratch.choice
    alpha, gamma = nets.fields[STATE].alpha, nets.fields[STATE].gamma
    for node in nodes:
        terms[node], divisor[node] = 0.0, alpha
    for channel in range(nets.delta.shape[1]):
        delta = nets.delta[agent, channel]
        for row in range(unsigned(nets.edges[channel]), unsigned(nets.edges[channel + 1])):
            x = state[row]
            if x > 0:
                for node in nodes:
                    terms[node] += delta * _lesser(x, weights[row, node])
        for node in nodes:
            divisor[node] += delta * sizes[channel, node]
    for node in nodes:
        terms[node] *= gamma / divisor[node]


@inlined
def fill_choice(nets: Networks, agent: int, terms: Floats, action: int, v: float, not_v: float, choice: Floats) -> None:
    """T of each node, from the state's terms. The action is one-hot, so its |x ∧ w| is a single weight."""
    weights, gain, overlap = nets.weights[agent], nets.action_gain[agent], nets.weights[agent, nets.edges[-3] + action]
    alpha, gamma = nets.fields[REWARD].alpha, nets.fields[REWARD].gamma
    if gamma == 0:
        for node in _all_nodes(nets, agent):
            choice[node] = terms[node] + gain[node] * overlap[node]
    else:
        for node in _all_nodes(nets, agent):
            shared = _lesser(v, weights[-2, node]) + _lesser(not_v, weights[-1, node])
            for_reward = gamma * shared / (alpha + nets.sizes[agent, -1, node])
            choice[node] = terms[node] + for_reward + gain[node] * overlap[node]


@inlined
def strongest(choice: Floats, last: int) -> int:
    """The first of the nodes up to `last` with the highest T. Those past it must not be higher."""
    # The bits of numbers ≥ 0 sort as the numbers do, and a maximum of integers is taken several at a time.
    bits, top, first = choice.view(np.int64), NONE, last
    for node in range(_padded(last)):
        top = max(top, bits[node])
    for node in range(_padded(last)):
        first = min(first, node if bits[node] == top else last)
    return first


@inlined
def predict(nets: Networks, agent: int, terms: Floats, legal: Bools, q: Floats, winner: Ints, scratch: Scratch) -> None:
    """For each legal action, the node with the highest T, without a vigilance test, and its first reward weight."""
    for action in range(len(legal)):
        if legal[action]:
            fill_choice(nets, agent, terms, action, 1.0, 1.0, scratch.choice)  # An unknown value has both inputs 1.
            node = winner[action] = strongest(scratch.choice, nets.committed[agent])
            q[action] = UNKNOWN_VALUE if node == nets.committed[agent] else nets.weights[agent, nets.edges[-2], node]


@inlined
def evaluate(nets: Networks, agent: int, state: Floats, legal: Bools, scratch: Scratch) -> None:
    """Predict for any state, into `scratch.q` and `scratch.winner`."""
    state_terms(nets, agent, state, _all_nodes(nets, agent), scratch.terms, scratch)
    predict(nets, agent, scratch.terms, legal, scratch.q, scratch.winner, scratch)


@inlined
def cache_terms(nets: Networks, agent: int, when: int, state: Floats, scratch: Scratch) -> None:
    """Put the state's terms in `known_terms[agent, when]`.

    An agent meets each state three times: as an outcome, to act in, and to learn about. The shortcut computes its terms
    once. It assumes that a node's term depends only on the state, on δ and on that node's own weights.
    """
    terms, key, delta = nets.known_terms[agent], nets.known_for[agent, when], nets.delta[agent]
    if _is_known(nets, agent, when, state):
        return
    if when == NOW and _is_known(nets, agent, NEXT, state):
        for node in _all_nodes(nets, agent):
            terms[NOW, node] = terms[NEXT, node]
    else:
        state_terms(nets, agent, state, _all_nodes(nets, agent), terms[when], scratch)
    for row in range(len(state)):
        key[row] = state[row]
    for channel in range(len(delta)):
        key[len(state) + channel] = delta[channel]


@inlined
def refresh_terms(nets: Networks, agent: int, node: int, is_new: bool, scratch: Scratch) -> None:
    """Bring what `cache_terms` knows up to date, after this node has changed."""
    end = _padded(node + 1) if is_new else node + 1
    state = nets.known_for[agent, NEXT, : nets.edges[-3]]
    if _is_known(nets, agent, NEXT, state):
        state_terms(nets, agent, state, range(unsigned(node), unsigned(end)), nets.known_terms[agent, NEXT], scratch)
    else:
        nets.known_for[agent, NEXT, 0] = np.nan
    nets.known_for[agent, NOW, 0] = np.nan


@inlined
def _is_known(nets: Networks, agent: int, when: int, state: Floats) -> bool:
    key, delta, same = nets.known_for[agent, when], nets.delta[agent], nets.takes_shortcuts
    if np.isnan(key[0]):
        return False
    for row in range(len(state)):
        same &= key[row] == state[row]
    for channel in range(len(delta)):
        same &= key[len(state) + channel] == delta[channel]
    return same


@inlined
def _all_nodes(nets: Networks, agent: int) -> range:
    return range(unsigned(0), unsigned(_padded(nets.committed[agent])))


@inlined
def _padded(count: int) -> int:
    return (count // STRIDE + 1) * STRIDE


@inlined
def _lesser(x: float, w: float) -> float:
    return w if w < x else x
