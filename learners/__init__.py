"""Decision rules. They see a world only through its public view, as anyone else's learner does."""

from learners.baselines import Follower, Random
from learners.collective_q import CollectiveQ
from learners.exploration import Exploration, GlobalExploration, LocalExploration
from learners.majority import LocalMajority
from learners.neighbor_q import NeighborQ
from learners.voting import Vote

__all__ = [
    "CollectiveQ",
    "Exploration",
    "Follower",
    "GlobalExploration",
    "LocalExploration",
    "LocalMajority",
    "NeighborQ",
    "Random",
    "Vote",
]
