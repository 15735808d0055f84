"""The HTML report of a study: one file that works offline."""

from collections.abc import Mapping, Sequence

import pandas as pd

from gcl_env.core.atomic_files import write_file
from gcl_env.core.stats.text import sections
from gcl_env.experiments.study.report import glossary
from gcl_env.experiments.study.report.contrasts import NOT_SEPARATED
from gcl_env.experiments.study.report.curves import BANDS, MOST_PANELS, arrival_chart, curve_chart, groups_chart
from gcl_env.experiments.study.report.replays import replay_sections, replay_table
from gcl_env.experiments.study.report.sweep_charts import sweep_charts
from gcl_env.experiments.study.report.verdicts import METHOD, Verdicts
from gcl_env.experiments.study.results import StudyResults
from gcl_env.experiments.study.storage.folder import REPORT
from gcl_env.plotting.charts import CaptionedChart
from gcl_env.plotting.figures import draw
from gcl_env.plotting.pages import TEMPLATES, fill

MOST_SHARE_CURVES = 5
MOST_TESTS = 200_000
"""Rows of a table of tests that a page holds."""
Figures = Mapping[str, CaptionedChart]
"""By the name of their files."""


def write_comparison_report(comparison: StudyResults) -> None:
    verdicts = Verdicts(comparison)
    scope = f" First {MOST_PANELS} scenarios." if len(comparison.scenarios) > MOST_PANELS else ""
    figures = {}
    curves = comparison.curves.groupby("curve", sort=False, observed=True)
    highest, scenario_of = curves["value"].max().to_dict(), curves["scenario"].first()
    of_groups = [name for name in highest if comparison.meaning_in(scenario_of[name], name).group]
    if of_groups:
        caption = f"The share of the agents that each learner of a mixed society plays. {BANDS}{scope}"
        figures["groups"] = CaptionedChart("Who takes over", caption, groups_chart(comparison, of_groups))
    for curve in comparison.result_class.most_telling(highest, MOST_SHARE_CURVES):
        if curve in of_groups:
            continue
        label = comparison.result_class.curve_label(curve)
        meaning = comparison.meaning_in(scenario_of[curve], curve)
        caption = f"{meaning.definition} {BANDS}{scope}"
        figures[curve] = CaptionedChart(label, caption, curve_chart(comparison, curve))
    for measure in comparison.headline:
        if (meaning := comparison.meaning(measure)).is_time:
            reading = "Lines give the share of runs that have got there, so those that never do keep a line below 1."
            caption = f"{meaning.definition} {reading}{scope}"
            figures[measure] = CaptionedChart(meaning.label, caption, arrival_chart(comparison, measure))
    leading, first = sweep_charts(comparison, verdicts.measure), next(iter(figures))
    if of_groups or not leading:
        leading[first] = figures.pop(first)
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
    for name, captioned in everything.items():
        folder.mkdir(exist_ok=True)
        figure = draw(captioned.chart)
        figure.lay_out()
        for format in "png", "pdf":
            write_file(folder / f"{name}.{format}", figure.to_bytes(format))
    tested = [measure for rows in (tests or {}).values() for measure in rows["measure"].unique()]
    data = {
        "charts": {name: each.chart.for_page() for name, each in everything.items()},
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
        leading=leading or {},
        tables=tables,
        method=method,
        not_separated=NOT_SEPARATED,
        with_tests=bool(tested),
        figures=figures,
        options=glossary.options_table(comparison),
        replay=sections(replay_sections(comparison, html=True), html=True),
        runs=replay_table(comparison),
    )
    write_file(comparison.folder / REPORT, page.encode())


def _columns(table: pd.DataFrame) -> dict[str, object]:
    is_number = pd.api.types.is_numeric_dtype
    return {name: held.to_numpy(float) if is_number(held) else held.tolist() for name, held in table.items()}
