"""Paired differences: run r of two learners met the same graph and start."""

from collections import Counter
from collections.abc import Callable, Container, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from gcl_env.kernels.arrays import Floats
from gcl_env.stats.intervals import CONFIDENCE, mean_interval, mean_p_value, median_interval
from gcl_env.stats.measures import Measure
from gcl_env.stats.samples import Sample

LEVEL = round(1 - CONFIDENCE, 6)
COLUMNS = [
    "scenario", "measure", "learner", "other", "difference", "low", "high", "p_value",
    "probability_of_improvement", "verdict",
]  # fmt: skip


def difference_table(
    samples: Mapping[tuple[str, str], Mapping[str, Floats]],
    ranking: Container[tuple[str, str]],
    meaning_of: Callable[[str, str], Measure],
) -> pd.DataFrame:
    """A row for each ordered pair of learners in each of the `samples`, which are by scenario and measure.

    Half of LEVEL goes to the pairs in the samples that decide the `ranking`, and half to all the rest.
    """
    family_sizes: Counter[bool] = Counter()
    for key, by_learner in samples.items():
        family_sizes[key in ranking] += len(by_learner) * (len(by_learner) - 1) // 2
    rows = []
    for key, by_learner in samples.items():
        tests, meaning = len(family_sizes) * family_sizes[key in ranking], meaning_of(*key)
        names, values = list(by_learner), np.array(list(by_learner.values()))
        verdicts = [
            "not separated",
            *(["better", "worse"][:: meaning.better] if meaning.better else ["higher", "lower"]),
        ]
        for first, name in enumerate(names[:-1]):
            found = paired_differences(values[first], values[first + 1 :], meaning, tests)
            for other, gap, low, high, p, sign, higher in zip(names[first + 1 :], *found.values(), strict=True):
                wins = 1 - higher if meaning.better < 0 else higher
                rows.append((*key, name, other, gap, low, high, p, wins, verdicts[sign]))
                rows.append((*key, other, name, -gap, -high, -low, p, 1 - wins, verdicts[-sign]))
    return pd.DataFrame(rows, columns=COLUMNS)


def paired_differences(one: Floats, others: Floats, meaning: Measure, tests: int) -> dict[str, Any]:
    """Compare one learner's runs with each row of `others`, each test at LEVEL / `tests`.

    That is Bonferroni's correction, and applies to p-values and intervals alike.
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
    return {
        "difference": difference,
        "low": np.where(unfounded, np.nan, low),
        "high": np.where(unfounded, np.nan, high),
        "p_value": p_value,
        "sign": np.where(separated, np.sign(difference), 0).astype(int),
        "share_higher": 0.5 + (above - below) / (2 * len(one)),
    }
