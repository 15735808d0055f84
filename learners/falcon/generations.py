"""The coordination world as a task of trials: each generation is a trial of one step."""

from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from gcl_env.core.kernels.arrays import NONE
from gcl_env.core.trial_view import SITUATION, Channel, TrialSpec, TrialView
from gcl_env.worlds.coordination.view.population import SocietySpec, SocietyView


class GenerationsAsTrials:
    """Translates a society's views. The reward is the mean over an agent's links, which has a known range."""

    def __init__(self, society: SocietySpec) -> None:
        space: Any = society.without_events().observation_space
        self.spec = TrialSpec(
            society.env, space, Discrete(society.n_actions), (Channel("observation", space.shape[0]),)
        )
        self._last: tuple[SocietyView, TrialView] | None = None

    def __call__(self, view: SocietyView) -> TrialView:
        if not self._last or view is not self._last[0]:  # A view is learned from, and then acted on.
            self._last = view, self._translated(view)
        return self._last[1]

    def _translated(self, view: SocietyView) -> TrialView:
        situation = np.zeros(view.n_agents, SITUATION)
        situation["run"], situation["number"], situation["trial"] = view.run, view.number, view.generation - 1
        situation["played"], situation["reward"] = view.played, view.reward / np.maximum(view.games_played, 1)
        situation["acts"], situation["truncated"] = not view.done, view.played != NONE
        legal = np.ones((view.n_agents, self.spec.n_actions), np.bool_)
        return TrialView(self.spec, situation, view.observations, legal, view.done)
