"""What the measures of the coordination world mean."""

from math import inf
from typing import Any

from gcl_env.core.notation import parse_value
from gcl_env.core.stats.measures import COUNT, SHARE, Measure

MEASURES = {
    "mean_consensus": Measure(
        "mean consensus",
        better=1,
        within=SHARE,
        definition="The share of agents who play the most played action, averaged over all generations.",
    ),
    "final_consensus": Measure(
        "final consensus",
        better=1,
        within=SHARE,
        definition="The share of agents who play the most played action in the last generation.",
    ),
    "time_to_90": Measure(
        "generations to 90%",
        better=-1,
        is_time=True,
        definition="The first generation in which at least 90% of the agents play the same action.",
    ),
    "time_to_100": Measure(
        "generations to 100%",
        better=-1,
        is_time=True,
        definition="The first generation in which all agents play the same action.",
    ),
    "time_to_target": Measure(
        "generations to the target",
        better=-1,
        is_time=True,
        definition="The first generation in which an action has the share that the option target names.",
    ),
    "regions": Measure(
        "final regions",
        better=-1,
        within=(1, inf),
        unit=1,
        definition="The number of connected groups of agents who play one action, in the last generation.",
    ),
    "payoff": Measure("mean payoff", better=1, definition="What one game pays one player, on average."),
    "population": Measure("final population", within=COUNT, unit=1, definition="The number of living agents."),
    "births_refused": Measure(
        "births refused",
        within=COUNT,
        unit=1,
        definition="The births that the limits max_agents and max_edges stopped.",
    ),
    "died_out": Measure(
        "runs that died out",
        within=SHARE,
        definition="1 if fewer than two agents were left, and otherwise 0.",
    ),
    "time_to_fixation": Measure(
        "generations to one strategy",
        is_time=True,
        definition="The generation after which all agents had the same learner and the same heritable traits.",
    ),
    "absorbed": Measure(
        "runs absorbed",
        within=SHARE,
        definition='1 if until="absorbed" stopped the run, at one behavior or one strategy, and otherwise 0.',
    ),
}
GROUP_MEASURES = {
    "agents": Measure(
        "final agents", within=COUNT, unit=1, definition="The number of the group's agents in the last generation."
    ),
    "share": Measure("final share", within=SHARE, definition="The share of all agents who belong to the group."),
    "takeover": Measure(
        "takeovers", within=SHARE, definition="1 if every agent belongs to the group in the end, and otherwise 0."
    ),
    "payoff": Measure("mean payoff", definition="What one game pays a member of the group, on average."),
    "agreement": Measure(
        "final agreement",
        within=SHARE,
        definition="The share of the group who play the society's most played action in the last generation.",
    ),
}


TRAIT = "trait_"
"""How the name of a trait's record and measure begins."""

OF_PLAY = {"consensus", "mean_consensus", "final_consensus", "time_to_90", "time_to_100", "time_to_target"}
OF_PLAY |= {"payoff", "agreement", "regions"}


def group_record(measure: str, group: str) -> str:
    return f"{measure} of {group}"


def may_die_out(options: dict[str, Any]) -> bool:
    """For a world's described options."""
    has_deaths = options.get("death_rate") or "'death_rate'" in (options.get("events") or "")
    return bool(has_deaths) and options["successor"] == "none"


def unknown_after_stop(options: dict[str, Any], knows_payoff: bool) -> set[str]:
    """The measures that would have gone on changing in a run that `until="absorbed"` has stopped."""
    if options.get("until") != "absorbed":
        return set()
    may_rewire = options["rewiring"] != "off" or "'rewiring'" in (options["events"] or "")
    unknown = {"population", "births_refused", "agents", "regions"} if options["reproduction"] else set()
    unknown |= {"regions"} if may_rewire else set()
    unknown |= set() if knows_payoff else {"payoff"}
    passes_strategies = options.get("transmission") == "strategy"
    for name, trait in parse_value(options.get("traits") or "{}").items():
        unknown |= set() if passes_strategies and trait.get("heritable", True) else {TRAIT + name}
    return unknown | OF_PLAY if passes_strategies else unknown
