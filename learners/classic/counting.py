"""Counting the actions on each agent's links."""

from gcl_env.core.kernels.arrays import NONE, Floats, Ints, links_of, unsigned
from gcl_env.core.kernels.compiling import kernel


@kernel
def count_actions(counts: Floats, offsets: Ints, per_link: Ints) -> None:
    """Add the actions on each agent's links to `counts[action, agent]`."""
    for agent in range(len(offsets) - 1):
        for link in links_of(offsets, agent):
            if per_link[link] != NONE:
                counts[unsigned(per_link[link]), agent] += 1
