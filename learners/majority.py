"""Rules that go with the neighbors."""

from gcl_env.arrays import Ints
from gcl_env.coordination.view import View
from learners.base import Rule
from learners.ties import plurality


class LocalMajority(Rule):
    """Plays the most common behavior among its neighbors: the paper's method without reinforcement learning."""

    batched = True

    def act(self, view: View) -> Ints:
        keys = self.chance.keys(view, "majority")
        return plurality(view.offsets, view.neighbor_behavior, None, view.behavior, view.spec.n_actions, keys)
