"""Reproduce known results of evolutionary game theory, and print them. docs/reproductions.md quotes some.

With the learner `follower` and no reproduction, the env is a classic evolutionary game on a graph.

Intervals are Student's over runs for shares, and Clopper and Pearson's for probabilities. A case agrees if its
interval, widened by any allowance stated, holds the expected value. The authors' names identify the models. The
expected values were not checked against their papers.
"""

import inspect
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest
from tabulate import tabulate

import gcl_env
from gcl_env.core.stats.intervals import Estimate, student_interval

CONFIDENCE = 0.999
"""High enough that all the intervals hold together about 98 times in 100."""

N = 10
FERMI_GAMES = [([[1, -1], [-1, 1]], 1.0), ([[3, 0], [5, 1]], 0.1), ([[4, 0], [3, 2]], 1.0)]
"""Payoffs, and the strength of selection β."""
DEFECTORS_AFTER = {1: 9, 2: 25, 3: 41, 4: 81, 5: 81, 10: 253, 30: 2437}
SZABO_TOKE_SHARES = {1.4: 0.52, 1.6: 0.215, 1.8: 0.12, 1.87: 0.0}


class Check(NamedTuple):
    case: str
    expected: float
    measured: Estimate
    tolerance: float = 0
    """How far off the expected value itself may be."""

    @property
    def agrees(self) -> bool:
        return self.measured.low - self.tolerance <= self.expected <= self.measured.high + self.tolerance


def evolve(**options: Any) -> Any:
    return gcl_env.run("follower", reproduction=False, **options)


def lattice_dilemma(side: int, neighbors: int, b: float) -> dict[str, str]:
    """R = 1, T = b and S = P = 0. A cooperator also earns 1 against itself, which is spread over its links."""
    self_play = 1 / neighbors
    return {
        "network": f"lattice(side={side}, neighbors={neighbors})",
        "game": f"prisoners_dilemma(R={1 + self_play}, S={self_play}, T={b}, P=0)",
    }


def fixation(runs: int, seed: int, **options: Any) -> Estimate:
    """The share of runs that action 0 takes over, with Clopper and Pearson's interval."""
    final = evolve(imitation="sequential", runs=runs, seed=seed, **options).records["counts"][:, -1, 0]
    won, undecided = int(np.sum(final == N)), int(np.sum(final % N > 0))
    # A run that is still undecided could go either way, so it widens the interval.
    low = binomtest(won, runs).proportion_ci(CONFIDENCE).low
    return Estimate(won / runs, low, binomtest(won + undecided, runs).proportion_ci(CONFIDENCE).high)


def exact_fermi_fixation(game: list[list[int]], beta: float, k: int) -> float:
    (a, b), (c, d) = game
    j = np.arange(1, N)
    lead = (a * (j - 1) + b * (N - j) - c * j - d * (N - j - 1)) / (N - 1)
    g = np.exp(-beta * np.append(0, lead.cumsum()))
    return g[:k].sum() / g.sum()


def one_defector() -> Iterator[Check]:
    """## Nowak and May: one defector

    A 99 × 99 torus with 8 neighbors and self-play, b = 1.85, `best_neighbor`. One defector starts among
    cooperators. The expected counts come from an independent implementation, and must be met exactly.
    """
    start = np.arange(99**2) == 99**2 // 2
    options = lattice_dilemma(99, 8, 1.85)
    result = evolve(**options, imitation="best_neighbor", initial_behavior=start, max_cycles=31, runs=1)
    for steps, expected in DEFECTORS_AFTER.items():
        count = round(result.shares[0, steps, 1] * 99**2)
        yield Check(f"defectors after step {steps}", expected, Estimate(count, count, count))


