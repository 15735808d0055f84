"""Learners that know the game, and reply to a belief about what their neighbors play."""

from collections.abc import Sequence

import numpy as np

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Floats, Ints
from gcl_env.core.kernels.compiling import kernel
from gcl_env.core.memory import AgentMemory
from gcl_env.worlds.coordination.view.population import SocietySpec, SocietyView
from learners.base import LearnerBase
from learners.classic.counting import count_actions
from learners.collective_q.ties import best_actions
from learners.roles import learns_each_role_apart


class _BestReply(LearnerBase):
    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        if spec.game is None:
            raise InputError(f"{self.name} needs a payoff matrix, which this game lacks or private_labels hide")
        self.actions_alike = spec.treats_actions_alike
        self.game = spec.game if self.actions_alike else spec.in_units(spec.game)
        self.counts = AgentMemory(spec.n_actions)

    def count(self, counts: Floats, view: SocietyView) -> None:
        """A neighbor's last action counts as much as its link weighs."""
        count_actions(counts, view.offsets, view.neighbor_played, view.link_weight if view.spec.weighted else None)

    def reply(self, counts: Floats, view: SocietyView) -> Ints:
        """The action that pays most against the actions counted."""
        if self.actions_alike:  # Then only what a match adds to a mismatch matters, and ties stay exact.
            worth = counts * np.sign(self.game[0, 0] - self.game[0, -1])
        else:
            worth = _payoffs_against(counts, self.game)
        return best_actions(worth, view.behavior, self.chance.key_source(view, "reply"))


@learns_each_role_apart
class BestResponse(_BestReply):
    """Plays the best reply to what its neighbors played in the last round."""

    batched = True

    def act(self, view: SocietyView) -> Ints:
        counts = self.table(self.counts, view)
        counts[:] = 0
        self.count(counts, view)
        return self.reply(counts, view)


@learns_each_role_apart
class FictitiousPlay(_BestReply):
    """Plays the best reply to all the actions that it has ever seen its neighbors play."""

    batched = True

    def act(self, view: SocietyView) -> Ints:
        return self.reply(self.table(self.counts, view), view)

    def learn(self, view: SocietyView) -> None:
        self.count(self.table(self.counts, view), view)


@kernel
def _payoffs_against(counts: Floats, game: Floats) -> Floats:
    worth = np.zeros_like(counts)
    for other in range(len(game)):
        for agent in range(counts.shape[1]):
            if counts[other, agent]:
                for own in range(len(game)):
                    worth[own, agent] += counts[other, agent] * game[own, other]
    return worth
