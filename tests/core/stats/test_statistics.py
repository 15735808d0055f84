import numpy as np
import pytest
from scipy import stats

from gcl_env.core.stats.differences import LEVEL, differences
from gcl_env.core.stats.intervals import mean_interval, median_interval, student_interval
from gcl_env.core.stats.measures import COUNT, SHARE, Measure
from gcl_env.core.stats.samples import Sample
from gcl_env.experiments.papers.judging import FAILS, HOLDS, UNDECIDED, claim, exceeds

NEVER = np.inf
ANY, A_SHARE, A_COUNT, A_TIME = Measure(), Measure(within=SHARE), Measure(within=COUNT, unit=1), Measure(is_time=True)


def pair(one, other, meaning=ANY, tests=1):
    found = differences(np.array(one, float), np.array([other], float), meaning, tests)
    return found._make(values[0] for values in found)


def test_students_interval():
    values = np.array([1.0, 2, 4, 9])
    assert student_interval(values) == pytest.approx((4, *stats.ttest_1samp(values, 0).confidence_interval()))


@pytest.mark.parametrize("meaning", [ANY, A_SHARE, A_COUNT])
def test_one_run_gives_no_interval(meaning):
    assert np.isnan(mean_interval(np.ones(1), meaning)[1:]).all()


def test_a_symmetric_sample_gets_students_interval():
    values = np.array([1.0, 2, 4, 6, 7])
    assert mean_interval(values, ANY) == pytest.approx(student_interval(values))


def test_a_skewed_sample_gets_johnsons_correction_on_its_long_side():
    values = np.array([1.0, 2, 2, 3, 4, 4, 5, 7, 9, 16])
    t, skewness = stats.t.ppf(0.975, 9), stats.skew(values, bias=False)
    reach = t + skewness * (2 * t**2 + 1) / (6 * np.sqrt(10))
    expected = student_interval(values).low, values.mean() + reach * stats.sem(values)
    assert mean_interval(values, ANY)[1:] == pytest.approx(expected)


def test_a_few_close_runs_get_a_close_interval():
    assert mean_interval(np.array([0.89, 0.96, 0.97, 0.97, 0.975, 0.98]), A_SHARE).low > 0.87


@pytest.mark.parametrize("runs", [10, 20, 100])
def test_wins_and_losses_are_covered_at_every_chance(runs):
    wins = np.arange(runs + 1)
    _, low, high = mean_interval(np.arange(runs)[:, None] < wins, A_SHARE)
    for chance in np.linspace(0.005, 0.995, 100):
        assert stats.binom.pmf(wins, runs, chance) @ ((low <= chance) & (chance <= high)) > 0.93


def test_runs_that_all_lie_at_a_limit_get_clopper_and_pearsons_bound():
    unseen = stats.binomtest(0, 20).proportion_ci().high
    assert mean_interval(np.zeros(20), A_SHARE) == pytest.approx((0, 0, unseen))
    assert mean_interval(np.ones(20), A_SHARE) == pytest.approx((1, 1 - unseen, 1))
    assert mean_interval(np.zeros(20), A_COUNT) == pytest.approx((0, 0, unseen))


@pytest.mark.parametrize("meaning", [ANY, A_COUNT, Measure(within=(0, 20)), Measure(within=(8, 8))])
def test_other_runs_that_are_all_equal_get_no_interval(meaning):
    assert np.isnan(mean_interval(np.full(20, 8), meaning)[1:]).all()


def test_runs_without_a_value_are_left_out():
    values = np.array([1.0, np.nan, 2, 4, 9])
    assert mean_interval(values, ANY) == pytest.approx(mean_interval(values[[0, 2, 3, 4]], ANY))
    assert median_interval(values).value == 3
    assert pair(values, [0, 0, np.nan, 0, 0]).difference == pytest.approx(14 / 3)


def test_samples_merge():
    values = np.random.default_rng(0).choice([0, 1, 2, 4, np.nan], (9, 50))
    for merged, whole in zip(Sample.of(values[:2]).merged(Sample.of(values[2:])), Sample.of(values), strict=True):
        assert merged == pytest.approx(whole)


def mixed_gaps(runs):
    """Rows of paired differences that are continuous, skewed, mostly tied or constant."""
    rng, shape = np.random.default_rng(runs), (1000, runs)
    shift, differ = rng.uniform(-1, 1, (1000, 1)), rng.random(shape) < rng.uniform(0, 1.2, (1000, 1))
    spread = [rng.normal(shift, 1, shape), rng.exponential(1, shape) + shift - 1, rng.integers(-1, 3, shape)]
    return np.vstack([*(each * differ for each in spread), np.ones(shape) * shift.round(1)])


