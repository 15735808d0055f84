"""Attention and imitation in a first-person shooter, after Hou et al. (IEEE CIM, 2021)."""

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.stats.intervals import mean_interval
from gcl_env.core.stats.measures import COUNT, Measure
from gcl_env.core.stats.text import in_words
from gcl_env.experiments.papers import Claim, Findings
from gcl_env.experiments.papers.judging import METHOD, claim, exceeds
from gcl_env.experiments.study.comparison import Comparison
from gcl_env.experiments.study.report.curves import conditions_chart
from gcl_env.experiments.watch import watch

NEGLIGIBLE = 0.5
"""Kills in a trial."""
TALLY = Measure(within=COUNT, unit=1)
TEAM = "three agents"
"""The scenario of shooter.toml."""
_FALCON = "falcon(rule=plain, vigilance=[0.7, 0.2, 0.8], epsilon_decay=0.05{})".format
LEARNERS = {
    "random": "random",
    "scripted": "aim_and_fire",
    "FALCON": _FALCON(""),
    "attention": _FALCON(", attention=adaptive(period=5)"),
    "elitist": _FALCON(", imitation=elitist"),
    "like-attracts-like": _FALCON(", imitation=like_attracts_like"),
    "bidirectional": _FALCON(", imitation=bidirectional"),
    "attention, bidirectional": _FALCON(", attention=adaptive(period=5), imitation=bidirectional"),
}
_SETTING = (
    "The paper's game is Unreal Tournament 2004, which is commercial. ViZDoom stands in for it, with senses, actions "
    "and rewards of our own, so a verdict is about this stand-in and our reconstructions. Kills are per agent and "
    "trial, and final kills are over the last 10 trials. Memotypes and imitations are per agent. Tables give 95% "
    "intervals. replay.gif shows the first run's first and last trial."
)


def findings(comparison: Comparison) -> Findings:
    conditions = {label: (learner, TEAM) for label, learner in LEARNERS.items()}
    figures = {"kills": conditions_chart(comparison, "kills", "Kills of three agents", conditions)}
    columns = ["", "final kills", "kills, all trials", "memotypes", "imitations"]
    rows = [[label, *_cells(comparison, learner)] for label, learner in LEARNERS.items()]

    first = comparison.result(LEARNERS["FALCON"], TEAM)
    shown = [LEARNERS["FALCON"], LEARNERS["random"]]
    watch(shown, comparison.folder / "replay.gif", env="shooter", seed=first.seeds[0], **first.changed_options)
    return Findings(_claims(comparison), figures, f"{_SETTING} {METHOD}", [("Three agents", columns, rows)])


def _cells(comparison: Comparison, learner: str) -> list[str]:
    measures = comparison.result(learner, TEAM).measures()
    return [
        " ".join(in_words(mean_interval(measures[name], TALLY))) if name in measures and measures[name].any() else "0"
        for name in ("final_kills", "mean_kills", "memotypes", "imitations")
    ]


def _claims(comparison: Comparison) -> list[Claim]:
    def values(measure: str) -> dict[str, Floats]:
        return {label: comparison.values(measure, learner, TEAM) for label, learner in LEARNERS.items()}

    final, overall = values("final_kills"), values("mean_kills")
    nodes = [comparison.values("memotypes", LEARNERS[label], TEAM) for label in ("FALCON", "attention")]
    return [
        claim(
            "Our question: FALCON learns to play, with more than half the scripted player's kills.",
            exceeds(TALLY, "final kills, FALCON and random", final["FALCON"], final["random"]),
            exceeds(TALLY, "FALCON and half the script's", final["FALCON"], final["scripted"] / 2),
        ),
        claim(
            "Attention improves generalization: more final kills.",
            exceeds(TALLY, "final kills, with and without", final["attention"], final["FALCON"], NEGLIGIBLE),
        ),
        claim(
            "Attention improves generalization: fewer memotypes.",
            exceeds(TALLY, "memotypes, without and with", nodes[0], nodes[1]),
        ),
        claim(
            "Bidirectional imitation learns faster than the earlier strategies, and than none.",
            *(
                exceeds(TALLY, f"kills over all trials, against {other}", overall["bidirectional"], overall[other])
                for other in ("elitist", "like-attracts-like", "FALCON")
            ),
        ),
        claim(
            "Attention and imitation together give more final kills.",
            exceeds(TALLY, "with and without", final["attention, bidirectional"], final["FALCON"], NEGLIGIBLE),
        ),
    ]
