"""Tables of differences, between learners or between scenarios, corrected for the number of tests in them."""

from collections import Counter
from collections.abc import Callable, Container, Mapping
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from gcl_env.core.kernels.arrays import Floats, Ints
from gcl_env.core.stats.intervals import CONFIDENCE, median_interval
from gcl_env.core.stats.measures import Measure
from gcl_env.core.stats.samples import mean_of_present, median_of_present
from gcl_env.core.stats.t_tests import (
    chance_of_no_overlap,
    chance_of_one_side,
    fewest_that_can_tell,
    gaps_between,
    paired_test,
    welch_test,
)
from gcl_env.core.stats.trainings import observations

LEVEL = round(1 - CONFIDENCE, 6)
COLUMNS = [
    "scenario", "measure", "learner", "other", "difference", "low", "high", "p_value",
    "probability_of_improvement", "verdict", "confidence", "unit", "needed",
]  # fmt: skip


class Differences(NamedTuple):
    """One learner minus each of some others."""

    difference: Floats
    low: Floats
    high: Floats
    p_value: Floats
    sign: Ints
    """That of the difference if the test succeeds, and otherwise 0."""
    needed: Floats
    """If there are too few observations for the test to succeed, the fewest with which it can. Otherwise NaN."""


def difference_table(
    samples: Mapping[tuple[str, str], Mapping[str, Floats]],
    ranking: Container[tuple[str, str]],
    meaning_of: Callable[[str, str], Measure],
    trainings_of: Callable[[str, str], int | None] = lambda place, name: None,
    reference: str | None = None,
    are_one_method: bool = False,
) -> pd.DataFrame:
    """A row for each ordered pair of names in each of the `samples`, which are by place and measure.

    Half of LEVEL goes to the pairs in the samples that decide the `ranking`, and half to all the rest. With a
    `reference`, only the pairs that end in it are taken. If the names `are_one_method`, they share their trainings.
    """
    family_sizes: Counter[bool] = Counter()
    for key, by_name in samples.items():
        family_sizes[key in ranking] += (len(by_name) - 1) * (len(by_name) if reference is None else 2) // 2
    rows = []
    for key, by_name in samples.items():
        tests, meaning = len(family_sizes) * family_sizes[key in ranking], meaning_of(*key)
        names = sorted(by_name, key=lambda name: name != reference)
        words = ["not separated", *(["better", "worse"][:: meaning.better] if meaning.better else ["higher", "lower"])]
        for first, name in enumerate(names[: -1 if reference is None else 1]):
            one, own = by_name[name], trainings_of(key[0], name)
            # Others with equally many trainings are tested at once.
            for theirs, group in groupby(names[first + 1 :], lambda other: trainings_of(key[0], other)):  # noqa: B023
                listed = list(group)
                others = np.array([by_name[other] for other in listed])
                found = differences(one, others, meaning, tests, (own, theirs), are_one_method)
                wins = 0.5 + (meaning.better or 1) * mean_of_present(np.sign(gaps_between(one, others)), axis=1) / 2
                for other, won, gap, low, high, p, sign, needed in zip(listed, wins, *found, strict=True):
                    basis = 1 - LEVEL / tests, "training" if own or theirs else "run", needed
                    if reference is None:
                        rows.append((*key, name, other, gap, low, high, p, won, words[sign], *basis))
                    rows.append((*key, other, name, -gap, -high, -low, p, 1 - won, words[-sign], *basis))
    return pd.DataFrame(rows, columns=COLUMNS)


def differences(
    one: Floats,
    others: Floats,
    meaning: Measure,
    tests: int = 1,
    trainings: tuple[int | None, int | None] = (None, None),
    are_one_method: bool = False,
) -> Differences:
    """Test one learner's runs against each row of `others` at LEVEL / `tests`, which is Bonferroni's correction."""
    (own, theirs), level = trainings, LEVEL / tests
    # A side without trainings is cut into the other's blocks.
    one = observations(one, own or theirs, meaning)
    others = np.array([observations(row, theirs or own, meaning) for row in others]) if own or theirs else others
    is_paired = are_one_method or not (own and theirs)
    test = (paired_test if is_paired else welch_test)(*(_restricted(one, others) if meaning.is_time else (one, others)))

    if bool(own) != bool(theirs):
        least_p_value = chance_of_one_side(test.freedom + 1)
        needed = fewest_that_can_tell(chance_of_one_side, level)
    else:
        sizes = (test.freedom + 1,) * 2 if is_paired else (own, theirs)
        least_p_value = np.broadcast_to(chance_of_no_overlap(*sizes), len(others))
        needed = fewest_that_can_tell(lambda n: chance_of_no_overlap(n, n), level)
    p_value, are_too_few = np.maximum(test.p_value, least_p_value), least_p_value >= level

    difference, (low, high) = test.difference, test.interval(1 - level)
    if meaning.is_time:
        difference, low, high = np.transpose([_median_gap(one, row, is_paired, 1 - level) for row in others])
        p_value = np.where(np.sign(difference) == np.sign(test.difference), p_value, 1)
    sign = np.where(p_value < level, np.sign(difference), 0).astype(int)
    # An interval must bear out the verdict. Where most pairs tie, a narrow one around 0 would claim too much.
    is_founded = (sign == (low > 0).astype(int) - (high < 0)) & ~are_too_few & ~(test.is_tied & (sign == 0))
    missing = np.where(is_founded, 0, np.nan)
    low, high = (np.clip(end, *meaning.of_difference.within) + missing for end in (low, high))
    p_value = np.minimum(p_value * tests, 1)
    return Differences(difference, low, high, p_value, sign, np.where(are_too_few, needed, np.nan))


def _restricted(one: Floats, others: Floats) -> tuple[Floats, Floats]:
    """Times that never came count as the latest that did in either learner's runs, plus 1."""
    latest = np.where(np.isfinite(one), one, 0).max(), np.where(np.isfinite(others), others, 0).max(axis=1)
    horizon = np.maximum(*latest)[:, None] + 1
    return np.minimum(one, horizon), np.minimum(others, horizon)


def _median_gap(one: Floats, other: Floats, is_paired: bool, confidence: float) -> tuple[float, float, float]:
    """Over the pairs that differ, as that says how large the gap is when there is one."""
    if not is_paired:
        return float(gaps_between(*np.array([median_of_present(one), median_of_present(other)]))), np.nan, np.nan
    gaps = gaps_between(one, other)
    return median_interval(gaps[gaps != 0] if np.nan_to_num(gaps).any() else np.zeros(1), confidence)
