"""What a chart shows. figures.py draws that with Matplotlib, and templates/charts.js in a page."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.stats.intervals import Estimate
from gcl_env.plotting.colors import Look
from gcl_env.plotting.thinning import spread

if TYPE_CHECKING:
    import pandas as pd

MOST_POINTS = 1_000
"""Of one series in a page."""
MOST_NUMBERS_LABELED, MOST_NAMES_LABELED, LONGEST_NAME = 12, 100, 150


class Series(NamedTuple):
    name: str
    x: ArrayLike
    estimate: Estimate
    look: Look


class Marks(NamedTuple):
    """Where a series is drawn. A point beyond the scale is left out, and a bar that leaves it ends at its edge."""

    place: Floats
    point: Floats
    start: Floats
    end: Floats


@dataclass(frozen=True)
class Chart:
    """Estimates with their intervals, in panels that share a scale."""

    x_label: str
    y_label: str
    """If it is empty, each panel has a scale of its own, which its title names. Only figures draw that."""
    panels: Mapping[str, Sequence[Series]]
    """By title."""
    kind: Literal["curves", "steps", "points", "rows"] = "curves"
    """Curves and steps have bands, and the others bars. Rows run down the side, where names have room."""
    names: Sequence[str] = ()
    """Of the rows, which are at x = 0, 1 and so on."""
    is_log: bool = False
    """Whether x is."""
    limits: tuple[float, float] | None = None
    """Of the values that are drawn. By default, all finite ones are."""
    title: str = ""
    """For a figure. A page has a caption instead."""

    @property
    def has_bars(self) -> bool:
        return self.kind in ("points", "rows")

    @cached_property
    def series(self) -> list[Series]:
        return [each for panel in self.panels.values() for each in panel]

    @cached_property
    def scale(self) -> tuple[float, float]:
        least, most = self.limits or _extent([ends for each in self.series for ends in each.estimate])
        margin = 0.05 * (most - least or 1)
        return least - margin, most + margin

    def marks(self, panel: Sequence[Series]) -> list[Marks]:
        found, (least, most) = [], self.scale
        for index, series in enumerate(panel):
            value, low, high = (np.asarray(ends, float) for ends in series.estimate)
            shift = 0.8 * ((index + 0.5) / len(panel) - 0.5) if self.kind == "rows" else 0
            point = np.where((least < value) & (value < most), value, np.nan)
            start, end = np.clip([np.fmin(low, value), np.fmax(high, value)], least, most)
            found.append(Marks(np.asarray(series.x, float) + shift, point, start, end))
        return found

    def notes(self) -> list[str]:
        """What a reader of the page needs to know about the marks."""
        if not self.has_bars:
            is_thinned = any(np.size(each.x) > MOST_POINTS for each in self.series)
            return [f"A curve is drawn at {MOST_POINTS:,} of its points, evenly spread."] * is_thinned
        value, low, high = np.concatenate([each.estimate for each in self.series], axis=1)
        is_cut = (np.fmin(low, value) <= self.scale[0]) | (np.fmax(high, value) >= self.scale[1])
        notes = {
            "An arrow marks a value or an interval that goes on beyond the axis.": is_cut,
            "A point is missing where most runs never got there.": np.isinf(value),
            "A hollow point has no interval.": np.isfinite(value) & np.isnan(low),
        }
        return [note for note, where in notes.items() if where.any()]

    def for_page(self) -> dict[str, object]:
        panels = [
            {"title": title, "series": list(map(_series_for_page, panel, self.marks(panel)))}
            for title, panel in self.panels.items()
        ]
        axes = {"xLabel": self.x_label, "yLabel": self.y_label, "isLog": self.is_log, "scale": self.scale}
        return {"kind": self.kind, "names": list(self.names), "ticks": ticks(self.names), "panels": panels, **axes}


@dataclass(frozen=True)
class HeatMaps:
    x_label: str
    y_label: str
    label: str
    """Of the values."""
    panels: Mapping[str, "pd.DataFrame"]
    """By title. Their rows and columns are named by text."""

    @cached_property
    def scale(self) -> tuple[float, float]:
        return _extent(list(self.panels.values()))

    def notes(self) -> list[str]:
        is_blank = any(np.isinf(cells.to_numpy(float)).any() for cells in self.panels.values())
        return ["A cell is blank where most runs never got there."] * is_blank

    def for_page(self) -> dict[str, object]:
        panels = [
            {"title": title, "rows": list(cells.index), "columns": list(cells.columns), "values": cells.to_numpy(float)}
            | {"rowTicks": ticks(list(cells.index)), "columnTicks": ticks(list(cells.columns))}
            for title, cells in self.panels.items()
        ]
        axes = {"xLabel": self.x_label, "yLabel": self.y_label, "label": self.label, "scale": self.scale}
        return {"kind": "maps", "panels": panels, **axes}


class CaptionedChart(NamedTuple):
    title: str
    caption: str
    chart: Chart | HeatMaps


def are_numbers(names: Sequence[str]) -> bool:
    return all(re.fullmatch(r"-?[\d.]+(e[-+]\d+)?", name) for name in names)


def ticks(names: Sequence[str]) -> list[tuple[int, str]]:
    """The places on an axis that get a label. A reader can fill in numbers that are left out, but not names."""
    step = math.ceil(len(names) / (MOST_NUMBERS_LABELED if are_numbers(names) else MOST_NAMES_LABELED)) or 1
    labels = [name if len(name) <= LONGEST_NAME else f"{name[:LONGEST_NAME]}… #{i + 1}" for i, name in enumerate(names)]
    return list(enumerate(labels))[::step]


def _extent(arrays: Sequence[ArrayLike]) -> tuple[float, float]:
    values = np.concatenate([np.ravel(each) for each in arrays])
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if len(finite) else (0, 1)


def _series_for_page(series: Series, marks: Marks) -> dict[str, object]:
    points, columns = spread(len(marks.place), MOST_POINTS), {"x": series.x} | series.estimate._asdict()
    numbers = {name: np.asarray(held, float)[points] for name, held in (columns | marks._asdict()).items()}
    return {"name": series.name, **series.look._asdict(), **numbers}
