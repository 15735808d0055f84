"""What the built-in learners and their parts have in common."""

from collections.abc import Sequence
from typing import Any, ClassVar

from gcl_env.chance import Chance
from gcl_env.coordination.view import Spec, View
from gcl_env.errors import InputError
from gcl_env.options import Configured


class Rule(Configured):
    """A learner or a part of one: declared options, the episode's spec, and randomness from the runs' seeds."""

    envs: ClassVar[tuple[str, ...]] = ("coordination",)
    spec: Spec
    chance: Chance

    def reset(self, spec: Spec, seeds: Sequence[int]) -> None:
        self.spec, self.chance = spec, Chance(seeds)

    def learn(self, view: View) -> None:
        pass

    def n_actions(self, view: View) -> int:
        """The number of actions, once it is sure that tables sized at `reset` fit this view."""
        if view.spec.n_actions != self.spec.n_actions:
            raise InputError(
                f"{self.name} was reset for {self.spec.n_actions} actions, but the view has {view.spec.n_actions}"
            )
        return self.spec.n_actions

    def __getattr__(self, name: str) -> Any:
        if name in ("spec", "chance"):
            raise InputError(f"{self.name} has not been reset: call reset(spec, seeds) first")
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
