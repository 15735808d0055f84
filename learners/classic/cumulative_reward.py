"""The rule of Shoham and Tennenholtz (1997)."""

from collections.abc import Sequence

import numpy as np

from gcl_env.config.options import option
from gcl_env.coordination.view.population import SocietySpec, SocietyView
from gcl_env.kernels.arrays import NONE, Floats, Ints, at
from gcl_env.kernels.compiling import kernel
from learners.base import Rule
from learners.kernels.ties import best_actions


class HighestCumulativeReward(Rule):
    """Keeps its behavior unless another action has earned strictly more over its last rounds."""

    batched = True

    memory: int = option(5, "rounds that are remembered", ge=1, le=100_000)

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        # By slot and agent. Round t takes the slot t modulo `memory`.
        self.played, self.reward = np.zeros((self.memory, 0), np.int32), np.zeros((self.memory, 0))
        self.rounds = 0
        self._earned = np.zeros((spec.n_actions, 0))

    def act(self, view: SocietyView) -> Ints:
        self._earned = self.widened(self._earned, view.n_agents, view)
        _add_up(self._earned, self.played[: self.rounds], self.reward[: self.rounds])
        return best_actions(self._earned, view.behavior, self.chance.keys(view, "action"))

    def learn(self, view: SocietyView) -> None:
        self.played = self.widened(self.played, view.n_agents, view, fill=NONE)
        self.reward = self.widened(self.reward, view.n_agents, view)
        slot = self.rounds % self.memory
        self.played[slot, : view.n_agents] = view.played
        self.reward[slot, : view.n_agents] = view.spec.in_units(view.reward)
        self.rounds += 1


@kernel
def _add_up(earned: Floats, played: Ints, reward: Floats) -> None:
    earned[:] = 0
    for slot in range(len(played)):
        for agent in range(min(played.shape[1], earned.shape[1])):
            if played[slot, agent] != NONE:
                earned[at(played[slot, agent]), agent] += reward[slot, agent]
