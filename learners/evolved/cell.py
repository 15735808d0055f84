"""The evolved part: one gated recurrent cell, applied to each action of each agent.

With x an action's inputs, h its hidden numbers, and c the agent's inputs beside the maximum of h over its actions:

    gate     = clip(1/2 + G [x, h, c], 0, 1)
    proposal = clip(P [x, h, c], -1, 1)
    h        = h + gate · (proposal - h)
    appeal   = readout · h + (A c) · x

The agent plays the action with the most appeal, and moves its worst link if leave · c > 0.
"""

from typing import Any

import numpy as np

from gcl_env.kernels.arrays import Floats, Ints, at
from gcl_env.kernels.compiling import inlined, kernel
from learners.evolved.lanes import WIDTH, clipped, filled, larger, put_row, row, total
from learners.evolved.senses import CHANCE, Notes, Round, note_choice, sense

# Where each block of the weights begins. It has a row for each of its inputs, and a column for each of its outputs.
GATE_BY_ACTION, GATE_BY_HIDDEN, GATE_BY_AGENT, GATE_BY_POOL = 0, 8, 16, 24
PROPOSAL_BY_ACTION, PROPOSAL_BY_HIDDEN, PROPOSAL_BY_AGENT, PROPOSAL_BY_POOL = 32, 40, 48, 56
ATTENTION_BY_AGENT, ATTENTION_BY_POOL = 64, 72
# These have one output, and are one row each.
READOUT, LEAVE_BY_AGENT, LEAVE_BY_POOL = 80, 81, 82
N_ROWS = 83

TIE_BREAK = np.float32(0.01)
"""The weight that chance always has, so that no label is favored whatever the other weights are."""


@kernel
def think(seen: Round, notes: Notes, hidden: Floats, weights: Floats, owner: Ints) -> None:
    """Update every agent, and note its choice. One that saw nobody stays as it is.

    `hidden` has a row for each action of each agent. `weights` holds sets of N_ROWS rows, and `owner` names
    the set of each agent.
    """
    n_actions = notes.actions.shape[1]
    inputs = np.empty((n_actions + 2, WIDTH), np.float32)
    _think(seen, notes, hidden, weights, owner, inputs[:-1], inputs[-1:])


@inlined
def _think(
    seen: Round, notes: Notes, hidden: Floats, weights: Floats, owner: Ints, inputs: Floats, pool: Floats
) -> None:
    n_actions = len(inputs) - 1
    for agent in range(len(owner)):
        if not sense(at(agent), seen, notes, inputs):
            continue
        first, own = agent * n_actions, weights[at(owner[agent])]
        pooled = row(hidden, first)
        for action in range(1, n_actions):
            pooled = larger(pooled, row(hidden, first + action))
        put_row(pool, 0, pooled)

        shared_gate = filled(0.5) + _times(inputs, n_actions, own, GATE_BY_AGENT) + _times(pool, 0, own, GATE_BY_POOL)
        shared_proposal = _times(inputs, n_actions, own, PROPOSAL_BY_AGENT) + _times(pool, 0, own, PROPOSAL_BY_POOL)
        attention = _times(inputs, n_actions, own, ATTENTION_BY_AGENT) + _times(pool, 0, own, ATTENTION_BY_POOL)

        choice, most_appeal = 0, np.float32(-np.inf)
        for action in range(n_actions):
            cell = first + action
            gate = shared_gate + _times(inputs, action, own, GATE_BY_ACTION) + _times(hidden, cell, own, GATE_BY_HIDDEN)
            proposal = (
                shared_proposal
                + _times(inputs, action, own, PROPOSAL_BY_ACTION)
                + _times(hidden, cell, own, PROPOSAL_BY_HIDDEN)
            )
            old = row(hidden, cell)
            new = old + clipped(gate, 0, 1) * (clipped(proposal, -1, 1) - old)
            put_row(hidden, cell, new)
            appeal = total(row(own, READOUT) * new + attention * row(inputs, action))
            appeal += TIE_BREAK * inputs[at(action), CHANCE]
            choice, most_appeal = action if appeal > most_appeal else choice, max(appeal, most_appeal)

        urge = row(own, LEAVE_BY_AGENT) * row(inputs, n_actions) + row(own, LEAVE_BY_POOL) * pooled
        note_choice(notes.agents[agent], choice, total(urge) > 0)


@inlined
def _times(table: Floats, index: Any, weights: Floats, block: Any) -> Any:
    """A row of the table times a block of the weights."""
    product = filled(table[at(index), 0]) * row(weights, block)
    for place in range(1, WIDTH):
        product = product + filled(table[at(index), at(place)]) * row(weights, block + place)
    return product
