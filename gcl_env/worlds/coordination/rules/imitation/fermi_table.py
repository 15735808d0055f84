"""A table of the Fermi rule, which spares most exponentials and changes no result.

It is made from `fermi`, so it follows any edit of that. It assumes that the rule has no peak between two entries.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from gcl_env.core.kernels import shortcuts
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.worlds.coordination.model.params import Params
from gcl_env.worlds.coordination.rules.imitation.fermi import fermi

REACH = 4096
"""The entries on either side of a lead of 0."""

FermiRule = tuple[float, float, float, Floats]
"""The noise, the payoff per unit, the entries per unit, and the table."""


def fermi_rule(params: Params) -> FermiRule:
    """There is an entry for each unit, unless the table would then hold less than the pay of 32 links."""
    per_unit, largest = params.unit.numerator / params.unit.denominator, max(map(abs, params.payoff_range))
    needed = 32 * largest / per_unit / REACH
    density = 2.0 ** -math.ceil(math.log2(needed)) if shortcuts.ENABLED and 1 < needed < math.inf else 1.0
    noise = float(params.imitation_noise)
    return noise, per_unit, density, _table(noise, per_unit / density)


@inlined
def chance_to_copy(lead: Any, rule: FermiRule) -> Any:
    """`fermi` for a lead in units, looked up if the table has it."""
    noise, per_unit, density, table = rule
    entry = np.int32(min(max(lead * density, -REACH), REACH))
    return table[np.uint32(entry + REACH)] if entry == lead * density else fermi(lead * per_unit, noise)


@kernel
def chances_to_copy(leads: Floats, draws: Floats, rule: FermiRule) -> Floats:
    """For each lead, a chance that lies on the same side of its draw as `fermi` does."""
    noise, per_unit, density, table = rule
    places, chances, n_between = np.empty(len(leads), np.uint32), np.empty(len(leads)), np.int32(0)
    for link in range(len(leads)):
        entry = np.floor(min(max(leads[link] * density, -REACH), REACH))
        places[link], n_between = np.int32(entry) + REACH, np.int32(n_between + (entry != leads[link] * density))
    for link in range(len(leads)):
        chances[link] = table[places[link]]
    for link in range(len(leads) if n_between else 0):
        is_open = (draws[link] < chances[link]) != (draws[link] < table[places[link] + np.uint32(1)])
        if is_open | (abs(leads[link] * density) > REACH):
            chances[link] = fermi(leads[link] * per_unit, noise)
    return chances


@lru_cache(maxsize=64)
def _table(noise: float, step: float) -> Floats:
    return _tabulate(np.arange(-REACH, REACH + 2) * step, noise)


@kernel
def _tabulate(leads: Floats, noise: float) -> Floats:
    table = np.empty(len(leads))
    for place in range(len(table)):
        table[place] = fermi(leads[place], noise)
    return table
