"""The evolved part: one gated recurrent cell, applied to each action of each agent.

With x an action's inputs, h its hidden numbers, and c the agent's inputs beside the maximum of h over its actions:

    gate     = clip(1/2 + G [x, h, c], 0, 1)
    proposal = clip(P [x, h, c], -1, 1)
    h        = h + gate · (proposal - h)
    appeal   = readout · h + (A c) · x

The agent plays the action with the most appeal, and moves its worst link if leave · c > 0.
"""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.core.kernels.arrays import Floats, Ints, unsigned
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.kernels.pieces import in_pieces
from learners.evolved.estimates import estimate
from learners.evolved.senses import CHANCE, ONE, WIDTH, ZERO, EvolvedState, Round, note_choice, sense

# Where each block of the weights begins. It has a row for each of its inputs, and a column for each of its outputs.
GATE_BY_ACTION, GATE_BY_HIDDEN, GATE_BY_AGENT, GATE_BY_POOL = 0, 8, 16, 24
PROPOSAL_BY_ACTION, PROPOSAL_BY_HIDDEN, PROPOSAL_BY_AGENT, PROPOSAL_BY_POOL = 32, 40, 48, 56
ATTENTION_BY_AGENT, ATTENTION_BY_POOL = 64, 72
# These have one output, and are one row each.
READOUT, LEAVE_BY_AGENT, LEAVE_BY_POOL = 80, 81, 82
N_ROWS_OF_V1 = 83
# The second bank of inputs, from estimates.py, comes last. With zeros here, the first rows play as they did without it.
GATE_BY_ACTION_2, GATE_BY_AGENT_2, PROPOSAL_BY_ACTION_2, PROPOSAL_BY_AGENT_2 = 83, 91, 99, 107
ATTENTION_BY_AGENT_2, ATTENTION_2_BY_AGENT, ATTENTION_2_BY_POOL, ATTENTION_2_BY_AGENT_2 = 115, 123, 131, 139
LEAVE_BY_AGENT_2 = 147
N_ROWS = 148

TIE_BREAK = np.float32(0.01)
"""The weight that chance always has, so that no label is favored whatever the other weights are."""
BLOCK = 80
"""Agents who are worked on together, so that each loop over them becomes vector instructions."""


class Scratch(NamedTuple):
    """Room for the work on some agents who share their weights. The last axis of each array runs over them."""

    agents: Ints
    inputs: Floats
    """By action and input. The agent's own inputs come after the last action."""
    hidden: Floats
    sums: Floats
    appeal: Floats
    choice: Ints


ZEROS, HALVES, POOL, SHARED_GATE, SHARED_PROPOSAL, ATTENTION, ATTENTION_2, GATE, PROPOSAL, TERMS, N_SUMS = range(11)


def think(seen: Round, notes: EvolvedState, hidden: Floats, weights: Floats, owner: Ints) -> None:
    """Update every agent, and note its choice. One that saw nobody stays as it is.

    `hidden` is by agent and action. `weights` holds sets of N_ROWS rows, and `owner` names the set of each agent.
    """
    order = owner.argsort(kind="stable") if len(weights) > 1 else np.arange(len(owner))
    in_pieces(_think, len(order), len(seen.link_id), seen, notes, hidden, weights, owner, order)


