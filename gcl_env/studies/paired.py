"""Paired differences: run r of two learners met the same graph and start."""

import warnings
from typing import Any

import numpy as np
from scipy import stats

from gcl_env.arrays import Floats
from gcl_env.intervals import CONFIDENCE, median_interval

LEVEL = round(1 - CONFIDENCE, 6)


def paired_differences(one: Floats, others: Floats, is_time: bool, tests: int) -> dict[str, Any]:
    """Compare one learner's runs with each row of `others`, each test at LEVEL / `tests`.

    That is Bonferroni's correction, and applies to p-values and intervals alike.
    """
    above, below = (one > others).sum(axis=1), (one < others).sum(axis=1)
    confidence = 1 - LEVEL / tests
    with np.errstate(invalid="ignore"):
        gaps = np.where(one == others, 0.0, one - others)  # Two censored runs tie.
    if is_time:
        # A sign test needs only the order within each pair, which censoring leaves known.
        difference, low, high = np.transpose([median_interval(row, confidence) for row in gaps])
        p_value, direction = 2 * stats.binom.cdf(np.minimum(above, below), above + below, 0.5), above - below
    else:
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # Constant gaps, or a single run.
            test = stats.ttest_1samp(gaps, 0, axis=1)
            low, high = test.confidence_interval(confidence)
        difference = direction = gaps.mean(axis=1)
        constant = (np.ptp(gaps, axis=1) == 0) & (len(one) > 1)
        low, high = np.where(constant, difference, low), np.where(constant, difference, high)
        # m unequal pairs all lean one way by chance with probability 2^(1-m), whatever the t-test makes of them.
        p_value = np.maximum(np.nan_to_num(test.pvalue, nan=1), 2.0 ** (1 - above - below))
    p_value = np.minimum(p_value * tests, 1)
    separated = p_value < LEVEL
    # Where only that bound denies a difference, the t interval cannot be trusted, and there is none to give.
    unfounded = ~separated & ((low > 0) | (high < 0))
    return {
        "difference": difference,
        "low": np.where(unfounded, np.nan, low),
        "high": np.where(unfounded, np.nan, high),
        "p_value": p_value,
        "sign": np.where(separated, np.sign(direction), 0).astype(int),
        "share_higher": 0.5 + (above - below) / (2 * len(one)),
    }
