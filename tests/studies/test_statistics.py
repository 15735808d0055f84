import numpy as np
import pytest
from scipy import stats

from gcl_env.intervals import mean_interval, median_interval
from gcl_env.papers.judging import FAILS, HOLDS, UNDECIDED, claim, exceeds
from gcl_env.studies.paired import LEVEL, paired_differences

NEVER = np.inf


def pair(one, other, is_time=False, tests=1):
    found = paired_differences(np.array(one, float), np.array([other], float), is_time, tests)
    return {name: values[0] for name, values in found.items()}


def test_mean_interval_is_students():
    values = np.array([1.0, 2, 4, 9])
    assert mean_interval(values) == pytest.approx((4, *stats.ttest_1samp(values, 0).confidence_interval()))
    assert np.isnan(mean_interval(values[:1]).low)


@pytest.mark.parametrize("n", [7, 20, 101])
def test_median_interval_is_scipys(n):
    values = np.random.default_rng(n).random(n)
    assert median_interval(values)[1:] == tuple(stats.quantile_test(values).confidence_interval())


def test_censored_runs_are_neither_dropped_nor_given_a_time():
    assert median_interval(np.array([3, 4, NEVER, NEVER, NEVER])).value == NEVER
    assert median_interval(np.array([3, 4, 5, NEVER, NEVER])).value == 5


def test_pairing_finds_a_small_gap_under_large_shared_noise():
    rng = np.random.default_rng(0)
    other = rng.normal(0, 10, 30)
    one = other + rng.normal(0.1, 0.05, 30)
    found, expected = pair(one, other, tests=4), stats.ttest_rel(one, other)
    assert (found["low"], found["high"]) == pytest.approx(expected.confidence_interval(1 - LEVEL / 4))
    assert found["sign"] == 1


def test_times_are_compared_by_their_order():
    found = pair([1] * 8 + [NEVER, NEVER], [NEVER] * 4 + [2] * 4 + [NEVER, 5], is_time=True)
    assert found["p_value"] == pytest.approx(stats.binomtest(1, 9).pvalue)
    assert (found["sign"], found["share_higher"]) == (-1, pytest.approx(0.15))


@pytest.mark.parametrize("runs", [1, 3])
def test_a_few_runs_that_agree_prove_nothing(runs):
    assert pair([1] * runs, [0] * runs)["sign"] == 0


@pytest.mark.parametrize("runs", [4, 30])
@pytest.mark.parametrize("kind", ["normal", "nearly always 1", "censored"])
def test_equal_learners_are_called_different_no_more_often_than_the_level(kind, runs):
    rng, families = np.random.default_rng(runs), 4000
    draw = {
        "normal": lambda shape: rng.normal(size=shape),
        "nearly always 1": lambda shape: np.where(rng.random(shape) < 0.8, 1, 0.5),
        "censored": lambda shape: np.where(rng.random(shape) < 0.6, rng.geometric(0.2, shape), NEVER),
    }[kind]
    one, others = draw((2, 2 * families, runs))
    gaps = (
        np.sign(np.subtract(one, others, where=one != others, out=np.zeros_like(one)))
        if kind == "censored"
        else one - others
    )
    wrong = (
        paired_differences(np.zeros(runs), gaps, kind == "censored", tests=2)["sign"].reshape(families, 2).any(axis=1)
    )
    assert stats.binomtest(wrong.sum(), families, LEVEL, alternative="greater").pvalue > 0.01


def test_a_claims_verdict_follows_from_the_data():
    noise = np.random.default_rng(0).normal(0, 0.1, 100)
    noise -= noise.mean()
    higher, lower, level = (exceeds("", noise + shift, 0) for shift in (0.1, -0.1, 0))
    assert [check.verdict for check in (higher, lower, level)] == [HOLDS, FAILS, UNDECIDED]
    assert exceeds("", noise, 0, negligible=0.05).verdict == FAILS
    assert exceeds("", noise + 0.1, 0, negligible=0.2).verdict == FAILS
    assert [claim("", higher, check).verdict for check in (higher, lower, level)] == [HOLDS, FAILS, UNDECIDED]
