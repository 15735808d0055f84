"""From observations to FALCON's state: values in [0, 1], each channel followed by its complement."""

from collections.abc import Sequence

import numpy as np
from gymnasium.spaces import Box

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Floats, unsigned
from gcl_env.core.kernels.compiling import inlined
from gcl_env.core.trial_view import Channel, Table, row_type

INPUT = row_type(column=np.int64, low=np.float64, span=np.float64, complement=np.bool_)


def widths(channels: Sequence[Channel]) -> list[int]:
    """The inputs that each channel takes up. A one-hot channel has a constant sum, so it needs no complement."""
    return [channel.size * (1 if channel.one_hot else 2) for channel in channels]


def bounds_of(space: object) -> tuple[Floats, Floats]:
    # Some envs write "no bound" as the largest float32.
    if not (isinstance(space, Box) and (np.abs([space.low, space.high], dtype=float) < 1e38).all()):
        raise InputError(
            f"falcon needs observations in a bounded Box, not {space}: give the env bounds with a wrapper "
            "such as Gymnasium's TransformObservation"
        )
    return space.low.ravel().astype(float), space.high.ravel().astype(float)


def inputs_of(channels: Sequence[Channel], low: Floats, high: Floats) -> Table:
    """For each value of the state, where it comes from."""
    inputs, first = [], 0
    for channel in channels:
        for complement in [False] if channel.one_hot else [False, True]:
            inputs += [(c, low[c], high[c] - low[c] or 1, complement) for c in range(first, first + channel.size)]
        first += channel.size
    return np.array(inputs, INPUT)


@inlined
def encode(inputs: Table, observation: Floats, state: Floats) -> None:
    for row in range(len(inputs)):
        source = inputs[row]
        x = unit(observation[unsigned(source.column)], source.low, source.span)
        state[row] = 1 - x if source.complement else x


@inlined
def unit(value: float, low: float, span: float) -> float:
    """A value scaled from its range to [0, 1], and clipped."""
    return min(max((value - low) / span, 0.0), 1.0)
