"""Running a learner in a world."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from gcl_env.agents.loading import LearnerSource, as_handed_back, learner_source, users_code, uses_live_client
from gcl_env.agents.loop import play_recorded
from gcl_env.agents.protocol import Learner
from gcl_env.agents.replay_check import FirstSteps, checked
from gcl_env.agents.seeded import Seeded
from gcl_env.core.engine import Engine
from gcl_env.core.errors import InputError
from gcl_env.core.options import Configured, option
from gcl_env.core.own_measures import measured
from gcl_env.core.records import Records, joined
from gcl_env.core.result import Result
from gcl_env.core.seeds import MAX_RUNS, count_seeds, distinct_seeds, run_seeds
from gcl_env.core.user_code.global_generators import in_force
from gcl_env.core.world import DEFAULT_WORLD, World, world_class
from gcl_env.experiments.pool.jobs import Advance
from gcl_env.experiments.pool.pool import Pool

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
    learner: object = None,
    *,
    env: str = DEFAULT_WORLD,
    runs: int = Sampling.options["runs"].default,
    seed: int = Sampling.options["seed"].default,
    seeds: Sequence[int] | None = None,
    workers: int | None = None,
    progress: bool = True,
    keep_learners: bool = False,
    **options: object,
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
    parts = split_into_jobs(world, source, range(len(seeds)), sampling.workers)
    jobs = [Runs(world, source, seeds[part.start : part.stop], keep_learners) for part in parts]
    records: Records = {}
    is_done = np.zeros(len(seeds), bool)
    try:
        with Pool(len(seeds), sampling.workers, progress=progress) as pool:
            for index, output in pool.outputs(jobs):
                _fill_in(records, output, parts[index].start, len(seeds))
                is_done[parts[index].start : parts[index].stop] = True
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

    @property
    def is_live(self) -> bool:
        return self.source.is_live or uses_live_client([*users_code(self.world)])

    def __call__(self, advance: Advance) -> Records:
        size = _even_size(self.runs, batch_size(self.world, self.source))
        parts: list[Records] = []
        learners: list[object] = []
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

    def _play(self, learner: Learner, seeds: Sequence[int], advance: Advance, start: FirstSteps | None) -> Records:
        engine, reported = self.world.start(seeds), 0.0
        recorder = self.world.recorder(engine)
        if start:
            start.follow(engine, recorder)

        def report(engine: Engine) -> None:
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


def batch_size(world: World, source: LearnerSource) -> int:
    """The most runs that are stepped together."""
    return min(world.batch_size, source.runs_per_batch or MAX_RUNS) if is_played_in_batches(world, source) else 1


def split_into_jobs(world: World, source: LearnerSource, runs: range, workers: int | None) -> list[range]:
    """The runs of each job. With `workers=None` they are the same on every machine."""
    if source.is_live:  # An error then loses only the run under way.
        size = 1
    elif is_played_in_batches(world, source):
        size = _even_size(math.ceil(len(runs) / (workers or 1)), world.batch_size)
    else:  # Each job has a check to pay for, but slow runs need many jobs if the workers are to end together.
        size = 16 if workers == 1 else min(math.ceil(len(runs) / (16 * (workers or 4))), 16)
    return [runs[first : first + size] for first in range(0, len(runs), size)]


def _even_size(total: int, most: int) -> int:
    """The size, at most `most`, that splits `total` into the fewest and most even parts."""
    return math.ceil(total / math.ceil(total / most))
