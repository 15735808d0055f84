"""The random numbers of named networks: the Mersenne Twister (Matsumoto and Nishimura, 1998), for kernels.

Its draws are those of Python's `random.Random(seed)`. A state is 624 words, followed by the place of the next one.
"""

import math
import random
from array import array
from typing import Any

import numpy as np

from gcl_env.core.kernels.arrays import Ints, unsigned
from gcl_env.core.kernels.compiling import inlined, kernel

WORDS = 624


def seeded(seed: int) -> Ints:
    """Python promises that a seed gives the same stream in every version."""
    return np.frombuffer(array("I", random.Random(seed).getstate()[1]), np.uint32)


@kernel
def _twist(state: Ints) -> None:
    for place in range(WORDS):
        joined = (state[place] & 0x80000000) | (state[unsigned((place + 1) % WORDS)] & 0x7FFFFFFF)
        state[place] = state[unsigned((place + 397) % WORDS)] ^ (joined >> 1) ^ (joined & 1) * 0x9908B0DF
    state[WORDS] = 0


@inlined
def _word(state: Ints) -> Any:
    if state[WORDS] == WORDS:
        _twist(state)
    bits = np.int64(state[state[WORDS]])
    state[WORDS] += 1
    bits ^= bits >> 11
    bits ^= (bits << 7) & 0x9D2C5680
    bits ^= (bits << 15) & 0xEFC60000
    return bits ^ (bits >> 18)


@inlined
def fraction(state: Ints) -> Any:
    """A number in [0, 1)."""
    return ((_word(state) >> 5 << 26) + (_word(state) >> 6)) * 2.0**-53


@inlined
def index_below(state: Ints, bound: Any) -> Any:
    """An integer in [0, bound), for a bound below 2³²."""
    spare_bits = 32 - math.frexp(float(bound))[1]
    while True:
        index = _word(state) >> spare_bits
        if index < bound:
            return index
