"""The coordination world as a task of trials: each generation is a trial of one step."""

from typing import Any

import numpy as np

from gcl_env.core.trial_view import SITUATION, Channel, TrialSpec, TrialView
from gcl_env.kernels.arrays import NONE


class GenerationsAsTrials:
    """Translates a society's views. The reward is the mean over an agent's links, which has a known range."""

    def __init__(self, society: Any) -> None:
        space = society.observation_space
        self.spec = TrialSpec(society.env, space, society.action_space, (Channel("observation", space.shape[0]),))
        self.reward_range = society.payoff_range

    def __call__(self, view: Any) -> TrialView:
        situation = np.zeros(view.n_agents, SITUATION)
        situation["run"], situation["number"], situation["trial"] = view.run, view.number, view.generation - 1
        # Links to newborns have not been played on.
        links_played = np.bincount(view.owner, view.neighbor_played != NONE, view.n_agents)
        situation["played"], situation["reward"] = view.played, view.reward / np.maximum(links_played, 1)
        situation["acts"], situation["truncated"] = not view.done, view.played != NONE
        legal = np.ones((view.n_agents, self.spec.n_actions), np.bool_)
        return TrialView(self.spec, situation, view.observations, legal, view.done)
