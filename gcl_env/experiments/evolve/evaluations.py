"""Trying pairs of opposite mutants in arenas, on this machine or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from gcl_env.agents.refusals import refusal
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.seeds import SEED_LIMIT
from gcl_env.core.user_code.loading import pack
from gcl_env.core.world import World, world_class
from gcl_env.experiments.benchmark.arena import Arena
from gcl_env.experiments.evolve.genome import Genome
from gcl_env.experiments.evolve.strategy import Strategy, slope
from gcl_env.experiments.pool.cluster import spread_on_dask
from gcl_env.experiments.pool.processes import Processes, may_start_processes
from gcl_env.experiments.pool.spreading import Advance, Progress, spread
from gcl_env.experiments.run import Runs


class Outcome(NamedTuple):
    slope: Floats
    score: float


@dataclass
class Contest:
    """A job: the mutants of one arena. The twins of a pair meet the same graph, start and luck."""

    genome: Genome
    strategy: Strategy
    center: Floats
    arena: Arena
    rng: np.random.Generator
    shares_process = False

    @property
    def runs(self) -> int:
        return 2 * self.strategy.pairs

    def __call__(self, advance: Advance) -> Outcome:
        world, pairs = world_class(self.genome.env)(**self.arena.options), self.strategy.pairs
        if refusal(world, self.arena.society(self.genome.source)):
            advance(self.runs)
            return Outcome(np.zeros_like(self.center), 0.0)
        mutations = self.rng.standard_normal((pairs, self.genome.size))
        mutants = self.center + self.strategy.sigma * np.concatenate([mutations, -mutations])
        # The seeds of comparisons lie in the lower half, so nothing is judged on a run that it was trained on.
        seeds = 2 * self.rng.integers(SEED_LIMIT // 2, SEED_LIMIT, pairs).tolist()
        size = min(world.batch_size, self.genome.source.runs_per_batch or self.runs) if self.genome.is_by_run else 1
        batches = [slice(first, first + size) for first in range(0, self.runs, size)]
        scores = np.concatenate([self._scores(world, mutants[batch], seeds[batch], advance) for batch in batches])
        if not np.isfinite(scores).all():
            raise InputError(f"{self.arena.measure} has no finite value in some runs, so it cannot be tuned for")
        sign = -1 if world.meaning_of(self.arena.measure).better < 0 else 1
        return Outcome(sign * slope(mutations, scores.reshape(2, pairs), self.arena.floor is not None), scores.mean())

    def _scores(self, world: World, mutants: Floats, seeds: list[int], advance: Advance) -> Floats:
        source = self.genome.learner_with(self.genome.options_at(mutants if self.genome.is_by_run else mutants[0]))
        records = Runs(world, self.arena.society(source), seeds)(advance)
        return self.arena.scores_in(world.result(source.label, seeds, records))


Referee = Callable[[Sequence[Contest]], Iterator[tuple[int, Outcome]]]


@contextmanager
def referee(workers: int, scheduler: str | None, progress: Progress) -> Iterator[Referee]:
    """What holds each step's contests. Its processes last for all steps, as one step is too short to start them."""
    if scheduler is not None:
        yield partial(spread_on_dask, address=scheduler, progress=progress)
    elif workers == 1 or not may_start_processes():
        yield partial(spread, workers=1, progress=progress)
    else:
        with closing(Processes(workers)) as processes:
            yield partial(_in_processes, processes, progress)


def _in_processes(processes: Processes, bar: Progress, contests: Sequence[Contest]) -> Iterator[tuple[int, Outcome]]:
    for index, contest in enumerate(contests):
        processes.submit(index, pack(contest))
    while processes.running:
        for future in wait(processes.running, return_when=FIRST_COMPLETED).done:
            for index, outcome in processes.take(future):
                bar.advance(contests[index].runs)
                yield index, outcome
