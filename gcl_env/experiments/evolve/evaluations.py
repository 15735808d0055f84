"""Trying pairs of opposite mutants in arenas."""

from dataclasses import dataclass

import numpy as np

from gcl_env.agents.loading import users_code, uses_live_client
from gcl_env.agents.refusals import refusal
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.seeds import SEED_LIMIT
from gcl_env.core.world import World, world_class
from gcl_env.experiments.benchmark.arena import Arena
from gcl_env.experiments.evolve.genome import Genome
from gcl_env.experiments.evolve.strategy import SearchOptions, slope
from gcl_env.experiments.pool.jobs import Advance
from gcl_env.experiments.run import Runs, batch_size


@dataclass
class Evaluation:
    """A job: the mutants of one arena. The twins of a pair meet the same graph, start and luck."""

    genome: Genome
    strategy: SearchOptions
    center: Floats
    arena: Arena
    rng: np.random.Generator
    shares_process = False

    @property
    def runs(self) -> int:
        return 2 * self.strategy.pairs

    @property
    def is_live(self) -> bool:
        return self.genome.source.is_live or uses_live_client([*users_code(self.arena.options)])

    def __call__(self, advance: Advance) -> tuple[Floats, float]:
        """The direction in which the score rises, and the mutants' mean score."""
        world, pairs = world_class(self.genome.env)(**self.arena.options), self.strategy.pairs
        if refusal(world, self.arena.society(self.genome.source)):
            advance(self.runs)
            return np.zeros_like(self.center), 0.0
        mutations = self.rng.standard_normal((pairs, self.genome.size))
        mutants = self.center + self.strategy.sigma * np.concatenate([mutations, -mutations])
        # The seeds of comparisons lie in the lower half, so nothing is judged on a run that it was trained on.
        seeds = 2 * self.rng.integers(SEED_LIMIT // 2, SEED_LIMIT, pairs).tolist()
        size = batch_size(world, self.genome.source) if self.genome.is_by_run else 1
        batches = [slice(first, first + size) for first in range(0, self.runs, size)]
        scores = np.concatenate([self._scores(world, mutants[batch], seeds[batch], advance) for batch in batches])
        if not np.isfinite(scores).all():
            raise InputError(f"{self.arena.measure} has no finite value in some runs, so it cannot be tuned for")
        sign = -1 if world.meaning_of(self.arena.measure).better < 0 else 1
        return sign * slope(mutations, scores.reshape(2, pairs), self.arena.floor is not None), scores.mean()

    def _scores(self, world: World, mutants: Floats, seeds: list[int], advance: Advance) -> Floats:
        source = self.genome.learner_with(self.genome.options_at(mutants if self.genome.is_by_run else mutants[0]))
        records = Runs(world, self.arena.society(source), seeds)(advance)
        return self.arena.scores_in(world.result(source.label, seeds, records))
