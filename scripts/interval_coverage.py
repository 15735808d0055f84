"""Print how often intervals from a few real runs hold the mean of a large pool. docs/statistics.md quotes the table.

Samples are drawn from the pool with replacement. The coverage of Student's interval is in parentheses, and "width" is
the mean width as a multiple of Student's, which has almost none where nearly all runs are equal. A band's coverage is
the lowest found at every fifth generation. "fixation" is the voter model on a star, in which one leaf's action takes
over in one run of 18. For differences, `compare` uses Student's interval, and `reproduce` the widened one.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from tabulate import tabulate

import gcl_env
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.stats.intervals import mean_interval, student_interval
from gcl_env.core.stats.measures import Measure

POOL, RESAMPLES, SIZES = 3000, 10_000, (10, 100)
FIXATION = {"network": "star(n=10)", "game": [[0, 0], [0, 0]], "initial_behavior": np.arange(10) != 1}
SETTINGS: dict[str, tuple[dict[str, Any], list[str]]] = {
    "default": ({}, ["mean_consensus", "final_consensus", "regions", "payoff", "population"]),
    "no imitation": ({"imitation": "off"}, ["mean_consensus", "final_consensus", "regions", "payoff", "population"]),
    "ring": ({"network": "small_world(k=4, p=0)"}, ["final_consensus", "regions"]),
    "stag hunt": ({"game": "stag_hunt"}, ["share_stag", "payoff"]),
    "fixation": ({"learner": "follower", "imitation": "sequential", "reproduction": False, **FIXATION}, ["share_0"]),
    "minefield": ({"env": "minefield", "trials": 300}, ["final_success", "memotypes"]),
    "follower": ({"learner": "follower"}, ["mean_consensus"]),
}


def coverage(pool: Floats, meaning: Measure, runs: int, resamples: int = RESAMPLES) -> tuple[float, float, float]:
    """Of our interval and of Student's, and the ratio of their mean widths. A curve's pool has a second axis."""
    samples, truth = np.random.default_rng(runs).choice(pool, (runs, resamples)), pool.mean(axis=0)
    both = mean_interval(samples, meaning), student_interval(samples)
    ours, students = (np.mean((found.low <= truth) & (truth <= found.high), axis=0).min() for found in both)
    widths = [np.mean(found.high - found.low) for found in both]
    return ours, students, widths[0] / widths[1]


def pools() -> Iterator[tuple[str, Floats, Measure]]:
    results = {name: gcl_env.run(runs=POOL, **options) for name, (options, _) in SETTINGS.items()}
    for name, result in results.items():
        for measure in SETTINGS[name][1]:
            meaning = result.meaning_of(measure)
            yield f"{name}: {meaning.label}", result.measures()[measure], meaning
    default = results["default"]
    for other in "no imitation", "follower":
        gaps = default.measures()["mean_consensus"] - results[other].measures()["mean_consensus"]
        yield f"default minus {other}: mean consensus", gaps, default.meaning("mean_consensus").of_difference
    for name in "default", "no imitation":
        for curve in "consensus", "payoff":
            pool, meaning = results[name].curves()[curve][:, 4::5], default.meaning_under(default.options, curve)
            yield f"{name}: band of {curve}, at its worst", pool, meaning


if __name__ == "__main__":
    rows = []
    for case, pool, meaning in pools():
        found = [coverage(pool, meaning, runs) for runs in SIZES]
        rows.append([case, *(cell for a, b, ratio in found for cell in (f"{a:.1%} ({b:.0%})", f"{ratio:,.2f}"))])
    headers = [text for runs in SIZES for text in (f"coverage, {runs} runs", "width")]
    print(tabulate(rows, ["", *headers], "github", disable_numparse=True))
