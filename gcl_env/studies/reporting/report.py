"""The HTML report of a study: one file that works offline."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gcl_env.config.atomic_files import write_file
from gcl_env.plotting.pages import fill
from gcl_env.plotting.style import Plot
from gcl_env.stats.text import sections
from gcl_env.studies.reporting.curves import MOST_PANELS, plot_comparison, plot_times
from gcl_env.studies.reporting.heat_maps import plot_sweep
from gcl_env.studies.reporting.replays import replay_sections, replay_table
from gcl_env.studies.reporting.verdicts import METHOD, Verdicts
from gcl_env.studies.results import StudyResults
from gcl_env.studies.storage.folder import REPORT

MOST_CURVES = 8
Figures = Mapping[str, tuple[str, Plot]]
"""By file name: the caption and the figure."""


def write_comparison_report(comparison: StudyResults) -> None:
    verdicts = Verdicts(comparison)
    scope = f" First {MOST_PANELS} scenarios." if len(comparison.scenarios) > MOST_PANELS else ""
    figures = {}
    for curve in comparison.curves["curve"].unique()[:MOST_CURVES]:
        label = comparison.result_class.curve_label(curve)
        caption = f"{label.capitalize()}: mean over runs, with its 95% band.{scope}"
        figures[curve] = caption, plot_comparison(comparison, curve)
    for measure in comparison.headline:
        if (meaning := comparison.meaning(measure)).is_time:
            caption = f"{meaning.label.capitalize()}. Runs that never get there keep a curve below 1.{scope}"
            figures[measure] = caption, plot_times(comparison, measure)
    if comparison.manifest["sweep"]:
        caption = f"{verdicts.meaning.label.capitalize()} over the sweep, averaged over whatever else varies."
        figures["sweep"] = caption, plot_sweep(comparison, verdicts.measure)
    write_report(comparison, verdicts.sentences(), verdicts.tables(html=True), figures, METHOD)


def write_report(
    comparison: StudyResults,
    verdict: Sequence[str],
    tables: Sequence[tuple[str, str]],
    figures: Figures,
    method: str,
) -> None:
    """Save the figures as PDF and PNG, and the page that holds them. `tables` are headings with escaped HTML."""
    shown = [
        (caption, _save(figure, comparison.folder / "figures", name)) for name, (caption, figure) in figures.items()
    ]
    facts: dict[str, Any] = {"manifest": comparison.manifest, "notes": comparison.notes(), "method": method}
    facts |= {"replay": sections(replay_sections(comparison, html=True), html=True), "runs": replay_table(comparison)}
    page = fill("report.html", verdict=verdict, tables=tables, figures=shown, **facts)
    write_file(comparison.folder / REPORT, page.encode())


def _save(figure: Plot, folder: Path, name: str) -> str:
    folder.mkdir(exist_ok=True)
    png = figure.to_bytes("png")
    figure.set_layout_engine("none")  # It is laid out now, which is half the cost of drawing it.
    write_file(folder / f"{name}.png", png)
    write_file(folder / f"{name}.pdf", figure.to_bytes("pdf"))
    return b64encode(png).decode()
