"""Rules that learn nothing."""

from typing import Any

import numpy as np

from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.options import option
from gcl_env.worlds.coordination.view.population import SocietyView
from learners.base import LearnerBase
from learners.minefield.choosing import greedy


class Follower(LearnerBase):
    """Plays its own behavior, which leaves imitation and reproduction to do all the work."""

    batched = keeps_consensus = True

    def act(self, view: SocietyView) -> Ints:
        return view.behavior


class Always(LearnerBase):
    """Always plays one action. Unlike a zealot, it may be replaced by another learner."""

    batched = True

    action: int = option(0, "the action that it plays", ge=0)

    def act(self, view: SocietyView) -> Ints:
        return np.full(view.n_agents, self.action, np.int32)


class Random(LearnerBase):
    """Plays uniformly at random, among the legal actions."""

    envs = ("coordination", "minefield", "shooter", "outside")
    batched = True

    def act(self, view: Any) -> Ints:
        if view.spec.env == "coordination":
            return self.chance.integers(view, "action", view.spec.n_actions)
        return greedy(np.zeros(view.action_mask.shape), view, self.chance)