def spatial_chaos(side: int = 200, runs: int = 10) -> Iterator[Check]:
    """## Nowak and May: the long run

    The same game on a 200 × 200 torus with 10% defectors at the start: the mean over steps 201 to 400, in 10 runs.
    The expected 12 ln 2 − 8 is an approximation, so it is allowed 0.005 either way. An independent implementation
    gave 0.315 to 0.316 in three runs.
    """
    options, start = lattice_dilemma(side, 8, 1.85), {"cooperate": 0.9, "defect": 0.1}
    result = evolve(**options, imitation="best_neighbor", initial_behavior=start, max_cycles=401, runs=runs)
    share = student_interval(result.shares[:, 201:, 0].mean(axis=1), CONFIDENCE)
    yield Check("share of cooperators", 12 * math.log(2) - 8, share, 0.005)


def voter_model(runs: int = 100_000) -> Iterator[Check]:
    """## The voter model

    With all payoffs 0, `sequential` is the voter model at half speed, in which an action takes over with its
    holders' share of the total degree. A star with 9 leaves, 100,000 runs a row.
    """
    for node, case, expected in (0, "the hub's action takes over", 1 / 2), (1, "one leaf's action does", 1 / 18):
        options = {"network": f"star(n={N})", "game": [[0, 0], [0, 0]], "initial_behavior": np.arange(N) != node}
        yield Check(case, expected, fixation(runs, seed=node, max_cycles=150, **options))


def fermi_fixation(runs: int = 100_000) -> Iterator[Check]:
    """## Fixation under the Fermi rule

    k of 10 well-mixed agents start with the first action, under `sequential`, in 100,000 runs a row. With D(j) the
    lead in mean payoff of that action when j play it, and g(m) = exp(−β (D(1) + … + D(m))), it takes over with
    probability (g(0) + … + g(k − 1)) / (g(0) + … + g(9)). The env sums payoffs over 9 links, so K = 9 / β.
    """
    cases = [(game, beta, k) for game, beta in FERMI_GAMES for k in (1, 3, 5)]
    for seed, (game, beta, k) in enumerate(cases):
        options = {"network": f"complete(n={N})", "game": game, "initial_behavior": {0: k / N, 1: 1 - k / N}}
        measured = fixation(runs, seed, imitation_noise=(N - 1) / beta, max_cycles=150, **options)
        yield Check(f"`{game}`, β = {beta:g}, k = {k}", exact_fermi_fixation(game, beta, k), measured)


def szabo_toke(side: int = 100, sweeps: int = 2000, runs: int = 10) -> Iterator[Check]:
    """## Szabó and Tőke

    A 100 × 100 torus with 4 neighbors and self-play, `sequential` with K = 0.1, from a uniform start: the share of
    cooperators over sweeps 1,001 to 2,000, in 10 runs a row. The expected shares are rounded means of two runs of
    an independent implementation, so they are allowed 0.01 either way.
    """
    for b, expected in SZABO_TOKE_SHARES.items():
        options = lattice_dilemma(side, 4, b)
        result = evolve(**options, imitation="sequential", imitation_noise=0.1, max_cycles=sweeps + 1, runs=runs)
        share = student_interval(result.shares[:, sweeps // 2 + 1 :, 0].mean(axis=1), CONFIDENCE)
        yield Check(f"b = {b}", expected, share, 0.01)


def section(experiment: Callable[[], Iterator[Check]], checks: list[Check]) -> str:
    rows = [
        [
            check.case,
            f"{check.expected:.4g}",
            f"{check.measured.value:.4g}",
            "" if check.measured.low == check.measured.high else "{1:.4g} to {2:.4g}".format(*check.measured),
            "yes" if check.agrees else "**no**",
        ]
        for check in checks
    ]
    table = tabulate(rows, ["case", "expected", "measured", "interval", "agrees"], "github", disable_numparse=True)
    return f"{inspect.getdoc(experiment)}\n\n{table}"


def main() -> int:
    failed = []
    for experiment in one_defector, spatial_chaos, szabo_toke, voter_model, fermi_fixation:
        checks = list(experiment())
        print(section(experiment, checks), end="\n\n", flush=True)
        failed += [check.case for check in checks if not check.agrees]
    print(f"Cases that disagree: {failed or 'none'}")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
