"""The four experiments of Bao, Wuyun and Banzhaf (ALIFE 2018), and the claims that they draw from them."""

from functools import cache, partial
from pathlib import Path

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.stats.intervals import median_interval
from gcl_env.core.stats.measures import SHARE, Measure
from gcl_env.core.stats.text import number
from gcl_env.experiments.papers import Claim, Experiment, Findings, Study
from gcl_env.experiments.papers.judging import METHOD, claim, exceeds
from gcl_env.experiments.study.comparison import Comparison
from gcl_env.experiments.study.report.curves import conditions_chart

NEGLIGIBLE = 0.015
"""A gap in consensus that no figure of the paper could show."""

# Each condition is a learner and a scenario of bao2018.toml.
FULL = "collective_q", "full"
TWO, TWENTY = ("collective_q", "2 actions"), ("collective_q", "20 actions")
NO_REPRODUCTION, NO_IMITATION = ("collective_q", "no reproduction"), ("collective_q", "no imitation")
NO_VOTE, NO_LEARNING = ("collective_q(voting=random)", "full"), ("local_majority", "full")
EVOLUTION_ALONE, LEARNING_ALONE = ("follower", "full"), ("collective_q", "learning alone")
LOCAL, GLOBAL = ("collective_q", "4 actions"), ("collective_q(exploration=global)", "4 actions")
MUTATION_ALONE = "collective_q(exploration=off)", "4 actions"
NEITHER = "collective_q(exploration=off)", "4 actions, no mutation"

FIGURES = {
    "actions": ("Number of actions (Fig. 2)", {"2 actions": TWO, "10 actions": FULL, "20 actions": TWENTY}),
    "ablations": (
        "Leaving out one mechanism (Fig. 3)",
        {
            "full method": FULL,
            "no reproduction": NO_REPRODUCTION,
            "no imitation": NO_IMITATION,
            "no voting": NO_VOTE,
            "no Q-learning": NO_LEARNING,
            "no learning or voting": EVOLUTION_ALONE,
        },
    ),
    "exploration": (
        "Exploration and mutation, 4 actions (Fig. 4)",
        {
            "local exploration": LOCAL,
            "global exploration": GLOBAL,
            "mutation alone": MUTATION_ALONE,
            "neither": NEITHER,
        },
    ),
    "collective_learning": (
        "Against collective learning alone (Fig. 5)",
        {"full method": FULL, "collective learning alone": LEARNING_ALONE},
    ),
}


def findings(comparison: Comparison, local: Comparison) -> Findings:
    figures = {name: conditions_chart(comparison, "consensus", *shown, SHARE) for name, shown in FIGURES.items()}
    return Findings(claims(comparison, local), figures, METHOD)


def claims(comparison: Comparison, local: Comparison) -> list[Claim]:
    """`local` has more runs of the condition LOCAL."""
    higher = partial(exceeds, Measure(within=SHARE))
    # A reading may set an option of the learners, which then shows in their labels.
    named = {(each["family"], each["scenario"]): (each["learner"], each["scenario"]) for each in comparison.conditions}

    def mean(condition: tuple[str, str]) -> Floats:
        return comparison.values("mean_consensus", *named[condition])

    def final(condition: tuple[str, str]) -> Floats:
        return comparison.values("final_consensus", *named[condition])

    def median_time(condition: tuple[str, str]) -> str:
        return number(median_interval(comparison.values("time_to_90", *named[condition])).value, is_time=True)

    @cache
    def early(condition: tuple[str, str]) -> Floats:
        return comparison.result(*named[condition]).consensus[:, 9]

    return [
        claim(
            "Fig. 2: 10 actions converge more slowly than 2.",
            higher("mean consensus, 2 and 10 actions", mean(TWO), mean(FULL), NEGLIGIBLE),
        ),
        claim(
            "Fig. 2: 20 actions converge more slowly than 10.",
            higher("mean consensus, 10 and 20 actions", mean(FULL), mean(TWENTY), NEGLIGIBLE),
            higher("consensus at generation 10, the same", early(FULL), early(TWENTY), NEGLIGIBLE),
            remarks=[f"median generations to 90%, the same: {median_time(FULL)} against {median_time(TWENTY)}"],
        ),
        claim(
            "Fig. 3: voting matters most, then imitation, then reproduction.",
            higher("mean consensus without imitation and without voting", mean(NO_IMITATION), mean(NO_VOTE)),
            higher("without reproduction and without imitation", mean(NO_REPRODUCTION), mean(NO_IMITATION)),
        ),
        claim(
            "Fig. 3: reproduction speeds up convergence, if only a little.",
            higher(
                "consensus at generation 10, with and without",
                early(FULL),
                early(NO_REPRODUCTION),
                NEGLIGIBLE,
            ),
            remarks=[higher("mean consensus, the same", mean(FULL), mean(NO_REPRODUCTION)).evidence],
        ),
        claim(
            "Reinforcement learning matters above all: without it nothing converges in 100 generations.",
            higher("mean consensus, full method and local_majority", mean(FULL), mean(NO_LEARNING)),
            higher("full method and follower", mean(FULL), mean(EVOLUTION_ALONE)),
            remarks=[f"final consensus of local_majority: {final(NO_LEARNING).mean():.3f}"],
        ),
        claim(
            "Fig. 4: local exploration ends near 100%, and global exploration lower but above 90%.",
            higher(
                f"final consensus in {len(local.runs):,} runs, local and the bar of 0.99",
                local.values("final_consensus"),
                0.99,
            ),
            higher("local and global", final(LOCAL), final(GLOBAL)),
            higher("global and the bar of 0.9", final(GLOBAL), 0.9),
        ),
        claim(
            "Fig. 4: mutation helps. (Our reading: the surviving text breaks off before its values.)",
            higher("mean consensus, with and without", mean(MUTATION_ALONE), mean(NEITHER), NEGLIGIBLE),
        ),
        claim(
            "Fig. 5: the full method beats collective learning alone, our stand-in for Yu et al. (2017).",
            higher("mean consensus", mean(FULL), mean(LEARNING_ALONE)),
            higher("final consensus", final(FULL), final(LEARNING_ALONE)),
        ),
    ]


STUDIES = {
    "": Study(Path(__file__).with_suffix(".toml")),
    "local": Study(Path(__file__).with_name("bao2018_local.toml")),
}
EXPERIMENTS = [Experiment(findings, STUDIES)]
