"""Heat maps of a sweep."""

import numpy as np
import pandas as pd

from gcl_env.core.stats.text import number
from gcl_env.experiments.study.results import StudyResults
from gcl_env.plotting.charts import heat_map_chart
from gcl_env.plotting.style import Plot, panels

MOST_CELLS_LABELED = 64
MOST_TICKS = 12


def plot_sweep(comparison: StudyResults, measure: str) -> Plot:
    """The measure over the first two swept options, one map for each learner; or over one option, by learner.

    Other swept options and scenarios are averaged over.
    """
    keys, meaning = comparison.manifest["sweep"][:2], comparison.meaning(measure)
    points = pd.DataFrame(
        {name: c[name] for name in ("scenario", "learner", "family")}
        | {key: "any" if c["swept"][key] is None else str(c["swept"][key]) for key in keys}
        for c in comparison.conditions
    )
    cells = points.merge(comparison.summary.query("measure == @measure"), on=["scenario", "learner"])
    across, down = keys[0], keys[1] if len(keys) > 1 else "family"
    maps = dict(list(cells.groupby("family", sort=False))) if len(keys) > 1 else {"": cells}
    finite = cells["value"][np.isfinite(cells["value"])]
    least, most = (finite.min(), finite.max()) if len(finite) else (0, 1)
    for learner, rows in maps.items():
        means = rows.groupby([down, across])["value"].mean().unstack()
        maps[learner] = means.reindex(index=rows[down].unique(), columns=rows[across].unique())
    with panels(len(maps), most_columns=3) as (figure, grid):
        for axes, (learner, means) in zip(grid, maps.items(), strict=True):
            image = axes.imshow(means, cmap="viridis", vmin=least, vmax=most, aspect="auto", origin="lower")
            for axis, labels in (axes.xaxis, means.columns), (axes.yaxis, means.index):
                every = -(-len(labels) // MOST_TICKS)
                axis.set_ticks(range(0, len(labels), every), labels[::every])
            if sum(map(len, means.columns)) > 40:
                axes.tick_params(axis="x", labelrotation=30)
            axes.set(title=learner, xlabel=across, ylabel=down if len(keys) > 1 else "")
            axes.grid(False)
            if means.size <= MOST_CELLS_LABELED:
                for (row, column), value in np.ndenumerate(means.to_numpy()):
                    ink = "white" if value < (least + most) / 2 else "black"
                    axes.text(
                        column,
                        row,
                        number(value, meaning.is_time),
                        ha="center",
                        va="center",
                        color=ink,
                        size=8,
                    )
        figure.colorbar(image, ax=grid, label=meaning.label)
    figure.chart = heat_map_chart(across, down if len(keys) > 1 else "learner", meaning.label, maps)
    return figure
