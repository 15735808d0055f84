"""The Fermi rule, by which an agent copies a neighbor."""

import math
from typing import Any

import numpy as np

from gcl_env.chance import as_fraction
from gcl_env.kernels.arrays import at
from gcl_env.kernels.compiling import inlined

_LOGITS = np.array([-1e300, *(math.log(k / (256 - k)) for k in range(1, 256)), 1e300])
"""The lead, in units of K, at which the rule gives the probability k / 256."""


@inlined
def fermi(lead: Any, noise: float) -> Any:
    """The probability of copying a neighbor whose payoff is `lead` above one's own (Eq. 6).

    W = 1 / (1 + exp(-(E_j - E_i) / K)); for K = 0, exactly when E_j > E_i.
    """
    if noise == 0:
        return 1.0 if lead > 0 else 0.0
    return 1 / (1 + math.exp(-min(max(lead / noise, -700.0), 100.0)))  # Bounded against overflow.


@inlined
def passes(lead: Any, noise: float, bits: Any) -> Any:
    """Whether 64 random bits, as a fraction, fall below `fermi(lead, noise)`.

    The first eight of them and a table nearly always settle that without the exponential. If you change `fermi`,
    change `_LOGITS` to its inverse.
    """
    step = at(bits >> np.uint64(56))
    outcome = lead > noise * _LOGITS[step + at(1)]
    if outcome != (lead > noise * _LOGITS[step]):
        outcome = as_fraction(bits) < fermi(lead, noise)
    return outcome
