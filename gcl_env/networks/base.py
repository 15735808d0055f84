"""What a world needs from a network."""

from abc import ABC, abstractmethod

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.options import Configured
from gcl_env.networks.graph import Graph


class Network(Configured, ABC):
    """A source of graphs."""

    is_well_mixed = False

    @abstractmethod
    def draw(self, seed: int) -> Graph: ...

    @property
    @abstractmethod
    def expected_size(self) -> tuple[int, int]:
        """The number of agents and the expected number of edges."""

    def positions(self) -> Floats | None:
        """Where pictures should put the nodes, within [-1, 1]², if the network has a natural shape."""
        return None
