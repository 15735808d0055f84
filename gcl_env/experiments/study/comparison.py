"""What `compare`, `study` and `load` return."""

from typing import TYPE_CHECKING

from gcl_env.experiments.study.results import StudyResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Comparison(StudyResults):
    """A finished study, which prints its verdict and plots its curves."""

    def plot(self, curve: str | None = None) -> "Figure":
        """One curve's mean and 95% band for each learner, with a panel for each scenario."""
        from gcl_env.experiments.study.report.curves import curve_chart
        from gcl_env.plotting.figures import draw

        return draw(curve_chart(self, curve))

    def __repr__(self) -> str:
        from gcl_env.experiments.study.report.verdicts import describe

        return describe(self)

    def _repr_html_(self) -> str:
        from gcl_env.experiments.study.report.verdicts import describe

        return describe(self, html=True)
