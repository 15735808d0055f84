"""The HTML report of a study: one file that works offline."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gcl_env.core.atomic_files import write_file
from gcl_env.core.stats.text import sections
from gcl_env.experiments.study.report import glossary
from gcl_env.experiments.study.report.curves import MOST_PANELS, plot_comparison, plot_times
from gcl_env.experiments.study.report.heat_maps import plot_sweep
from gcl_env.experiments.study.report.replays import replay_sections, replay_table
from gcl_env.experiments.study.report.sweep_chart import sweep_chart
from gcl_env.experiments.study.report.verdicts import METHOD, Verdicts
from gcl_env.experiments.study.results import StudyResults
from gcl_env.experiments.study.storage.folder import REPORT
from gcl_env.plotting.charts import Chart
from gcl_env.plotting.pages import TEMPLATES, fill
from gcl_env.plotting.style import Plot

MOST_SHARE_CURVES = 5
MOST_TESTS = 200_000
"""Rows of a table of tests that a page holds."""
Figures = Mapping[str, tuple[str, Plot | Chart]]
"""By file name: the caption and the figure. A Plot is also saved as PDF and PNG, and a Chart is only for the page."""


def write_comparison_report(comparison: StudyResults) -> None:
    verdicts = Verdicts(comparison)
    scope = f" First {MOST_PANELS} scenarios." if len(comparison.scenarios) > MOST_PANELS else ""
    figures = {}
    curves = comparison.curves.groupby("curve", sort=False, observed=True)
    for curve in comparison.result_class.most_telling(curves["value"].max().to_dict(), MOST_SHARE_CURVES):
        label = comparison.result_class.curve_label(curve)
        meaning = comparison.meaning_in(curves.get_group(curve)["scenario"].iloc[0], curve)
        caption = f"{label.capitalize()}. {meaning.definition} Lines are means over runs, with their 95% bands.{scope}"
        figures[curve] = caption, plot_comparison(comparison, curve)
    for measure in comparison.headline:
        if (meaning := comparison.meaning(measure)).is_time:
            reading = "Lines give the share of runs that have got there, so those that never do keep a line below 1."
            caption = f"{meaning.label.capitalize()}. {meaning.definition} {reading}{scope}"
            figures[measure] = caption, plot_times(comparison, measure)
    first = next(iter(figures))
    leading = _sweep_figures(comparison, verdicts.measure) or {first: figures.pop(first)}
    tables = verdicts.tables(html=True)
    tests = {"differences": comparison.differences, "contrasts": comparison.contrasts}
    write_report(comparison, verdicts.sentences(), tables, figures, METHOD, leading, tests)


def write_report(
    comparison: StudyResults,
    verdict: Sequence[str],
    tables: Sequence[tuple[str, str]],
    figures: Figures,
    method: str,
    leading: Figures | None = None,
    tests: Mapping[str, pd.DataFrame] | None = None,
) -> None:
    """Save the figures, and the page that holds them. `tables` are headings with escaped HTML.

    The `leading` figures come before the tables. `tests` has the differences and contrasts that readers look up.
    """
    everything, folder = {**(leading or {}), **figures}, comparison.folder / "figures"
    shown = {name: _saved(name, caption, figure, folder) for name, (caption, figure) in everything.items()}
    tested = [measure for rows in (tests or {}).values() for measure in rows["measure"].unique()]
    data = {
        "charts": {name: each["chart"] for name, each in shown.items()},
        "scenarios": glossary.scenarios_in_words(comparison),
        "measures": glossary.measures_in_words(comparison, tested),
        "scenario": comparison.main_scenarios[0],
        "summary": _columns(comparison.summary),
        "tests": tests and {name: _columns(rows) if len(rows) <= MOST_TESTS else None for name, rows in tests.items()},
    }
    page = fill(
        TEMPLATES / "report.html",
        data,
        [TEMPLATES / "report.js"],
        manifest=comparison.manifest,
        world=glossary.world_in_words(comparison),
        learners=glossary.learners_in_words(comparison),
        verdict=[*verdict, *comparison.notes()],
        leading=[shown[name] for name in leading or {}],
        tables=tables,
        method=method,
        with_tests=bool(tested),
        figures=[shown[name] for name in figures],
        options=glossary.options_table(comparison),
        replay=sections(replay_sections(comparison, html=True), html=True),
        runs=replay_table(comparison),
    )
    write_file(comparison.folder / REPORT, page.encode())


def _sweep_figures(comparison: StudyResults, measure: str) -> Figures:
    keys, meaning = comparison.manifest["sweep"], comparison.meaning(measure)
    if not keys:
        return {}
    key = max(keys, key=lambda key: len({condition["swept"][key] for condition in comparison.conditions}))
    label = meaning.label.capitalize()
    caption = f"{label} by {key}. {meaning.definition} Bars are 95% intervals."
    return {
        "sweep_lines": (caption, sweep_chart(comparison, measure, key)),
        "sweep": (f"{label} over the sweep, averaged over whatever else varies.", plot_sweep(comparison, measure)),
    }


def _columns(table: pd.DataFrame) -> dict[str, Any]:
    is_number = pd.api.types.is_numeric_dtype
    return {name: held.to_numpy(float) if is_number(held) else held.tolist() for name, held in table.items()}


def _saved(name: str, caption: str, figure: Plot | Chart, folder: Path) -> dict[str, Any]:
    if not isinstance(figure, Plot):
        return {"name": name, "caption": caption, "chart": figure}
    folder.mkdir(exist_ok=True)
    figure.lay_out()
    write_file(folder / f"{name}.png", png := figure.to_bytes("png"))
    write_file(folder / f"{name}.pdf", figure.to_bytes("pdf"))
    return {"name": name, "caption": caption, "chart": figure.chart, "png": b64encode(png).decode()}
