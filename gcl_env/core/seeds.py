"""The seeds of runs: which are accepted, and which an experiment gets."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from gcl_env.core.errors import InputError, InputTypeError, shown

MAX_RUNS = 100_000_000
SEED_LIMIT = 10**15
"""The seeds that we make lie below this, since doubles, spreadsheets, R and JSON all keep 15 digits."""


def checked_seed(seed: Any) -> int:
    if type(seed) is int and seed >= 0:
        return seed
    if isinstance(seed, float) and seed.is_integer() and seed >= 0:  # As a row of a data frame gives it.
        if seed >= 2**53:
            raise InputError(f"the seed {seed} has lost digits on its way through a float: give it as an integer")
        return int(seed)
    if isinstance(seed, bool) or not isinstance(seed, Integral) or seed < 0:
        kind = InputError if isinstance(seed, Integral) else InputTypeError
        raise kind(f"a seed must be an integer ≥ 0, not {shown(seed)}")
    return int(seed)


def count_seeds(seeds: Any) -> int:
    """How many there are, found without listing them."""
    if isinstance(seeds, range) and seeds[MAX_RUNS:]:  # Its length may not even fit an integer of C.
        raise InputError(f"{shown(seeds)} holds more seeds than the limit of {MAX_RUNS:,} runs")
    if isinstance(seeds, str) or not hasattr(seeds, "__len__") or len(seeds) == 0:
        raise InputTypeError(f"seeds must be a list with one seed for each run, not {shown(seeds)}")
    return len(seeds)


def checked_seeds(seeds: Any) -> list[int]:
    count_seeds(seeds)
    return [checked_seed(seed) for seed in seeds]


def distinct_seeds(seeds: object) -> Sequence[int]:
    """Seeds for runs that statistics will take to be independent."""
    checked = checked_seeds(seeds)
    [(seed, times)] = Counter(checked).most_common(1)
    if times > 1:
        raise InputError(f"the seed {seed} is given {times} times, but one run cannot count as several: give it once")
    return checked


def stream_key(seed: int, stream: str) -> int:
    """The 64-bit key of one named stream of one seed."""
    return int.from_bytes(hashlib.blake2b(f"{stream}:{seed}".encode(), digest_size=8).digest())


def run_seeds(seed: int, runs: int) -> range:
    """The seeds of an experiment's runs: seed · MAX_RUNS, and counting up from there.

    A seed too large for that starts at a hashed place in the upper half of the range, which small ones never reach.
    """
    first, half = checked_seed(seed) * MAX_RUNS, SEED_LIMIT // 2
    if first >= half:
        first = half + stream_key(seed, "runs") % (half - MAX_RUNS)
    return range(first, first + runs)
