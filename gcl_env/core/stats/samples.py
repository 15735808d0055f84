"""A sample of runs, boiled down to the few numbers that its interval needs."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:  # It loads Numba.
    from gcl_env.core.kernels.arrays import Floats, Ints


class Sample(NamedTuple):
    """Each field has one entry for each column of the values, such as each generation of a curve."""

    n: np.ndarray
    """The runs that have a value. NaN stands for none."""
    mean: np.ndarray
    squares: Any
    """The sum of squared deviations from the mean."""
    cubes: Any
    least: np.ndarray
    most: np.ndarray
    at_least: Any
    """How many runs have the least value."""
    at_most: Any
    at_zero: np.ndarray

    @classmethod
    def of(cls, values: "Floats | Ints") -> "Sample":
        """The runs lie along the first axis."""
        values = np.asarray(values, float)
        has_value, least, most = ~np.isnan(values), np.fmin.reduce(values), np.fmax.reduce(values)
        mean = np.clip(mean_of_present(values), least, most)  # Rounding must not give equal values a spread.
        deviations = np.where(has_value, values - mean, 0)
        squares = deviations * deviations
        moments = has_value.sum(axis=0), mean, squares.sum(axis=0), (squares * deviations).sum(axis=0)
        return cls(*moments, least, most, *((values == level).sum(axis=0) for level in (least, most, 0)))

    @property
    def error(self) -> np.ndarray:
        """The standard error of the mean, which one run does not have."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.sqrt(self.squares / (self.n - 1.0) / self.n)

    @property
    def is_tied(self) -> np.ndarray:
        """Whether half of the runs share one value, so that the spread rests on the few others, if any."""
        return 2 * np.maximum(np.maximum(self.at_least, self.at_most), self.at_zero) >= self.n

    def merged(self, other: "Sample") -> "Sample":
        """The sample of both sets of runs, so that a study never has to hold all of them."""
        n, least, most = self.n + other.n, np.fmin(self.least, other.least), np.fmax(self.most, other.most)
        total = np.nan_to_num(self.mean) * self.n + np.nan_to_num(other.mean) * other.n
        mean = np.clip(total / np.maximum(n, 1), least, most)
        parts = [(part, np.nan_to_num(part.mean - mean)) for part in (self, other)]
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


def mean_of_present(values: "Floats | Ints", axis: int = 0) -> Any:
    """`np.nanmean` without its warning where no value is present."""
    is_absent = np.isnan(values)
    if not is_absent.any():
        return values.mean(axis=axis)
    with np.errstate(invalid="ignore"):
        return np.where(is_absent, 0, values).sum(axis=axis) / (~is_absent).sum(axis=axis)


def median_of_present(values: "Floats | Ints") -> float:
    present = values[~np.isnan(values)]
    with np.errstate(invalid="ignore"):  # Halfway between -∞ and ∞.
        return float(np.median(present)) if len(present) else np.nan
