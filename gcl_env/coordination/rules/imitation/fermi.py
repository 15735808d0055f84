"""The Fermi rule, by which an agent copies a neighbor."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gcl_env.chance import as_fraction
from gcl_env.coordination.model.units import Unit, as_payoff
from gcl_env.kernels.arrays import Floats, at
from gcl_env.kernels.compiling import inlined, kernel

REACH = 4096
"""Leads of up to so many units either way are looked up, and larger ones are worked out."""


@inlined
def fermi(lead: Any, noise: float) -> Any:
    """The probability of copying a neighbor whose payoff is `lead` above one's own (Eq. 6).

    W = 1 / (1 + exp(-(E_j - E_i) / K)); for K = 0, exactly when E_j > E_i.
    """
    if noise == 0:
        return 1.0 if lead > 0 else 0.0
    return 1 / (1 + math.exp(-min(max(lead / noise, -700.0), 100.0)))  # Bounded against overflow.


class FermiRule(NamedTuple):
    noise: float
    unit: Unit
    table: Floats
    """The values of `fermi` for leads from -REACH to REACH units."""


@lru_cache(maxsize=64)
def fermi_rule(noise: float, unit: Unit) -> FermiRule:
    return FermiRule(float(noise), unit, _tabulate(float(noise), unit))


@kernel
def _tabulate(noise: float, unit: Unit) -> Floats:
    table = np.empty(2 * REACH + 1)
    for place in range(len(table)):
        table[place] = fermi(as_payoff(float(place - REACH), unit), noise)
    return table


@inlined
def chance_to_pass(lead: Any, rule: FermiRule) -> Any:
    """`fermi`, for a lead in whole units."""
    if abs(lead) <= REACH:
        return rule.table[at(np.int64(lead) + REACH)]
    return fermi(as_payoff(lead, rule.unit), rule.noise)


@inlined
def passes(lead: Any, rule: FermiRule, bits: Any) -> Any:
    """Whether a neighbor with this lead is copied, given 64 random bits."""
    return as_fraction(bits) < chance_to_pass(lead, rule)
