"""Charts as Matplotlib figures."""

import textwrap
from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter

from gcl_env.core.kernels.arrays import Floats
from gcl_env.plotting.charts import Chart, HeatMaps, Marks, Series, ticks
from gcl_env.plotting.style import Plot, Size, add_legend, panels

MOST_CELLS_LABELED = 64
MARKERS = {"●": "o", "■": "s", "◆": "D", "✚": "P", "★": "*"}
LINE_OF_TEXT = 0.16
"""Its height in inches."""


def draw(chart: Chart | HeatMaps, size: Size | None = None) -> Plot:
    if isinstance(chart, HeatMaps):
        return _heat_maps(chart)
    in_rows, shares_scale, lines = chart.kind == "rows", bool(chart.y_label), dict[str, Line2D]()
    height = _height(chart.names, 0.07 * max(map(len, chart.panels.values()))) if in_rows else 0
    with panels(len(chart.panels), 2 if in_rows else 4, shares_scale, height, size) as (figure, grid):
        for axes, (title, panel) in zip(grid, chart.panels.items(), strict=True):
            pairs = zip(panel, chart.marks(panel), strict=True)
            own = {series.name: (_bars if chart.has_bars else _band)(axes, chart, series, at) for series, at in pairs}
            if shares_scale:
                lines |= own
                _label(axes, chart, title, is_small=len(grid) > 1)
            else:
                axes.set(xlabel=chart.x_label, ylabel=title)
                if list(own) != [title]:
                    axes.legend(own.values(), own)
        if lines:
            add_legend(figure, lines)
        if chart.title:
            figure.suptitle(chart.title)
    return figure


def _band(axes: Axes, chart: Chart, series: Series, marks: Marks) -> Line2D:
    look = series.look
    step: Literal["post"] | None = "post" if chart.kind == "steps" else None
    axes.fill_between(marks.place, marks.start, marks.end, color=look.color, alpha=0.2, linewidth=0, step=step)
    axes.margins(x=0.01)
    style, marker = "steps-post" if step else "default", "o" * (len(marks.place) == 1)
    return axes.plot(marks.place, marks.point, color=look.color, ls=look.dashes, drawstyle=style, marker=marker)[0]


def _bars(axes: Axes, chart: Chart, series: Series, marks: Marks) -> Line2D:
    look, in_rows = series.look, chart.kind == "rows"

    def plot(places: Floats, values: Floats, marker: str, dashes: str = "", fill: str | None = None) -> Line2D:
        x, y = (values, places) if in_rows else (places, values)
        return axes.plot(x, y, color=look.color, marker=marker, ls=dashes, ms=4.5, mfc=fill, clip_on=False)[0]

    (axes.hlines if in_rows else axes.vlines)(marks.place, marks.start, marks.end, color=look.color, linewidth=1)
    for ends, edge, arrow in zip((marks.start, marks.end), chart.scale, "<>" if in_rows else "v^", strict=True):
        if (is_cut := ends == edge).any():
            plot(marks.place[is_cut], ends[is_cut], arrow)
    line = plot(marks.place, marks.point, MARKERS[look.marker], "" if in_rows else look.dashes)
    if (is_bare := np.isnan(series.estimate.low)).any():
        hollow = plot(marks.place[is_bare], marks.point[is_bare], MARKERS[look.marker], fill="white")
        return hollow if is_bare.all() and in_rows else line
    return line


def _label(axes: Axes, chart: Chart, title: str, is_small: bool) -> None:
    side, bottom = chart.y_label, chart.x_label
    if chart.kind == "rows":
        side, bottom = bottom, side
        axes.set_yticks(*_wrapped_ticks(chart.names))
        axes.set_yticks(np.arange(len(chart.names) - 1) + 0.5, minor=True)
        axes.grid(False, axis="y")
        axes.grid(which="minor", axis="y")
        axes.tick_params(axis="y", which="both", length=0, pad=6)
        axes.set(xlim=chart.scale, ylim=(len(chart.names) - 0.5, -0.5))
    else:
        if is_small:  # Ticks are most of the cost of drawing.
            axes.locator_params(nbins=4, min_n_ticks=3)
        if chart.is_log:  # Matplotlib's own labels would need its parser of formulas, which style.py turns off.
            axes.set_xscale("log")
            axes.xaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
        axes.set(ylim=chart.scale)
    axes.set(title=textwrap.fill(title, 32, max_lines=4), xlabel=bottom)
    if axes.get_subplotspec().is_first_col():  # type: ignore[union-attr]
        axes.set(ylabel=textwrap.fill(side, 40))


def _heat_maps(chart: HeatMaps) -> Plot:
    (least, most), first = chart.scale, next(iter(chart.panels.values()))
    height = _height(list(first.index), 0) + 0.7
    with panels(len(chart.panels), 2, height=height) as (figure, grid):
        for axes, (title, cells) in zip(grid, chart.panels.items(), strict=True):
            image = axes.imshow(cells, cmap="viridis", vmin=least, vmax=most, aspect="auto")
            places, labels = _wrapped_ticks(list(cells.columns))
            axes.set_xticks(places, labels, rotation=90 * (max(map(len, labels)) * len(labels) > 36))
            axes.set_yticks(*_wrapped_ticks(list(cells.index)))
            axes.set(title=textwrap.fill(title, 32, max_lines=4), xlabel=chart.x_label, ylabel=chart.y_label)
            axes.grid(False)
            has_room = cells.size <= MOST_CELLS_LABELED and len(cells.columns) <= 8
            for (row, column), value in np.ndenumerate(cells.to_numpy()) if has_room else ():
                text = np.format_float_positional(value, 3, fractional=False, trim="-") if np.isfinite(value) else "–"
                ink = "white" if value < (least + most) / 2 else "black"
                axes.text(column, row, text, ha="center", va="center", color=ink, size=8)
        figure.colorbar(image, ax=grid, label=chart.label)
    return figure


def _wrapped_ticks(names: Sequence[str]) -> tuple[list[int], list[str]]:
    labeled = dict(ticks(names))
    return list(labeled), [textwrap.fill(label, 32) for label in labeled.values()]


def _height(names: Sequence[str], least_of_row: float) -> float:
    """In inches, of a panel that has these names down its side."""
    labels = _wrapped_ticks(names)[1]
    text = LINE_OF_TEXT * max(label.count("\n") + 1 for label in labels)
    return 0.7 + len(labels) * (min(max(text, least_of_row), 1) + 0.08)
