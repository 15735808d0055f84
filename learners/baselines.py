"""Rules that learn nothing."""

from gcl_env.arrays import Ints
from gcl_env.coordination.view import View
from learners.base import Rule


class Follower(Rule):
    """Plays its own behavior, which leaves imitation and reproduction to do all the work."""

    batched = True

    def act(self, view: View) -> Ints:
        return view.behavior


class Random(Rule):
    """Plays uniformly at random."""

    batched = True

    def act(self, view: View) -> Ints:
        return self.chance.integers(view, "action", view.spec.n_actions)
