"""Drawing actions from probabilities. Tables are by action and chooser, with one draw in [0, 1) for each chooser."""

import numpy as np

from gcl_env.arrays import Floats, Ints
from gcl_env.compiling import kernel


def softmax_choice(values: Floats, temperature: float, draws: Floats) -> Ints:
    """Action a with probability proportional to exp(values[a] / temperature)."""
    weights = values - values.max(axis=0)
    with np.errstate(over="ignore"):
        weights /= temperature
    return weighted_choice(np.exp(weights, out=weights), draws)


@kernel
def weighted_choice(weights: Floats, draws: Floats) -> Ints:
    """Action a with probability proportional to weights[a]."""
    remaining, choice = np.zeros(len(draws)), np.zeros(len(draws), np.int32)
    for action in range(len(weights)):
        for chooser in range(len(draws)):
            remaining[chooser] += weights[action, chooser] * draws[chooser]
    for action in range(len(weights) - 1):
        for chooser in range(len(draws)):
            remaining[chooser] -= weights[action, chooser]
            choice[chooser] += remaining[chooser] >= 0
    return choice
