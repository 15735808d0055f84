"""The base of the worlds' results, which adds drawing to core's."""

from typing import TYPE_CHECKING

from gcl_env.core.result import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class WorldResult(Result):
    def plot(self) -> "Figure":
        """The mean curves with their 95% confidence bands."""
        from gcl_env.plotting.curves import plot_panels

        curves, panels = self.curves(), {}
        for label, names in self.panels().items():
            panels[label] = {self.curve_label(name): self._estimate(curves[name], name) for name in names}
        return plot_panels(self.learner, self.time_unit, self.times, panels)
