import numpy as np
import pytest
from scipy import stats

from gcl_env.papers.judging import FAILS, HOLDS, UNDECIDED, claim, exceeds
from gcl_env.stats.intervals import mean_interval, mean_p_value, median_interval, student_interval
from gcl_env.stats.measures import COUNT, SHARE, Measure
from gcl_env.stats.paired import LEVEL, paired_differences, share_higher
from gcl_env.stats.samples import Sample

NEVER = np.inf
ANY, A_SHARE, A_COUNT = Measure(), Measure(within=SHARE), Measure(within=COUNT, unit=1)


def pair(one, other, is_time=False, tests=1):
    found = paired_differences(np.array(one, float), np.array([other], float), Measure(is_time=is_time), tests)
    return {name: values[0] for name, values in found.items()}


def test_students_interval():
    values = np.array([1.0, 2, 4, 9])
    assert student_interval(values) == pytest.approx((4, *stats.ttest_1samp(values, 0).confidence_interval()))


@pytest.mark.parametrize("meaning", [ANY, A_SHARE, A_COUNT])
def test_one_run_gives_no_interval(meaning):
    assert np.isnan(mean_interval(np.ones(1), meaning)[1:]).all()


def test_a_symmetric_sample_gets_students_interval():
    values = np.array([1.0, 2, 4, 6, 7])
    assert mean_interval(values, ANY) == pytest.approx(student_interval(values))


def test_a_skewed_sample_reaches_to_where_halls_statistic_is_students_quantile():
    values = np.array([1.0, 2, 2, 3, 4, 4, 5, 7, 9, 16])
    mean, low, high = mean_interval(values, ANY)
    s, skewness = (mean - high) / values.std(ddof=1), stats.skew(values, bias=False)
    statistic = s + skewness * s**2 / 3 + skewness**2 * s**3 / 27 + skewness / (6 * 10)
    assert statistic * np.sqrt(10) == pytest.approx(stats.t.ppf(0.025, 9))
    assert low == pytest.approx(student_interval(values).low)


@pytest.mark.parametrize("wins", range(21))
def test_wins_and_losses_get_clopper_and_pearsons_interval_or_students_where_that_is_wider(wins):
    values = np.arange(20) < wins
    exact, student = stats.binomtest(wins, 20).proportion_ci(), student_interval(values)
    expected = np.clip([min(exact.low, student.low), max(exact.high, student.high)], 0, 1)
    assert mean_interval(values, A_SHARE)[1:] == pytest.approx(expected)


def test_the_beta_distribution_stands_in_well_for_gaffkes_weights():
    values = np.array([1.0] * 7 + [0.98, 0.9, 0.6])
    weighted = np.random.default_rng(0).dirichlet(np.ones(11), 100_000) @ np.append(values, 0)
    assert mean_interval(values, A_SHARE).low == pytest.approx(np.quantile(weighted, 0.025), abs=0.01)


def test_equal_runs_never_claim_certainty():
    unseen = 1 - 0.025 ** (1 / 20)
    assert mean_interval(np.zeros(20), A_SHARE) == pytest.approx((0, 0, unseen))
    assert mean_interval(np.full(20, 0.1), A_SHARE) == pytest.approx((0.1, 0.1 - 0.1 * unseen, 0.1 + 0.9 * unseen))
    assert mean_interval(np.zeros(20), A_COUNT) == pytest.approx((0, 0, unseen))
    assert mean_interval(np.full(20, 100), A_COUNT) == pytest.approx((100, 100 - unseen, 100 + unseen))
    assert np.isnan(mean_interval(np.full(20, 0.1), ANY)[1:]).all()


def test_samples_merge():
    values = np.random.default_rng(0).integers(-1, 5, (9, 50))
    for merged, whole in zip(Sample.of(values[:2]).merged(Sample.of(values[2:])), Sample.of(values), strict=True):
        assert merged == pytest.approx(whole)


def mixed_gaps(runs):
    """Rows of paired differences that are continuous, skewed, mostly tied or constant."""
    rng, shape = np.random.default_rng(runs), (1000, runs)
    shift, differ = rng.uniform(-1, 1, (1000, 1)), rng.random(shape) < rng.uniform(0, 1.2, (1000, 1))
    spread = [rng.normal(shift, 1, shape), rng.exponential(1, shape) + shift - 1, rng.integers(-1, 3, shape)]
    return np.vstack([*(each * differ for each in spread), np.ones(shape) * shift.round(1)])


@pytest.mark.parametrize("meaning", [ANY, A_COUNT, Measure(within=(0, 20)), Measure(is_time=True)])
@pytest.mark.parametrize("runs", [1, 2, 3, 10, 40])
def test_a_verdict_and_its_interval_agree(meaning, runs):
    found = paired_differences(np.zeros(runs), mixed_gaps(runs), meaning, tests=3)
    assert np.array_equal(found["sign"], (found["low"] > 0).astype(int) - (found["high"] < 0))
    assert found["sign"].any() == (runs >= 10)


def test_a_p_value_is_the_level_at_which_the_interval_reaches_zero():
    meaning = Measure(within=(-20, 20))
    for gaps in mixed_gaps(30)[::20]:
        if 1e-6 < (p := mean_p_value(Sample.of(gaps), meaning)) < 0.5:
            assert np.abs(mean_interval(gaps, meaning, 1 - p)[1:]).min() == pytest.approx(0, abs=1e-6)


def test_a_time_that_mostly_ties_is_judged_by_the_pairs_that_differ():
    found = pair([4] * 12 + [5] * 18, [5] * 30, is_time=True)
    assert (found["sign"], found["difference"], found["low"], found["high"]) == (-1, -1, -1, -1)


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
    assert (found["low"], found["high"]) == pytest.approx(expected.confidence_interval(1 - LEVEL / 4), abs=0.005)
    assert found["sign"] == 1


def test_times_are_compared_by_their_order():
    found = pair([1] * 8 + [NEVER, NEVER], [NEVER] * 4 + [2] * 4 + [NEVER, 5], is_time=True)
    assert found["p_value"] == pytest.approx(stats.binomtest(1, 9).pvalue)
    assert found["sign"] == -1
    assert share_higher(np.array([1, 1, NEVER, 4]), np.array([[2, NEVER, NEVER, 3]])) == 1.5 / 4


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
    found = paired_differences(np.zeros(runs), gaps, Measure(is_time=kind == "censored"), tests=2)
    wrong = found["sign"].reshape(families, 2).any(axis=1)
    assert stats.binomtest(wrong.sum(), families, LEVEL, alternative="greater").pvalue > 0.01


def test_a_claims_verdict_follows_from_the_data():
    noise = np.random.default_rng(0).normal(0, 0.1, 100)
    noise -= noise.mean()
    higher, lower, level = (exceeds(ANY, "", noise + shift, 0) for shift in (0.1, -0.1, 0))
    assert [check.verdict for check in (higher, lower, level)] == [HOLDS, FAILS, UNDECIDED]
    assert exceeds(ANY, "", noise, 0, negligible=0.05).verdict == FAILS
    assert exceeds(ANY, "", noise + 0.1, 0, negligible=0.2).verdict == FAILS
    assert [claim("", higher, check).verdict for check in (higher, lower, level)] == [HOLDS, FAILS, UNDECIDED]
