"""Rules that go with the neighbors."""

import numpy as np

from gcl_env.core.kernels.arrays import NONE, Ints
from gcl_env.core.memory import AgentMemory
from gcl_env.core.options import option
from gcl_env.worlds.coordination.view.population import SocietyView
from learners.base import LearnerBase
from learners.classic.counting import count_actions
from learners.collective_q.voting import plurality
from learners.sampling import softmax_choice


class LocalMajority(LearnerBase):
    """Plays the most common behavior among its neighbors: the paper's method without reinforcement learning."""

    batched = keeps_consensus = True

    def act(self, view: SocietyView) -> Ints:
        seen, weights = view.neighbor_behavior, None
        if view.spec.in_pairs:  # The last partner is the only neighbor that it knows of.
            seen, weights = np.maximum(seen, 0), view.link_played.astype(np.float64)
        keys = self.chance.key_source(view, "majority")
        return plurality(view, seen, weights, view.behavior, keys)


class TitForTat(LearnerBase):
    """Plays what a random neighbor last played, so it defects as often as its neighbors did."""

    batched = True

    def act(self, view: SocietyView) -> Ints:
        if view.spec.in_pairs:  # Only the link to its last partner shows an action.
            seen = np.full(view.n_agents, NONE)
            seen[view.owner[view.link_played]] = view.neighbor_played[view.link_played]
        else:
            link = view.offsets[:-1] + self.chance.integers(view, "neighbor", view.degree)
            seen = np.append(view.neighbor_played, NONE)[np.where(view.degree > 0, link, -1)]
        return np.where(seen == NONE, view.behavior, seen)


class GeneralizedMajority(LearnerBase):
    """Plays an action with probability proportional to exp(2 · beta · its share among the neighbors' behaviors).

    With two actions this is Delgado's rule: switch with probability 1 / (1 + exp(-2 beta (2x - 1))), x being the
    share of neighbors in the other state.
    """

    batched = True

    beta: float = option(10.0, "how strictly the majority is followed", gt=0)

    def act(self, view: SocietyView) -> Ints:
        counts = AgentMemory(view.spec.n_actions).padded(view)
        count_actions(counts, view.offsets, view.neighbor_behavior, None)
        n_seen = counts[:, : view.n_agents].sum(axis=0) if view.spec.in_pairs else view.degree
        shares = counts[:, : view.n_agents] / np.maximum(n_seen, 1)
        choice = softmax_choice(shares, 1 / (2 * self.beta), self.chance.uniform(view, "action"))
        return np.where(n_seen > 0, choice, view.behavior)
