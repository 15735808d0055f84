"""Drawing actions from probabilities. Tables are by action and chooser, with one draw in [0, 1) for each chooser."""

import numpy as np

from gcl_env.core.kernels.arrays import Bools, Floats, Ints, unsigned
from gcl_env.core.kernels.compiling import kernel

BLOCK = 2048
"""Choosers that are handled at a time, few enough to stay in the cache."""


def softmax_choice(values: Floats, temperature: float, draws: Floats) -> Ints:
    """Action a with probability proportional to exp(values[a] / temperature)."""
    weights = values - values.max(axis=0)
    with np.errstate(over="ignore"):
        weights /= temperature
    return weighted_choice(np.exp(weights, out=weights), draws)


@kernel
def weighted_choice(weights: Floats | Bools, draws: Floats) -> Ints:
    """Action a with probability proportional to weights[a]."""
    remaining, choice = np.zeros(len(draws)), np.zeros(len(draws), np.int32)
    for first in range(0, len(draws), BLOCK):
        block = range(unsigned(first), unsigned(min(first + BLOCK, len(draws))))
        for action in range(len(weights)):
            for chooser in block:
                remaining[chooser] += weights[action, chooser] * draws[chooser]
        for action in range(len(weights) - 1):
            for chooser in block:
                remaining[chooser] -= weights[action, chooser]
                choice[chooser] += remaining[chooser] >= 0
    return choice
