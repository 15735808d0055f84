"""Scores on a suite, in words, in tables and in a picture."""

from itertools import islice
from typing import Any

import pandas as pd

from gcl_env.core.result import notes_on_shared
from gcl_env.core.stats.intervals import Estimate
from gcl_env.core.stats.text import in_words, sections, table
from gcl_env.experiments.benchmark.suite import SUITES
from gcl_env.experiments.study.plan import OVERALL
from gcl_env.experiments.study.report.contrasts import NOT_SEPARATED, against, too_few
from gcl_env.experiments.study.results import StudyResults
from gcl_env.plotting.charts import CaptionedChart, Chart, Series
from gcl_env.plotting.colors import look

METHOD = (
    "On each task, random play scores 0 and a stated ceiling scores 1. The overall score is the mean over the tasks, "
    "where a task below 0 counts as 0, as a refusal would. The plain mean counts it as it is. "
    "A score's brackets are its 95% interval. All learners met the same graphs and "
    f"starts, and are compared run by run. {NOT_SEPARATED}"
)
MOST_PROFILES = 10


def describe_scores(results: StudyResults, scores: pd.DataFrame, differences: pd.DataFrame, html: bool) -> str:
    tables = [text for _, text in _tables(scores, html, with_intervals=False)]
    return sections([*_verdict(results, scores, differences), *tables, *_refusals(scores), METHOD], html)


def write_score_report(results: StudyResults, scores: pd.DataFrame, differences: pd.DataFrame) -> None:
    from gcl_env.experiments.study.report.report import write_report

    arenas, tasks = SUITES[results.manifest["scoring"]["suite"]].arenas, []
    for task in _tasks(results).values():
        for name, (measure, floor, ceiling) in task["arenas"].items():
            others = ", ".join(f"{share:.0%} {other}" for other, share in arenas[name].others.items())
            tasks.append(
                [name, task["question"], others, results.meaning(measure).label, f"{floor:.3g}", f"{ceiling:.3g}"]
            )
    headings = ["scenario", "can agents", "other agents", "measure", "scores 0", "scores 1"]
    tables = [*_tables(scores, True, True), ("The tasks", table(tasks, headings, True))]
    caption = "Random play scores 0, and the task's ceiling 1. Bars are 95% intervals."
    caption += " A learner has no mark on a task that it refused." * bool(_refusals(scores))
    caption += f" These are the best {MOST_PROFILES} learners." * (scores["learner"].nunique() > MOST_PROFILES)
    profiles = {"profiles": CaptionedChart("Score on each task", caption, score_chart(scores))}
    verdict = [*_verdict(results, scores, differences), *_refusals(scores)]
    tests = differences.rename(columns={"task": "scenario"}).assign(measure="score")
    write_report(results, verdict, tables, {}, METHOD, profiles, {"differences": tests, "contrasts": tests[:0]})


def score_chart(scores: pd.DataFrame) -> Chart:
    tasks, series = list(scores["task"].unique()), []
    for index, (learner, rows) in enumerate(islice(scores.groupby("learner", sort=False), MOST_PROFILES)):
        found = rows[["score", "low", "high"]].mask(rows["refusal"] != "", axis=0).to_numpy()
        series.append(Series(learner, range(len(tasks)), Estimate(*found.T), look(index)))
    return Chart("task", "score", {"": series}, "rows", tasks, limits=(0, 1))


def _tasks(results: StudyResults) -> dict[str, dict[str, Any]]:
    return results.manifest["scoring"]["tasks"]


def _verdict(results: StudyResults, scores: pd.DataFrame, differences: pd.DataFrame) -> list[str]:
    scoring, first = results.manifest["scoring"], scores["learner"].iloc[0]
    best = " ".join(in_words(Estimate(*scores.iloc[0][["score", "low", "high"]]))).strip()
    sentence = f"On {scoring['suite']} (digest {scoring['digest']}), {first} scores {best}."
    successor = SUITES[scoring["suite"]].successor
    behind = differences[(differences["task"] == OVERALL) & (differences["learner"] == first)]
    return [
        *too_few(results.manifest["runs"], differences),
        sentence,
        *(against(results, pair) for pair in islice(behind.assign(measure="score").itertuples(), MOST_PROFILES)),
        *notes_on_shared(results.shared),
        *([f"This suite is frozen, and its successor is {successor}."] if successor else []),
    ]


def _tables(scores: pd.DataFrame, html: bool, with_intervals: bool) -> list[tuple[str, str]]:
    def cell(row: pd.Series, has_interval: bool) -> str:
        value, interval = in_words(Estimate(row["score"], row["low"], row["high"]))
        return "refused" if row["refusal"] else f"{value} {interval * has_interval}".strip()

    by_task = dict(list(scores.groupby("task", sort=False)))
    unclipped = scores[scores["task"] != OVERALL].groupby("learner")["score"].mean()
    overall = [
        [row["learner"], cell(row, True), f"{unclipped[row['learner']]:.3f}", row["knowledge"], row["trained"]]
        for _, row in by_task.pop(OVERALL).iterrows()
    ]
    rows = [[task, *(cell(row, with_intervals) for _, row in each.iterrows())] for task, each in by_task.items()]
    return [
        ("Overall score", table(overall, ["learner", "score", "plain mean", "knowledge", "arrives trained"], html)),
        ("Score on each task", table(rows, ["task", *scores["learner"].unique()], html)),
    ]


def _refusals(scores: pd.DataFrame) -> list[str]:
    refused = scores[scores["refusal"] != ""].groupby(["learner", "refusal"], sort=False)["task"].agg(", ".join)
    return [f"{learner} scores 0 on {tasks}: {reason}." for (learner, reason), tasks in refused.items()]
