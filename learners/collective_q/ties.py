"""Picking the best action. A tie goes to the agent's own behavior if that is among the best, else to a uniform one.

Ballots and votes both use this rule. It is how imitation and inheritance reach a learner, and it favors no action by
its index.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from gcl_env.chance import KeySource, key_of, uniform
from gcl_env.core.kernels.arrays import Floats, Ints, select, unsigned, where_true
from gcl_env.core.kernels.compiling import inlined, kernel
from learners.collective_q.action_sets import SEVERAL, WORD, contains, member, size, sole_member

BLOCK = 1024
"""Columns compared at a time, few enough for their highest values to stay in the fastest cache."""

Best = tuple[Ints, Ints]
"""For each column of a table by action: the set of its best actions, and its one best action or SEVERAL."""


@inlined
def break_tie(best_set: Ints, column: Any, behavior: Any, draw: Any) -> Any:
    """One of a column's best actions, given a uniform draw from [0, 1)."""
    drawn = member(best_set, column, np.int64(draw * size(best_set, column)))
    return select(contains(best_set, column, behavior), behavior, drawn)


@kernel
def best_actions(values: Floats, behavior: Ints, keys: KeySource) -> Ints:
    """For each agent, the action with the highest `values[action, agent]`."""
    best_set, actions = best = room_for_best(len(values), len(behavior))
    find_best(values, best, np.int64(0), len(behavior))
    for agent in where_true(actions == SEVERAL):
        actions[agent] = break_tie(best_set, agent, behavior[agent], uniform(key_of(keys, agent), 0))
    return actions


@register_jitable
def room_for_best(n_actions: int, n_columns: int) -> Best:
    return np.empty((-(-n_actions // WORD), n_columns), np.uint32), np.empty(n_columns, np.int32)


@kernel
def find_best(values: Floats, best: Best, first: Any, last: int) -> None:
    """Fill in these columns of `best` from `values[action, column]`."""
    top = np.empty(BLOCK, values.dtype)
    for start in range(first, last, BLOCK):
        _compare_block(values, best, unsigned(start), top[: min(BLOCK, last - start)])


@inlined
def _compare_block(values: Floats, best: Best, first: Any, top: Floats) -> None:
    """Find each column's highest value, `top`, and set a bit for each action that reaches it.

    It takes WORD actions at a time. Their values then stay in registers, which is three times as fast.
    """
    (best_set, best_action), places = best, range(unsigned(len(top)))
    for place in places:
        top[place] = values[0, first + place]
    for word in range(1, len(best_set)):
        for place in places:
            top[place] = _highest(values, word, first + place, top[place])
    for word in range(len(best_set)):
        existing = np.uint32((1 << min(len(values) - word * WORD, WORD)) - 1)
        for place in places:
            column, bits = first + place, np.uint32(0)
            highest = _highest(values, word, column, top[place])
            for bit in range(WORD):
                bits = np.uint32(bits | (0 if _value(values, word, bit, column) < highest else 1 << bit))
            bits = np.uint32(bits & existing)
            top[place], best_set[word, column] = highest, bits
            best_action[column] = sole_member(bits, word, best_action[column])


@inlined
def _highest(values: Floats, word: int, column: Any, highest: Any) -> Any:
    for bit in range(WORD):
        value = _value(values, word, bit, column)
        highest = value if value > highest else highest
    return highest


@inlined
def _value(values: Floats, word: int, bit: int, column: Any) -> Any:
    """The last action stands in for those that would fill up its word."""
    return values[unsigned(min(word * WORD + bit, len(values) - 1)), column]
