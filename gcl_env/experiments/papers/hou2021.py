"""The attention and imitation studies of Hou et al. (IEEE CIM, 2021), and the claims that are known of them."""

import time
from collections.abc import Mapping

import numpy as np

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.stats.intervals import Estimate, mean_interval, ratio_interval
from gcl_env.core.stats.measures import COUNT, SHARE, Measure
from gcl_env.experiments.papers import Claim, Findings
from gcl_env.experiments.papers.judging import METHOD, claim, exceeds
from gcl_env.experiments.run import run
from gcl_env.experiments.study.comparison import Comparison
from gcl_env.experiments.study.report.curves import conditions_chart

NEGLIGIBLE = 3.0
"""Points of success rate: about the spread between runs of the baseline."""
TIMED_RUNS = 3
PERCENT, TALLY, SECONDS = Measure(within=(0, 100)), Measure(within=COUNT, unit=1), Measure(within=(0, np.inf))

Condition = tuple[str, str]
"""A learner and a scenario of hou2021.toml."""
ONE, FIVE = "one agent", "five agents"
ALONE, ADAPTIVE = ("falcon", ONE), ("falcon(attention=adaptive)", ONE)
VIGILANT = "falcon(vigilance=[0.5, 0.2, 0.5])", ONE
TEAM, ADAPTIVE_TEAM = ("falcon", FIVE), ("falcon(attention=adaptive)", FIVE)
ELITIST, ALIKE = ("falcon(imitation=elitist)", FIVE), ("falcon(imitation=like_attracts_like)", FIVE)
BIDIRECTIONAL = "falcon(imitation=bidirectional)", FIVE

STUDIES: dict[str, tuple[str, dict[str, Condition]]] = {
    "attention": (
        "Attention, one agent",
        {
            "baseline": ALONE,
            **{
                f"fixed δ_mine {mine}": (f"falcon(attention=fixed, delta=[{mine}, {1 - mine:.1f}])", ONE)
                for mine in (0.2, 0.5, 0.7, 0.9)
            },
            "adaptive δ": ADAPTIVE,
            "state vigilance 0.5": VIGILANT,
        },
    ),
    "imitation": (
        "Imitation, five agents",
        {
            "baseline": TEAM,
            "elitist, p = 1": ("falcon(imitation=elitist, p=1)", FIVE),
            "elitist": ELITIST,
            "like-attracts-like": ALIKE,
            "bidirectional": BIDIRECTIONAL,
            "adaptive δ": ADAPTIVE_TEAM,
            "adaptive δ, bidirectional": ("falcon(attention=adaptive, imitation=bidirectional)", FIVE),
            "no agent sonar": ("falcon", "five agents, no agent sonar"),
        },
    ),
}
_METRICS = (
    "SR is the percentage of successes in the last 100 trials, and solo SR that in further trials without "
    "exploration, learning or advice. MN and IN count memotypes and imitations per agent. SN and SI are the gain in "
    "SR over the baseline per added memotype and per 1,000 imitations. RT is the processor time of one run played "
    f"alone on this machine, over {TIMED_RUNS} runs. Tables give 95% intervals, Fieller's for SN and SI. "
    "The formulas of imitation, and part of those of attention, are our reconstructions: a verdict is about them."
)


def findings(comparison: Comparison) -> Findings:
    figures, tables = {}, []
    for name, (title, conditions) in STUDIES.items():
        figures[name] = conditions_chart(comparison, "success_rate", title, conditions, SHARE)
        tables += _tables(comparison, title, conditions)
    return Findings(_claims(comparison), figures, f"{_METRICS} {METHOD}", tables)


def _tables(
    comparison: Comparison, title: str, conditions: Mapping[str, Condition]
) -> list[tuple[str, list[str], list[list[str]]]]:
    rates, costs, baseline = [], [], conditions["baseline"]
    for label, condition in conditions.items():
        success = [_percent(comparison, f"{kind}_success", condition) for kind in ("final", "mean", "solo")]
        nodes, imitations = (comparison.values(measure, *condition) for measure in ("memotypes", "imitations"))
        gain = success[0] - _percent(comparison, "final_success", baseline)
        added = nodes - comparison.values("memotypes", *baseline)
        means = [*(mean_interval(values, PERCENT) for values in success), mean_interval(nodes, TALLY)]
        rates.append([label, *(_cell(mean, 1) for mean in means)])
        costs.append(
            [
                label,
                _cell(mean_interval(imitations, TALLY), 0) if imitations.any() else "0",
                _cell(ratio_interval(gain, added), 2) if added.mean() > 0 else "n/a",
                _cell(ratio_interval(gain, imitations / 1000), 2) if imitations.any() else "n/a",
                _cell(mean_interval(_seconds(comparison, condition), SECONDS), 2),
            ]
        )
    return [
        (f"{title}: success", ["", "SR", "SR, all trials", "solo SR", "MN"], rates),
        (f"{title}: cost", ["", "IN", "SN", "SI × 1,000", "RT, s"], costs),
    ]


