"""The base of the worlds' results, which adds drawing to core's."""

from typing import TYPE_CHECKING

from gcl_env.core.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class WorldResult(Result):
    def plot(self) -> "Figure":
        """The mean curves with their 95% confidence bands."""
        from gcl_env.plotting.charts import Chart, Series
        from gcl_env.plotting.colors import look
        from gcl_env.plotting.figures import draw

        curves, times = self.curves(), self.times

        def series(index: int, name: str) -> Series:
            return Series(self.curve_label(name), times, self._estimate(curves[name], name), look(index))

        panels = {label: [series(*each) for each in enumerate(names)] for label, names in self.panels().items()}
        return draw(Chart(self.time_unit, "", panels, title=self.learner))
