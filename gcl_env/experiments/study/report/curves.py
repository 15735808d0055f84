"""A study's curves over time, with their confidence bands."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import betainccinv, betaincinv

from gcl_env.core.errors import unknown
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.stats.intervals import CONFIDENCE, Estimate
from gcl_env.core.stats.measures import SHARE
from gcl_env.experiments.study.results import StudyResults
from gcl_env.plotting.charts import CaptionedChart, Chart, Series
from gcl_env.plotting.colors import look
from gcl_env.plotting.thinning import spread

MOST_PANELS = 16
BANDS = "Lines are means over runs, with their 95% bands."
TIMES_BETWEEN_ARRIVALS = 200
"""So many evenly spread times can be pointed at, besides those at which a run got there."""


def curve_chart(comparison: StudyResults, curve: str | None = None) -> Chart:
    """A panel for each scenario, up to MOST_PANELS."""
    names = list(comparison.curves["curve"].unique())
    if curve is not None and curve not in names:
        raise unknown("curve", curve, names)
    curve = curve or names[0]
    unit, chosen = comparison.result_class.time_unit, comparison.curves[comparison.curves["curve"] == curve]
    panels = {
        _title(comparison, scenario): [
            Series(learner, rows[unit], _band(comparison, rows), look(comparison.learners.index(learner)))
            for learner, rows in of_scenario.groupby("learner", sort=False, observed=True)
        ]
        for scenario, of_scenario in islice(chosen.groupby("scenario", sort=False, observed=True), MOST_PANELS)
    }
    return Chart(unit, comparison.result_class.curve_label(curve), panels)


def groups_chart(comparison: StudyResults, curves: Sequence[str]) -> Chart:
    """These curves, each about one group, in a panel for each mixed society and scenario."""
    unit, chosen = comparison.result_class.time_unit, comparison.curves[comparison.curves["curve"].isin(curves)]
    panels, has_several = {}, chosen["learner"].nunique() > 1
    for (scenario, learner), own in islice(
        chosen.groupby(["scenario", "learner"], sort=False, observed=True), MOST_PANELS
    ):
        panels[", ".join(filter(None, [_title(comparison, scenario), learner * has_several]))] = [
            Series(comparison.meaning(curve).group, rows[unit], _band(comparison, rows), look(curves.index(curve)))
            for curve, rows in own.groupby("curve", sort=False, observed=True)
        ]
    return Chart(unit, "share of agents", panels, limits=SHARE)


def arrival_chart(comparison: StudyResults, measure: str) -> Chart:
    """The share of runs that have got there by each time. Censored runs keep a curve below 1."""
    panels, unit = {}, comparison.result_class.time_unit
    horizons = comparison.curves.groupby("scenario", observed=True)[unit].max()
    for scenario in comparison.scenarios[:MOST_PANELS]:
        learners = [each["learner"] for each in comparison.conditions if each["scenario"] == scenario]
        arrivals = {learner: comparison.values(measure, learner, scenario) for learner in learners}
        times = np.unique(np.concatenate([spread(horizons[scenario] + 1, TIMES_BETWEEN_ARRIVALS), *arrivals.values()]))
        times = times[np.isfinite(times)]
        panels[_title(comparison, scenario)] = [
            Series(learner, times, _share_arrived(own, times), look(comparison.learners.index(learner)))
            for learner, own in arrivals.items()
        ]
    goal = comparison.meaning(measure).label.rpartition(" to ")[2]
    return Chart(unit, f"share of runs that reached {goal}", panels, "steps", limits=SHARE)


def conditions_chart(
    comparison: StudyResults,
    curve: str,
    title: str,
    chosen: Mapping[str, tuple[str, str]],
    limits: tuple[float, float] | None = None,
) -> CaptionedChart:
    """One panel with chosen conditions, each given under its legend label as (learner, scenario)."""
    kind, series = comparison.result_class, []
    grouped = comparison.curves.groupby(["curve", "learner", "scenario"], observed=True)
    for index, (label, condition) in enumerate(chosen.items()):
        rows = grouped.get_group((curve, *condition))
        series.append(Series(label, rows[kind.time_unit], _band(comparison, rows), look(index)))
    caption = f"{comparison.meaning_in(rows['scenario'].iloc[0], curve).definition} {BANDS}"
    chart = Chart(kind.time_unit, kind.curve_label(curve), {"": series}, limits=limits, title=title)
    return CaptionedChart(title, caption, chart)


def _title(comparison: StudyResults, scenario: str) -> str:
    return scenario if len(comparison.scenarios) > 1 else ""


def _share_arrived(arrivals: Floats, times: Floats) -> Estimate:
    """With Clopper and Pearson's interval."""
    reached, n, tail = np.searchsorted(np.sort(arrivals), times, "right"), len(arrivals), (1 - CONFIDENCE) / 2
    low = np.where(reached > 0, betaincinv(reached, n - reached + 1, tail), 0)
    high = np.where(reached < n, betainccinv(reached + 1, n - reached, tail), 1)
    return Estimate(reached / n, low, high)


def _band(comparison: StudyResults, rows: pd.DataFrame) -> Estimate:
    """Bands in older folders may pass the curve's limits."""
    within = comparison.meaning_in(rows["scenario"].iloc[0], rows["curve"].iloc[0]).within
    return Estimate(rows["value"], rows["low"].clip(*within), rows["high"].clip(*within))
