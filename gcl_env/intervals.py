"""Estimates from independent runs, with their confidence intervals."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from gcl_env.arrays import Floats, Ints
from gcl_env.results import Measure

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    value: Any
    low: Any
    high: Any


def estimate(values: Floats | Ints, meaning: Measure) -> Estimate:
    """The mean, or for a time that may be censored the median."""
    found = median_interval(values) if meaning.is_time else mean_interval(values)
    return Estimate(*np.clip(found, *meaning.within))


def mean_interval(values: Floats | Ints, confidence: float = CONFIDENCE) -> Estimate:
    """Student's t interval over the first axis."""
    mean = values.mean(axis=0)
    return from_moments(len(values), mean, ((values - mean) ** 2).sum(axis=0), confidence)


def from_moments(n: int, mean: Any, squared_deviations: Any, confidence: float = CONFIDENCE) -> Estimate:
    """Student's t interval. One run gives none, so its ends are then NaN."""
    margin = special.stdtrit(n - 1, (1 + confidence) / 2) * np.sqrt(squared_deviations / max(n - 1, 1) / n)
    return Estimate(mean, mean - margin, mean + margin)


def median_interval(values: Floats | Ints, confidence: float = CONFIDENCE) -> Estimate:
    """The median between two order statistics. It assumes no distribution, and censored runs rank last."""
    ordered, n = np.sort(values).astype(float), len(values)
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
