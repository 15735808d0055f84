"""The findings of a classic: its claims, and one figure of what was measured beside what was expected."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.stats.intervals import Estimate, mean_interval
from gcl_env.core.stats.measures import Measure
from gcl_env.experiments.papers import Claim, Findings
from gcl_env.experiments.papers.judging import METHOD
from gcl_env.plotting.charts import interval_chart
from gcl_env.plotting.colors import color
from gcl_env.plotting.style import add_legend, panels


def findings_of(
    claims: Sequence[Claim],
    meaning: Measure,
    samples: Mapping[str, Floats],
    source: str,
    expected: Mapping[str, float] = MappingProxyType({}),
) -> Findings:
    """`source` says where the expected values come from."""
    names = list(samples)
    means, low, high = np.transpose([mean_interval(samples[name], meaning) for name in names])
    with panels(1) as (figure, [axes]):
        marks: dict[str, Any] = {
            "measured": axes.errorbar(means, names, xerr=[means - low, high - means], fmt="o", color=color(0))
        }
        if expected:
            [marks["expected"]] = axes.plot([*expected.values()], [*expected], "|", color="black", ms=16, zorder=3)
        axes.set(xlabel=meaning.label, ylim=(len(names) - 0.5, -0.5))
        add_legend(figure, marks)
    figure.chart = interval_chart(meaning.label, names, Estimate(means, low, high), expected)
    caption = f"{meaning.label.capitalize()}: the mean over runs, with its 95% interval."
    return Findings(claims, {"measured": (caption, figure)}, f"{source} {METHOD}")