@kernel
def _think(
    seen: Round, notes: EvolvedState, hidden: Floats, weights: Floats, owner: Ints, order: Ints, first: int, last: int
) -> None:
    n_actions = hidden.shape[1]
    size = max(1, min(BLOCK, 2**16 // n_actions))
    scratch = Scratch(
        np.empty(size, np.uint64),
        np.empty((n_actions + 1, 2 * WIDTH, size), np.float32),
        np.empty((n_actions, WIDTH, size), np.float32),
        np.zeros((N_SUMS, WIDTH, size), np.float32),
        np.empty(size, np.float32),
        np.empty(size, np.int32),
    )
    scratch.sums[HALVES] = 0.5
    while first < last:
        own = weights[owner[order[first]]]
        first, count = _fill(scratch, seen, notes, hidden, owner, order[:last], first)
        _update(scratch, own, count)
        _choose(scratch, own, count, notes, hidden)


@inlined
def _fill(
    scratch: Scratch, seen: Round, notes: EvolvedState, hidden: Floats, owner: Ints, order: Ints, first: int
) -> Any:
    """Fill the scratch from `order[first:]`. Returns where to go on, and the number of agents taken."""
    count, place, inputs = unsigned(0), first, scratch.inputs
    for action in range(len(inputs)):
        for unit in range(2 * WIDTH):
            for column in range(len(scratch.agents)):
                inputs[action, unit, column] = ZERO
    while place < len(order) and count < len(scratch.agents) and owner[order[place]] == owner[order[first]]:
        agent, place = unsigned(order[place]), place + 1
        estimate(agent, seen, notes, inputs[:, :, count])
        if sense(agent, seen, notes, inputs[:, :, count]):
            scratch.agents[count], count = agent, count + unsigned(1)
    for action in range(len(scratch.hidden)):
        for column in range(count):
            remembered = hidden[scratch.agents[column], action]
            for unit in range(WIDTH):
                scratch.hidden[action, unit, column] = remembered[unit]
    return place, np.int64(count)


@inlined
def _update(scratch: Scratch, weights: Floats, count: int) -> None:
    """The first three equations."""
    sums, of_agent = scratch.sums, scratch.inputs[-1]
    pool, gate, proposal = sums[POOL], sums[GATE], sums[PROPOSAL]
    for unit in range(WIDTH):
        for column in range(count):
            pool[unit, column] = scratch.hidden[0, unit, column]
        for action in range(1, len(scratch.hidden)):
            for column in range(count):
                pool[unit, column] = max(pool[unit, column], scratch.hidden[action, unit, column])
    for total, base, blocks in (
        (SHARED_GATE, HALVES, (GATE_BY_AGENT, GATE_BY_POOL, GATE_BY_AGENT_2)),
        (SHARED_PROPOSAL, ZEROS, (PROPOSAL_BY_AGENT, PROPOSAL_BY_POOL, PROPOSAL_BY_AGENT_2)),
        (ATTENTION, ZEROS, (ATTENTION_BY_AGENT, ATTENTION_BY_POOL, ATTENTION_BY_AGENT_2)),
        (ATTENTION_2, ZEROS, (ATTENTION_2_BY_AGENT, ATTENTION_2_BY_POOL, ATTENTION_2_BY_AGENT_2)),
    ):
        _add_products(sums[total], sums[base], of_agent, pool, weights, blocks, count)
    for action in range(len(scratch.hidden)):
        x, h = scratch.inputs[action], scratch.hidden[action]
        _add_products(gate, sums[SHARED_GATE], x, h, weights, (GATE_BY_ACTION, GATE_BY_HIDDEN, GATE_BY_ACTION_2), count)
        blocks = PROPOSAL_BY_ACTION, PROPOSAL_BY_HIDDEN, PROPOSAL_BY_ACTION_2
        _add_products(proposal, sums[SHARED_PROPOSAL], x, h, weights, blocks, count)
        for unit in range(WIDTH):
            for column in range(count):
                opening, aim = min(max(gate[unit, column], ZERO), ONE), min(max(proposal[unit, column], -ONE), ONE)
                h[unit, column] += opening * (aim - h[unit, column])


@inlined
def _choose(scratch: Scratch, weights: Floats, count: int, notes: EvolvedState, hidden: Floats) -> None:
    """Note each agent's most appealing action and whether it leaves a link, and give it its hidden numbers back."""
    terms, attention, pool = scratch.sums[TERMS], scratch.sums[ATTENTION], scratch.sums[POOL]
    attention_2 = scratch.sums[ATTENTION_2]
    for column in range(count):
        scratch.appeal[column], scratch.choice[column] = -np.inf, 0
    for action in range(len(scratch.hidden)):
        x, h = scratch.inputs[action], scratch.hidden[action]
        for unit in range(WIDTH):
            readout = weights[READOUT, unit]
            for column in range(count):
                terms[unit, column] = readout * h[unit, column] + attention[unit, column] * x[unit, column]
                terms[unit, column] += attention_2[unit, column] * x[WIDTH + unit, column]
        for column in range(count):
            appeal, most = _total(terms, column) + TIE_BREAK * x[CHANCE, column], scratch.appeal[column]
            scratch.choice[column] += np.int32((action - scratch.choice[column]) * (appeal > most))
            scratch.appeal[column] = max(appeal, most)

    for unit in range(WIDTH):
        by_agent, by_pool = weights[LEAVE_BY_AGENT, unit], weights[LEAVE_BY_POOL, unit]
        for column in range(count):
            terms[unit, column] = by_agent * scratch.inputs[-1, unit, column] + by_pool * pool[unit, column]
            terms[unit, column] += weights[LEAVE_BY_AGENT_2, unit] * scratch.inputs[-1, WIDTH + unit, column]
    for column in range(count):
        agent = scratch.agents[column]
        note_choice(notes.agents[agent], scratch.choice[column], _total(terms, column) > 0)
        for action in range(len(scratch.hidden)):
            for unit in range(WIDTH):
                hidden[agent, action, unit] = scratch.hidden[action, unit, column]


@inlined
def _add_products(
    result: Floats, base: Floats, inputs: Floats, hidden: Floats, weights: Floats, blocks: Any, count: int
) -> None:
    """The base, plus the first bank of inputs, the hidden numbers and the second bank, each times its block."""
    more = inputs[WIDTH:]
    for unit in range(WIDTH):
        one, other = _column(weights, blocks[0], unit), _column(weights, blocks[1], unit)
        third = _column(weights, blocks[2], unit)
        for column in range(count):
            total = base[unit, column] + _dot(inputs, column, one) + _dot(hidden, column, other)
            result[unit, column] = total + _dot(more, column, third)


@inlined
def _column(weights: Floats, first: int, unit: int) -> Any:
    """As a tuple, which stays in registers."""
    w = weights[first:, unit]
    return w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]


@inlined
def _dot(table: Floats, column: int, factors: Any) -> Any:
    product = table[0, column] * factors[0]
    for place in range(1, WIDTH):
        product += table[place, column] * factors[place]
    return product


@inlined
def _total(terms: Floats, column: int) -> Any:
    t = terms[:, column]
    return ((t[0] + t[4]) + (t[2] + t[6])) + ((t[1] + t[5]) + (t[3] + t[7]))
