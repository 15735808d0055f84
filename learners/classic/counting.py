"""Counting the actions on each agent's links."""

from gcl_env.core.kernels.arrays import NONE, Floats, Ints, links_of, unsigned
from gcl_env.core.kernels.compiling import kernel
from gcl_env.worlds.coordination.model.weights import weighted


@kernel
def count_actions(counts: Floats, offsets: Ints, per_link: Ints, weight: Floats | None) -> None:
    """Add the actions on each agent's links to `counts[action, agent]`. No weights means 1 each."""
    for agent in range(len(offsets) - 1):
        for link in links_of(offsets, agent):
            if per_link[link] != NONE:
                counts[unsigned(per_link[link]), agent] += weighted(1.0, weight, link)
