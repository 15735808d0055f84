"""Games of groups, and selection among strategies."""

from itertools import pairwise

from gcl_env.core.stats.measures import SHARE, Measure
from gcl_env.experiments.papers import Findings
from gcl_env.experiments.papers.classics.cooperation import COOPERATORS, RECALLED, by_scenario
from gcl_env.experiments.papers.classics.showing import findings_of
from gcl_env.experiments.papers.judging import HOLDS, claim, exceeds, falls_below
from gcl_env.experiments.study.comparison import Comparison

ESTABLISHED = Measure("share of runs in which the norm was established", within=SHARE)
HELPING, INVADERS = Measure("share who help", within=SHARE), Measure("final share of the invaders", within=SHARE)
FIRST_SHARE = 0.1


def public_goods(comparison: Comparison) -> Findings:
    shares = by_scenario(comparison, "share_cooperate")
    ring, hubs, split = (
        {r: shares[f"{name}, game.r={r}"] for r in (2, 3.5, 4.75)}
        for name in ("ring", "scale-free", "scale-free, cost per agent")
    )
    claims = [
        claim(
            "On a ring, cooperation pays before r reaches the size of a group, 5, but not at 3.5.",
            exceeds(COOPERATORS, "r = 4.75", ring[4.75], 0.5),
            falls_below(COOPERATORS, "r = 3.5", ring[3.5], 0.25),
        ),
        claim("On a scale-free network it begins earlier.", exceeds(COOPERATORS, "r = 3.5", hubs[3.5], ring[3.5])),
        claim(
            "It begins earlier still if each agent splits one cost.", exceeds(COOPERATORS, "r = 2", split[2], hubs[2])
        ),
    ]
    return findings_of(claims, COOPERATORS, shares, f"{RECALLED} This study has 500 agents.")


def norms(comparison: Comparison) -> Findings:
    established = by_scenario(comparison, "established")
    plain, meta = established
    claims = [
        claim(
            "Punishing defectors alone rarely establishes the norm.",
            falls_below(ESTABLISHED, plain, established[plain], 0.5),
        ),
        claim("Punishing those who do not punish mostly does.", exceeds(ESTABLISHED, meta, established[meta], 0.5)),
    ]
    return findings_of(claims, ESTABLISHED, established, f"{RECALLED} The study ends after 100 selections.")


def reputations(comparison: Comparison) -> Findings:
    found = by_scenario(comparison, "mean_share_0")
    helping = {name.removeprefix("game.norm=").replace("_", " "): values for name, values in found.items()}
    claims = [
        claim(
            f"There is more help under {one} than under {other}.",
            exceeds(HELPING, "help", helping[one], helping[other]),
        )
        for one, other in pairwise(helping)
    ]
    return findings_of(claims, HELPING, helping, RECALLED)


def invasions(comparison: Comparison) -> Findings:
    shares = {name: comparison.values("invaders", name) for name in comparison.learners}
    grows = {name: exceeds(INVADERS, name, values, FIRST_SHARE) for name, values in shares.items()}
    spreading = [name for name, check in grows.items() if check.verdict == HOLDS]
    claims = [
        claim(
            "The paper's learner invades each of the others.",
            *(check for name, check in grows.items() if name.startswith("collective_q")),
        ),
        claim(
            "None of them can spread among its agents.",
            *(
                falls_below(INVADERS, name, shares[name], FIRST_SHARE)
                for name in shares
                if name.endswith("collective_q")
            ),
            remarks=[f"all invaders that spread: {'; '.join(spreading) or 'none'}"],
        ),
    ]
    source = "The invaders begin as a tenth of the founders, which is also what they would keep by chance alone."
    return findings_of(claims, INVADERS, shares, source, dict.fromkeys(shares, FIRST_SHARE))
