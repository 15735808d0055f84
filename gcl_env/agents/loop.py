"""The loop that joins any learner to any world."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from typing import Any

import numpy as np

from gcl_env.agents.protocol import Hooks, Learner
from gcl_env.agents.seeded import Seeded
from gcl_env.core.engine import Engine
from gcl_env.core.errors import InputError
from gcl_env.core.result import Records
from gcl_env.core.world import Recorder


def prepare(engine: Engine, learner: Learner, seeds: Sequence[int]) -> Any:
    """Ready a learner for runs that have just begun, and return the first view."""
    if seat := Hooks(learner).seat:
        seat(engine)
    learner.reset(engine.view.spec, list(seeds))
    return engine.view


def seeding(learner: object) -> AbstractContextManager[object]:
    """Around many steps, this spares a user's learner a swap of the global generators at each call."""
    return learner.seeding() if isinstance(learner, Seeded) else nullcontext()


def play(engine: Engine, learner: Learner, seeds: Sequence[int], watched: bool = True) -> Records:
    """Play the runs to their end, and return the learner's own records. Unless `watched`, observers may miss steps."""
    prepare(engine, learner, seeds)
    return play_on(engine, learner, watched)


def play_on(engine: Engine, learner: Learner, watched: bool = True) -> Records:
    """The same with a learner that is not reset first."""
    view = engine.view
    with closing(engine), seeding(learner):
        if not watched and (play_unwatched := Hooks(learner).play_unwatched):
            play_unwatched(engine)
        while not engine.done:
            view = engine.step(learner.act(view))
            learner.learn(view)
        return records() if (records := Hooks(learner).records) else {}


def play_recorded(
    engine: Engine, recorder: Recorder, learner: Learner, seeds: Sequence[int], watched: bool = True
) -> Records:
    """The same, with the world's records too."""
    engine.observers.insert(0, recorder)  # First, since it may end runs.
    own = play(engine, learner, seeds, watched)
    return _with_own_records(recorder.records(), own, engine.n_steps)


def _with_own_records(records: Records, own: Records, n_steps: int) -> Records:
    """A learner's series of a run that ended early holds its last value to the end."""
    (n_runs, length), both = next(iter(records.values())).shape[:2], dict(records)
    for name, values in own.items():
        if name in records or np.shape(values)[:1] != (n_runs,):
            raise InputError(f"the learner's record {name!r} needs a name of its own, and one row for each run")
        both[name] = values = np.asarray(values)
        if n_steps < length and values.shape[1:2] == (n_steps,):
            both[name] = values[:, np.minimum(np.arange(length), n_steps - 1)]
    return both
