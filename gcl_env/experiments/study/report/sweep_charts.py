"""How a measure depends on the swept options."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from gcl_env.core.stats.intervals import Estimate
from gcl_env.experiments.study.report.curves import MOST_PANELS
from gcl_env.experiments.study.results import StudyResults
from gcl_env.experiments.study.sweeps import LEARNER
from gcl_env.plotting.charts import CaptionedChart, Chart, HeatMaps, Series, are_numbers
from gcl_env.plotting.colors import look


def sweep_charts(comparison: StudyResults, measure: str) -> dict[str, CaptionedChart]:
    """The first is about the option that has the most values."""
    if not (keys := comparison.manifest["sweep"]):
        return {}
    key = max(keys, key=lambda key: len({condition["swept"][key] for condition in comparison.conditions}))
    title = f"{comparison.meaning(measure).label} over the sweep"
    maps = CaptionedChart(title, "Whatever else varies is averaged over.", heat_maps(comparison, measure))
    return {"sweep_lines": sweep_chart(comparison, measure, key), "sweep": maps}


def sweep_chart(comparison: StudyResults, measure: str, key: str) -> CaptionedChart:
    """Each setting of whatever else varies has a panel, so that no point is an average and each has its interval."""
    conditions, summary = comparison.conditions, comparison.summary.query("measure == @measure")
    estimates = {(row.scenario, row.learner): Estimate(row.value, row.low, row.high) for row in summary.itertuples()}
    # A learner that lacks a swept option has None for it, and is the same at each of its values.
    values = list(dict.fromkeys(c["swept"][key] for c in conditions if not _lacks(c, key)))
    is_numeric = all(type(value) in (int, float) for value in values)
    is_log = is_numeric and _crowd_at_the_start(values)
    if is_log and min(values) <= 0:  # No axis has room for them all, so each gets a row.
        is_numeric = is_log = False
    places = {value: value if is_numeric else index for index, value in enumerate(values)}

    points: dict[tuple[str, ...], dict[str, dict[float, Estimate]]] = defaultdict(lambda: defaultdict(dict))
    for condition in sorted(conditions, key=lambda c: -len(_setting(c, key))):
        if found := estimates.get((condition["scenario"], condition["learner"])):
            setting, own = _setting(condition, key), values if _lacks(condition, key) else [condition["swept"][key]]
            is_partial = any(_lacks(condition, other) for other in condition["swept"] if other != key)
            for panel in [each for each in points if is_partial and set(setting) <= set(each)] or [setting]:
                points[panel][condition["family"]] |= {places[value]: found for value in own}

    looks = {name: look(index) for index, name in enumerate(dict.fromkeys(c["family"] for c in conditions))}
    panels = {
        ", ".join(filter(None, setting)): [
            Series(name, sorted(line), Estimate(*np.transpose([line[x] for x in sorted(line)])), looks[name])
            for name, line in lines.items()
        ]
        for setting, lines in list(points.items())[:MOST_PANELS]
    }
    meaning, names = comparison.meaning(measure), [] if is_numeric else [str(value) for value in values]
    caption = f"{meaning.definition} Bars are 95% intervals."
    caption += f" These are the first {MOST_PANELS} of {len(points):,} settings." * (len(points) > MOST_PANELS)
    chart = Chart(key, meaning.label, panels, "rows" if names else "points", names, is_log)
    return CaptionedChart(f"{meaning.label} by {key}", caption, chart)


def heat_maps(comparison: StudyResults, measure: str) -> HeatMaps:
    """The measure over the first two swept options, one map for each learner; or over one option, by learner."""
    keys = comparison.manifest["sweep"][:2]
    points = pd.DataFrame(
        {name: c[name] for name in ("scenario", "learner", "family")}
        | {key: "any" if _lacks(c, key) else str(c["swept"][key]) for key in keys}
        for c in comparison.conditions
    )
    cells = points.merge(comparison.summary.query("measure == @measure"), on=["scenario", "learner"])
    # Names have more room down the side than along the bottom.
    across, down = sorted([*keys, "family"][:2], key=lambda key: _room_for(list(cells[key].unique())))
    maps = dict(list(cells.groupby("family", sort=False))) if len(keys) > 1 else {"": cells}
    for title, rows in maps.items():
        means = rows.groupby([down, across])["value"].mean().unstack()
        maps[title] = means.reindex(index=rows[down].unique(), columns=rows[across].unique())
    x_label, y_label = ("learner" if key == "family" else key for key in (across, down))
    return HeatMaps(x_label, y_label, comparison.meaning(measure).label, maps)


def _room_for(names: list[str]) -> int:
    return 0 if are_numbers(names) else sum(map(len, names))


def _crowd_at_the_start(values: list[float]) -> bool:
    """Whether they span a factor of ten, and a linear axis would put half of them in its first seventh."""
    return max(values) >= 10 * min(values) and bool(np.median(values) - min(values) < np.ptp(values) / 7)


def _lacks(condition: dict[str, Any], key: str) -> bool:
    return key.startswith(LEARNER) and condition["swept"][key] is None


def _setting(condition: dict[str, Any], key: str) -> tuple[str, ...]:
    """The name that its scenario had before the sweep, and the values of the other swept options."""
    texts = {name: f"{name}={value}" for name, value in condition["swept"].items() if not _lacks(condition, name)}
    suffix = ", ".join(text for name, text in texts.items() if not name.startswith(LEARNER))
    scenario = condition["scenario"].removesuffix(suffix).removesuffix(", ")
    return "" if scenario == "default" else scenario, *(text for name, text in texts.items() if name != key)
