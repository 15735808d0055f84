"""The difference between two methods that were each trained several times. Their trainings form no pairs."""

import math
from itertools import count

import numpy as np
from scipy import optimize

from gcl_env.kernels.arrays import Floats
from gcl_env.stats.intervals import mean_interval
from gcl_env.stats.measures import Measure
from gcl_env.stats.paired import LEVEL, paired_differences
from gcl_env.stats.samples import Sample

LEAST_P_VALUE = 1e-12


def unpaired_difference(
    one: Floats, other: Floats, meaning: Measure, tests: int
) -> tuple[float, float, float, float, int, float]:
    """The difference, its interval, the p-value, the sign if it is sure, and how many trainings are `needed`."""
    if meaning.is_time:  # Pairing independent values in their given order is valid, and censoring needs a sign test.
        n = min(len(one), len(other))
        found = paired_differences(one[:n], other[None, :n], meaning, tests)
        return tuple(found[name][0] for name in ("difference", "low", "high", "p_value", "sign", "needed"))
    samples = Sample.of(one), Sample.of(other)
    difference = float(samples[0].mean - samples[1].mean)

    def interval(level: float) -> tuple[float, float]:
        """Each end joins the two means' own margins on that side, as variances add (the MOVER method)."""
        a, b = (mean_interval(sample, meaning, 1 - level) for sample in samples)
        below, above = math.hypot(a.value - a.low, b.high - b.value), math.hypot(a.high - a.value, b.value - b.low)
        return difference - below, difference + above

    def clearance(log_level: float) -> float:
        """How far the interval stays from 0."""
        low, high = interval(math.exp(log_level))
        return max(low, -high)

    ends = math.log(LEAST_P_VALUE), math.log(0.999)
    if not clearance(ends[1]) > 0:
        p_value = 1.0
    else:
        p_value = LEAST_P_VALUE if clearance(ends[0]) > 0 else math.exp(optimize.brentq(clearance, *ends))
    p_value = min(tests * max(p_value, _chance_of_no_overlap(len(one), len(other))), 1)
    low, high = interval(LEVEL / tests)
    if p_value < LEVEL:
        return difference, low, high, p_value, int(np.sign(difference)), math.nan
    if low > 0 or high < 0:  # Only that chance denies a difference, so the interval cannot be trusted.
        needed = next(n for n in count(2) if tests * _chance_of_no_overlap(n, n) < LEVEL)
        return difference, math.nan, math.nan, p_value, 0, needed
    return difference, low, high, p_value, 0, math.nan


def _chance_of_no_overlap(n: int, m: int) -> float:
    """That all of one method's trainings beat all of an equal method's. No p-value can be lower."""
    return 2 / math.comb(n + m, n)
