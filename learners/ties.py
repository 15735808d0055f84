"""Picking the best action. A tie goes to the agent's own behavior if that is among the best, else to a uniform one.

This rule is how imitation and inheritance reach a learner, and it favors no action by its index.
"""

from typing import Any

import numpy as np

from gcl_env.arrays import NONE, Bools, Floats, Ints, Keys, at, gathered, links_of, where_true
from gcl_env.chance import below
from gcl_env.compiling import inlined, kernel

TIED = -1
BLOCK = 256
"""Agents whose votes are tallied at a time, few enough to stay in the fastest cache."""


@kernel
def leaders(values: Floats, n_columns: int) -> tuple[Ints, Floats]:
    """For each column of `values[action, column]`: its one best action or TIED, and its highest value."""
    leader, top = np.zeros(n_columns, np.int32), np.empty(n_columns, values.dtype)
    for first in range(0, n_columns, 8 * BLOCK):
        block = slice(first, min(first + 8 * BLOCK, n_columns))
        _lead_block(values, first, leader[block], top[block])
    return leader, top


@inlined
def _lead_block(values: Floats, first: int, leader: Ints, top: Floats) -> None:
    row = values[0, first:]
    for column in range(len(top)):
        top[column] = row[column]
    for action in range(1, len(values), 2):  # Two rows at a time halve the traffic to `leader` and `top`.
        has_second = action + 1 < len(values)
        row, second = values[action, first:], values[action + has_second, first:]
        for column in range(len(top)):
            ahead = _contest(leader[column], top[column], action, row[column])
            leader[column], top[column] = (
                _contest(ahead[0], ahead[1], action + 1, second[column]) if has_second else ahead
            )


@inlined
def _contest(leader: Any, top: Any, action: int, value: Any) -> tuple[Any, Any]:
    leader = np.int32(TIED) if value == top else leader
    return (np.int32(action) if value > top else leader), (value if value > top else top)


@inlined
def break_tie(values: Floats, column: Any, top: Any, behavior: Any, key: Any, counter: Any, tied: Ints) -> Any:
    """One of the actions whose value in this column is `top`. `tied` is room to list them."""
    if values[at(behavior), at(column)] == top:
        return behavior
    n_tied = 0
    for action in range(len(values)):
        tied[at(n_tied)] = action
        n_tied += values[action, at(column)] == top
    return tied[at(below(key, counter, n_tied))]


@kernel
def best_actions(values: Floats, behavior: Ints, keys: Keys) -> Ints:
    """For each agent, the action with the highest `values[action, agent]`."""
    best, top = leaders(values, len(behavior))
    tied = np.zeros(len(values), np.int32)
    for agent in where_true(best == TIED):
        best[agent] = break_tie(values, agent, top[agent], behavior[agent], keys[agent], 0, tied)
    return best


@kernel
def count_actions(counts: Floats, offsets: Ints, per_link: Ints) -> None:
    """Add the actions on each agent's links to `counts[action, agent]`."""
    for agent in range(len(offsets) - 1):
        for link in links_of(offsets, agent):
            if per_link[link] != NONE:
                counts[at(per_link[link]), agent] += 1


@kernel
def plurality(offsets: Ints, ballots: Ints, weights: Floats | None, behavior: Ints, n_actions: int, keys: Keys) -> Ints:
    """For each agent, the action with the most weight among the ballots on its links. No weights means 1 each."""
    winner = behavior.copy()
    contested = where_true(_is_contested(offsets, ballots, weights, behavior))
    nothing = np.int32(0) if weights is None else 0.0
    for first in range(0, len(contested), BLOCK):
        voters = contested[first : first + BLOCK]
        tally = np.full((n_actions, len(voters)), nothing)
        for column in range(len(voters)):
            for link in links_of(offsets, voters[column]):
                tally[at(ballots[link]), column] += 1 if weights is None else weights[link]
        for column, action in enumerate(best_actions(tally, gathered(behavior, voters), gathered(keys, voters))):
            winner[voters[column]] = action
    return winner


@kernel
def _is_contested(offsets: Ints, ballots: Ints, weights: Floats | None, behavior: Ints) -> Bools:
    """Who needs a full count. An agent whose own behavior has half the weight does not."""
    is_contested = np.empty(len(behavior), np.bool_)
    for agent in range(len(behavior)):
        own, for_own, for_others = behavior[agent], 0, 0
        for link in links_of(offsets, agent):
            weight = 1 if weights is None else weights[link]
            for_own += weight * (ballots[link] == own)
            for_others += weight * (ballots[link] != own)
        is_contested[agent] = for_own < for_others
    return is_contested
