"""Running a learner in a world."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from gcl_env.agents.loading import LearnerSource, as_handed_back, learner_source, users_code, uses_live_client
from gcl_env.agents.loop import play_recorded
from gcl_env.agents.replay_check import Start, checked
from gcl_env.agents.seeded import Seeded
from gcl_env.core.errors import InputError
from gcl_env.core.options import Configured, option
from gcl_env.core.own_measures import measured
from gcl_env.core.records import Records, joined
from gcl_env.core.result import Result
from gcl_env.core.seeds import MAX_RUNS, count_seeds, distinct_seeds, run_seeds
from gcl_env.core.stats.measures import Measure
from gcl_env.core.user_code.global_generators import in_force
from gcl_env.core.user_code.loading import StaysInProcess
from gcl_env.core.world import DEFAULT_WORLD, World, world_class
from gcl_env.experiments.pool.spreading import Advance, Progress, spread

_LEARNERS = "kept learners"
"""The record in which a job sends its learners back."""


class Sampling(Configured):
    """How many runs to make, from which seed, on how many cores."""

    runs: int = option(100, "number of independent runs", ge=1, le=MAX_RUNS)
    seed: int = option(0, "the seed from which each run's own seed is derived", ge=0)
    workers: int = option(None, "cores to use; all by default", ge=1, le=4096)

    def check(self) -> None:
        if in_force():  # Within a user's learner or rule, other threads would wait forever for the generators.
            self.workers = 1
        elif self.workers is None:
            import loky

            self.workers = loky.cpu_count()


def run(
    learner: Any = None,
    *,
    env: str = DEFAULT_WORLD,
    runs: int = Sampling.options["runs"].default,
    seed: int = Sampling.options["seed"].default,
    seeds: Sequence[int] | None = None,
    workers: int | None = None,
    progress: bool = True,
    keep_learners: bool = False,
    **options: Any,
) -> Any:
    """Play independent runs of one learner, and return their `Result`.

    If an error stops the work, its attribute `finished` is the result of the runs that were finished, or None.

    Args:
        learner: A name such as `"collective_q(alpha=0.2)"` or `"mine.py:Mine"`, a class, an instance or a function.
            Each world has a default.
        env: The name of the world.
        runs: How many runs to play.
        seed: The number from which each run's own seed is derived.
        seeds: Each run's own seed, in place of `runs` and `seed`. Use it to replay runs of an earlier result.
        workers: How many cores to use. The default is all of them.
        progress: Whether to show a progress bar.
        keep_learners: Whether to put each run's learner, as it ended, into `result.learners`.
        **options: The options of the world.
    """
    sampling = Sampling(runs=runs, seed=seed, workers=workers)
    world = world_class(env)(**options)
    source = learner_source(world.default_learner if learner is None else learner, env)
    world.check_result_size(sampling.runs if seeds is None else count_seeds(seeds))
    seeds = run_seeds(sampling.seed, sampling.runs) if seeds is None else distinct_seeds(seeds)

    source = replace(source, batched=False) if keep_learners else source
    size = _runs_per_job(world, source, len(seeds), sampling.workers)
    jobs = [Runs(world, source, seeds[first : first + size], keep_learners) for first in range(0, len(seeds), size)]
    records: Records = {}
    is_done = np.zeros(len(seeds), bool)
    try:
        with (
            closing(Progress(len(seeds), progress)) as bar,
            closing(spread(jobs, sampling.workers, bar)) as outputs,
        ):
            for index, part in outputs:
                _fill_in(records, part, index * size, len(seeds))
                is_done[index * size : (index + 1) * size] = True
    except BaseException as error:
        done, finished = list(compress(seeds, is_done)), {key: records[key][is_done] for key in records}
        vars(error)["finished"] = _with_learners(world, source, done, finished) if done else None
        if done:
            error.add_note("The result of the runs that had finished is this error's attribute `finished`.")
        raise
    return _with_learners(world, source, seeds, records)


def _with_learners(world: World, source: LearnerSource, seeds: Sequence[int], records: Records) -> Result:
    learners = list(records.pop(_LEARNERS, ()))
    result = result_of(world, source, seeds, records)
    result.learners = learners
    return result


def _fill_in(records: Records, part: Records, first: int, runs: int) -> None:
    """Each part is put in its place as it comes, so that the records are never held twice."""
    if not records:
        records |= {name: np.empty((runs, *values.shape[1:]), values.dtype) for name, values in part.items()}
    for name in records.keys() | part.keys():
        if name not in records or name not in part or records[name].shape[1:] != part[name].shape[1:]:
            raise InputError(f"every run must have the record {name!r}, and in the same shape")
        records[name] = records[name].astype(np.result_type(records[name], part[name]), copy=False)
        records[name][first : first + len(part[name])] = part[name]


def declared_by(source: LearnerSource) -> dict[str, Measure]:
    return source.meanings


def result_of(world: World, source: LearnerSource, seeds: Sequence[int], records: Records) -> Result:
    result = world.result(source.label, seeds, records, source.meanings)
    result.shared, result.remarks = source.shared, world.remarks
    result.recipe = world.recipe(result.options, world.origin(source.label, source.expression))
    return result


@dataclass
class Runs:
    """A job: some runs of one learner in one world."""

    world: World
    source: LearnerSource
    seeds: Sequence[int]
    keeps_learners: bool = False

    def __post_init__(self) -> None:
        self.world.check_fits(self.source)

    @property
    def runs(self) -> int:
        return len(self.seeds)

    @property
    def shares_process(self) -> bool:
        return is_played_in_batches(self.world, self.source) and not self.source.code

    def __getstate__(self) -> dict[str, Any]:
        if self.source.is_live or uses_live_client([*users_code(self.world)]):
            raise StaysInProcess(f"the runs of {self.source.label} use a live client, so they stay in one process")
        return vars(self)

    def __call__(self, advance: Advance) -> Records:
        most = min(self.world.batch_size, self.source.runs_per_batch or self.runs)
        size = even_size(self.runs, most if is_played_in_batches(self.world, self.source) else 1)
        parts: list[Records] = []
        learners: list[Any] = []
        done = 0
        with checked(self.world, self.source, self.seeds) as start:
            while done < self.runs:
                seeds, learner = self.seeds[done : done + size], self.source.build()
                records = self._play(learner, seeds, advance, None if done else start)
                if len(seeds) > 1 and isinstance(learner, Seeded) and learner.drew_for_all_runs():
                    advance(-len(seeds))
                    size = 1  # Only alone does a run draw from its own seed.
                else:
                    learners += [as_handed_back(learner)] * self.keeps_learners
                    parts.append(records)
                    done += len(seeds)
        records = joined(parts)
        if self.world.measures:
            result = result_of(self.world, self.source, self.seeds, records)
            records = records | measured(self.world.measures, result)
        return records | {_LEARNERS: np.fromiter(learners, object)} if learners else records

    def _play(self, learner: Any, seeds: Sequence[int], advance: Advance, start: Start | None) -> Records:
        engine, reported = self.world.start(seeds), 0.0
        recorder = self.world.recorder(engine)
        if start:
            start.follow(engine, recorder)

        def report(engine: Any) -> None:
            nonlocal reported
            advance((recorder.progress - reported) * len(seeds))
            reported = recorder.progress

        engine.observers.append(report)
        try:
            return play_recorded(engine, recorder, learner, seeds, watched=False)
        except Exception as error:
            which = f"the run with seed {seeds[0]}" if len(seeds) == 1 else f"the runs with seeds {list(seeds)}"
            error.add_note(f"This happened to {self.source.label} in {which}.")
            raise


def is_played_in_batches(world: World, source: LearnerSource) -> bool:
    # A run that stops early leaves its batch. That moves rows, and a learner's records at the end would miss it.
    return source.batched and not (world.stops_runs_early and source.needs_fixed_rows)


def _runs_per_job(world: World, source: LearnerSource, runs: int, workers: int) -> int:
    if source.is_live:
        return 1
    if not is_played_in_batches(world, source):
        return min(math.ceil(runs / (16 * workers)) if workers > 1 else runs, 16)
    return even_size(math.ceil(runs / workers), world.batch_size)


def even_size(total: int, most: int) -> int:
    """The size, at most `most`, that splits `total` into the fewest and most even parts."""
    return math.ceil(total / math.ceil(total / most))
