"""A hand-written player for the shooter, which shows how much there is to learn."""

import numpy as np

from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.trial_view import TrialView
from gcl_env.worlds.shooter.rules import FAR_RIGHT, UNSEEN
from learners.base import LearnerBase


class AimAndFire(LearnerBase):
    """Turns toward the enemy that is closest to its sights, and fires once it is in them. It searches to the right."""

    envs = ("shooter",)
    batched = True

    def act(self, view: TrialView) -> Ints:
        return np.minimum(view.observations[:, : UNSEEN + 1].argmax(axis=1), FAR_RIGHT)
