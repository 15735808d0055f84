"""The means with which `check_learner` tries a learner."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from gcl_env.agents.loading import LearnerSource
from gcl_env.agents.loop import play
from gcl_env.agents.protocol import Learner
from gcl_env.agents.sharing import SharingError
from gcl_env.agents.turnover import TurnoverError
from gcl_env.core.engine import Engine
from gcl_env.core.view import View
from gcl_env.core.world import World

SEEDS = [11, 12, 13]

Trace = list[tuple[Any, list[Any]]]
"""Each view of a run with the actions chosen on it."""


class LearnerCheckError(AssertionError):
    """A learner broke the contract. `check` names the part."""

    def __init__(self, check: str, problem: str) -> None:
        super().__init__(f"{check}: {problem}")
        self.check = check


@dataclass
class Probe:
    source: LearnerSource
    world_class: type[World]
    options: dict[str, Any]
    local: bool
    """Whether the learner claims to act on what its agents may know alone."""

    def world(self, **changes: object) -> Any:
        """A small world with the user's options, and then these."""
        return self.world_class.without_idle_options(self.world_class.small | self.options | changes)[0]

    def trace(self, engine: Engine, seeds: Sequence[int] = SEEDS[:1], learner: Learner | None = None) -> Trace:
        """Let a fresh learner play an engine that was reset with these seeds."""
        tracer = _Tracer(learner or self.source.build())
        play(engine, tracer, seeds)
        return tracer.trace

    def must_survive(self, check: str, world: World) -> Trace:
        with _as_failure_of(check):
            return self.trace(world.start(SEEDS[:1]))


class _Tracer:
    """Stands between the loop and a learner, and notes what passes."""

    def __init__(self, learner: Learner) -> None:
        self.learner, self.trace = learner, Trace()

    def act(self, view: View) -> Any:
        actions = self.learner.act(view)
        self.trace.append((view, actions.tolist() if hasattr(actions, "tolist") else deepcopy(actions)))
        return actions

    def __getattr__(self, name: str) -> Any:
        return getattr(self.learner, name)


@contextmanager
def _as_failure_of(check: str) -> Iterator[None]:
    try:
        yield
    except (SharingError, TurnoverError):
        raise
    except Exception as error:
        raise LearnerCheckError(check, f"{type(error).__name__}: {error}") from error
