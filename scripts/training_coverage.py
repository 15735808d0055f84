"""Print how often intervals and tests over trainings are right, from simulated scores with a known mean.

docs/statistics.md quotes the table.
"""

from collections.abc import Callable

import numpy as np
from tabulate import tabulate

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.stats.differences import difference_table
from gcl_env.core.stats.intervals import estimate
from gcl_env.core.stats.measures import SHARE, Measure

RUNS, SCORE = 100, Measure(better=1, within=SHARE)
Qualities = Callable[[np.random.Generator, int], Floats]
METHODS: dict[str, tuple[Qualities, float]] = {
    "bell-shaped": (lambda rng, n: rng.beta(8, 8, n), 0.5),
    "anywhere from 0.28 to 1": (lambda rng, n: rng.uniform(0.28, 1, n), 0.64),
    "one in five fails": (lambda rng, n: np.where(rng.random(n) < 0.2, 0.3, 0.95), 0.82),
}
"""How good a method's trainings are, and the mean of that."""


def scores(rng: np.random.Generator, qualities: Floats) -> Floats:
    """Each run's score scatters around the quality of the training that plays it."""
    return rng.binomial(50, np.repeat(qualities, RUNS // len(qualities))) / 50


def rates(method: str, trainings: int, repeats: int) -> Floats:
    """How often the interval holds the truth, and one over runs would; and how often an equal is called different.

    The equals are a fixed learner with the same mean, and further trainings of the same method.
    """
    (draw, truth), rng, found = METHODS[method], np.random.default_rng(trainings), []
    for _ in range(repeats):
        mine = scores(rng, draw(rng, trainings))
        intervals = estimate(mine, SCORE, trainings), estimate(mine, SCORE)
        others = {"fixed": scores(rng, np.array([truth])), "twin": scores(rng, draw(rng, trainings))}
        tables = [
            difference_table(
                {("", ""): {"mine": mine, name: values}},
                (),
                lambda *_: SCORE,
                lambda _, name: None if name == "fixed" else trainings,
            )
            for name, values in others.items()
        ]
        covered = [interval.low <= truth <= interval.high for interval in intervals]
        found.append([*covered, *(table["verdict"][0] != "not separated" for table in tables)])
    return np.mean(found, axis=0)


if __name__ == "__main__":
    rows = [[method, n, *(f"{rate:.1%}" for rate in rates(method, n, 500))] for method in METHODS for n in (5, 10, 20)]
    headers = ["quality of a training", "trainings", "coverage", "over runs alone", "false, fixed", "false, trained"]
    print(tabulate(rows, headers, "github", disable_numparse=True))
