import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from gcl_env.core.stats.differences import differences
from gcl_env.core.stats.measures import Measure
from gcl_env.core.stats.text import level_in_words

rates = runpy.run_path(str(Path(__file__).parents[3] / "scripts" / "training_coverage.py"))["rates"]


def test_intervals_and_tests_cover_training():
    covered, over_runs, *false = rates("anywhere from 0.28 to 1", 10, 100)
    assert covered >= 0.9 and over_runs < 0.7 and max(false) <= 0.1


def test_five_trainings_allow_for_a_failure_that_none_of_them_shows():
    assert rates("one in five fails", 5, 40)[0] >= 0.95


def test_two_trained_methods_get_welchs_test():
    one, other = np.arange(6.0) + 6, 2 * np.arange(12.0) - 8
    found = differences(one.repeat(4), other.repeat(2)[None], Measure(), trainings=(6, 12))
    expected = stats.ttest_ind(one, other, equal_var=False)
    assert np.ravel(found[1:4]) == pytest.approx([*expected.confidence_interval(), expected.pvalue])


def test_too_few_trainings_cannot_tell():
    def verdict(n, theirs):
        found = differences(np.arange(n) + 100.0, np.arange(n)[None] / 2, Measure(), trainings=(n, theirs))
        return found.sign[0], np.nan_to_num(found.needed[0])

    assert [verdict(3, 3), verdict(4, 4), verdict(5, None), verdict(6, None)] == [(0, 4), (1, 0), (0, 6), (1, 0)]


def test_a_level_is_never_rounded_to_certainty():
    assert [level_in_words(level) for level in (0.9, 0.95, 0.975, 1 - 1e-6)] == ["90%", "95%", "97.5%", "99.9999%"]
