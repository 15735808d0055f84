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
from learners.evolved.senses import CHANCE, ONE, WIDTH, ZERO, Notes, Round, note_choice, sense

# Where each block of the weights begins. It has a row for each of its inputs, and a column for each of its outputs.
GATE_BY_ACTION, GATE_BY_HIDDEN, GATE_BY_AGENT, GATE_BY_POOL = 0, 8, 16, 24
PROPOSAL_BY_ACTION, PROPOSAL_BY_HIDDEN, PROPOSAL_BY_AGENT, PROPOSAL_BY_POOL = 32, 40, 48, 56
ATTENTION_BY_AGENT, ATTENTION_BY_POOL = 64, 72
# These have one output, and are one row each.
READOUT, LEAVE_BY_AGENT, LEAVE_BY_POOL = 80, 81, 82
N_ROWS = 83

TIE_BREAK = np.float32(0.01)
"""The weight that chance always has, so that no label is favored whatever the other weights are."""
SEATS = 80
"""Agents who are worked on together, so that each loop over them becomes vector instructions."""


class Bench(NamedTuple):
    """Room for the work on some agents who share their weights. The last axis of each array runs over them."""

    agents: Ints
    inputs: Floats
    """By action and input. The agent's own inputs come after the last action."""
    hidden: Floats
    sums: Floats
    appeal: Floats
    choice: Ints


ZEROS, HALVES, POOL, SHARED_GATE, SHARED_PROPOSAL, ATTENTION, GATE, PROPOSAL, TERMS, N_SUMS = range(10)


def think(seen: Round, notes: Notes, hidden: Floats, weights: Floats, owner: Ints) -> None:
    """Update every agent, and note its choice. One that saw nobody stays as it is.

    `hidden` is by agent and action. `weights` holds sets of N_ROWS rows, and `owner` names the set of each agent.
    """
    order = owner.argsort(kind="stable") if len(weights) > 1 else np.arange(len(owner))
    in_pieces(_think, len(order), len(seen.link_id), seen, notes, hidden, weights, owner, order)


