"""The Fermi rule, by which an agent copies a neighbor."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from gcl_env.coordination.model.units import Unit
from gcl_env.kernels import shortcuts
from gcl_env.kernels.arrays import Floats, Ints
from gcl_env.kernels.compiling import inlined, kernel

REACH = 4096
"""Leads of up to so many units either way are in the table."""
ALL_DRAWS = 2**53


@inlined
def fermi(lead: Any, noise: float) -> Any:
    """The probability of copying a neighbor whose payoff is `lead` above one's own (Eq. 6).

    W = 1 / (1 + exp(-(E_j - E_i) / K)); for K = 0, exactly when E_j > E_i.
    """
    if noise == 0:
        return 1.0 if lead > 0 else 0.0
    return 1 / (1 + math.exp(-min(max(lead / noise, -700.0), 100.0)))  # Bounded against overflow.


FermiRule = tuple[float, float, Ints, bool]
"""The noise, the payoff per unit, and a table of `fermi` for leads from -REACH to REACH units, as odds in ALL_DRAWS.

The last entry says whether larger leads, which hubs have, get the odds at the table's ends.
"""


@lru_cache(maxsize=64)
def fermi_rule(noise: float, unit: Unit) -> FermiRule:
    noise, payoff_per_unit = float(noise), unit.numerator / unit.denominator
    table = _tabulate(np.arange(-REACH, REACH + 1) * payoff_per_unit, noise)
    # A shortcut: it assumes that `fermi` does not change between doublings of the lead at which it is the same.
    far = REACH * 2.0 ** np.arange(42) * payoff_per_unit
    is_flat = (_tabulate(-far, noise) == table[0]).all() and (_tabulate(far, noise) == table[-1]).all()
    return noise, payoff_per_unit, table, shortcuts.ENABLED and bool(is_flat)


@kernel
def _tabulate(leads: Floats, noise: float) -> Ints:
    table = np.empty(len(leads), np.int64)
    for place in range(len(table)):
        table[place] = math.ceil(fermi(leads[place], noise) * ALL_DRAWS)
    return table


@inlined
def passes(lead: Any, place: Any, rule: FermiRule, bits: Any) -> Any:
    """Whether a neighbor who leads by so many units is copied, given the lead's `place_in_table` and random bits."""
    noise, payoff_per_unit, table, is_flat_beyond = rule
    draw = np.int64(bits >> np.uint64(11))
    if is_flat_beyond or abs(lead) <= REACH:
        return draw < table[place]
    return draw < fermi(lead * payoff_per_unit, noise) * ALL_DRAWS


@inlined
def place_in_table(lead: Any) -> Any:
    return np.uint32(np.int32(min(max(lead, -REACH), REACH)) + REACH)
