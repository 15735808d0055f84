"""Decision rules. They see a world only through its public view, as anyone else's learner does."""

from learners.baselines import Follower, Random
from learners.best_reply import BestResponse, FictitiousPlay
from learners.cascade import Cascade
from learners.collective_q import CollectiveQ
from learners.cumulative_reward import HighestCumulativeReward
from learners.exploration import Boltzmann, EpsilonGreedy, Exploration, GlobalExploration, LocalExploration
from learners.falcon import Falcon
from learners.independent_q import IndependentQ, WolfPhc
from learners.majority import GeneralizedMajority, LocalMajority
from learners.neighbor_q import NeighborQ
from learners.steering import SteerAndAvoid
from learners.tabular_q import TabularQ
from learners.voting import Vote

__all__ = [
    "BestResponse",
    "Boltzmann",
    "Cascade",
    "CollectiveQ",
    "EpsilonGreedy",
    "Exploration",
    "Falcon",
    "FictitiousPlay",
    "Follower",
    "GeneralizedMajority",
    "GlobalExploration",
    "HighestCumulativeReward",
    "IndependentQ",
    "LocalExploration",
    "LocalMajority",
    "NeighborQ",
    "Random",
    "SteerAndAvoid",
    "TabularQ",
    "Vote",
    "WolfPhc",
]
