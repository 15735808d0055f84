"""TD-FALCON, with the attention and imitation of memetic agents."""

from learners.falcon.attention import Attention
from learners.falcon.imitation import Imitation
from learners.falcon.learner import Falcon
from learners.falcon.saving import SavedAgent
from learners.falcon.team import Team

__all__ = ["Attention", "Falcon", "Imitation", "SavedAgent", "Team"]