def _seconds(comparison: Comparison, condition: Condition) -> Floats:
    """Runs in a batch share their time, and saved results hold none, so a few runs are played again one by one."""
    result, seconds = comparison.result(*condition), []
    options = result.options | {"solo_trials": 0}

    def play(seed: int, trials: int) -> None:
        run(result.learner, env="minefield", seeds=[seed], workers=1, progress=False, **options | {"trials": trials})

    play(0, 1)  # Loads the kernels.
    for seed in result.seeds[:TIMED_RUNS]:
        start = time.thread_time()
        play(seed, options["trials"])
        seconds.append(time.thread_time() - start)
    return np.array(seconds)


def _percent(comparison: Comparison, measure: str, condition: Condition) -> Floats:
    return 100 * comparison.values(measure, *condition)


def _cell(found: Estimate, digits: int) -> str:
    value, low, high = (f"{end:z,.{digits}f}" for end in found)
    return value if np.isnan(found.low) else f"{value} [{'unbounded' if np.isinf(found.low) else f'{low}, {high}'}]"


def _claims(comparison: Comparison) -> list[Claim]:
    def final(condition: Condition) -> Floats:
        return _percent(comparison, "final_success", condition)

    def overall(condition: Condition) -> Floats:
        return _percent(comparison, "mean_success", condition)

    def solo(condition: Condition) -> Floats:
        return _percent(comparison, "solo_success", condition)

    def nodes(condition: Condition) -> Floats:
        return comparison.values("memotypes", *condition)

    return [
        claim(
            "Attention improves generalization: a higher final SR.",
            exceeds(PERCENT, "SR of one agent, adaptive δ and baseline", final(ADAPTIVE), final(ALONE), NEGLIGIBLE),
            exceeds(PERCENT, "SR of five agents, the same", final(ADAPTIVE_TEAM), final(TEAM), NEGLIGIBLE),
        ),
        claim(
            "Attention improves generalization: fewer memotypes.",
            exceeds(TALLY, "MN of one agent, baseline and adaptive δ", nodes(ALONE), nodes(ADAPTIVE)),
            exceeds(TALLY, "MN of five agents, the same", nodes(TEAM), nodes(ADAPTIVE_TEAM)),
        ),
        claim(
            "Higher vigilance buys accuracy with more memotypes.",
            exceeds(TALLY, "MN, state vigilance 0.5 and 0.2", nodes(VIGILANT), nodes(ALONE)),
            exceeds(PERCENT, "SR, the same", final(VIGILANT), final(ALONE), NEGLIGIBLE),
        ),
        claim(
            "Bidirectional imitation beats the earlier strategies: it learns faster.",
            exceeds(PERCENT, "SR over all trials, bidirectional and elitist", overall(BIDIRECTIONAL), overall(ELITIST)),
            exceeds(PERCENT, "bidirectional and like-attracts-like", overall(BIDIRECTIONAL), overall(ALIKE)),
        ),
        claim(
            "Bidirectional imitation beats the earlier strategies: a higher final SR.",
            exceeds(PERCENT, "SR, bidirectional and elitist", final(BIDIRECTIONAL), final(ELITIST), NEGLIGIBLE),
            exceeds(PERCENT, "bidirectional and like-attracts-like", final(BIDIRECTIONAL), final(ALIKE), NEGLIGIBLE),
        ),
        claim(
            "Our question: attention speeds up a team's learning.",
            exceeds(PERCENT, "SR over all trials, adaptive δ and baseline", overall(ADAPTIVE_TEAM), overall(TEAM)),
            remarks=[exceeds(PERCENT, "for one agent", overall(ADAPTIVE), overall(ALONE)).evidence],
        ),
        claim(
            "Our question: imitation leaves agents better on their own.",
            exceeds(PERCENT, "solo SR, bidirectional and baseline", solo(BIDIRECTIONAL), solo(TEAM), NEGLIGIBLE),
            remarks=[exceeds(PERCENT, "SR with advice, the same", final(BIDIRECTIONAL), final(TEAM)).evidence],
        ),
    ]
