"""Differences in words, and the verdict on contrasts between scenarios."""

import math
from typing import Any

import numpy as np
import pandas as pd

from gcl_env.core.errors import counted
from gcl_env.core.stats.intervals import Estimate
from gcl_env.core.stats.text import in_words, level_in_words, table
from gcl_env.experiments.study.results import StudyResults

MOST_SENTENCES = 8
"""Where a verdict would take more, it counts the cases instead."""
NOT_SEPARATED = '"Not separated" means that a test found no sure difference, and not that there is none.'
Row = Any
"""Of `differences` or `contrasts`, as `itertuples` gives it."""


def evidence(pair: Row, is_time: bool) -> str:
    wins = f"probability of improvement {pair.probability_of_improvement:.0%}"
    if is_time:
        return wins
    value, interval = in_words(Estimate(pair.difference, pair.low, pair.high))
    interval = f" with the {level_in_words(pair.confidence)} interval {interval}" if interval else ""
    return f"difference {value}{interval}, {wins}"


def too_few(runs: int, *tables: pd.DataFrame) -> list[str]:
    """A sentence on each kind of test in these tables of differences that cannot succeed, whatever the results."""
    sentences, total = [], sum(map(len, tables))
    for unit in "run", "training":
        needed = np.concatenate([rows["needed"][rows["unit"] == unit].dropna() for rows in tables])
        if len(needed):
            share = min(math.ceil(100 * len(needed) / total), 99)
            which = "any test" if len(needed) == total else f"{share}% of the tests"
            sentences.append(
                f"Too few runs have a value for {which} to succeed: that takes {needed.max():.0f} pairs with values."
                if unit == "run" and needed.max() <= runs
                else f"There are too few {unit}s for {which} to succeed: give {needed.max():.0f} or more."
            )
    return sentences


def against(comparison: StudyResults, pair: Row, subject: str = "it") -> str:
    facts = evidence(pair, comparison.meaning(pair.measure).is_time)
    if pair.verdict != "not separated":
        return f"{'It' if subject == 'it' else subject} is {pair.verdict} than {pair.other}: {facts}."
    basis = counted(comparison.manifest["runs"], "run") if pair.unit == "run" else "These trainings"
    return f"{basis} cannot separate {subject} from {pair.other}: {facts}."


def reference_sentences(comparison: StudyResults) -> list[str]:
    rows = _leading_contrasts(comparison)
    if not rows:
        return []
    lead = f"{comparison.meaning(rows[0].measure).label.capitalize()} against the reference, {rows[0].other}"
    if len(rows) > MOST_SENTENCES:
        separated = sum(row.verdict != "not separated" for row in rows)
        return [f"{lead}: {separated:,} of {len(rows):,} contrasts differ from it."]
    several = len(comparison.learners) > 1
    return [f"{lead}:", *(f"For {row.learner}, " * several + against(comparison, row, row.scenario) for row in rows)]


def reference_tables(comparison: StudyResults, html: bool) -> list[tuple[str, str]]:
    rows = _leading_contrasts(comparison)
    if not rows:
        return []
    meaning, cells = comparison.meaning(rows[0].measure), []
    for row in rows:
        gap, interval = in_words(Estimate(row.difference, row.low, row.high))
        cells.append([row.learner, row.scenario, gap, interval, row.verdict])
    headers = ["learner", "scenario", "difference", f"{level_in_words(rows[0].confidence)} interval", "verdict"]
    return [(f"{meaning.label.capitalize()}, minus that in {rows[0].other}", table(cells, headers, html))]


def _leading_contrasts(comparison: StudyResults) -> list[Row]:
    if comparison.reference is None:
        return []
    return [row for row in comparison.contrasts.itertuples() if row.measure == comparison.headline[0]]