@pytest.mark.parametrize("meaning", [ANY, Measure(within=(0, 20)), A_TIME])
@pytest.mark.parametrize("runs", [1, 2, 3, 10, 40])
def test_a_verdict_and_its_interval_agree_and_turn_with_the_pair(meaning, runs):
    gaps = mixed_gaps(runs)[::10]
    found = differences(np.zeros(runs), gaps, meaning, tests=3)
    has_interval = ~np.isnan(found.low)
    assert np.array_equal(found.sign[has_interval], ((found.low > 0).astype(int) - (found.high < 0))[has_interval])
    assert found.sign.any() == np.isnan(found.needed).all() == (runs >= 10)
    for row in range(0, len(gaps), 9):
        back = pair(gaps[row], np.zeros(runs), meaning, tests=3)
        expected = -found.difference[row], -found.high[row], -found.low[row], found.p_value[row]
        assert back[:4] == pytest.approx(expected, nan_ok=True)


def test_the_test_is_scipys_paired_t_test():
    rng = np.random.default_rng(0)
    other = rng.normal(0, 10, 30)
    one = other + rng.exponential(0.1, 30)
    found, expected = pair(one, other, tests=4), stats.ttest_rel(one, other)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval(1 - LEVEL / 4))
    assert (found.p_value, found.sign) == pytest.approx((4 * expected.pvalue, 1))


@pytest.mark.parametrize("meaning", [A_SHARE, A_TIME])
def test_a_plain_gap_is_found_among_a_thousand_tests_however_skewed(meaning):
    rng = np.random.default_rng(0)
    gaps = np.vstack([rng.beta(8, 1, (300, 20)), rng.gamma(4, 0.05, (300, 20)), rng.choice([0.25, 0.5], (300, 20))])
    gaps = gaps[stats.ttest_1samp(gaps, 0, axis=1).statistic > 8]
    assert len(gaps) > 600 and (differences(np.zeros(20), gaps, meaning, tests=1000).sign == -1).all()


def test_ten_runs_are_enough_for_a_scoreboards_tests():
    assert pair(np.linspace(0.5, 0.6, 10), np.zeros(10), tests=220).sign == 1


def test_rounding_is_no_difference():
    assert pair([0.1 + 0.2] * 30, [0.3] * 30).sign == 0


def test_the_difference_of_times_is_the_median_over_the_pairs_that_differ():
    assert pair([4] * 12 + [5] * 18, [5] * 30, A_TIME)[:3] == (-1, -1, -1)
    assert pair([10, 10, 40, 40], [4, 4, 10, 10], A_TIME).difference == 18


@pytest.mark.parametrize("n", [7, 20, 101])
def test_median_interval_is_scipys(n):
    values = np.random.default_rng(n).random(n)
    assert median_interval(values)[1:] == tuple(stats.quantile_test(values).confidence_interval())


def test_censored_runs_are_neither_dropped_nor_given_a_time():
    assert median_interval(np.array([3, 4, NEVER, NEVER, NEVER])).value == NEVER
    assert median_interval(np.array([3, 4, 5, NEVER, NEVER])).value == 5


def test_a_time_that_never_came_is_later_than_any():
    found = pair([1] * 8 + [NEVER, NEVER], [NEVER] * 6 + [4] * 2 + [NEVER, 5], A_TIME)
    assert found.p_value == pytest.approx(stats.ttest_rel([1] * 8 + [6, 6], [6] * 6 + [4, 4, 6, 5]).pvalue)
    assert (found.sign, found.difference) == (-1, -NEVER)


@pytest.mark.parametrize("runs", [1, 3])
def test_a_few_runs_that_agree_prove_nothing(runs):
    found = pair([1] * runs, [0] * runs)
    assert (found.sign, found.needed) == (0, 4)


@pytest.mark.parametrize(("runs", "tests"), [(4, 1), (6, 10), (10, 2), (10, 40), (30, 10)])
@pytest.mark.parametrize("kind", ["normal", "nearly always 1", "two humps", "skewed"])
def test_equal_learners_are_called_different_no_more_often_than_the_level(kind, runs, tests):
    rng, families = np.random.default_rng(runs), 2000
    draw = {
        "normal": lambda shape: rng.normal(size=shape),
        "nearly always 1": lambda shape: np.where(rng.random(shape) < 0.8, 1, 0.5),
        "two humps": lambda shape: rng.integers(2, size=shape) + rng.normal(0, 0.02, shape),
        "skewed": lambda shape: rng.lognormal(size=shape),
    }[kind]
    one, others = draw((2, tests * families, runs))
    wrong = differences(np.zeros(runs), one - others, ANY, tests).sign.reshape(families, tests).any(axis=1)
    assert stats.binomtest(wrong.sum(), families, LEVEL, alternative="greater").pvalue > 0.01, wrong.mean()


def test_a_claims_verdict_follows_from_the_data():
    noise = np.random.default_rng(0).normal(0, 0.1, 100)
    noise -= noise.mean()
    higher, lower, level = (exceeds(ANY, "", noise + shift, 0) for shift in (0.1, -0.1, 0))
    assert [check.verdict for check in (higher, lower, level)] == [HOLDS, FAILS, UNDECIDED]
    assert exceeds(ANY, "", noise, 0, negligible=0.05).verdict == FAILS
    assert exceeds(ANY, "", noise + 0.1, 0, negligible=0.2).verdict == FAILS
    assert [claim("", higher, check).verdict for check in (higher, lower, level)] == [HOLDS, FAILS, UNDECIDED]
