"""What a learner is."""

from collections.abc import Sequence
from typing import Any, Protocol


class Learner(Protocol):
    """A learner for a whole population, on the array view.

    By default each run gets an instance of its own. A class that keeps the runs of `view.run` apart, and takes
    each run's randomness from that run's seed, may set `batched = True` to be handed many runs at once.
    A class may name the worlds it can play in `envs`, and add arrays to the results with `records()`.
    Where agents or links may leave, it must keep what it knows in `AgentMemory` and `LinkMemory`, or cope in some other
    way, and say so with `handles_turnover = True`.
    `seat(engine)`, if it has one, is called before `reset`; mixed societies use it.
    """

    def reset(self, spec: Any, seeds: Sequence[int]) -> None:
        """Forget everything, and prepare for one run per seed."""

    def act(self, view: Any) -> Any:
        """One action for each agent of the view."""

    def learn(self, view: Any) -> None:
        """Learn from the view that the actions led to."""


def is_batched(holder: Any) -> bool:
    """Whether its own class says so. A subclass may add state that runs would share, so it must say so anew."""
    return "batched" in vars(type(holder)) and bool(holder.batched)
