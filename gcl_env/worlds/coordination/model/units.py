"""Exact sums of payoffs.

In floating point 0.1 + 0.2 - 0.3 is not 0, and the rules ask whether sums are 0 or equal. So payoffs are added as whole
numbers of a unit that they all are multiples of. A scaled game has the same whole numbers, and so the same dynamics.
"""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.kernels.compiling import inlined, kernel

MOST_PARTS = 1_000_000


class PayoffUnit(NamedTuple):
    """A fraction, so that three tenths come out as 0.3 and not as 3 * 0.1."""

    numerator: float
    denominator: float


def common_unit(payoffs: Any) -> PayoffUnit:
    """The largest unit of which all these are whole multiples. If there is none, one that keeps nine digits of each."""
    sizes = [size for size in np.unique(np.abs(payoffs)).tolist() if size > 1e-200]
    if not sizes:
        return PayoffUnit(1.0, 1.0)
    parts = 1
    for size in sizes:
        ratio = _as_fraction(size / sizes[-1])
        parts = math.lcm(parts, ratio.denominator) if ratio else MOST_PARTS + 1
        if parts > MOST_PARTS:
            return PayoffUnit(min(sizes[-1] * 2**-36, sizes[0] * 2**-30), 1.0)
    if largest := _as_fraction(sizes[-1]):
        return PayoffUnit(*map(float, (largest / parts).as_integer_ratio()))
    return PayoffUnit(sizes[-1], float(parts))


def _as_fraction(value: float) -> Fraction | None:
    fraction = Fraction(value).limit_denominator(MOST_PARTS)
    return fraction if math.isclose(fraction, value, rel_tol=1e-13) else None


@inlined
def in_units(payoff: Any, unit: PayoffUnit | None) -> Any:
    """None stands for a unit of 1, and compiles to nothing."""
    return payoff if unit is None else np.rint(payoff * (unit.denominator / unit.numerator))


@inlined
def as_payoff(units: Any, unit: PayoffUnit | None) -> Any:
    return units if unit is None else units * unit.numerator / unit.denominator


@kernel
def all_in_units(payoffs: Floats, unit: PayoffUnit) -> Floats:
    units = np.empty(len(payoffs))
    for place in range(len(payoffs)):
        units[place] = in_units(payoffs[place], unit)
    return units


@kernel
def exact_sum(one: Floats, other: Floats, unit: PayoffUnit) -> Floats:
    total = np.empty(len(one))
    for place in range(len(one)):
        total[place] = as_payoff(in_units(one[place], unit) + in_units(other[place], unit), unit)
    return total
