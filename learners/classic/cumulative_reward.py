"""The rule of Shoham and Tennenholtz (1997)."""

from collections.abc import Sequence

import numpy as np

from gcl_env.core.kernels.arrays import NONE, Floats, Ints, unsigned
from gcl_env.core.kernels.compiling import kernel
from gcl_env.core.memory import AgentMemory
from gcl_env.core.options import option
from gcl_env.worlds.coordination.view.population import SocietySpec, SocietyView
from learners.base import LearnerBase
from learners.collective_q.ties import best_actions
from learners.roles import learns_each_role_apart


@learns_each_role_apart
class HighestCumulativeReward(LearnerBase):
    """Keeps its behavior unless another action has earned strictly more over its last rounds."""

    batched = True

    memory: int = option(5, "rounds that are remembered", ge=1, le=100_000)

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        # Round t takes the slot t modulo `memory`.
        self.played, self.reward = AgentMemory(self.memory, dtype=np.int32, fill=NONE), AgentMemory(self.memory)
        self.rounds = 0
        self._earned = AgentMemory(spec.n_actions)

    def act(self, view: SocietyView) -> Ints:
        earned = self.table(self._earned, view)
        _add_up(earned, self.played.padded(view)[: self.rounds], self.reward.padded(view)[: self.rounds], view.n_agents)
        return best_actions(earned, view.behavior, self.chance.key_source(view, "action"))

    def learn(self, view: SocietyView) -> None:
        self.checked_n_actions(view)
        slot = self.rounds % self.memory
        self.played.of(view)[slot], self.reward.of(view)[slot] = view.played, view.spec.in_units(view.reward)
        self.rounds += 1


@kernel
def _add_up(earned: Floats, played: Ints, reward: Floats, n_agents: int) -> None:
    earned[:] = 0
    for slot in range(len(played)):
        for agent in range(n_agents):
            if played[slot, agent] != NONE:
                earned[unsigned(played[slot, agent]), agent] += reward[slot, agent]
