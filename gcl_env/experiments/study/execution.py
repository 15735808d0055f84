"""Carrying out a plan: check what is stored, run what is missing, save it as it comes, and gather it into tables."""

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from gcl_env.core.errors import counted
from gcl_env.core.records import Records, joined
from gcl_env.core.result import Result
from gcl_env.core.seeds import run_seeds
from gcl_env.core.stats.trainings import blocks, training_of
from gcl_env.experiments.pool.pool import Pool
from gcl_env.experiments.run import Runs, Sampling, split_into_jobs
from gcl_env.experiments.study.comparison import Comparison
from gcl_env.experiments.study.plan import Plan
from gcl_env.experiments.study.scoreboard import Scoreboard
from gcl_env.experiments.study.storage.fingerprints import digest_of_first_run
from gcl_env.experiments.study.storage.folder import (
    Parts,
    claimed,
    damaged_table,
    different_study,
    holds_results,
    write_manifest,
)
from gcl_env.experiments.study.storage.manifest import Manifest, manifest_of, read_manifest
from gcl_env.experiments.study.storage.tables import check_storable, write_tables

PIECE_BYTES = 10_000_000

JobKey = tuple[int, range]
"""A condition's index, and the numbers of some of its runs."""


def execute(
    plan: Plan,
    out: str | Path | None = None,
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
    folder = Path(scratch.name if scratch else str(out)).expanduser()
    with claimed(folder, manifest):
        work, stored = _Execution(plan, folder, workers, scheduler, progress), read_manifest(folder)
        missing = work.check_stored(stored)
        with _telling_how_to_resume(None if scratch else folder):
            if missing is not None:
                work.run(missing)
                stored = work.gather(manifest)
            # These only say how to present the results, so the latest command decides them.
            presentation = "title", "command", "study_file", "measure", "reference", "scoring"
            write_manifest(folder, stored | {key: manifest[key] for key in presentation})
            work.parts.discard()
            comparison = (Scoreboard if plan.scoring else Comparison)(folder, scratch)
            if publish:
                publish(comparison)
    return comparison


@dataclass
class _Execution:
    plan: Plan
    folder: Path
    workers: int
    scheduler: str | None
    progress: bool

    def __post_init__(self) -> None:
        self.parts, self.seeds = Parts(self.folder), run_seeds(self.plan.design.seed, self.plan.design.runs)

    def _jobs(self, index: int) -> Iterator[list[range]]:
        """For each training of a condition, the runs of each job. Any machine can resume from these."""
        world, sources = self.plan.conditions[index].world, self.plan.conditions[index].sources
        for source, block in zip(sources, blocks(len(self.seeds), len(sources)), strict=True):
            yield split_into_jobs(world, source, block, workers=None)

    def check_stored(self, stored: Manifest) -> list[JobKey] | None:
        """Refuse stored runs that would now come out differently. Gives the parts to run, or None if all is done."""
        every = [(i, runs) for i in range(len(self.plan.conditions)) for jobs in self._jobs(i) for runs in jobs]
        whole = {part: self.parts.has(*part) for part in every}
        missing, saved = [part for part in every if not whole[part]], [part for part in every if whole[part]]
        if stored.get("complete"):
            digests = {}
            for index, condition in enumerate(stored["conditions"]):
                firsts = [condition.get("first_run"), *condition.get("first_runs_of_later_trainings", [])]
                for runs, digest in zip(blocks(len(self.seeds), len(firsts)), firsts, strict=True):
                    digests[index, runs[:1]] = digest
            self._replay(digests)
            if not (damaged := damaged_table(self.folder, stored)):
                _say(f"Reusing the finished study in {self.folder}, as a replayed run of each learner still matches.")
                return None
            _say(f"Running the study in {self.folder} again, as its {damaged} is damaged or missing.")
        elif saved:
            latest = {(i, self._training(i, runs)): (i, runs) for i, runs in saved}.values()
            self._replay({(i, runs[:1]): digest_of_first_run(self.parts.load(i, runs)) for i, runs in latest})
            done = counted(sum(len(runs) for _, runs in saved), "saved run")
            _say(f"Resuming the study in {self.folder} with {done}, as a replayed run of each learner still matches.")
        return missing

    def run(self, missing: list[JobKey]) -> None:
        # In order of seed, so that all learners play a graph while it is still remembered.
        with self._playing(sorted(missing, key=lambda part: part[1].start)) as outputs:
            for (index, runs), records in outputs:
                if runs.start == 0:  # As early as can be, since the tables are written last.
                    check_storable(self._result(index, runs, records))
                self.parts.save(index, runs, records)

    def gather(self, manifest: Manifest) -> Manifest:
        """Write the tables, and give the manifest of the finished study."""
        write_tables(self.folder, manifest, self._pieces)
        for index, condition in enumerate(manifest["conditions"]):
            first, *later = (digest_of_first_run(self.parts.load(index, jobs[0])) for jobs in self._jobs(index))
            condition |= {"first_run": first, "first_runs_of_later_trainings": later}
        return manifest | {"complete": True}

    def _replay(self, digests: dict[JobKey, str | None]) -> None:
        """Every condition is replayed, since users' code and data can hide in any learner or part of a world."""
        with self._playing(list(digests)) as outputs:
            for (index, runs), records in outputs:
                if digest_of_first_run(records) != digests[index, runs]:
                    condition = self.plan.conditions[index]
                    raise different_study(
                        self.folder,
                        f"the run of {condition.learner} with seed {self.seeds[runs.start]} in scenario "
                        f"{condition.scenario} now comes out differently, so some code or data has changed, "
                        "or draws random numbers that do not follow from the seed",
                    )

    @contextmanager
    def _playing(self, parts: list[JobKey]) -> Iterator[Iterator[tuple[JobKey, Records]]]:
        conditions = self.plan.conditions
        jobs = [
            Runs(
                conditions[i].world, conditions[i].sources[self._training(i, runs)], self.seeds[runs.start : runs.stop]
            )
            for i, runs in parts
        ]
        with Pool(sum(job.runs for job in jobs), self.workers, self.scheduler, self.progress) as pool:
            yield ((parts[job], records) for job, records in pool.outputs(jobs))

    def _pieces(self, index: int) -> Iterator[tuple[range, Result]]:
        condition = self.plan.conditions[index]
        for jobs in self._jobs(index):
            together = max(1, PIECE_BYTES // (condition.world.bytes_per_run * len(jobs[0])))
            for first in range(0, len(jobs), together):
                chosen = jobs[first : first + together]
                runs = range(chosen[0].start, chosen[-1].stop)
                yield runs, self._result(index, runs, joined([self.parts.load(index, job) for job in chosen]))

    def _training(self, index: int, runs: range) -> int:
        return training_of(runs.start, len(self.seeds), len(self.plan.conditions[index].sources))

    def _result(self, index: int, runs: range, records: Records) -> Result:
        condition = self.plan.conditions[index]
        return condition.world.result(
            condition.learner, self.seeds[runs.start : runs.stop], records, condition.meanings
        )


@contextmanager
def _telling_how_to_resume(folder: Path | None) -> Iterator[None]:
    try:
        yield
    except BaseException:
        if folder and holds_results(folder):
            flag = shlex.join(["--out", str(folder)])
            _say(f"The finished runs are saved. To resume, repeat the call, or the command with {flag}")
        raise


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
