"""The findings of a classic: its claims, and one figure of what was measured beside what was expected."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

import numpy as np

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.stats.intervals import Estimate, mean_interval
from gcl_env.core.stats.measures import Measure
from gcl_env.experiments.papers import Claim, Findings
from gcl_env.experiments.papers.judging import METHOD
from gcl_env.plotting.charts import CaptionedChart, Chart, Series
from gcl_env.plotting.colors import Look, look


def findings_of(
    claims: Sequence[Claim],
    meaning: Measure,
    samples: Mapping[str, Floats],
    source: str,
    expected: Mapping[str, float] = MappingProxyType({}),
) -> Findings:
    """`source` says where the expected values come from."""
    names = list(samples)
    measured = Estimate(*np.transpose([mean_interval(samples[name], meaning) for name in names]))
    series = [Series("measured", range(len(names)), measured, look(0))]
    if expected:
        values, none = list(expected.values()), np.full(len(expected), np.nan)
        rows = [names.index(name) for name in expected]
        series.append(Series("expected", rows, Estimate(values, none, none), Look("#222222", marker="◆")))
    chart = Chart("", meaning.label, {"": series}, "rows", names)
    figure = CaptionedChart(meaning.label, "Points are means over runs, with their 95% intervals.", chart)
    return Findings(claims, {"measured": figure}, f"{source} {METHOD}")
