"""One look for all figures."""

import io
import math
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "text.parse_math": False,  # A "$" in a user's name is text.
    "axes.titley": 1.0,  # This spares the search for a free place.
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}
MOST_INCHES = 100
Size = tuple[float, float]
_SAVING: Any = {"pdf": {"metadata": {"CreationDate": None}}, "png": {"pil_kwargs": {"compress_level": 2}}}


class Plot(Figure):
    """A figure that a notebook shows without pyplot."""

    has_like_panels = False
    """Whether they share their y axis, and differ only in their titles and curves."""

    def lay_out(self) -> None:
        """Once and for all. Otherwise each saving draws the figure twice, and lays it out anew."""
        with matplotlib.rc_context(_STYLE):
            if self.has_like_panels and len(self.axes) > 1:
                self._lay_out_by_first_panel()
            elif engine := self.get_layout_engine():
                engine.execute(self)
            self.set_layout_engine(None)

    def _lay_out_by_first_panel(self) -> None:
        """Matplotlib's own layout would measure every label of every panel twice."""
        self.set_layout_engine(None)
        first, (width, height), pad = self.axes[0], self.bbox.size, 0.08 * self.dpi
        inner, outer = first.bbox, first.get_tightbbox() or first.bbox
        above = max(axes.title.get_window_extent().height for axes in self.axes) + 2 * pad
        left, below, between = inner.x0 - outer.x0 + pad, inner.y0 - outer.y0 + pad, 4 * pad
        bottom = below + max((legend.get_window_extent().y1 for legend in self.legends), default=0)
        rows, columns = first.get_gridspec().get_geometry()  # type: ignore[union-attr]
        panel_width = (width - left - columns * between) / columns
        panel_height = max(pad, (height - bottom - above - (rows - 1) * (above + below)) / rows)
        spaces = between / panel_width, (above + below) / panel_height
        self.subplots_adjust(left / width, min(bottom / height, 0.7), 1 - between / width, 1 - above / height, *spaces)

    def to_bytes(self, format: str, dpi: float = 200) -> bytes:
        content = io.BytesIO()
        with matplotlib.rc_context(_STYLE):
            self.savefig(content, format=format, dpi=dpi, **_SAVING.get(format, {}))
        return content.getvalue()

    def _repr_png_(self) -> bytes:
        return self.to_bytes("png", 110)


@contextmanager
def panels(
    count: int, most_columns: int = 4, sharey: bool = False, height: float = 0, size: Size | None = None
) -> Iterator[tuple[Plot, list[Axes]]]:
    """A figure with a grid of so many panels, to be drawn on inside the `with` block.

    Panels with names down their side give their `height` in inches, and get more width too.
    """
    rows = math.ceil(count / most_columns)
    columns = math.ceil(count / rows)
    usual = (6.0, 3.8) if count == 1 else (max(2.9 * columns, 8), 2.5 * rows + 0.9)
    if height:
        usual = 2.5 + 4.5 * columns, min(height * rows + 0.5, MOST_INCHES)
    with matplotlib.rc_context(_STYLE):
        figure = Plot(figsize=size or usual, layout="constrained")
        figure.has_like_panels = sharey
        grid = list(figure.subplots(rows, columns, squeeze=False, sharey=sharey).flat)
        for spare in grid[count:]:
            spare.remove()
        yield figure, grid[:count]


def add_legend(figure: Figure, lines: dict[str, Line2D]) -> None:
    room = int(figure.get_figwidth() * 13)
    labels = [textwrap.fill(label, room - 8, max_lines=3, placeholder="…") for label in lines]
    columns = max(1, room // (max(map(len, labels)) + 8))
    legend = figure.legend(
        lines.values(), ["x" * len(label) for label in labels], loc="outside lower center", ncols=columns
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # Passed directly, a label that starts with "_" would be hidden.
