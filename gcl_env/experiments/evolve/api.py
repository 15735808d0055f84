"""`evolve`."""

import hashlib
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gcl_env.agents.loading import LearnerSource
from gcl_env.core.expressions import as_python
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.world import DEFAULT_WORLD
from gcl_env.experiments.evolve.checkpoint import Checkpoint, resumed
from gcl_env.experiments.evolve.evaluations import Evaluation
from gcl_env.experiments.evolve.genome import Genome
from gcl_env.experiments.evolve.scenarios import ScenarioSampler, sampler_for
from gcl_env.experiments.evolve.strategy import Search, SearchOptions
from gcl_env.experiments.pool.pool import Pool
from gcl_env.experiments.run import Sampling
from gcl_env.experiments.study.storage.fingerprints import Fingerprints


@dataclass(repr=False)
class Evolution:
    learner: LearnerSource
    """With the tuned options, for `run`, `compare` and `watch`."""
    options: dict[str, Any]
    scores: list[float]
    """The mutants' mean score in each step. It is noisy, and lower than the learner's own."""

    def __repr__(self) -> str:
        some = max(1, len(self.scores) // 10)
        first, last = np.mean(self.scores[:some]), np.mean(self.scores[-some:])
        return f"{self.learner}\nIn {len(self.scores):,} steps, the mutants' mean went from {first:.3f} to {last:.3f}."


def evolve(
    learner: object = "evolved",
    *,
    env: str = DEFAULT_WORLD,
    suite: str | None = None,
    scenarios: Mapping[str, dict[str, Any]] | Sequence[dict[str, Any]] | None = None,
    measure: str | None = None,
    tune: Sequence[str] | str | None = None,
    out: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    command: str | None = None,
    **options: object,
) -> Evolution:
    """Tune a learner's numeric options, or those named in `tune`, starting from the values that it has.

    `options` are the world's, and `steps`, `arenas`, `pairs`, `sigma`, `rate` and `seed`. With no world, `suite`,
    `scenarios` or `measure`, it trains on a wide random family of worlds. The file `out` is written after each step,
    with `command` or else this call as its origin, and a repeated call resumes from it if its first step still holds.

    A number is multiplied by a factor, so it keeps its sign. A keyword of your own class that starts at 0 can only
    rise, and an integer stays whole unless it is annotated as `float`. A batched learner may list an array option in
    `options_by_run`. It then gets that option with a row for each run, and all mutants play in one batch.
    """
    asked = {"suite": suite, "scenarios": scenarios, "measure": measure, "tune": tune} | options
    asked = ({} if env == DEFAULT_WORLD else {"env": env}) | {key: v for key, v in asked.items() if v is not None}
    strategy = SearchOptions(**{key: options.pop(key) for key in SearchOptions.options if key in options})
    workers = Sampling(workers=workers).workers
    genome = Genome(learner, env, [tune] if isinstance(tune, str) else tune)
    sampler = sampler_for(genome.source, env, suite, scenarios, measure, options)
    search, checkpoint = Search.starting_at(np.zeros(genome.size)), None
    if out is not None:
        words = [genome.source.expression or genome.source.label, *(f"{k}={as_python(v)}" for k, v in asked.items())]
        made_by = [*genome.made_by, command or f"gcl_env.evolve({', '.join(words)})"]
        checkpoint = Checkpoint(Path(out).expanduser(), _settings(genome, sampler, strategy), made_by)

    with ExitStack() as stack:
        stored = stack.enter_context(checkpoint.claimed()) if checkpoint else None
        steps = strategy.steps - len(stored["scores"]) + 1 if stored else strategy.steps
        pool = stack.enter_context(Pool(steps * strategy.arenas * 2 * strategy.pairs, workers, scheduler, progress))
        pool.add_processes(strategy.arenas - 1)  # Now, since the step in which they start has to wait for them.

        def slope_and_score() -> tuple[Floats, float]:
            found = dict(pool.outputs(_evaluations(genome, sampler, strategy, search)))
            slopes, scores = zip(*(found[index] for index in sorted(found)), strict=True)
            return np.mean(slopes, axis=0), round(float(np.mean(scores)), 4)

        if checkpoint and stored:
            if slope_and_score()[1] != stored["scores"][0]:
                raise checkpoint.another_search("as its first step now comes out differently")
            if "search" not in stored:
                return _evolution(genome, stored["options"], stored["scores"], checkpoint)
            search = resumed(stored)
        while search.step < strategy.steps:
            slope, score = slope_and_score()
            search.climb(slope, strategy.rate_at(search.step), score)
            if checkpoint:
                checkpoint.write(search, _plain_options(genome, search), search.step == strategy.steps)
    return _evolution(genome, _plain_options(genome, search), search.scores, checkpoint)


def _evaluations(genome: Genome, sampler: ScenarioSampler, strategy: SearchOptions, search: Search) -> list[Evaluation]:
    """They follow from the seed and the step alone, so neither workers nor resuming change the outcome."""
    shift, *rngs = np.random.default_rng([strategy.seed, search.step]).spawn(1 + strategy.arenas)
    places = (np.arange(strategy.arenas) + shift.random()) / strategy.arenas
    return [
        Evaluation(genome, strategy, search.center, sampler.draw(rng, place), rng)
        for rng, place in zip(rngs, places, strict=True)
    ]


def _settings(genome: Genome, sampler: ScenarioSampler, strategy: SearchOptions) -> dict[str, Any]:
    first = repr(_plain_options(genome, Search.starting_at(np.zeros(genome.size))))
    start = hashlib.sha256(first.encode()).hexdigest()[:12]
    settings = {"learner": genome.source.label, "start": start, "worlds": sampler.description, **strategy.settings()}
    settings["goals"] = [{name: m.better for name, m in world.own_meanings.items()} for world in sampler.own_worlds]
    return settings | {"code or data": Fingerprints().of([genome.source, *sampler.own_worlds])}


def _plain_options(genome: Genome, search: Search) -> dict[str, Any]:
    six_digits = np.vectorize(lambda number: float(f"{number:.6g}"))
    options = genome.options_at(search.center)
    return {name: six_digits(held).tolist() if np.ndim(held) else held for name, held in options.items()}


def _evolution(genome: Genome, options: dict[str, Any], scores: list[float], file: Checkpoint | None) -> Evolution:
    options = {name: np.array(held) if isinstance(held, list) else held for name, held in options.items()}
    paths = {name: str(file.path) for name, gene in genome.genes.items() if gene.reads_files} if file else {}
    return Evolution(genome.learner_with(options | paths), options, scores)
