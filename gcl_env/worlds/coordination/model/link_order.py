"""The order of the links that an agent gains at one moment. Any fixed order would leak node numbers into play."""

from typing import Any

import numpy as np

from gcl_env.chance import KeySource, fork, key_of, take_one
from gcl_env.core.kernels.arrays import Ints, unsigned
from gcl_env.core.kernels.compiling import brief_kernel


@brief_kernel
def shuffle_new_links(column: Any, owner: Ints, offsets: Ints, source: KeySource) -> None:
    """Shuffle each agent's part of `column`. It lists the new links by rising `owner`, and `offsets` counts them."""
    first = 0
    for end in range(1, len(owner) + 1):
        if end == len(owner) or owner[end] != owner[first]:
            agent = np.int64(owner[first])
            if end - first > 1:
                # With the degree in the key, an agent that gains links twice in a generation draws twice.
                key, own = (
                    fork(key_of(source, agent), offsets[unsigned(agent + 1)] - offsets[unsigned(agent)]),
                    column[first:end],
                )
                for left in range(end - first, 1, -1):
                    take_one(own, left, key)
            first = end
