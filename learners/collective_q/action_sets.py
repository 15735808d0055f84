"""Sets of actions as bits: action a is in the set of a column if bit a % WORD of `sets[a // WORD, column]` is 1."""

from typing import Any

import numpy as np

from gcl_env.core.kernels.arrays import Ints, unsigned
from gcl_env.core.kernels.compiling import inlined

WORD = 12
"""Few enough bits for tables to describe every word."""
SEVERAL, EMPTY = -2, -3

_BITS = np.arange(1 << WORD)[:, None] >> np.arange(WORD) & 1
_SIZE = _BITS.sum(axis=1).astype(np.uint8)
_MEMBERS = np.argsort(1 - _BITS, axis=1, kind="stable").astype(np.uint8)


@inlined
def contains(sets: Ints, column: Any, action: Any) -> Any:
    word = unsigned(action) // unsigned(WORD) if len(sets) > 1 else unsigned(0)
    return sets[word, column] >> (unsigned(action) - word * unsigned(WORD)) & unsigned(1) != 0


@inlined
def size(sets: Ints, column: Any) -> Any:
    count = np.int64(_SIZE[sets[0, column]])
    for word in range(1, len(sets)):
        count += _SIZE[sets[word, column]]
    return count


@inlined
def member(sets: Ints, column: Any, place: Any) -> Any:
    """The action at this place, counted from 0 in rising order."""
    word = unsigned(0)
    while len(sets) > 1 and place >= _SIZE[sets[word, column]]:
        place, word = place - _SIZE[sets[word, column]], word + unsigned(1)
    return np.int64(word) * WORD + _MEMBERS[sets[word, column], unsigned(place)]


@inlined
def sole_member(bits: Any, word: int, so_far: Any) -> Any:
    """The one action in a set up to this word, or SEVERAL or EMPTY. `so_far` is the answer for the words before."""
    bits, so_far = np.int32(bits), np.int32(so_far if word else EMPTY)
    highest_bit = (np.float32(bits).view(np.int32) >> 23) - 127  # The float's exponent, as tables stop vectorizing.
    is_alone = (bits & (bits - 1) == 0) & (so_far == EMPTY)
    return (np.int32(word * WORD + highest_bit) if is_alone else np.int32(SEVERAL)) if bits else so_far
