"""What `compare`, `study` and `load` return for a scored suite."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.stats.intervals import estimate
from gcl_env.core.stats.measures import Measure
from gcl_env.experiments.benchmark.arena import Arena
from gcl_env.experiments.study.comparison import Comparison
from gcl_env.experiments.study.plan import OVERALL
from gcl_env.experiments.study.storage.tables import write_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SCORE = Measure("score", better=1, within=(-np.inf, 1), definition="Random play scores 0, and the ceiling 1.")


class Scoreboard(Comparison):
    """A comparison whose scenarios are a suite's arenas. It adds the data frames `scores` and `score_differences`."""

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each learner's score and 95% interval on each task and "overall", best first, with any `refusal`.

        `knowledge` and `trained` say what the learner may draw on.
        """
        tasks, kinds, rows = self.manifest["scoring"]["tasks"], self.manifest["scoring"].get("kinds", {}), []
        for task, by_learner in self.run_scores.items():
            for learner, values in by_learner.items():
                reason = "" if task == OVERALL else tasks[task]["refusals"].get(learner, "")
                found = estimate(values, SCORE, self.trainings.get(learner))
                rows.append((task, learner, *map(float, found), reason, *kinds.get(learner, ["not recorded"] * 2)))
        return pd.DataFrame(
            rows, columns=["task", "learner", "score", "low", "high", "refusal", "knowledge", "trained"]
        )

    @cached_property
    def score_differences(self) -> pd.DataFrame:
        """`learner` minus `other` on each task, run by run. Corrected over the whole table."""
        from gcl_env.core.stats.differences import difference_table

        samples = {(task, "score"): by_learner for task, by_learner in self.run_scores.items()}
        table = difference_table(
            samples, {(OVERALL, "score")}, lambda *_: SCORE, lambda _, name: self.trainings.get(name)
        )
        return table.rename(columns={"scenario": "task"}).drop(columns="measure")

    @cached_property
    def run_scores(self) -> dict[str, dict[str, Floats]]:
        """By task and learner, the score of each run. "overall" counts 0 for a task whose mean is below 0."""
        scoring = self.manifest["scoring"]
        found = {
            task: {learner: self._on_task(facts, learner) for learner in scoring["learners"]}
            for task, facts in scoring["tasks"].items()
        }
        overall = {
            learner: np.mean([each[learner] * (each[learner].mean() > 0) for each in found.values()], axis=0)
            for learner in scoring["learners"]
        }
        ranked = sorted(overall, key=lambda learner: -overall[learner].mean())
        return {task: {name: each[name] for name in ranked} for task, each in ({OVERALL: overall} | found).items()}

    def meaning(self, measure: str) -> Measure:
        return SCORE if measure == SCORE.label else super().meaning(measure)

    def plot(self, curve: str | None = None) -> "Figure":
        """Each learner's profile over the tasks or, if a curve is named, that curve in each arena."""
        from gcl_env.experiments.study.report.scores import score_chart
        from gcl_env.plotting.figures import draw

        return super().plot(curve) if curve else draw(score_chart(self.scores))

    def to_csv(self, folder: str | Path, statistics: bool = True) -> None:
        super().to_csv(folder, statistics)
        for name in "scores", "score_differences":
            write_csv(getattr(self, name), Path(folder) / f"{name}.csv")

    def write_report(self) -> None:
        from gcl_env.experiments.study.report.scores import write_score_report

        write_score_report(self, self.scores, self.score_differences)

    def __repr__(self) -> str:
        return self._in_words(html=False)

    def _repr_html_(self) -> str:
        return self._in_words(html=True)

    def _in_words(self, html: bool) -> str:
        from gcl_env.experiments.study.report.scores import describe_scores

        return describe_scores(self, self.scores, self.score_differences, html)

    def _on_task(self, task: dict[str, Any], learner: str) -> Floats:
        if learner in task["refusals"]:
            return np.zeros(self.manifest["runs"])
        arenas = {name: Arena({}, *scale) for name, scale in task["arenas"].items()}
        return np.mean([each.scores(self.values(each.measure, learner, name)) for name, each in arenas.items()], axis=0)
