"""Charts for pages, as the plain data that templates/charts.js draws."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gcl_env.core.stats.intervals import Estimate
from gcl_env.plotting.colors import DASHES, color
from gcl_env.plotting.thinning import spread

MOST_POINTS = 1_000
"""Of one series."""

Chart = dict[str, Any]


class Series(NamedTuple):
    name: str
    x: Any
    band: Estimate
    style: int
    """Chooses its color and dashes."""


def line_chart(x_label: str, y_label: str, panels: Mapping[str, Sequence[Series]], **looks: Any) -> Chart:
    """`panels` are by title. `looks` are `steps`, `points` (with bars for bands) and `ticks` (names of x = 0, 1, …)."""
    shown = [{"title": title, "series": [_plain(each) for each in series]} for title, series in panels.items()]
    is_thinned = any(len(each.x) > MOST_POINTS for series in panels.values() for each in series)
    note = f"A curve is drawn at {MOST_POINTS:,} of its points, evenly spread." * is_thinned
    return {"kind": "lines", "x_label": x_label, "y_label": y_label, "panels": shown, "note": note, **looks}


def heat_map_chart(x_label: str, y_label: str, label: str, maps: Mapping[str, pd.DataFrame]) -> Chart:
    shown = [
        {"title": title, "rows": list(cells.index), "columns": list(cells.columns), "values": cells.to_numpy(float)}
        for title, cells in maps.items()
    ]
    return {"kind": "maps", "x_label": x_label, "y_label": y_label, "label": label, "panels": shown, "note": ""}


def interval_chart(label: str, names: Sequence[str], found: Estimate, expected: Mapping[str, float]) -> Chart:
    """A row for each name, with a mark at its `expected` value if it has one."""
    columns = found._asdict() | {"expected": [expected.get(name, np.nan) for name in names]}
    panel = {"title": "", "names": list(names), **{key: np.asarray(held, float) for key, held in columns.items()}}
    return {"kind": "intervals", "label": label, "color": color(0), "panels": [panel], "note": ""}


def _plain(series: Series) -> dict[str, Any]:
    points = spread(len(series.x), MOST_POINTS)
    numbers = {
        name: np.asarray(held, float)[points] for name, held in ({"x": series.x} | series.band._asdict()).items()
    }
    return {"name": series.name, "color": color(series.style), "dashes": DASHES[series.style % len(DASHES)], **numbers}
