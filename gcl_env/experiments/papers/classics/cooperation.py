"""Selection and cooperation on graphs."""

from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.stats.measures import SHARE, Measure
from gcl_env.experiments.papers import Findings
from gcl_env.experiments.papers.classics.showing import findings_of
from gcl_env.experiments.papers.judging import agrees, claim, exceeds, falls_below
from gcl_env.experiments.study.comparison import Comparison

FIXATION, COOPERATORS = Measure("chance of fixation", within=SHARE), Measure("final share of cooperators", within=SHARE)
NEUTRAL = 1 / 10
EXACT = "The expected values solve the whole Markov chain."
RECALLED = "The rules are recalled from the paper, and only the trend is judged, as no published number was confirmed."


def benefit_to_cost(comparison: Comparison) -> Findings:
    fixed = by_scenario(comparison, "share_cooperate")
    exact = dict(zip(fixed, [0.082736, 0.162989, 0.055112, 0.046074], strict=True))
    low, high, *under_birth_death = fixed
    claims = [
        claim(
            "Under death-birth, one cooperator beats the neutral chance of 1/10 only if b/c is high (above 8/3 here).",
            falls_below(FIXATION, low, fixed[low], NEUTRAL),
            exceeds(FIXATION, high, fixed[high], NEUTRAL),
        ),
        claim(
            "Under birth-death, it never does.",
            *(falls_below(FIXATION, name, fixed[name], NEUTRAL) for name in under_birth_death),
        ),
        claim(
            "The chances of fixation are the exact ones.",
            *(agrees(FIXATION, name, fixed[name], exact[name]) for name in fixed),
            remarks=[_unfinished(comparison)],
        ),
    ]
    return findings_of(claims, FIXATION, fixed, EXACT, exact)


def star_amplifier(comparison: Comparison) -> Findings:
    names = [f"{graph}, {rule}" for graph in ("complete", "cycle", "star") for rule in ("birth-death", "death-birth")]
    fixed = dict(zip(names, by_scenario(comparison, "share_0").values(), strict=True))
    exact = dict(zip(names, [0.500489, 0.450881, 0.500489, 0.400313, 0.653118, 0.168889], strict=True))
    claims = [
        claim(
            "Under birth-death, a mutant that is twice as fit fixes more often on a star than on a complete graph.",
            exceeds(FIXATION, "star and complete graph", fixed["star, birth-death"], fixed["complete, birth-death"]),
        ),
        claim(
            "Under death-birth, it fixes less often there.",
            exceeds(FIXATION, "complete graph and star", fixed["complete, death-birth"], fixed["star, death-birth"]),
        ),
        claim(
            "The chances of fixation are the exact ones.",
            *(agrees(FIXATION, name, fixed[name], exact[name]) for name in names),
            remarks=[_unfinished(comparison)],
        ),
    ]
    return findings_of(claims, FIXATION, fixed, EXACT, exact)


def scale_free(comparison: Comparison) -> Findings:
    shares = by_scenario(comparison, "share_cooperate")
    rings, hubs = ([name for name in shares if name.startswith(kind)] for kind in ("ring", "scale-free"))
    claims = [
        claim(
            "On a scale-free network, cooperators are the majority.",
            *(exceeds(COOPERATORS, name, shares[name], 0.5) for name in hubs),
        ),
        claim(
            "On a ring with the same mean degree, they are not.",
            *(falls_below(COOPERATORS, name, shares[name], 0.5) for name in rings),
        ),
    ]
    return findings_of(claims, COOPERATORS, shares, f"{RECALLED} The paper has 10,000 agents, and this study 1,000.")


def rewiring(comparison: Comparison) -> Findings:
    shares = by_scenario(comparison, "share_cooperate")
    static, *_, fastest = shares
    claims = [
        claim("On a static network, cooperation is lost.", falls_below(COOPERATORS, static, shares[static], 0.25)),
        claim(
            "Where agents leave defectors quickly, it dominates.", exceeds(COOPERATORS, fastest, shares[fastest], 0.5)
        ),
    ]
    return findings_of(claims, COOPERATORS, shares, RECALLED)


def by_scenario(comparison: Comparison, measure: str) -> dict[str, Floats]:
    return {name: comparison.values(measure, scenario=name) for name in comparison.scenarios}


def _unfinished(comparison: Comparison) -> str:
    runs = comparison.runs
    return f"runs in which neither action had won by the end: {(runs['final_consensus'] < 1).sum()} of {len(runs):,}"
