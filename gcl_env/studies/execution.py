"""Carrying out a plan: run what is missing, save it as it comes, and gather it into tables."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from gcl_env.results import Result, joined
from gcl_env.running import Runs, Sampling, even_size
from gcl_env.seeds import run_seeds
from gcl_env.spreading import Progress, spread
from gcl_env.studies.cluster import spread_on_dask
from gcl_env.studies.comparison import Comparison
from gcl_env.studies.folder import Parts, claimed, write_manifest
from gcl_env.studies.manifest import Manifest, manifest_of, read_manifest
from gcl_env.studies.plan import Condition, Plan
from gcl_env.studies.tables import check_storable, write_tables

PIECE_BYTES = 10_000_000


def execute(
    plan: Plan,
    out: str | Path | Callable[[Manifest], Path] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    publish: Callable[[Comparison], None] | None = None,
) -> Comparison:
    """Finish the plan in the folder `out`, or in a temporary one that lasts as long as the comparison.

    `publish` writes further files, such as the report, while the folder is still held.
    """
    workers, manifest = Sampling(workers=workers).workers, manifest_of(plan, resumable=out is not None)
    scratch = TemporaryDirectory(prefix="gcl-env-") if out is None else None
    folder = Path(scratch.name if scratch else out(manifest) if callable(out) else str(out)).expanduser()
    with claimed(folder, manifest):
        parts, stored = Parts(folder), read_manifest(folder)
        if not stored.get("complete"):
            _run_missing(plan, parts, workers, scheduler, progress)
            write_tables(folder, manifest, lambda index: _pieces(plan, parts, index))
            stored = manifest | {"complete": True}
        # These only say how to present the results, so the latest command decides them.
        write_manifest(folder, stored | {key: manifest[key] for key in ("title", "command", "study_file", "measure")})
        parts.discard()
        comparison = Comparison(folder, scratch)
        if publish:
            publish(comparison)
    return comparison


def _run_missing(plan: Plan, parts: Parts, workers: int, scheduler: str | None, progress: bool) -> None:
    seeds = run_seeds(plan.design.seed, plan.design.runs)
    every = [(index, runs) for index, c in enumerate(plan.conditions) for runs in _split(c, len(seeds))]
    # In order of seed, so that all learners play a graph while it is still remembered.
    missing = sorted((part for part in every if not parts.has(*part)), key=lambda part: part[1].start)
    jobs = [Runs(plan.conditions[i].world, plan.conditions[i].source, seeds[r.start : r.stop]) for i, r in missing]
    with closing(Progress(sum(job.runs for job in jobs), progress)) as bar:
        outputs = spread(jobs, workers, bar) if scheduler is None else spread_on_dask(jobs, scheduler, bar)
        with closing(outputs):
            for job, records in outputs:
                if missing[job][1].start == 0:  # As early as can be, since the tables are written last.
                    check_storable(jobs[job].world.result(jobs[job].source.label, jobs[job].seeds, records))
                parts.save(*missing[job], records)


def _split(condition: Condition, runs: int) -> list[range]:
    """The runs of each job. They do not depend on the workers, so any machine can resume the study."""
    size = even_size(runs, condition.world.batch_size) if condition.source.batched else min(math.ceil(runs / 64), 16)
    return [range(first, min(first + size, runs)) for first in range(0, runs, size)]


def _pieces(plan: Plan, parts: Parts, index: int) -> Iterator[tuple[range, Result]]:
    condition, seeds = plan.conditions[index], run_seeds(plan.design.seed, plan.design.runs)
    jobs = _split(condition, len(seeds))
    together = max(1, PIECE_BYTES // (condition.world.bytes_per_run * len(jobs[0])))
    for first in range(0, len(jobs), together):
        chosen = jobs[first : first + together]
        runs = range(chosen[0].start, chosen[-1].stop)
        records = joined([parts.load(index, job) for job in chosen])
        yield runs, condition.world.result(condition.learner, seeds[runs.start : runs.stop], records)
