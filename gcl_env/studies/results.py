"""The results of a study, with the statistics that compare its learners."""

from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gcl_env.config.errors import InputError, unknown
from gcl_env.config.recipes import Recipe
from gcl_env.core.result import Result, seed_type
from gcl_env.core.world import MOST_LEARNERS_WATCHED, world_class
from gcl_env.kernels.arrays import Floats
from gcl_env.stats.intervals import estimate
from gcl_env.stats.measures import Measure
from gcl_env.studies.plan import OVERALL
from gcl_env.studies.storage.manifest import read_manifest
from gcl_env.studies.storage.origins import inferred_origin
from gcl_env.studies.storage.tables import CURVES, RUNS, read_records, write_csv


class StudyResults:
    """A finished study. `runs`, `curves`, `summary` and `differences` are data frames.

    Full results stay on disk until `result()` or `comparison[learner]` asks for them.
    """

    def __init__(self, folder: str | Path, keep_alive: Any = None) -> None:
        self.folder, self._keep_alive = Path(folder).expanduser().absolute(), keep_alive
        self.manifest = read_manifest(self.folder)
        if not self.manifest.get("complete"):
            command = self.manifest["command"]
            raise InputError(f"the study in {folder} is unfinished: to resume, run it with --out {folder}. {command}")
        self.conditions = self.manifest["conditions"]
        self._world = world_class(self.manifest["env"])
        self.result_class = self._world.result_class
        self.meaning = self.result_class.meaning
        self.learners = list(dict.fromkeys(condition["learner"] for condition in self.conditions))
        self._options = {condition["scenario"]: condition["options"] for condition in self.conditions}
        self.scenarios = list(self._options)
        self._indices: dict[str, dict[str, int]] = {scenario: {} for scenario in self.scenarios}
        for index, condition in enumerate(self.conditions):
            self._indices[condition["scenario"]][condition["learner"]] = index
        self.runs = pd.read_parquet(self.folder / RUNS)
        self.runs["seed"] = self.runs["seed"].astype(seed_type(self.runs["seed"].max()))
        self.curves = pd.read_parquet(self.folder / CURVES)

    def result(self, learner: str | None = None, scenario: str | None = None) -> Any:
        """One learner's full `Result` in one scenario. Either name may be left out where there is only one."""
        index = self._index(learner, scenario)
        condition, seeds = self.conditions[index], self._rows(index)["seed"].tolist()
        records = read_records(self.folder, self.manifest, index)
        result = self.result_class(condition["learner"], condition["options"], condition["headline"], seeds, records)
        result.recipe = self._recipe(index)
        return result

    @cached_property
    def changed_options(self) -> dict[str, dict[str, Any]]:
        """For each scenario, the world's options that differ from its defaults."""
        return {name: self._recipe(min(indices.values())).options for name, indices in self._indices.items()}

    def replay(self, learner: str | None = None, scenario: str | None = None, run: int = 0) -> str:
        """The command that plays a run again. With no learner, it shows the first four side by side."""
        learners = self._indices[self._scenario(scenario)]
        indices = learners.values() if learner is None else [self._index(learner, scenario)]
        first, *others = map(self._recipe, list(indices)[:MOST_LEARNERS_WATCHED])
        return first.replay(self._rows(0)["seed"].iloc[run], others)

    def __getitem__(self, key: str | tuple[str, str]) -> Result:
        return self.result(key) if isinstance(key, str) else self.result(*key)

    def __iter__(self) -> Iterator[str]:
        return iter(self.learners)

    def values(self, measure: str, learner: str | None = None, scenario: str | None = None) -> Floats:
        """One measure for each run. The scenario "overall" averages each run over all scenarios."""
        if measure not in self._measures:
            raise unknown("measure", measure, self._measures)
        if scenario == OVERALL and learner and learner in self._samples.get((OVERALL, measure), {}):
            return self._samples[OVERALL, measure][learner]
        return self._rows(self._index(learner, scenario))[measure].to_numpy(float)

    def meaning_in(self, scenario: str, name: str) -> Measure:
        """The meaning of a measure or a curve, with the limits that it has in this scenario."""
        if scenario != OVERALL:
            return self.result_class.meaning_under(self._options[scenario], name)
        least, most = np.mean([self.meaning_in(each, name).within for each in self.scenarios], axis=0)
        return self.meaning(name)._replace(within=(least, most))

    @cached_property
    def headline(self) -> list[str]:
        """The measures that all scenarios lead with. The first ranks the learners."""
        lists = [condition["headline"] for condition in self.conditions]
        shared = [name for name in lists[0] if all(name in names for names in lists) and name in self._measures]
        leads = [self.manifest["measure"], *(names[0] for names in lists if names[0] in shared)]
        return list(dict.fromkeys([name for name in leads if name in self._measures] + shared))

    @cached_property
    def main_scenarios(self) -> list[str]:
        """Those in which learners are ranked: "overall" if all learners have such an average, or else each one."""
        overall = self._samples.get((OVERALL, self.headline[0]), {})
        if len(overall) == len(self.learners):
            return [OVERALL]
        return [name for name in self.scenarios if (name, self.headline[0]) in self._samples]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each measure's mean and 95% interval. For times: the median, and the share of runs that got there."""
        rows = []
        for (scenario, measure), by_learner in self._samples.items():
            meaning = self.meaning_in(scenario, measure)
            for learner, values in by_learner.items():
                reached = np.isfinite(values).mean() if meaning.is_time else np.nan
                rows.append((scenario, learner, measure, *estimate(values, meaning), reached))
        return pd.DataFrame(rows, columns=["scenario", "learner", "measure", "value", "low", "high", "reached"])

    @cached_property
    def differences(self) -> pd.DataFrame:
        """`learner` minus `other`, run by run, for each ordered pair. Corrected over the whole table."""
        from gcl_env.stats.paired import difference_table

        tested = set(self.headline).union(*(condition["headline"] for condition in self.conditions))
        samples = {key: found for key, found in self._samples.items() if len(found) > 1 and key[1] in tested}
        ranking = {(scenario, self.headline[0]) for scenario in self.main_scenarios}
        return difference_table(samples, ranking, self.meaning_in)

    def notes(self) -> list[str]:
        notes, wanted = self.result_class.notes_on(self.runs), self.manifest["measure"]
        if wanted not in (None, *self._measures):
            notes = [f"No run has the measure {wanted}, so the ranking is by {self.headline[0]}.", *notes]
        return notes

    def to_csv(self, folder: str | Path, statistics: bool = True) -> None:
        """Write `runs` and `curves` as CSV files, and with `statistics` also `summary` and `differences`."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name in ["runs", "curves", *(["summary", "differences"] if statistics else [])]:
            write_csv(getattr(self, name), Path(folder) / f"{name}.csv")

    @cached_property
    def _measures(self) -> list[str]:
        return [name for name in self.runs.columns[self.runs.columns.get_loc("seed") + 1 :] if self._is_measure(name)]

    def _is_measure(self, name: str) -> bool:
        try:
            return bool(self.meaning(name))
        except KeyError:  # A sweep's column, or a learner's own record.
            return False

    @cached_property
    def _samples(self) -> dict[tuple[str, str], dict[str, Floats]]:
        """By scenario and measure, each learner's value in each run. OVERALL averages run r over the scenarios."""
        samples: dict[tuple[str, str], dict[str, Floats]] = {}
        for measure in self._measures:
            table = self.runs[measure].to_numpy(float).reshape(len(self.conditions), -1)
            for condition, values in zip(self.conditions, table, strict=True):
                if not np.isnan(values).any():
                    samples.setdefault((condition["scenario"], measure), {})[condition["learner"]] = values
            # A mean of times would have to drop censored runs or invent a time for them.
            if len(self.scenarios) > 1 and not self.meaning(measure).is_time:
                each = [samples.get((scenario, measure), {}) for scenario in self.scenarios]
                for learner in self.learners:
                    if all(learner in found for found in each):
                        overall = np.mean([found[learner] for found in each], axis=0)
                        samples.setdefault((OVERALL, measure), {})[learner] = overall
        return samples

    def _rows(self, index: int) -> pd.DataFrame:
        return self.runs.iloc[index * self.manifest["runs"] : (index + 1) * self.manifest["runs"]]

    def _recipe(self, index: int) -> Recipe:
        condition = self.conditions[index]
        origin = condition.get("origin") or inferred_origin(self.manifest, condition)
        return self._world.recipe(condition["options"], origin)

    def _scenario(self, scenario: str | None) -> str:
        return _chosen("scenario", scenario, self._indices)

    def _index(self, learner: str | None, scenario: str | None) -> int:
        learners = self._indices[self._scenario(scenario)]
        return learners[_chosen("learner", learner, learners)]


def _chosen(what: str, name: str | None, names: Collection[str]) -> str:
    if name is None and len(names) > 1:
        raise InputError(f"say which {what}: {', '.join(sorted(names))}")
    if name is not None and name not in names:
        raise unknown(what, name, names)
    return next(iter(names)) if name is None else name
