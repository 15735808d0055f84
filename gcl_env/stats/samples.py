"""A sample of runs, boiled down to the few numbers that its interval needs."""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.kernels.arrays import Floats, Ints


class Sample(NamedTuple):
    """Each field but `n` has one entry for each column of the values, such as each generation of a curve."""

    n: int
    mean: Any
    squares: Any
    """The sum of squared deviations from the mean."""
    cubes: Any
    least: Any
    most: Any
    at_least: Any
    """How many runs have the least value."""
    at_most: Any
    at_zero: Any

    @classmethod
    def of(cls, values: Floats | Ints) -> "Sample":
        """The runs lie along the first axis."""
        values = np.asarray(values, float)
        least, most = values.min(axis=0), values.max(axis=0)
        mean = np.clip(values.mean(axis=0), least, most)  # Rounding must not give equal values a spread.
        deviations = values - mean
        squares = deviations * deviations
        ties = ((values == level).sum(axis=0) for level in (least, most, 0))
        return cls(len(values), mean, squares.sum(axis=0), (squares * deviations).sum(axis=0), least, most, *ties)

    @property
    def is_piled(self) -> Any:
        """Whether half of the runs share one value, so that the spread rests on the few others, if any."""
        return 2 * np.maximum(np.maximum(self.at_least, self.at_most), self.at_zero) >= self.n

    def mirrored(self) -> "Sample":
        """The sample of the negated values."""
        ends = -self.most, -self.least, self.at_most, self.at_least
        return Sample(self.n, -self.mean, self.squares, -self.cubes, *ends, self.at_zero)

    def merged(self, other: "Sample") -> "Sample":
        """The sample of both sets of runs, so that a study never has to hold all of them."""
        n = self.n + other.n
        mean = self.mean + (other.mean - self.mean) * other.n / n
        least, most = np.minimum(self.least, other.least), np.maximum(self.most, other.most)
        parts = [(part, part.mean - mean) for part in (self, other)]
        return Sample(
            n,
            mean,
            sum(part.squares + part.n * shift**2 for part, shift in parts),
            sum(part.cubes + 3 * shift * part.squares + part.n * shift**3 for part, shift in parts),
            least,
            most,
            sum(part.at_least * (part.least == least) for part, _ in parts),
            sum(part.at_most * (part.most == most) for part, _ in parts),
            self.at_zero + other.at_zero,
        )
