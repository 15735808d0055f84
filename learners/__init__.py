"""Decision rules. They see a world only through its public view, as anyone else's learner does."""

from learners.baselines import Follower, Random
from learners.cascade import Cascade
from learners.classic.best_reply import BestResponse, FictitiousPlay
from learners.classic.cumulative_reward import HighestCumulativeReward
from learners.classic.independent_q import IndependentQ, WolfPhc
from learners.classic.majority import GeneralizedMajority, LocalMajority
from learners.classic.naming import BoundedMemory, NamingGame
from learners.collective_q import CollectiveQ
from learners.collective_q.exploration import Boltzmann, EpsilonGreedy, Exploration, GlobalExploration, LocalExploration
from learners.collective_q.q_values import NeighborQ
from learners.collective_q.voting import Vote
from learners.falcon import Falcon
from learners.minefield.steering import SteerAndAvoid
from learners.minefield.tabular_q import TabularQ

__all__ = [
    "BestResponse",
    "Boltzmann",
    "BoundedMemory",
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
    "NamingGame",
    "NeighborQ",
    "Random",
    "SteerAndAvoid",
    "TabularQ",
    "Vote",
    "WolfPhc",
]
