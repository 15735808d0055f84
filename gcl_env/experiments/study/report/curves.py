"""A study's curves over time, with their confidence bands."""

import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import betainccinv, betaincinv

from gcl_env.core.errors import unknown
from gcl_env.core.stats.intervals import CONFIDENCE, Estimate
from gcl_env.experiments.study.results import StudyResults
from gcl_env.plotting.charts import Series, line_chart
from gcl_env.plotting.style import Plot, add_legend, draw_band, panels

MOST_PANELS = 16


def plot_comparison(comparison: StudyResults, curve: str | None = None) -> Plot:
    """A panel for each scenario, up to MOST_PANELS."""
    names = list(comparison.curves["curve"].unique())
    if curve is not None and curve not in names:
        raise unknown("curve", curve, names)
    curve = curve or names[0]
    unit, chosen = comparison.result_class.time_unit, comparison.curves[comparison.curves["curve"] == curve]
    series = {key: (rows[unit], _band(comparison, rows)) for key, rows in chosen.groupby(["scenario", "learner"])}
    return _by_scenario(comparison, series, comparison.result_class.curve_label(curve))


def plot_times(comparison: StudyResults, measure: str) -> Plot:
    """The share of runs that have got there by each time. Censored runs keep a curve below 1."""
    series, unit = {}, comparison.result_class.time_unit
    horizons = comparison.curves.groupby("condition")[unit].max()
    for index, condition in enumerate(comparison.conditions):
        if condition["scenario"] in comparison.scenarios[:MOST_PANELS]:
            arrivals = np.sort(comparison.values(measure, condition["learner"], condition["scenario"]))
            times = np.unique([0, *arrivals[np.isfinite(arrivals)], horizons[index]])
            reached, n, tail = np.searchsorted(arrivals, times, "right"), len(arrivals), (1 - CONFIDENCE) / 2
            # Clopper and Pearson's interval.
            low = np.where(reached > 0, betaincinv(reached, n - reached + 1, tail), 0)
            high = np.where(reached < n, betainccinv(reached + 1, n - reached, tail), 1)
            series[condition["scenario"], condition["learner"]] = times, Estimate(reached / n, low, high)
    goal = comparison.meaning(measure).label.rpartition(" to ")[2]
    return _by_scenario(comparison, series, f"share of runs that reached {goal}", step="post")


def plot_conditions(comparison: StudyResults, curve: str, title: str, chosen: Mapping[str, tuple[str, str]]) -> Plot:
    """One panel with chosen conditions, each given under its legend label as (learner, scenario)."""
    unit, grouped = (
        comparison.result_class.time_unit,
        comparison.curves.groupby(["curve", "learner", "scenario"]),
    )
    with panels(1) as (figure, [axes]):
        series, ylabel = [], comparison.result_class.curve_label(curve)
        for style, (label, condition) in enumerate(chosen.items()):
            rows = grouped.get_group((curve, *condition))
            series.append(Series(label, rows[unit], _band(comparison, rows), style))
        add_legend(figure, {each.name: draw_band(axes, each.x, each.band, each.style) for each in series})
        axes.set(title=title, xlabel=unit, ylabel=ylabel)
    figure.chart = line_chart(unit, ylabel, {"": series})
    return figure


def _by_scenario(comparison: StudyResults, curves: dict[Any, Any], ylabel: str, **line: Any) -> Plot:
    drawn, unit = {scenario for scenario, _ in curves}, comparison.result_class.time_unit
    lines: dict[str, Any] = {}
    by_title = {
        scenario if len(comparison.scenarios) > 1 else "": [
            Series(learner, *curves[scenario, learner], style)  # type: ignore[call-arg]
            for style, learner in enumerate(comparison.learners)
            if (scenario, learner) in curves
        ]
        for scenario in [scenario for scenario in comparison.scenarios if scenario in drawn][:MOST_PANELS]
    }
    with panels(len(by_title), sharey=True) as (figure, grid):
        for axes, (title, series) in zip(grid, by_title.items(), strict=True):
            lines |= {each.name: draw_band(axes, each.x, each.band, each.style, **line) for each in series}
            axes.set(title=textwrap.fill(title, 32, max_lines=4), xlabel=unit)
            if len(grid) > 1:  # Ticks are most of the cost of drawing.
                axes.locator_params(nbins=4, min_n_ticks=3)
            if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
                axes.set(ylabel=ylabel)
        add_legend(figure, lines)
    figure.chart = line_chart(unit, ylabel, by_title, steps=bool(line))
    return figure


def _band(comparison: StudyResults, rows: Any) -> Estimate:
    """Bands in older folders may pass the curve's limits."""
    within = comparison.meaning_in(rows["scenario"].iloc[0], rows["curve"].iloc[0]).within
    return Estimate(rows["value"], rows["low"].clip(*within), rows["high"].clip(*within))
