"""A hand-written rule for the minefield, which shows how much there is to learn."""

import numpy as np

from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.trial_view import TrialView
from gcl_env.worlds.minefield.rules.senses import AGENT_SONAR, BEARING, MINE_SONAR
from gcl_env.worlds.minefield.state import N_ACTIONS, N_HEADINGS
from learners.base import LearnerBase
from learners.minefield.choosing import greedy

_TURN = (np.arange(N_HEADINGS)[:, None] - (np.arange(N_ACTIONS) - 2)) % N_HEADINGS
_OFF_COURSE = np.minimum(_TURN, N_HEADINGS - _TURN)
"""By bearing and action: the eighths of a circle between the new heading and the target."""


class SteerAndAvoid(LearnerBase):
    """Heads as straight for the target as it can without stepping on an adjacent mine or agent."""

    envs = ("minefield",)
    batched = True

    def act(self, view: TrialView) -> Ints:
        seen = view.observations
        cost = _OFF_COURSE[seen[:, BEARING:AGENT_SONAR].argmax(axis=1)].astype(float)
        cost += 2 * N_HEADINGS * (seen[:, MINE_SONAR:BEARING] == 1)
        if seen.shape[1] > AGENT_SONAR:
            cost += N_HEADINGS * (seen[:, AGENT_SONAR:] == 1)
        return greedy(-cost, view, self.chance)
