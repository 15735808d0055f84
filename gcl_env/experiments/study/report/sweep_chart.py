"""How a measure depends on a swept option."""

from collections import defaultdict
from typing import Any

import numpy as np

from gcl_env.core.stats.intervals import Estimate
from gcl_env.experiments.study.report.curves import MOST_PANELS
from gcl_env.experiments.study.results import StudyResults
from gcl_env.experiments.study.sweeps import LEARNER
from gcl_env.plotting.charts import Chart, Series, line_chart


def sweep_chart(comparison: StudyResults, measure: str, key: str) -> Chart:
    """Each setting of whatever else varies has a panel, so that no point is an average and each has its interval."""
    conditions, summary = comparison.conditions, comparison.summary.query("measure == @measure")
    estimates = {(row.scenario, row.learner): (row.value, row.low, row.high) for row in summary.itertuples()}
    # A learner that lacks a swept option has None for it, and is the same at each of its values.
    values = list(dict.fromkeys(c["swept"][key] for c in conditions if not _lacks(c, key)))
    is_numeric = all(type(value) in (int, float) for value in values)
    places = {value: value if is_numeric else index for index, value in enumerate(values)}

    points: dict[Any, dict[str, dict[float, Any]]] = defaultdict(lambda: defaultdict(dict))
    for condition in sorted(conditions, key=lambda c: -len(_setting(c, key))):
        if found := estimates.get((condition["scenario"], condition["learner"])):
            setting, own = _setting(condition, key), values if _lacks(condition, key) else [condition["swept"][key]]
            is_partial = any(_lacks(condition, other) for other in condition["swept"] if other != key)
            for panel in [each for each in points if is_partial and set(setting) <= set(each)] or [setting]:
                points[panel][condition["family"]] |= {places[value]: found for value in own}

    families = list(dict.fromkeys(condition["family"] for condition in conditions))
    panels = {
        ", ".join(filter(None, setting)): [
            Series(name, sorted(line), Estimate(*np.transpose([line[x] for x in sorted(line)])), families.index(name))
            for name, line in lines.items()
        ]
        for setting, lines in list(points.items())[:MOST_PANELS]
    }
    ticks = None if is_numeric else [str(value) for value in values]
    chart = line_chart(key, comparison.meaning(measure).label, panels, points=True, ticks=ticks)
    if len(points) > MOST_PANELS:
        chart["note"] = f"These are the first {MOST_PANELS} of {len(points):,} settings."
    if any(np.isinf(value) for value, _, _ in estimates.values()):
        chart["note"] += " A point is missing where most runs never got there."
    return chart


def _lacks(condition: dict[str, Any], key: str) -> bool:
    return key.startswith(LEARNER) and condition["swept"][key] is None


def _setting(condition: dict[str, Any], key: str) -> tuple[str, ...]:
    """The name that its scenario had before the sweep, and the values of the other swept options."""
    texts = {name: f"{name}={value}" for name, value in condition["swept"].items() if not _lacks(condition, name)}
    suffix = ", ".join(text for name, text in texts.items() if not name.startswith(LEARNER))
    scenario = condition["scenario"].removesuffix(suffix).removesuffix(", ")
    return "" if scenario == "default" else scenario, *(text for name, text in texts.items() if name != key)
