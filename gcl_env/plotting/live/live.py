"""Runs that are played as far as a page asks for them."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from gcl_env.agents.loading import LearnerSource, distinct_labels, learner_source, registered
from gcl_env.agents.loop import prepare
from gcl_env.core.errors import InputError, shown
from gcl_env.core.seeds import checked_seed
from gcl_env.core.world import MOST_LEARNERS_WATCHED, World, world_class
from gcl_env.plotting.live.controls import group_of
from gcl_env.plotting.replay.page import frames_of, setting_of
from gcl_env.plotting.replay.recorded_run import RecordedRun, command_of

FRAMES_AT_A_TIME = 12


class LiveRun:
    """What `watch` plays, a few steps at a time."""

    def __init__(self, world: World, label: str, source: LearnerSource, seed: int) -> None:
        self.world, self.label, self.seeds = world, label, [seed]
        self.engine, self.learner = world.start(self.seeds), source.build()
        self.frame_recorder, self.recorder = world.frame_recorder(self.engine), world.recorder(self.engine)
        if not hasattr(self.frame_recorder, "renderer"):
            raise InputError(f"{world.result_class.env} gives only pictures, and has no live view: use gcl-env watch")
        self.engine.observers += [self.recorder, self.frame_recorder]
        prepare(self.engine, self.learner, self.seeds)

    def play_past(self, tick: int) -> float:
        """Play until some frames lie beyond the tick, and return the tick up to which all are known."""
        while not self.engine.done:
            frames = self.frame_recorder.frames()
            if len(frames) >= FRAMES_AT_A_TIME and (frames[-FRAMES_AT_A_TIME].tick or 0) > tick:
                return frames[-1].tick or 0
            self.learner.learn(self.engine.step(self.learner.act(self.engine.view)))
        return math.inf

    def recorded(self) -> RecordedRun:
        return RecordedRun(self.frame_recorder, self.world.result(self.label, self.seeds, self.recorder.records()))


class Explorer:
    """Turns what a page has chosen into runs.

    Shocks become the option `events`, and the runs are played again from their start. They are therefore the very runs
    of the command that the page shows, even if a shock changes what learners are told before their first step.
    """

    def __init__(self, env: str, learners: Sequence[Any], seed: int, options: dict[str, Any]) -> None:
        self.env, self.kind, self.given = env, world_class(env), options
        world = self.kind(**options)
        sources = [learner_source(learner, env) for learner in learners or [world.default_learner]]
        self.learners = dict(zip(distinct_labels([source.label for source in sources]), sources, strict=True))
        self.first_choice = {"learners": list(self.learners), "seed": str(seed), "options": {}, "shocks": []}
        for name in registered():
            with suppress(InputError):  # It plays another world, or needs options.
                self.learners.setdefault(name, learner_source(name, env))

        # A default of None follows from other options, and must go on doing so.
        shown_options = {name: held for name, held in self.kind.options.items() if name not in world.run_options}
        values = {name: getattr(world, name) for name in options}
        self.options, self.shocks = group_of(shown_options, values), group_of(world.shocks, values)
        self._choice: Any = None
        self._runs: list[LiveRun] = []
        self._command = ""

    def frames(self, choice: Any, after: int, reach: int) -> dict[str, Any]:
        """For the page: the frames after one tick, up to a few beyond another."""
        if choice != self._choice or not self._runs:
            self._start(choice)
        self._choice = None  # Runs that fail halfway are not used again.
        until = min(run.play_past(max(after, reach)) for run in self._runs)
        self._choice, runs = choice, self.runs()
        return {
            "setting": setting_of(runs) if after < 0 else None,
            "runs": [frames_of(run, after, until) for run in runs],
            "done": until == math.inf,
            "command": self._command,
        }

    def runs(self) -> list[RecordedRun]:
        return [run.recorded() for run in self._runs]

    def _start(self, choice: Any) -> None:
        match choice:
            case {"learners": list(names), "seed": str(text), "options": options, "shocks": list(shocks)}:
                pass
            case _:
                raise InputError(f"expected learners, seed, options and shocks, not {shown(choice)}")
        if not 1 <= len(names) <= MOST_LEARNERS_WATCHED or not all(name in list(self.learners) for name in names):
            raise InputError(f"choose 1 to {MOST_LEARNERS_WATCHED} of the learners on offer")
        seed = checked_seed(int(text) if text.isdecimal() and len(text) < 100 else text)
        world = self.kind(**self.given | self.options.read("options", options) | self._events(shocks))
        world.check_result_size(len(names))
        sources, labels = [self.learners[name] for name in names], distinct_labels(names)
        self._runs = [LiveRun(world, label, source, seed) for label, source in zip(labels, sources, strict=True)]
        self._command = command_of(world, sources, seed)

    def _events(self, shocks: list[Any]) -> dict[str, Any]:
        """Those of the command line, and the page's on top."""
        if not shocks:
            return {}
        events = {int(time): dict(event) for time, event in (self.given.get("events") or {}).items()}
        for shock in shocks:
            match shock:
                case [int(time), changes]:
                    events.setdefault(time, {}).update(self.shocks.read("a shock", changes))
                case _:
                    raise InputError(f"a shock is a time and what changes then, not {shown(shock)}")
        return {"events": events}
