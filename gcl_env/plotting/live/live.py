"""Runs that are played as far as a page asks for them."""

import json
import math
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from gcl_env.agents.loading import LearnerSource, distinct_labels, learner_source, registered
from gcl_env.agents.loop import prepare
from gcl_env.core.errors import InputError, shown
from gcl_env.core.seeds import checked_seed
from gcl_env.core.world import MOST_LEARNERS_WATCHED, World, world_class
from gcl_env.plotting.live.controls import group_of
from gcl_env.plotting.replay.page import events_in, frames_of, setting_of
from gcl_env.plotting.replay.recorded_run import RecordedRun, command_of

FRAMES_AT_A_TIME = 12
SECONDS_AT_A_TIME = 0.25
"""A request stops playing after that long. The page asks again, unless it wants something else by then."""
CHOICES_KEPT = 3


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
        while not self.frame_recorder.frames():
            self.step()

    @property
    def last_tick(self) -> float:
        """Up to which all frames are known."""
        return math.inf if self.engine.done else self.frame_recorder.frames()[-1].tick or 0

    def is_past(self, tick: int, when: float) -> bool:
        """Whether it has come to that time, and has some frames beyond that tick."""
        frames = self.frame_recorder.frames()[-FRAMES_AT_A_TIME:]
        has_enough = len(frames) == FRAMES_AT_A_TIME and (frames[0].tick or 0) > tick and frames[-1].time >= when
        return has_enough or self.engine.done

    def step(self) -> None:
        self.learner.learn(self.engine.step(self.learner.act(self.engine.view)))

    def recorded(self) -> RecordedRun:
        return RecordedRun(self.frame_recorder, self.world.result(self.label, self.seeds, self.recorder.records()))


class LiveRuns:
    """The runs of one choice, side by side. Those of another choice never wait for them."""

    def __init__(self, world: World, sources: Mapping[str, LearnerSource], seed: int) -> None:
        world.check_result_size(len(sources))
        self.runs = [LiveRun(world, label, source, seed) for label, source in sources.items()]
        self._facts = {"command": command_of(world, list(sources.values()), seed), "remarks": _remarks(world)}
        self._lock = threading.Lock()

    def frames(self, after: int, when: float) -> dict[str, object]:
        with self._lock:
            deadline = time.monotonic() + SECONDS_AT_A_TIME
            while behind := [run for run in self.runs if not run.is_past(after, when)]:
                min(behind, key=lambda run: run.last_tick).step()
                if time.monotonic() > deadline:
                    break
            until, runs = min(run.last_tick for run in self.runs), [run.recorded() for run in self.runs]
            return self._facts | {
                "setting": setting_of(runs) if after < 0 else None,
                "runs": frames_of(runs, after, until),
                "done": until == math.inf,
            }


class Explorer:
    """Turns what a page has chosen into runs.

    Shocks become the option `events`, and the runs are played again from their start. They are therefore the very runs
    of the command that the page shows, even if a shock changes what learners are told before their first step.
    """

    def __init__(self, env: str, learners: Sequence[object], seed: int, options: dict[str, Any]) -> None:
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
        self._runs_of = lru_cache(CHOICES_KEPT)(lambda text: self._start(json.loads(text)))

    def frames(self, choice: object, after: int, when: float = 0) -> dict[str, object]:
        """For the page: some frames after a tick, and as many more on the way to a time as are quick to play."""
        runs = self.runs_of(choice)
        try:
            return runs.frames(after, when)
        except Exception:
            self._runs_of.cache_clear()  # Runs that failed halfway are not used again.
            raise

    def runs_of(self, choice: object) -> LiveRuns:
        return self._runs_of(json.dumps(choice))

    def _start(self, choice: object) -> LiveRuns:
        match choice:
            case {"learners": list(names), "seed": str(text), "options": options, "shocks": list(shocks)}:
                pass
            case _:
                raise InputError(f"expected learners, seed, options and shocks, not {shown(choice)}")
        if not 1 <= len(names) <= MOST_LEARNERS_WATCHED or not all(name in list(self.learners) for name in names):
            raise InputError(f"choose 1 to {MOST_LEARNERS_WATCHED} of the learners on offer")
        seed = checked_seed(int(text) if text.isdecimal() and len(text) < 100 else text)
        chosen = self.given | self.options.read("options", options) | self._events(shocks)
        world, _ = self.kind.without_idle_options(chosen)  # The page sends every option, and marks the idle ones.
        if shocks:
            _refuse_if_unchanged(world.describe(), *shocks[-1])
        sources = {label: self.learners[name] for label, name in zip(distinct_labels(names), names, strict=True)}
        return LiveRuns(world, sources, seed)

    def _events(self, shocks: list[object]) -> dict[str, object]:
        """Those of the command line, and the page's on top."""
        if not shocks:
            return {}
        events = {int(when): dict(event) for when, event in (self.given.get("events") or {}).items()}
        for shock in shocks:
            match shock:
                case [int(when), sent]:
                    changes = self.shocks.read("a shock", sent)
                case _:
                    raise InputError(f"a shock is a time and what changes then, not {shown(shock)}")
            for name in changes.keys() & events.setdefault(when, {}).keys():
                unit = self.kind.result_class.time_unit
                raise InputError(f"{unit} {when:,} already has a shock to {name}. Step on first, or undo that one")
            events[when] |= changes
        return {"events": events}


def _refuse_if_unchanged(described: dict[str, object], when: int, names: Mapping[str, object]) -> None:
    events = events_in(described)
    for name in names.keys() & described.keys():
        values = [event[name] for at, event in events.items() if at <= when and name in event]
        *_, before, after = described[name], *values
        if before == after:
            raise InputError(f"{name} is {before} already, so this shock would change nothing")


def _remarks(world: World) -> dict[str, str]:
    """For the controls that would otherwise not show what is played."""
    automatic = {name: getattr(world, name) for name, declared in world.options.items() if declared.default is None}
    remarks = {name: f"It is now {str(value).lower()}." for name, value in automatic.items() if value is not None}
    return remarks | {name: f"It has no effect now: {reason}." for name, reason in world.idle_options().items()}