@kernel
def _think(
    seen: Round, notes: Notes, hidden: Floats, weights: Floats, owner: Ints, order: Ints, first: int, last: int
) -> None:
    n_actions = hidden.shape[1]
    seats = max(1, min(SEATS, 2**16 // n_actions))
    bench = Bench(
        np.empty(seats, np.uint64),
        np.empty((n_actions + 1, WIDTH, seats), np.float32),
        np.empty((n_actions, WIDTH, seats), np.float32),
        np.zeros((N_SUMS, WIDTH, seats), np.float32),
        np.empty(seats, np.float32),
        np.empty(seats, np.int32),
    )
    bench.sums[HALVES] = 0.5
    while first < last:
        own = weights[owner[order[first]]]
        first, count = _seat(bench, seen, notes, hidden, owner, order[:last], first)
        _update(bench, own, count)
        _choose(bench, own, count, notes, hidden)


@inlined
def _seat(bench: Bench, seen: Round, notes: Notes, hidden: Floats, owner: Ints, order: Ints, first: int) -> Any:
    """Fill the bench from `order[first:]`. Returns where to go on, and the number of seats taken."""
    count, place, inputs = unsigned(0), first, bench.inputs
    for action in range(len(inputs)):
        for unit in range(WIDTH):
            for seat in range(len(bench.agents)):
                inputs[action, unit, seat] = ZERO
    while place < len(order) and count < len(bench.agents) and owner[order[place]] == owner[order[first]]:
        agent, place = unsigned(order[place]), place + 1
        if sense(agent, seen, notes, inputs[:, :, count]):
            bench.agents[count], count = agent, count + unsigned(1)
    for action in range(len(bench.hidden)):
        for seat in range(count):
            remembered = hidden[bench.agents[seat], action]
            for unit in range(WIDTH):
                bench.hidden[action, unit, seat] = remembered[unit]
    return place, np.int64(count)


@inlined
def _update(bench: Bench, weights: Floats, count: int) -> None:
    """The first three equations."""
    sums, of_agent = bench.sums, bench.inputs[-1]
    pool, gate, proposal = sums[POOL], sums[GATE], sums[PROPOSAL]
    for unit in range(WIDTH):
        for seat in range(count):
            pool[unit, seat] = bench.hidden[0, unit, seat]
        for action in range(1, len(bench.hidden)):
            for seat in range(count):
                pool[unit, seat] = max(pool[unit, seat], bench.hidden[action, unit, seat])
    _add_products(sums[SHARED_GATE], sums[HALVES], (of_agent, pool), weights, (GATE_BY_AGENT, GATE_BY_POOL), count)
    _add_products(
        sums[SHARED_PROPOSAL], sums[ZEROS], (of_agent, pool), weights, (PROPOSAL_BY_AGENT, PROPOSAL_BY_POOL), count
    )
    _add_products(
        sums[ATTENTION], sums[ZEROS], (of_agent, pool), weights, (ATTENTION_BY_AGENT, ATTENTION_BY_POOL), count
    )

    for action in range(len(bench.hidden)):
        x, h = bench.inputs[action], bench.hidden[action]
        _add_products(gate, sums[SHARED_GATE], (x, h), weights, (GATE_BY_ACTION, GATE_BY_HIDDEN), count)
        _add_products(proposal, sums[SHARED_PROPOSAL], (x, h), weights, (PROPOSAL_BY_ACTION, PROPOSAL_BY_HIDDEN), count)
        for unit in range(WIDTH):
            for seat in range(count):
                opening, aim = min(max(gate[unit, seat], ZERO), ONE), min(max(proposal[unit, seat], -ONE), ONE)
                h[unit, seat] += opening * (aim - h[unit, seat])


@inlined
def _choose(bench: Bench, weights: Floats, count: int, notes: Notes, hidden: Floats) -> None:
    """Note each agent's most appealing action and whether it leaves a link, and give it its hidden numbers back."""
    terms, attention, pool = bench.sums[TERMS], bench.sums[ATTENTION], bench.sums[POOL]
    for seat in range(count):
        bench.appeal[seat], bench.choice[seat] = -np.inf, 0
    for action in range(len(bench.hidden)):
        x, h = bench.inputs[action], bench.hidden[action]
        for unit in range(WIDTH):
            readout = weights[READOUT, unit]
            for seat in range(count):
                terms[unit, seat] = readout * h[unit, seat] + attention[unit, seat] * x[unit, seat]
        for seat in range(count):
            appeal, most = _total(terms, seat) + TIE_BREAK * x[CHANCE, seat], bench.appeal[seat]
            bench.choice[seat] += np.int32((action - bench.choice[seat]) * (appeal > most))
            bench.appeal[seat] = max(appeal, most)

    for unit in range(WIDTH):
        by_agent, by_pool = weights[LEAVE_BY_AGENT, unit], weights[LEAVE_BY_POOL, unit]
        for seat in range(count):
            terms[unit, seat] = by_agent * bench.inputs[-1, unit, seat] + by_pool * pool[unit, seat]
    for seat in range(count):
        agent = bench.agents[seat]
        note_choice(notes.agents[agent], bench.choice[seat], _total(terms, seat) > 0)
        for action in range(len(bench.hidden)):
            for unit in range(WIDTH):
                hidden[agent, action, unit] = bench.hidden[action, unit, seat]


@inlined
def _add_products(result: Floats, base: Floats, tables: Any, weights: Floats, blocks: Any, count: int) -> None:
    """The base, plus each of two tables times its block of the weights."""
    for unit in range(WIDTH):
        one, other = _column(weights, blocks[0], unit), _column(weights, blocks[1], unit)
        for seat in range(count):
            result[unit, seat] = base[unit, seat] + _dot(tables[0], seat, one) + _dot(tables[1], seat, other)


@inlined
def _column(weights: Floats, first: int, unit: int) -> Any:
    """As a tuple, which stays in registers."""
    w = weights[first:, unit]
    return w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]


@inlined
def _dot(table: Floats, seat: int, column: Any) -> Any:
    product = table[0, seat] * column[0]
    for place in range(1, WIDTH):
        product += table[place, seat] * column[place]
    return product


@inlined
def _total(terms: Floats, seat: int) -> Any:
    t = terms[:, seat]
    return ((t[0] + t[4]) + (t[2] + t[6])) + ((t[1] + t[5]) + (t[3] + t[7]))
