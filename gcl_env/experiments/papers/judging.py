"""Turning measured runs into verdicts on claims."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.stats.intervals import Estimate, mean_interval
from gcl_env.core.stats.measures import Measure
from gcl_env.core.stats.text import in_words, number
from gcl_env.experiments.papers import Claim

CONFIDENCE = 0.998
"""Of each interval, so that 25 of them all hold with probability 0.95."""
METHOD = (
    "Differences are paired run by run. Their brackets are 99.8% intervals, which keeps the chance of any wrong "
    "verdict under 5%. Bands in the figures are 95% intervals."
)
WIDEST_MARGIN = 0.25
"""Agreement within an interval that reaches further than this share of the value shows too little."""
HOLDS, FAILS, UNDECIDED = "holds", "does not hold", "undecided"


class Check(NamedTuple):
    verdict: str
    evidence: str


def exceeds(meaning: Measure, what: str, one: Floats, other: Floats | float, negligible: float = 0.0) -> Check:
    """Whether `one` has the higher mean. That fails if the gap's whole interval is at or below `negligible`."""
    if isinstance(other, np.ndarray):
        gap = mean_interval(one - other, meaning.of_difference, CONFIDENCE)
    else:
        gap = Estimate(*np.subtract(mean_interval(one, meaning, CONFIDENCE), other))
    verdict = FAILS if gap.high <= negligible else HOLDS if gap.low > 0 else UNDECIDED
    evidence = f"{what}: {one.mean():.3f} against {np.mean(other):.3f}, difference {' '.join(in_words(gap))}"
    return Check(verdict, evidence + f", where up to {negligible:g} counts as none" * bool(0 < gap.high <= negligible))


def falls_below(meaning: Measure, what: str, values: Floats, bar: float) -> Check:
    gap = Estimate(*np.subtract(mean_interval(values, meaning, CONFIDENCE), bar))
    verdict = HOLDS if gap.high < 0 else FAILS if gap.low >= 0 else UNDECIDED
    return Check(verdict, f"{what}: {values.mean():.3f} against {bar:.3f}, difference {' '.join(in_words(gap))}")


def agrees(meaning: Measure, what: str, values: Floats, expected: float, runs_behind_it: float = np.inf) -> Check:
    """Whether the interval holds the expected value. One that was itself a mean of runs widens the interval."""
    mean, low, high = mean_interval(values, meaning, CONFIDENCE)
    widening = np.sqrt(1 + len(values) / runs_behind_it)
    found = Estimate(mean, mean - (mean - low) * widening, mean + (high - mean) * widening)
    is_sharp = found.high - found.low <= 2 * WIDEST_MARGIN * expected
    verdict = FAILS if expected < found.low or expected > found.high else HOLDS if is_sharp else UNDECIDED
    return Check(verdict, f"{what}: {' '.join(in_words(found))}, expected {number(expected)}")


def claim(statement: str, *checks: Check, remarks: Sequence[str] = ()) -> Claim:
    """A claim holds if all its checks do, and fails if any does."""
    verdicts = {check.verdict for check in checks}
    verdict = FAILS if FAILS in verdicts else UNDECIDED if UNDECIDED in verdicts else HOLDS
    lines = [f"{check.verdict}: {check.evidence}" for check in checks] + [f"not judged: {each}" for each in remarks]
    return Claim(statement, lines, verdict)
