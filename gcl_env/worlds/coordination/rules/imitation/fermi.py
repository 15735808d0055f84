"""The Fermi rule, by which an agent copies a neighbor."""

import math
from typing import Any

from gcl_env.core.kernels.compiling import inlined


@inlined
def fermi(lead: Any, noise: float) -> Any:
    """The probability of copying a neighbor whose payoff is `lead` above one's own (Eq. 6).

    W = 1 / (1 + exp(-(E_j - E_i) / K)); for K = 0, exactly when E_j > E_i.
    """
    if noise == 0:
        return 1.0 if lead > 0 else 0.0
    return 1 / (1 + math.exp(-min(max(lead / noise, -700.0), 100.0)))  # Bounded against overflow.
