"""Evolution strategies with mirrored sampling (Salimans et al. 2017), and Adam (Kingma and Ba 2015) for the steps."""

import math
from dataclasses import dataclass

import numpy as np

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.options import Configured, option

QUIET_GAP = 0.1
"""On a scale from 0 to 1, gaps between twins that are much smaller than this are not blown up to full size."""


class SearchOptions(Configured):
    steps: int = option(100, "number of updates", ge=1, le=1_000_000)
    arenas: int = option(14, "worlds drawn for each update", ge=1, le=10_000)
    pairs: int = option(32, "pairs of opposite mutants that play each of those", ge=1, le=10_000)
    sigma: float = option(0.1, "standard deviation of a mutation", gt=0, le=100)
    rate: float = option(0.03, "size of the first update; it falls to a tenth of that by the last", gt=0, le=100)
    seed: int = option(0, "the seed of all mutations, worlds and runs", ge=0)

    def rate_at(self, step: int) -> float:
        return self.rate * (1 - 0.9 * step / max(self.steps - 1, 1))


def slope(mutations: Floats, scores: Floats, is_scaled: bool) -> Floats:
    """The direction in which one arena's score rises. `scores` has a row for +mutation and one for -mutation.

    Gaps are divided by their typical size, so that no arena outweighs the others through its units.
    """
    gaps = scores[0] - scores[1]
    size = math.sqrt(np.mean(gaps**2) + is_scaled * QUIET_GAP**2)
    return (mutations * (gaps / (size or 1))[:, None]).mean(axis=0)


@dataclass
class Search:
    """Where the search stands."""

    center: Floats
    momentum: Floats
    variance: Floats
    scores: list[float]
    """The mutants' mean score at each step so far."""

    @classmethod
    def starting_at(cls, center: Floats) -> "Search":
        return cls(center, np.zeros_like(center), np.zeros_like(center), [])

    @property
    def step(self) -> int:
        return len(self.scores)

    def climb(self, slope: Floats, rate: float, score: float) -> None:
        self.scores.append(score)
        self.momentum = 0.8 * self.momentum + 0.2 * slope
        self.variance = 0.99 * self.variance + 0.01 * slope**2
        momentum, variance = self.momentum / (1 - 0.8**self.step), self.variance / (1 - 0.99**self.step)
        self.center = self.center + rate * momentum / (np.sqrt(variance) + 1e-12)
