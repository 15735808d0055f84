"""The Fermi rule, by which an agent copies a neighbor."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.worlds.coordination.model.units import PayoffUnit

REACH = 4096
"""Whole leads of up to so many units either way are in the table."""


@inlined
def fermi(lead: Any, noise: float) -> Any:
    """The probability of copying a neighbor whose payoff is `lead` above one's own (Eq. 6).

    W = 1 / (1 + exp(-(E_j - E_i) / K)); for K = 0, exactly when E_j > E_i.
    """
    if noise == 0:
        return 1.0 if lead > 0 else 0.0
    return 1 / (1 + math.exp(-min(max(lead / noise, -700.0), 100.0)))  # Bounded against overflow.


FermiRule = tuple[float, float, Floats]
"""The noise, the payoff per unit, and a table of `fermi` for leads from -REACH to REACH units.

A unit is an amount of which every payoff is a whole multiple, so that sums and differences are exact.
"""


@inlined
def chance_to_copy(lead: Any, rule: FermiRule) -> Any:
    """`fermi` for a lead in units, looked up if the table has it."""
    noise, payoff_per_unit, table = rule
    whole = np.int32(min(max(lead, -REACH), REACH))
    return table[np.uint32(whole + REACH)] if whole == lead else fermi(lead * payoff_per_unit, noise)


@kernel
def chances_to_copy(leads: Floats, rule: FermiRule) -> Floats:
    """The same for many leads. Keeping `fermi` out of the loop of lookups makes that twice as fast."""
    places, chances, n_beyond = np.empty(len(leads), np.uint32), np.empty(len(leads)), np.int32(0)
    for link in range(len(leads)):
        whole = np.int32(min(max(leads[link], -REACH), REACH))
        places[link], n_beyond = whole + REACH, np.int32(n_beyond + (whole != leads[link]))
    for link in range(len(leads)):
        chances[link] = rule[2][places[link]]
    for link in range(len(leads) if n_beyond else 0):
        chances[link] = chance_to_copy(leads[link], rule)
    return chances


@lru_cache(maxsize=64)
def fermi_rule(noise: float, unit: PayoffUnit) -> FermiRule:
    noise, payoff_per_unit = float(noise), unit.numerator / unit.denominator
    return noise, payoff_per_unit, _tabulate(np.arange(-REACH, REACH + 1) * payoff_per_unit, noise)


@kernel
def _tabulate(leads: Floats, noise: float) -> Floats:
    table = np.empty(len(leads))
    for place in range(len(table)):
        table[place] = fermi(leads[place], noise)
    return table
