"""The learner of Bao, Wuyun and Banzhaf (2018), Algorithm 2."""

from collections.abc import Sequence
from functools import partial

from gcl_env.agents.protocol import is_batched
from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.options import part
from gcl_env.worlds.coordination.view.population import SocietySpec, SocietyView
from learners.base import LearnerBase
from learners.collective_q.exploration import EXPLORATIONS, Exploration
from learners.collective_q.q_values import VALUES, NeighborQ
from learners.collective_q.voting import VOTES, Vote
from learners.roles import learns_each_role_apart


@learns_each_role_apart
class CollectiveQ(LearnerBase):
    """Learns a best response to each neighbor, and plays the action that wins a vote among those responses."""

    values: NeighborQ = part("neighbor_q", "how the ballot for each neighbor is learned", VALUES)
    exploration: Exploration = part("local", "when a choice is replaced by another", EXPLORATIONS)
    voting: Vote = part("majority", "how the ballots become one action", VOTES)

    @property
    def batched(self) -> bool:
        return all(map(is_batched, self._parts))

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        for held in self._parts:
            held.reset(spec, seeds)

    def act(self, view: SocietyView) -> Ints:
        ballots = self.values.ballots(view)
        ballots = self.exploration.vary_ballots(ballots, view.offsets, partial(self.values.values, view), view)
        return self.exploration.vary_outcome(self.voting.decide(ballots, view), view)

    def learn(self, view: SocietyView) -> None:
        for held in self._parts:
            held.learn(view)

    @property
    def _parts(self) -> tuple[LearnerBase, ...]:
        return self.values, self.exploration, self.voting
