"""Choosing a few of many points or frames."""

import numpy as np

from gcl_env.core.kernels.arrays import Ints


def spread(count: int, most: int) -> Ints:
    """All indices below `count` or, if they are too many, an even choice that has the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
