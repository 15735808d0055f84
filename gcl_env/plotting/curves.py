"""Curves over time, with their confidence bands."""

from collections.abc import Mapping
from typing import Any

from gcl_env.core.stats.intervals import Estimate
from gcl_env.plotting.style import Plot, draw_band, panels


def plot_panels(title: str, time_unit: str, times: Any, bands: Mapping[str, Mapping[str, Estimate]]) -> Plot:
    """`bands` are by the label of their panel's axis, and then by their own."""
    with panels(len(bands)) as (figure, grid):
        for axes, (label, members) in zip(grid, bands.items(), strict=True):
            lines = [draw_band(axes, times, band, series) for series, band in enumerate(members.values())]
            axes.set(xlabel=time_unit, ylabel=label)
            if list(members) != [label]:
                axes.legend(lines, list(members))
        figure.suptitle(title)
    return figure
