"""A society without a network."""

import numpy as np

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.options import option
from gcl_env.networks.base import Network
from gcl_env.networks.graph import Graph
from gcl_env.networks.limits import MAX_AGENTS


class WellMixed(Network):
    """For encounters in pairs: anyone may meet anyone, and no table of all pairs is stored."""

    is_well_mixed = True

    n: int = option(100, "number of agents", ge=1, le=MAX_AGENTS)

    @property
    def expected_size(self) -> tuple[int, int]:
        return self.n, 0

    def draw(self, seed: int) -> Graph:
        """Each agent gets one link, a loop, which stands for whoever it meets."""
        return Graph(np.arange(self.n + 1), np.arange(self.n, dtype=np.uint32), range(self.n))

    def positions(self) -> Floats:
        """A sunflower's spiral, which fills a disk evenly."""
        radius, angle = np.sqrt((np.arange(self.n) + 0.5) / self.n), np.arange(self.n) * np.pi * (3 - np.sqrt(5))
        return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
