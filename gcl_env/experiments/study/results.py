"""The results of a study, with the statistics that compare its learners."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gcl_env.core.errors import InputError, some_of, unknown
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.recipes import Recipe
from gcl_env.core.result import Result, notes_on_shared, notes_on_undefined, seed_type
from gcl_env.core.stats.intervals import estimate
from gcl_env.core.stats.measures import Measure
from gcl_env.core.stats.trainings import training_of
from gcl_env.core.world import MOST_LEARNERS_WATCHED, world_class
from gcl_env.experiments.study.plan import OVERALL
from gcl_env.experiments.study.storage.format_1 import inferred_origin
from gcl_env.experiments.study.storage.manifest import meanings_in, read_manifest
from gcl_env.experiments.study.storage.run_tables import read_labels
from gcl_env.experiments.study.storage.tables import CURVES, RUNS, read_records, write_csv

MOST_SCENARIOS_RANKED = 50
"""All their pairs are tested. More than that are each contrasted with the first."""


class StudyResults:
    """A finished study. `runs`, `curves`, `summary`, `differences` and `contrasts` are data frames.

    Full results stay on disk until `result()` or `comparison[learner]` asks for them.
    """

    def __init__(self, folder: str | Path, keep_alive: object = None) -> None:
        self.folder, self._keep_alive = Path(folder).expanduser().absolute(), keep_alive
        self.manifest = read_manifest(self.folder)
        if not self.manifest.get("complete"):
            command = self.manifest["command"]
            raise InputError(f"the study in {folder} is unfinished: to resume, run it with --out {folder}. {command}")
        self.conditions = self.manifest["conditions"]
        self._world = world_class(self.manifest["env"])
        self.result_class = self._world.result_class
        self._own_meanings = {name: m for condition in self.conditions for name, m in meanings_in(condition).items()}
        self.trainings = {each["learner"]: each["trainings"] for each in self.conditions if each["is_trained"]}
        """For each method that was given as a list of trainings, their number."""
        self.shared = {condition["learner"]: condition.get("shared", []) for condition in self.conditions}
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
        labels = read_labels(self.folder, condition["labels"], index)
        named = condition["learner"], condition["options"], condition["headline"]
        result = self.result_class(*named, seeds, records, labels, meanings_in(condition), condition["trainings"])
        result.recipe, result.shared = self._recipe(index), tuple(condition.get("shared", ()))
        result.remarks = condition.get("remarks", [])
        return result

    @cached_property
    def changed_options(self) -> dict[str, dict[str, Any]]:
        """For each scenario, the world's options that differ from its defaults."""
        return {name: self._recipe(min(indices.values())).options for name, indices in self._indices.items()}

    def replay(self, learner: str | None = None, scenario: str | None = None, run: int = 0) -> str:
        """The command that plays a run again. With no learner, it shows the first four side by side."""
        learners = self._indices[self._scenario(scenario)]
        indices = learners.values() if learner is None else [self._index(learner, scenario)]
        first, *others = (
            self._recipe(i).of_training(training_of(run, self.manifest["runs"], self.conditions[i]["trainings"]))
            for i in list(indices)[:MOST_LEARNERS_WATCHED]
        )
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

    def meaning(self, measure: str) -> Measure:
        return self._own_meanings.get(measure) or self.result_class.meaning(measure)

    def meaning_in(self, scenario: str, name: str) -> Measure:
        """The meaning of a measure or a curve, with the limits that it has in this scenario."""
        if name in self._own_meanings:
            return self._own_meanings[name]
        if scenario != OVERALL:
            return self.result_class.meaning_under(self._options[scenario], name)
        least, most = np.mean([self.meaning_in(each, name).within for each in self.scenarios], axis=0)
        return self.meaning(name)._replace(within=(least, most))

    @cached_property
    def headline(self) -> list[str]:
        """The measures that all scenarios lead with. The first ranks the learners."""
        lists = [condition["headline"] for condition in self.conditions]
        estimated = {measure for _, measure in self._samples}
        shared = [name for name in lists[0] if all(name in names for names in lists) and name in estimated]
        leads = [self.manifest["measure"], *(names[0] for names in lists if names[0] in shared)]
        return list(dict.fromkeys([name for name in leads if name in estimated] + shared))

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
                found = estimate(values, meaning, self.trainings.get(learner))
                rows.append((scenario, learner, measure, *found, reached))
        return pd.DataFrame(rows, columns=["scenario", "learner", "measure", "value", "low", "high", "reached"])

    @cached_property
    def differences(self) -> pd.DataFrame:
        """`learner` minus `other`, run by run, for each ordered pair. Corrected over the whole table.

        `confidence` is the level of each interval. A difference has none if that would not bear out the verdict, or if
        most pairs tie and the test fails. Where too few runs let no test succeed, `needed` says how many would.
        """
        from gcl_env.core.stats.differences import difference_table

        samples = {key: found for key, found in self._samples.items() if len(found) > 1 and key[1] in self._tested}
        ranking = {(scenario, self.headline[0]) for scenario in self.main_scenarios}
        return difference_table(samples, ranking, self.meaning_in, lambda _, learner: self.trainings.get(learner))

    @cached_property
    def reference(self) -> str | None:
        """The scenario that each other is contrasted with, if there is one."""
        too_many = len(self.learners) == 1 and len(self.scenarios) > MOST_SCENARIOS_RANKED
        return self.manifest["reference"] or (self.scenarios[0] if too_many else None)

    @property
    def ranks_scenarios(self) -> bool:
        """Whether the scenarios are ranked against each other, as they are for one learner without a reference."""
        return len(self.learners) == 1 and len(self.scenarios) > 1 and self.reference is None

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """`scenario` minus `other` for each learner, run by run, corrected over the whole table.

        `other` is the reference or, where scenarios are ranked, each other scenario. Otherwise the table is empty.
        """
        from gcl_env.core.stats.differences import difference_table

        def meaning(learner: str, measure: str) -> Measure:
            least, most = zip(*(self.meaning_in(each, measure).within for each in self.scenarios), strict=True)
            return self.meaning(measure)._replace(within=(min(least), max(most)))

        samples: dict[tuple[str, str], dict[str, Floats]] = {}
        for (scenario, measure), by_learner in self._samples.items() if self.reference or self.ranks_scenarios else ():
            for learner, values in by_learner.items() if scenario != OVERALL and measure in self._tested else ():
                samples.setdefault((learner, measure), {})[scenario] = values
        samples = {key: found for key, found in samples.items() if len(found) > 1 and self.reference in (None, *found)}
        ranking = {(learner, self.headline[0]) for learner in self.learners}
        table = difference_table(
            samples, ranking, meaning, lambda learner, _: self.trainings.get(learner), self.reference, True
        )
        return table.rename(columns={"scenario": "learner", "learner": "scenario"})

    def cautions(self) -> list[str]:
        """What a reader must know to read the verdict rightly."""
        cautions = list(dict.fromkeys(remark for each in self.conditions for remark in each.get("remarks", ())))
        wanted = self.manifest["measure"]
        if wanted not in (None, self.headline[0]):
            cautions.append(f"No run has the measure {wanted}, so the ranking is by {self.headline[0]}.")
        for option, note in self._world.fair_notes.items():
            where = list(dict.fromkeys(c["scenario"] for c in self.conditions if option in c["fair_options"]))
            if where:
                cautions.append(note if where == self.scenarios else f"{note} That concerns {some_of(where)}.")
        names = [f"{each['learner']} in {each['scenario']}".removesuffix(" in default") for each in self.conditions]
        return cautions + self.result_class.cautions_on({name: self._rows(at) for at, name in enumerate(names)})

    def notes(self) -> list[str]:
        notes = self.result_class.notes_on(self.runs)
        undefined: Counter[str] = Counter()
        for index, condition in enumerate(self.conditions):
            for name in condition["meanings"].keys() & condition["records"].keys():
                undefined[name] += self._rows(index)[name].isna().sum()
        trained = [
            f"{learner} has {count} trainings, which share its runs. Its intervals and tests count each as one "
            "observation, so they cover training too."
            for learner, count in self.trainings.items()
            if count > 1
        ]
        return [*notes, *notes_on_undefined(dict(sorted(undefined.items()))), *trained, *notes_on_shared(self.shared)]

    def to_csv(self, folder: str | Path, statistics: bool = True) -> None:
        """Write `runs` and `curves` as CSV files, and with `statistics` also the tables of estimates and tests."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        tests = ["differences", "contrasts"] if len(self.scenarios) > 1 else ["differences"]
        for name in ["runs", "curves", *(["summary", *tests] if statistics else [])]:
            write_csv(getattr(self, name), Path(folder) / f"{name}.csv")

    @cached_property
    def _measures(self) -> list[str]:
        return [name for name in self.runs.columns[self.runs.columns.get_loc("seed") + 1 :] if self._is_measure(name)]

    @cached_property
    def _tested(self) -> set[str]:
        return set(self.headline).union(*(condition["headline"] for condition in self.conditions))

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
                if not np.isnan(values).all():
                    samples.setdefault((condition["scenario"], measure), {})[condition["learner"]] = values
            # A mean of times would have to drop censored runs or invent a time for them.
            if len(self.scenarios) > 1 and not self.meaning(measure).is_time:
                each = [samples.get((scenario, measure), {}) for scenario in self.scenarios]
                for learner in self.learners:
                    if all(learner in found for found in each):
                        overall = np.mean([found[learner] for found in each], axis=0)
                        if not np.isnan(overall).all():
                            samples.setdefault((OVERALL, measure), {})[learner] = overall
        return samples

    def _rows(self, index: int) -> pd.DataFrame:
        return self.runs.iloc[index * self.manifest["runs"] : (index + 1) * self.manifest["runs"]]

    def _recipe(self, index: int) -> Recipe:
        condition = self.conditions[index]
        origin = condition.get("origin") or inferred_origin(self.manifest, condition)
        recipe = self._world.recipe(condition["options"], origin)
        return replace(recipe, unplayed=[*recipe.unplayed, *condition.get("idle_options", ())])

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
