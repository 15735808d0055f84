import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from gcl_env.stats.measures import Measure
from gcl_env.stats.text import level_in_words
from gcl_env.stats.unpaired import unpaired_difference

rates = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "training_coverage.py"))["rates"]


def test_intervals_and_tests_cover_training():
    covered, over_runs, *false = rates("anywhere from 0.28 to 1", 10, 100)
    assert covered >= 0.9 and over_runs < 0.7 and max(false) <= 0.1


def test_five_trainings_allow_for_a_failure_that_none_of_them_shows():
    assert rates("one in five fails", 5, 40)[0] >= 0.95


def test_for_symmetric_samples_of_one_size_the_test_is_students_with_the_freedom_of_one():
    one, other = np.arange(8.0) + 6, 2 * np.arange(8.0) - 4
    difference, low, high, p_value, sign, _ = unpaired_difference(one, other, Measure(), tests=1)
    error = np.hypot(stats.sem(one), stats.sem(other))
    assert (low, high) == pytest.approx(stats.t.interval(0.95, 7, 6.5, error))
    assert (difference, p_value, sign) == pytest.approx((6.5, 2 * stats.t.sf(6.5 / error, 7), 1))


def test_three_trainings_each_cannot_tell_but_four_can():
    def verdict(n):
        return unpaired_difference(np.arange(n) + 100.0, np.arange(n) + 0.0, Measure(), tests=1)[4:]

    assert verdict(3) == (0, 4) and verdict(4)[0] == 1


def test_a_level_is_never_rounded_to_certainty():
    assert [level_in_words(level) for level in (0.9, 0.95, 0.975, 1 - 1e-6)] == ["90%", "95%", "97.5%", "99.9999%"]
