"""What a learner is."""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Protocol

from gcl_env.core.engine import Engine
from gcl_env.core.records import Records


class Learner(Protocol):
    """A learner for a whole population, on the array view. It may also have any of the `Extras`."""

    def reset(self, spec: Any, seeds: Sequence[int]) -> None:
        """Forget everything, and prepare for one run per seed."""

    def act(self, view: Any) -> Any:
        """One action for each agent of the view."""

    def learn(self, view: Any) -> None:
        """Learn from the view that the actions led to."""


class Extras:
    """All else that the loop looks for on a learner, with what holds if it is left out."""

    envs: Sequence[str] | None = None
    """The worlds that it can play."""
    live_client: bool = False
    """Whether it asks something outside the program. It then stays in one process, and is not checked for sharing."""
    handles_turnover: bool = False
    """Whether its memory stays right where agents or links leave, as `AgentMemory` and `LinkMemory` do."""
    keeps_consensus: bool = False
    """Whether agents who all have one behavior go on playing it, which `until="absorbed"` needs."""
    batched: bool = False
    """Whether it can play many runs at once: it keeps those of `view.run` apart, and draws from each one's seed."""
    runs_per_batch: Mapping[str, int] = MappingProxyType({})
    """By world, the most that it wants at once."""
    records: Callable[[], Records] | None = None
    """Gives arrays to add to the results, after the last step."""
    record_meanings: Mapping[str, Mapping[str, Any]] = MappingProxyType({})
    """Declares some of those as measures."""
    seat: Callable[[Engine], None] | None = None
    """Is called before `reset`. Mixed societies use it."""
    play_unwatched: Callable[[Engine], None] | None = None
    """May play the runs in a faster way, if nobody needs to see each step."""


def extra(learner: object, name: str) -> Any:
    """One of the `Extras`. RL code uses some of their names for other things, which do not count."""
    held = getattr(learner, name, default := getattr(Extras, name))
    if name in ("batched", "keeps_consensus", "play_unwatched") and name not in vars(type(learner)):
        return default  # A subclass may add state, or act in its own way, so it must say these anew.
    if name == "envs":
        return held if isinstance(held, list | tuple) and {type(env) for env in held} == {str} else default
    return held if default is not None or callable(held) else default


def is_batched(holder: object) -> bool:
    return bool(extra(holder, "batched"))
