"""What the built-in learners and their parts have in common."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from gcl_env.chance import Chance
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.actions import are_actions, checked_actions
from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.memory import Memory
from gcl_env.core.options import Configured
from gcl_env.worlds.coordination.view.population import SocietySpec, SocietyView


class LearnerBase(Configured):
    """A learner or a part of one: declared options, the episode's spec, and randomness from the runs' seeds."""

    envs: ClassVar[tuple[str, ...]] = ("coordination",)

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        self.spec, self.chance = spec, Chance(seeds)

    def learn(self, view: SocietyView) -> None:
        pass

    def checked_n_actions(self, view: SocietyView) -> int:
        """The number of actions, once it is sure that what was learned since `reset` fits this view."""
        if view.spec.n_actions != self.spec.n_actions:
            raise InputError(f"{self.name} was reset for {self.spec.n_actions} actions, not {view.spec.n_actions}")
        return self.spec.n_actions

    def checked_ballots(self, ballots: Any, count: int, view: SocietyView) -> Ints:
        """Ballots index arrays in kernels, and may come from a user's part."""
        if are_actions(ballots, count, view.spec.n_actions):
            return ballots
        return checked_actions(ballots, count, view.spec.n_actions, f"ballot {{}} given to {self.name}".format)

    def table(self, memory: Memory, view: SocietyView) -> Any:
        """A memory's table for a kernel, once it is sure that the view's actions fit it."""
        self.checked_n_actions(view)
        return memory.padded(view)

    if not TYPE_CHECKING:  # Type checkers would take any attribute for granted.

        def __getattr__(self, name: str) -> object:
            if "chance" in vars(self):
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            raise _NotReset(f"{self.name} has not been reset, so it has no {name}: call reset(spec, seeds) first")


class _NotReset(InputError, AttributeError):
    pass
