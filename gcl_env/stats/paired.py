"""Paired differences: run r of two learners met the same graph and start."""

from typing import Any

import numpy as np
from scipy import special

from gcl_env.kernels.arrays import Floats, Ints
from gcl_env.stats.intervals import CONFIDENCE, mean_interval, mean_p_value, median_interval
from gcl_env.stats.measures import Measure
from gcl_env.stats.samples import Sample

LEVEL = round(1 - CONFIDENCE, 6)


def paired_differences(one: Floats, others: Floats, meaning: Measure, tests: int) -> dict[str, Any]:
    """Compare one learner's runs with each row of `others`, each test at LEVEL / `tests`.

    That is Bonferroni's correction, and applies to p-values and intervals alike. Where too few pairs differ to give an
    interval, `needed` estimates how many runs would, and elsewhere it is NaN.
    """
    above, below = (one > others).sum(axis=1), (one < others).sum(axis=1)
    confidence = 1 - LEVEL / tests
    with np.errstate(invalid="ignore"):
        gaps = np.where(one == others, 0.0, one - others)  # Two censored runs tie.
    if meaning.is_time:
        # A sign test needs only the order within each pair, which censoring leaves known. It passes over pairs
        # that tie, and so must the median, or its interval would contradict the test.
        medians = [median_interval(row[row != 0] if row.any() else row[:1], confidence) for row in gaps]
        difference, low, high = np.transpose(medians)
        p_value = 2 * special.bdtr(np.minimum(above, below), above + below, 0.5)
    else:
        sample = Sample.of(gaps.T)
        difference, low, high = mean_interval(sample, meaning.of_difference, confidence)
        # m unequal pairs all lean one way by chance with probability 2^(1-m), whatever their sizes suggest.
        p_value = np.maximum(mean_p_value(sample, meaning.of_difference), 2.0 ** (1 - above - below))
    p_value = np.minimum(p_value * tests, 1)
    separated = p_value < LEVEL
    # Where only that bound denies a difference, the interval cannot be trusted, and there is none to give.
    unfounded = ~separated & ((low > 0) | (high < 0))
    low = np.where(unfounded, np.nan, low)
    needed = np.ceil(len(one) * _growth_needed(above, below, meaning, tests))
    return {
        "difference": difference,
        "low": low,
        "high": np.where(unfounded, np.nan, high),
        "p_value": p_value,
        "sign": np.where(separated, np.sign(difference), 0).astype(int),
        "needed": np.where(np.isnan(low) & ~separated & np.isfinite(needed) & (needed > len(one)), needed, np.nan),
    }


def share_higher(one: Floats, others: Floats) -> Floats:
    """The share of pairs in which `one` is higher, with ties counting half."""
    return 0.5 + ((one > others).sum(axis=1) - (one < others).sum(axis=1)) / (2 * len(one))


def _growth_needed(above: Ints, below: Ints, meaning: Measure, tests: int) -> Floats:
    """By what factor the runs must grow until enough pairs differ, if they go on differing as they have."""
    unequal, enough = above + below, np.floor(np.log2(tests / LEVEL)) + 2
    with np.errstate(divide="ignore", invalid="ignore"):
        if meaning.is_time:  # The sign test needs more where the pairs lean both ways.
            enough = np.maximum(enough, (special.ndtri(LEVEL / tests / 2) * unequal / (above - below)) ** 2)
        return enough / unequal
