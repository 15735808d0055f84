"""NumPy's default generator as kernels, so that a compiled agent draws the very numbers that a plain one does.

A generator is five words: the state and the increment of PCG64 (O'Neill, 2014), each with its high half first, and
32 spare bits.
"""

from functools import partial
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from gcl_env.agents.compiler.semantics import is_link, refusal
from gcl_env.core.kernels.arrays import Ints, Keys
from gcl_env.core.kernels.compiling import inlined, kernel

N_WORDS = 5
U = np.uint64
_LOW_HALF = 0xFFFFFFFF


def words_of(rng: np.random.Generator) -> list[int]:
    state = rng.bit_generator.state
    spare = state["has_uint32"] and 1 << 32 | state["uinteger"]
    return [*divmod(state["state"]["state"], 2**64), *divmod(state["state"]["inc"], 2**64), spare]


def generator_of(words: list[int]) -> np.random.Generator:
    rng, state = np.random.default_rng(0), {"state": words[0] << 64 | words[1], "inc": words[2] << 64 | words[3]}
    spare = {"has_uint32": words[4] >> 32, "uinteger": words[4] & _LOW_HALF}
    rng.bit_generator.state = {"bit_generator": "PCG64", "state": state, **spare}
    return rng


@kernel
def seeded(keys: Keys, numbers: Ints) -> Keys:
    """For each key and number, the generator `default_rng([key, number, 0])`, by the hash of NumPy's SeedSequence."""
    generators, pool, seed = np.zeros((len(keys), N_WORDS), U), np.zeros(4, U), np.zeros(4, U)
    for agent in range(len(keys)):
        pool[:], seed[:] = 0, 0
        pool[0], pool[1] = keys[agent] & U(_LOW_HALF), keys[agent] >> U(32)
        pool[2 if pool[1] else 1] = numbers[agent]
        salt = U(0x43B0D7E5)
        for place in range(4):
            pool[place], salt = _hashed(pool[place], salt, 0x931E8875)
        for source in range(4):
            for place in range(4):
                if place != source:
                    word, salt = _hashed(pool[source], salt, 0x931E8875)
                    pool[place] = _folded(U(0xCA01F9DD) * pool[place] - U(0x4973F715) * word)
        salt = U(0x8B51F9DD)
        for place in range(8):
            word, salt = _hashed(pool[place % 4], salt, 0x58F38DED)
            seed[place // 2] |= word << U(32 * (place % 2))
        rng = generators[agent]
        rng[2], rng[3] = seed[2] << U(1) | seed[3] >> U(63), seed[3] << U(1) | U(1)
        rng[1] = rng[3] + seed[1]
        rng[0] = rng[2] + seed[0] + U(rng[1] < seed[1])
        _next_64(rng)
    return generators


@inlined
def _hashed(word: Any, salt: Any, factor: int) -> tuple[Any, Any]:
    next_salt = salt * U(factor) & U(_LOW_HALF)
    return _folded((word ^ salt) * next_salt), next_salt


@inlined
def _folded(word: Any) -> Any:
    word &= U(_LOW_HALF)
    return word ^ word >> U(16)


@inlined
def _high_half_of_product(a: Any, b: Any) -> Any:
    a_low, a_high, b_low, b_high = a & U(_LOW_HALF), a >> U(32), b & U(_LOW_HALF), b >> U(32)
    middle = a_high * b_low + (a_low * b_low >> U(32))
    return a_high * b_high + (middle >> U(32)) + (a_low * b_high + (middle & U(_LOW_HALF)) >> U(32))


@inlined
def _next_64(rng: Keys) -> Any:
    factor_high, factor_low = U(0x2360ED051FC65DA4), U(0x4385DF649FCCF645)
    high = _high_half_of_product(rng[1], factor_low) + rng[1] * factor_high + rng[0] * factor_low
    rng[1] = rng[1] * factor_low + rng[3]
    rng[0] = high + rng[2] + U(rng[1] < rng[3])
    bits, turn = rng[0] ^ rng[1], rng[0] >> U(58)
    return bits >> turn | bits << (U(64) - turn & U(63))


@inlined
def _next_32(rng: Keys) -> Any:
    bits, rng[4] = rng[4], U(0)
    if bits == U(0):
        bits = _next_64(rng)
        rng[4] = U(1 << 32) | bits >> U(32)
    return bits & U(_LOW_HALF)


@inlined
def _fraction(rng: Keys) -> Any:
    return np.int64(_next_64(rng) >> U(11)) * 2.0**-53


@inlined
def _below(rng: Keys, count: int) -> Any:
    """Lemire's method (2019), on 32 bits where they suffice."""
    if count < 1:
        raise ValueError("there is nothing to draw from")
    bound = U(count)
    while 1 < count <= 1 << 32:
        scaled = _next_32(rng) * bound
        rest = scaled & U(_LOW_HALF)
        if rest >= bound or rest >= U(1 << 32) % bound:
            return np.int64(scaled >> U(32))
    while count > 1:
        bits = _next_64(rng)
        if bits * bound >= (U(0) - bound) % bound:
            return np.int64(_high_half_of_product(bits, bound))
    return 0


@inlined
def _weighted(rng: Keys, count: int, chances: Any) -> Any:
    total, lowest = 0.0, 0.0
    for chance in chances:
        total, lowest = total + chance, min(lowest, chance)
    if len(chances) != count or lowest < 0 or not abs(total - 1) <= 2.0**-26:
        raise ValueError("p must hold a probability for each choice, and they must add up to 1")
    draw, running, place = _fraction(rng), 0.0, 0
    for chance in chances:
        running += chance
        place += running / total <= draw
    return place


# The methods of a generator that compiled code may call. They exist only there.


def random(rng: Keys, size: int | None = None) -> Any: ...
def uniform(rng: Keys, low: float = 0.0, high: float = 1.0) -> Any: ...
def integers(rng: Keys, low: int, high: int | None = None) -> Any: ...
def choice(rng: Keys, a: Any, p: Any = None) -> Any: ...


METHODS = {method.__name__: method for method in (random, uniform, integers, choice)}
_typed: Any = partial(overload, strict=False, jit_options={"forceinline": True})


def _is_absent(argument: Any) -> bool:
    return argument is None or isinstance(argument, types.NoneType | types.Omitted)


@_typed(random)
def _random(rng: Any, size: Any = None) -> Any:
    if _is_absent(size):
        return lambda rng, size=None: _fraction(rng)
    return lambda rng, size=None: np.array([_fraction(rng) for _ in range(size)])


@_typed(uniform)
def _uniform(rng: Any, low: Any = 0.0, high: Any = 1.0) -> Any:
    return lambda rng, low=0.0, high=1.0: low + (high - low) * _fraction(rng)


@_typed(integers)
def _integers(rng: Any, low: Any, high: Any = None) -> Any:
    if _is_absent(high):
        return lambda rng, low, high=None: _below(rng, int(low))
    return lambda rng, low, high=None: int(low) + _below(rng, int(high) - int(low))


@_typed(choice)
def _choice(rng: Any, a: Any, p: Any = None) -> Any:
    if is_link(getattr(a, "dtype", None)):
        raise refusal("NumPy cannot choose among links. Write links[rng.integers(len(links))]")
    if not isinstance(a, types.Integer):
        return lambda rng, a, p=None: a[choice(rng, len(a), p)]
    return (lambda rng, a, p=None: _below(rng, a)) if _is_absent(p) else lambda rng, a, p=None: _weighted(rng, a, p)
