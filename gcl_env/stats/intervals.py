"""Estimates from independent runs, with their confidence intervals. docs/statistics.md has the reasons."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from gcl_env.kernels.arrays import Floats, Ints
from gcl_env.stats.measures import Measure
from gcl_env.stats.samples import Sample
from gcl_env.stats.trainings import observations

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    value: Any
    low: Any
    high: Any


def estimate(values: Floats | Ints, meaning: Measure, trainings: int = 1) -> Estimate:
    """The mean, or for a time that may be censored the median, of runs that so many trainings shared."""
    values = observations(values, trainings, meaning)
    return median_interval(values) if meaning.is_time else mean_interval(values, meaning, wary=trainings > 1)


def mean_interval(
    values: Floats | Ints | Sample, meaning: Measure, confidence: float = CONFIDENCE, wary: bool = False
) -> Estimate:
    """The mean over the first axis. The ends are NaN for one run, and for equal runs with nothing to give a scale.

    A `wary` interval always allows for an unseen outlier, such as a training that fails.
    """
    sample, tail = values if isinstance(values, Sample) else Sample.of(values), (1 - confidence) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        below, above = _sides(sample, meaning, wary)
        low, high = -below.end(tail), above.end(tail)
    missing = np.where(np.isnan(low + high), np.nan, 0)
    return Estimate(sample.mean, low + missing, high + missing)


def mean_p_value(sample: Sample, meaning: Measure) -> Any:
    """1 minus the confidence at which the interval just reaches 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        below, above = _sides(sample, meaning)
        return np.fmin(2 * np.minimum(below.tail_beyond_zero(), above.tail_beyond_zero()), 1)


def student_interval(values: Floats | Ints, confidence: float = CONFIDENCE) -> Estimate:
    """Student's t interval. It is too narrow for skewed measures, so it suits only checks that should be strict."""
    sample = Sample.of(values)
    margin = special.stdtrit(sample.n - 1, (1 + confidence) / 2) * _standard_error(sample)
    return Estimate(sample.mean, sample.mean - margin, sample.mean + margin)


class _UpperSide:
    """How high the true mean may be: Student's bound, or a further one that suits the sample's shape."""

    def __init__(self, sample: Sample, limit: float, reach: Any, wary: bool) -> None:
        n, self.piled = sample.n, sample.is_piled | wary
        self.sample, self.limit, self.error = sample, np.maximum(limit, sample.most), _standard_error(sample)

        # Hall's correction: a cubic in the t statistic removes the effect of skewness. `bend` is skewness / (3 √n).
        self.bend = np.nan_to_num(sample.cubes / (3 * n * (n - 1) * (n - 2) * self.error**3), posinf=0, neginf=0)

        # Gaffke's bound: add one unseen run above the others, and weight all by a flat Dirichlet distribution. That
        # weighted mean is taken to follow the beta distribution with its range, mean and variance.
        unseen = np.minimum(self.limit, sample.most + reach)
        self.span, gap = unseen - sample.least, unseen - sample.mean
        center = (sample.mean - sample.least + gap / (n + 1)) / self.span
        variance = (sample.squares + gap**2 * n / (n + 1)) / ((n + 1) * (n + 2) * self.span**2)
        size = np.where(self.piled, center * (1 - center) / variance - 1, np.nan)  # NaN spares a costly quantile.
        self.beta = center * size, (1 - center) * size
        self.at_limit = sample.least == self.limit

    def end(self, tail: float) -> Any:
        sample, t = self.sample, -special.stdtrit(self.sample.n - 1, tail)
        shifted = t + self.bend / 2
        root = np.cbrt(1 - 3 * self.bend * shifted)
        hall = sample.mean + self.error * 3 * shifted / (root**2 + root + 1)
        gaffke = np.where(self.at_limit, self.limit, sample.least + self.span * special.betainccinv(*self.beta, tail))
        student = sample.mean + self.error * t
        return np.minimum(np.maximum(student, np.where(self.piled, gaffke, hall)), self.limit)

    def tail_beyond_zero(self) -> Any:
        """The `tail` for which `end` is 0."""
        sample, t = self.sample, self.sample.mean / self.error
        hall = special.stdtr(sample.n - 1, t + self.bend * t**2 + self.bend**2 * t**3 / 3 + self.bend / 2)
        gaffke = special.betaincc(*self.beta, np.clip(-sample.least / self.span, 0, 1))
        gaffke = np.where(self.at_limit, self.limit >= 0, gaffke)
        return np.maximum(special.stdtr(sample.n - 1, t), np.where(self.piled, gaffke, hall))


def _sides(sample: Sample, meaning: Measure, wary: bool = False) -> tuple[_UpperSide, _UpperSide]:
    least, most = meaning.within
    # How far beyond the others an unseen run is put. A count's lower limit is no guide: no population falls to 0.
    reach = np.inf if np.isfinite(most - least) else np.maximum(sample.most - sample.least, meaning.unit)
    return _UpperSide(sample.mirrored(), -least, reach, wary), _UpperSide(sample, most, reach, wary)


def _standard_error(sample: Sample) -> Any:
    return np.sqrt(sample.squares / max(sample.n - 1, 1) / sample.n)


def median_interval(values: Floats | Ints, confidence: float = CONFIDENCE) -> Estimate:
    """The median between two order statistics. It assumes no distribution, and censored runs rank last."""
    ordered, n = np.sort(values).astype(float), len(values)
    if np.isnan(ordered[-1]):
        return Estimate(np.nan, np.nan, np.nan)
    outside = np.count_nonzero(special.bdtr(np.arange(n // 2 + 1), n, 0.5) <= (1 - confidence) / 2)
    low, high = (ordered[outside - 1], ordered[-outside]) if outside else (np.nan, np.nan)
    return Estimate(ordered[(n - 1) // 2], low, high)


def ratio_interval(top: Floats, bottom: Floats) -> Estimate:
    """The ratio of two paired means, with Fieller's interval. That is unbounded if the divisor could be 0."""
    n, a, b = len(top), top.mean(), bottom.mean()
    if n < 2:
        return Estimate(a / b, np.nan, np.nan)
    (aa, ab), (_, bb) = np.cov(top, bottom) / n * special.stdtrit(n - 1, (1 + CONFIDENCE) / 2) ** 2
    if b**2 <= bb:
        return Estimate(a / b, -np.inf, np.inf)
    margin = np.sqrt(max((a * b - ab) ** 2 - (a**2 - aa) * (b**2 - bb), 0))
    return Estimate(a / b, (a * b - ab - margin) / (b**2 - bb), (a * b - ab + margin) / (b**2 - bb))
