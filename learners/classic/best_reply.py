"""Learners that know the game, and reply to a belief about what their neighbors play."""

from collections.abc import Sequence

import numpy as np

from gcl_env.config.errors import InputError
from gcl_env.coordination.view.population import SocietySpec, SocietyView
from gcl_env.kernels.arrays import Floats, Ints
from gcl_env.kernels.compiling import kernel
from learners.base import Rule
from learners.kernels.tallies import count_actions
from learners.kernels.ties import best_actions


class _BestReply(Rule):
    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        if spec.game is None:
            raise InputError(f"{self.name} needs the payoff matrix, which private_labels hide in a game like this")
        self.actions_alike = spec.treats_actions_alike
        self.game = spec.game if self.actions_alike else spec.in_units(spec.game)
        self.counts = np.zeros((spec.n_actions, 0))  # By action and agent.

    def reply(self, view: SocietyView) -> Ints:
        """The action that pays most against the actions counted."""
        if self.actions_alike:  # Then only what a match adds to a mismatch matters, and ties stay exact.
            worth = self.counts * np.sign(self.game[0, 0] - self.game[0, -1])
        else:
            worth = _payoffs_against(self.counts, self.game)
        return best_actions(worth, view.behavior, self.chance.keys(view, "reply"))


class BestResponse(_BestReply):
    """Plays the best reply to what its neighbors played in the last round."""

    batched = True

    def act(self, view: SocietyView) -> Ints:
        self.counts = self.widened(self.counts, view.n_agents, view)
        self.counts[:] = 0
        count_actions(self.counts, view.offsets, view.neighbor_played)
        return self.reply(view)


class FictitiousPlay(_BestReply):
    """Plays the best reply to all the actions that it has ever seen its neighbors play."""

    batched = True

    def act(self, view: SocietyView) -> Ints:
        self.counts = self.widened(self.counts, view.n_agents, view)
        return self.reply(view)

    def learn(self, view: SocietyView) -> None:
        self.counts = self.widened(self.counts, view.n_agents, view)
        count_actions(self.counts, view.offsets, view.neighbor_played)


@kernel
def _payoffs_against(counts: Floats, game: Floats) -> Floats:
    worth = np.zeros_like(counts)
    for other in range(len(game)):
        for agent in range(counts.shape[1]):
            if counts[other, agent]:
                for own in range(len(game)):
                    worth[own, agent] += counts[other, agent] * game[own, other]
    return worth
