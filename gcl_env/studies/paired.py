"""Paired differences: run r of two learners met the same graph and start."""

import warnings
from collections import Counter
from collections.abc import Callable, Container, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from gcl_env.arrays import Floats
from gcl_env.intervals import CONFIDENCE, median_interval
from gcl_env.results import Measure

LEVEL = round(1 - CONFIDENCE, 6)
COLUMNS = [
    "scenario", "measure", "learner", "other", "difference", "low", "high", "p_value",
    "probability_of_improvement", "verdict",
]  # fmt: skip


def difference_table(
    samples: Mapping[tuple[str, str], Mapping[str, Floats]],
    ranking: Container[tuple[str, str]],
    meaning_of: Callable[[str], Measure],
) -> pd.DataFrame:
    """A row for each ordered pair of learners in each of the `samples`, which are by scenario and measure.

    Half of LEVEL goes to the pairs in the samples that decide the `ranking`, and half to all the rest.
    """
    family_sizes: Counter[bool] = Counter()
    for key, by_learner in samples.items():
        family_sizes[key in ranking] += len(by_learner) * (len(by_learner) - 1) // 2
    rows = []
    for key, by_learner in samples.items():
        tests, meaning = len(family_sizes) * family_sizes[key in ranking], meaning_of(key[1])
        names, values = list(by_learner), np.array(list(by_learner.values()))
        verdicts = [
            "not separated",
            *(["better", "worse"][:: meaning.better] if meaning.better else ["higher", "lower"]),
        ]
        for first, name in enumerate(names[:-1]):
            found = paired_differences(values[first], values[first + 1 :], meaning.is_time, tests)
            for other, gap, low, high, p, sign, higher in zip(names[first + 1 :], *found.values(), strict=True):
                wins = 1 - higher if meaning.better < 0 else higher
                rows.append((*key, name, other, gap, low, high, p, wins, verdicts[sign]))
                rows.append((*key, other, name, -gap, -high, -low, p, 1 - wins, verdicts[-sign]))
    return pd.DataFrame(rows, columns=COLUMNS)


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
