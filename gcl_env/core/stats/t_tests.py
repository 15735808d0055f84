"""The t-tests that tell whether two learners differ. docs/statistics.md has the reasons."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from gcl_env.core.kernels.arrays import Bools, Floats
from gcl_env.core.stats.samples import Sample


class TTest(NamedTuple):
    """One learner minus each of some others."""

    difference: Floats
    error: Floats
    freedom: Floats
    is_tied: Bools | bool = False

    @property
    def p_value(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.nan_to_num(2 * special.stdtr(self.freedom, -np.abs(self.difference / self.error)), nan=1.0)

    def interval(self, confidence: float) -> tuple[Floats, Floats]:
        """Differences that are all equal give none."""
        margin = special.stdtrit(self.freedom, (1 + confidence) / 2) * np.where(self.error > 0, self.error, np.nan)
        return self.difference - margin, self.difference + margin


def gaps_between(one: Floats, others: Floats) -> Floats:
    """Pair by pair. Two censored times tie, and so do values that differ by rounding alone."""
    with np.errstate(invalid="ignore"):
        return np.where(np.isclose(one, others, rtol=1e-12, atol=0), 0.0, one - others)


def paired_test(one: Floats, others: Floats) -> TTest:
    """Student's paired test against each row of `others`, over the pairs that have both values."""
    gaps = Sample.of(gaps_between(one, others).T)
    return TTest(gaps.mean, gaps.error, gaps.n - 1, gaps.is_tied)


def welch_test(one: Floats, others: Floats) -> TTest:
    """Welch's test, for the trainings of two methods, which form no pairs."""
    a, b = Sample.of(one.T), Sample.of(others.T)
    variance = a.error**2 + b.error**2
    with np.errstate(divide="ignore", invalid="ignore"):
        freedom = variance**2 / (a.error**4 / (a.n - 1) + b.error**4 / (b.n - 1))
    return TTest(gaps_between(a.mean, b.mean), np.sqrt(variance), np.where(variance > 0, freedom, 1))


def chance_of_no_overlap(n: Any, m: Any) -> Any:
    """That all n values of one learner lie to one side of all m of an equal one. No p-value may be lower."""
    return 2 / special.comb(n + m, n)


def chance_of_one_side(n: Any) -> Any:
    """The same for n trainings and a fixed learner, whose value is all but a constant."""
    return 2.0 ** (1 - n)


def fewest_that_can_tell(least_p_value: Callable[[Any], Any], level: float) -> int:
    sizes = np.arange(1, 100)
    return int(sizes[least_p_value(sizes) < level][0])
