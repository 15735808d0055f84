"""What a world needs from a network."""

from abc import ABC, abstractmethod

from gcl_env.arrays import Floats
from gcl_env.coordination.graph import Graph
from gcl_env.options import Configured


class Network(Configured, ABC):
    """A source of graphs."""

    @abstractmethod
    def draw(self, seed: int) -> Graph: ...

    @property
    @abstractmethod
    def expected_size(self) -> tuple[int, int]:
        """The number of agents and the expected number of edges."""

    def positions(self) -> Floats | None:
        """Where pictures should put the nodes, within [-1, 1]², if the network has a natural shape."""
        return None
