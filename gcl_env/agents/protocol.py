"""What a learner is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from gcl_env.core.engine import Engine
from gcl_env.core.records import Records
from gcl_env.core.stats.measures import Measure
from gcl_env.core.view import Spec, View

Value = TypeVar("Value")


class Learner(Protocol):
    """A learner for a whole population, on the array view. It may also have any of the `Hooks`."""

    def reset(self, spec: Spec, seeds: Sequence[int]) -> None:
        """Forget everything, and prepare for one run per seed."""

    def act(self, view: View) -> Any:
        """One action for each agent of the view."""

    def learn(self, view: View) -> None:
        """Learn from the view that the actions led to."""


class _Hook(Generic[Value]):
    """RL code uses some of these names for other things. What does not `fit` counts as left out."""

    def __init__(self, default: Value, inherited: bool = True, fits: Callable[[object], bool] = lambda _: True) -> None:
        self.default, self.inherited, self.fits = default, inherited, fits

    def __set_name__(self, kind: type, name: str) -> None:
        self.name = name

    def __get__(self, hooks: "Hooks", kind: type) -> Value:
        holder = hooks.holder
        if not (self.inherited or self.name in vars(holder if isinstance(holder, type) else type(holder))):
            return self.default
        held = getattr(holder, self.name, self.default)
        return held if self.fits(held) else self.default


def _are_names(value: object) -> bool:
    return isinstance(value, list | tuple) and {type(each) for each in value} == {str}


@dataclass
class Hooks:
    """All else that a learner, its class or one of its parts may have, with what holds if it is left out.

    Users' classes inherit from nothing, so these are read through here, as in `Hooks(learner).batched`. A subclass may
    add state or act in its own way, so it must repeat those that are not `inherited`.
    """

    holder: object

    envs = _Hook[Sequence[str] | None](None, fits=_are_names)
    """The worlds that it can play."""
    live_client = _Hook(False)
    """Whether it asks something outside the program. It then stays in one process, and is not checked for sharing."""
    handles_turnover = _Hook[bool | None](None)
    """Whether its memory stays right where agents or links leave. turnover.py says what holds for a subclass."""
    keeps_consensus = _Hook(False, inherited=False)
    """Whether agents who all have one behavior go on playing it, which `until="absorbed"` needs."""
    batched = _Hook[bool | Mapping[str, int]](False, inherited=False)
    """Whether it can play many runs at once: it keeps those of `view.run` apart, and draws from each one's seed.
    In place of True, a dict gives the most runs that it wants at once in some worlds."""
    arrives_trained = _Hook[bool | None](None)
    """Whether it holds numbers that were fitted before the run. A scoreboard says so."""
    records = _Hook[Callable[[], Records] | None](None, fits=callable)
    """Gives arrays to add to the results, after the last step."""
    record_meanings = _Hook[Mapping[str, Mapping[str, object] | Measure]]({})
    """Declares some of those as measures."""
    seat = _Hook[Callable[[Engine], None] | None](None, fits=callable)
    """Is called before `reset`. Mixed societies use it."""
    play_unwatched = _Hook[Callable[[Engine], None] | None](None, inherited=False, fits=callable)
    """May play the runs in a faster way, if nobody needs to see each step."""

    tuning_bounds = _Hook[Mapping[str, tuple[float, float]]]({})
    """For `evolve`: by option, the least and the greatest value of its numbers."""
    options_by_run = _Hook[Sequence[str]](())
    """For `evolve`: options that also take an array with a row for each run, so that many mutants play in one batch."""


def is_batched(holder: object) -> bool:
    return bool(Hooks(holder).batched)
