"""Random numbers as pure functions of a key and a counter.

A draw depends on the run's seed, its purpose, the time and the agent, never on what was drawn before.
That is why a run comes out the same alone, in any batch and on any worker. `fork(key, n)` is the n-th
output of the SplitMix64 generator (Steele, Lea and Flood, 2014) started at `key`.
"""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from gcl_env.core.kernels.arrays import STRIDE, Floats, Ints, Keys, padded_degree, unsigned
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.seeds import checked_seeds, stream_key

KeySource = tuple[Keys, int, Ints, Ints]
"""What keys are made from: each run's key, the purpose and time as one number, and each agent's run and number."""


class Agents(Protocol):
    """Some agents at one time: the run that each lives in, and its number within that run."""

    @property
    def generation(self) -> int: ...
    @property
    def run(self) -> Ints: ...
    @property
    def number(self) -> Ints: ...


class Chance:
    """The randomness of a batch of runs. Asking twice for the same purpose and time gives the same answer."""

    def __init__(self, seeds: Sequence[int], stream: str = "learner") -> None:
        self.run_keys = np.array([stream_key(seed, stream) for seed in checked_seeds(seeds)], np.uint64)

    def keys(self, agents: Agents, purpose: str) -> Keys:
        """One key for each agent, from which a kernel draws with `uniform` and `below`."""
        return all_keys(self.key_source(agents, purpose))

    def key_source(self, agents: Agents, purpose: str) -> KeySource:
        """The same keys, not yet made, for a kernel to make with `all_keys`, or with `keys_at` if it needs few."""
        return self.run_keys, _code_of(purpose) | agents.generation, agents.run, agents.number

    def uniform(self, agents: Agents, purpose: str) -> Floats:
        """One number in [0, 1) for each agent."""
        return _as_fractions(self.keys(agents, purpose))

    def integers(self, agents: Agents, purpose: str, bound: int | Ints) -> Ints:
        """One integer in [0, bound) for each agent."""
        return (self.uniform(agents, purpose) * bound).astype(np.int32)


@lru_cache(maxsize=1024)
def _code_of(purpose: str) -> int:
    return zlib.crc32(purpose.encode()) << 31


@inlined
def ahead(key: Any, steps: Any) -> Any:
    """The key whose draw 0 is this one's draw `steps`."""
    return np.uint64(key) + np.uint64(0x9E3779B97F4A7C15) * np.uint64(np.int64(steps))


@inlined
def fork(key: Any, counter: Any) -> Any:
    """A new key, and also 64 random bits."""
    bits = ahead(key, np.int64(counter) + 1)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def as_fraction(bits: Any) -> Any:
    """64 random bits as a number in [0, 1)."""
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@inlined
def uniform(key: Any, counter: Any) -> Any:
    """A number in [0, 1)."""
    return as_fraction(fork(key, counter))


@inlined
def below(key: Any, counter: Any, bound: Any) -> Any:
    """An integer in [0, bound)."""
    return np.int64(uniform(key, counter) * np.int64(bound))


@inlined
def scrambled(bits: Any) -> Any:
    """MurmurHash3's 32-bit finalizer. A processor does eight of these at once."""
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(bits ^ (bits >> np.uint32(16)))


@kernel
def link_bits(offsets: Ints, source: KeySource) -> Ints:
    """32 random bits for each link, from its agent's key and its place among that agent's links."""
    keys, bits = all_keys(source), np.empty(offsets[-1] + STRIDE, np.uint32)
    for agent in range(len(offsets) - 1):
        first, value = unsigned(offsets[agent]), np.uint32(keys[agent])
        for place in range(padded_degree(offsets, agent)):  # The next agent overwrites the excess.
            bits[first + place] = scrambled(value)
            value = np.uint32(value + np.uint32(0x9E3779B9))
    return bits[: offsets[-1]]


@kernel
def link_draws(offsets: Ints, keys: Keys) -> Floats:
    """For each link, `uniform(its agent's key, its place among that agent's links)`."""
    ahead_keys = np.empty(offsets[-1] + STRIDE, np.uint64)
    for agent in range(len(offsets) - 1):
        first, key = unsigned(offsets[agent]), keys[agent]
        for place in range(padded_degree(offsets, agent)):  # The next agent overwrites the excess.
            ahead_keys[first + place], key = key, ahead(key, 1)
    return first_draws(ahead_keys[: offsets[-1]])


@inlined
def take_one(pool: Ints, left: Any, key: Any) -> Any:
    """Remove a uniform item from `pool[:left]`. Calls with `left` counting down draw without replacement."""
    place, last = unsigned(below(key, left, left)), unsigned(left - 1)
    pool[place], pool[last] = pool[last], pool[place]
    return pool[last]


@inlined
def key_of(source: KeySource, row: Any) -> Any:
    """The key of the agent in one row."""
    run_keys, occasion, run, number = source
    return fork(fork(_key_of_run(run_keys, run[unsigned(row)]), occasion), number[unsigned(row)])


@kernel
def keys_at(source: KeySource, rows: Ints) -> Keys:
    """The keys of the agents in these rows."""
    run_keys, occasion, run, number = source
    now, keys = _keys_of_runs(run_keys, occasion), np.empty(len(rows), np.uint64)
    numbers = np.empty(len(rows), np.int32)
    for place in range(len(rows)):
        keys[place], numbers[place] = _key_of_run(now, run[rows[place]]), number[rows[place]]
    _fork_each(keys, numbers)
    return keys


@kernel
def all_keys(source: KeySource) -> Keys:
    run_keys, occasion, run, number = source
    now, keys = _keys_of_runs(run_keys, occasion), np.empty(len(run), np.uint64)
    for agent in range(len(run)):
        keys[agent] = _key_of_run(now, run[agent])
    _fork_each(keys, number)
    return keys


@inlined
def _fork_each(keys: Keys, number: Ints) -> None:
    for agent in range(len(keys)):  # With the lookups done, this loop becomes vector instructions.
        keys[agent] = fork(keys[agent], np.int64(number[agent]))


@kernel
def _keys_of_runs(run_keys: Keys, occasion: int) -> Keys:
    now = np.empty(len(run_keys), np.uint64)
    for run in range(len(run_keys)):
        now[run] = fork(run_keys[run], occasion)
    return now


@inlined
def _key_of_run(keys: Keys, run: Any) -> Any:
    if unsigned(run) >= unsigned(len(keys)):
        raise ValueError("the view holds more runs than reset() was given seeds")
    return keys[unsigned(run)]


@kernel
def _as_fractions(keys: Keys) -> Floats:
    fractions = np.empty(len(keys))
    for agent in range(len(keys)):
        fractions[agent] = as_fraction(keys[agent])
    return fractions


@kernel
def first_draws(keys: Keys) -> Floats:
    """`uniform(key, 0)` for each key, in a loop that becomes vector instructions."""
    draws = np.empty(len(keys))
    for place in range(len(keys)):
        draws[place] = uniform(keys[place], 0)
    return draws
