"""Estimates from independent runs, with their confidence intervals. docs/statistics.md has the reasons."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from gcl_env.core.kernels.arrays import Floats, Ints
from gcl_env.core.stats.measures import Measure
from gcl_env.core.stats.samples import Sample, median_of_present
from gcl_env.core.stats.trainings import observations

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    value: Any
    low: Any
    high: Any


def estimate(values: Floats | Ints, meaning: Measure, trainings: int | None = None) -> Estimate:
    """The mean, or for a time that may be censored the median, of runs that so many trainings shared."""
    values = observations(values, trainings, meaning)
    return median_interval(values) if meaning.is_time else mean_interval(values, meaning, may_fail=bool(trainings))


def student_interval(values: Floats | Ints | Sample, confidence: float = CONFIDENCE) -> Estimate:
    sample = values if isinstance(values, Sample) else Sample.of(values)
    margin = special.stdtrit(sample.n - 1, (1 + confidence) / 2) * sample.error
    return Estimate(sample.mean, sample.mean - margin, sample.mean + margin)


def mean_interval(
    values: Floats | Ints | Sample, meaning: Measure, confidence: float = CONFIDENCE, may_fail: bool = False
) -> Estimate:
    """The mean over the first axis, with Student's interval, widened where that is known to be too narrow.

    Observations that `may_fail`, as trainings do, are always taken to hide some that are far from the rest.
    """
    sample, tail = values if isinstance(values, Sample) else Sample.of(values), (1 - confidence) / 2
    (floor, ceiling), n, mean, error = meaning.within, sample.n, sample.mean, sample.error
    floor, ceiling = np.fmin(floor, sample.least), np.fmax(ceiling, sample.most)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = -special.stdtrit(n - 1, tail)

        # Johnson's correction for skewness, on the side of the long tail.
        third_moment = n * sample.cubes / ((n - 1) * (n - 2))
        shift = np.nan_to_num(third_moment * (2 * t**2 + 1) / (6 * (n * error) ** 2), posinf=0, neginf=0)
        low, high = mean - t * error + np.minimum(shift, 0), mean + t * error + np.maximum(shift, 0)

        # Clopper and Pearson's bound on the share of runs that are unlike any seen, put at the measure's limits.
        unseen = np.where(sample.is_tied | may_fail, 1 - tail ** (1 / n), 0)
        lowest, highest = _unseen_values(sample, meaning, floor, ceiling)
        low, high = np.minimum(low, mean - unseen * (mean - lowest)), np.maximum(high, mean + unseen * (highest - mean))

    # Runs that are all equal, and not for want of room, show no chance at work.
    is_constant = (sample.least == sample.most) & ((mean == floor) == (mean == ceiling)) & (not may_fail)
    missing = np.where(is_constant | ~(low < high), np.nan, 0)
    return Estimate(mean, np.maximum(low, floor) + missing, np.minimum(high, ceiling) + missing)


def _unseen_values(sample: Sample, meaning: Measure, floor: Floats, ceiling: Floats) -> tuple[Floats, Floats]:
    """Without two limits, they lie as far beyond the runs as those are spread. No population falls to 0 by chance."""
    reach = np.where(np.isfinite(ceiling - floor), np.inf, np.maximum(sample.most - sample.least, meaning.unit))
    return np.maximum(sample.least - reach, floor), np.minimum(sample.most + reach, ceiling)


def median_interval(values: Floats | Ints, confidence: float = CONFIDENCE) -> Estimate:
    """The median between two order statistics. It assumes no distribution, and censored runs rank last."""
    ordered = np.sort(values[~np.isnan(values)]).astype(float)
    n = len(ordered)
    outside = np.count_nonzero(special.bdtr(np.arange(n // 2 + 1), n, 0.5) <= (1 - confidence) / 2)
    low, high = (ordered[outside - 1], ordered[-outside]) if outside else (np.nan, np.nan)
    return Estimate(median_of_present(ordered), low, high)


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
