"""How conventions arise and fall."""

import numpy as np

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.stats.measures import COUNT, SHARE, Measure
from gcl_env.experiments.papers import Findings
from gcl_env.experiments.papers.classics.showing import findings_of
from gcl_env.experiments.papers.judging import agrees, claim, exceeds, falls_below
from gcl_env.experiments.study.comparison import Comparison

TIPPING_POINTS = {
    "bounded_memory(memory=12)": 0.2419,
    "naming_game": 7 - 4 * 3**0.5,
    "naming_game(form=speaker_and_hearer)": 0.0979,
}
WAITS, RUNS_BEHIND_WAITS = [11.0, 8.1, 6.2, 44.1, 22.9, 11.9], 40
NORM = 0.9
"""The consensus that counts as a norm. Agents who explore a tenth of the time reach 0.95 at most."""


def tipping_point(comparison: Comparison) -> Findings:
    meaning, claims = Measure("share of runs that tipped", within=SHARE), []
    samples: dict[str, Floats] = {}
    for learner, point in TIPPING_POINTS.items():
        scenarios = [each["scenario"] for each in comparison.conditions if each["learner"] == learner]
        too_few, enough = (comparison.values("tipped", learner, scenario) for scenario in scenarios)
        samples |= {f"{learner}, {scenarios[0]}": too_few, f"{learner}, {scenarios[1]}": enough}
        claims.append(
            claim(
                f"With {learner}, few runs tip at a share somewhat below {point:.2%}, and most at one somewhat above.",
                falls_below(meaning, scenarios[0], too_few, 0.5),
                exceeds(meaning, scenarios[1], enough, 0.5),
            )
        )
    source = "The tipping points solve the mean-field equations. The learners' rules are recalled from the papers."
    return findings_of(claims, meaning, samples, source)


def waiting_times(comparison: Comparison) -> Findings:
    meaning, last = (
        Measure("rounds until 75% play the better action", within=COUNT, unit=1),
        comparison.curves["generation"].max(),
    )
    times = {name: comparison.values("time_to_target", scenario=name) for name in comparison.scenarios}
    waits = {name: np.minimum(values, last) for name, values in times.items()}
    expected, never = dict(zip(waits, WAITS, strict=True)), sum(np.isinf(values).sum() for values in times.values())
    claims = [
        claim(
            "The mean waits are short, and those that Ellison found.",
            *(agrees(meaning, name, waits[name], expected[name], RUNS_BEHIND_WAITS) for name in waits),
            remarks=[f"runs that had not got there by round {last}, and count as that: {never}"],
        )
    ]
    source = (
        "The expected values are means of 40 to 60 runs of a separate program, and the intervals allow for their "
        "error too. Ellison's, as we recall them, are 11, 8, 6 and 44, 23, 12."
    )
    return findings_of(claims, meaning, waits, source, expected)


def crossing(comparison: Comparison) -> Findings:
    meaning, share = Measure("final consensus, counted by role", within=SHARE), Measure(within=SHARE)
    consensus = {learner: comparison.values("final_consensus", learner) for learner in comparison}
    column_goes = comparison.values("column_goes", "independent_q")
    claims = [
        *(
            claim(f"{learner} reaches a norm.", exceeds(meaning, "final consensus", values, NORM))
            for learner, values in consensus.items()
        ),
        claim(
            "Either road may get the right of way.",
            exceeds(share, "runs of independent_q in which the column goes", column_goes, 0.1),
            exceeds(share, "and in which the row goes", 1 - column_goes, 0.1),
        ),
    ]
    source = (
        "The game is recalled from the paper, in which all three kinds of learner always reached a norm. Our wolf_phc "
        "does not explore unless it is given an epsilon."
    )
    return findings_of(claims, meaning, consensus, source)
