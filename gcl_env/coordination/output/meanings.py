"""What the measures of the coordination world mean."""

from gcl_env.stats.measures import COUNT, SHARE, Measure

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
        within=COUNT,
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
    "absorbed": Measure(
        "runs absorbed",
        within=SHARE,
        definition='1 if until="absorbed" stopped the run because all its agents had one behavior, and otherwise 0.',
    ),
}
GROUP_MEASURES = {
    "agents": Measure(
        "final agents", within=COUNT, unit=1, definition="The number of the group's agents in the last generation."
    ),
    "payoff": Measure("mean payoff", definition="What one game pays a member of the group, on average."),
    "agreement": Measure(
        "final agreement",
        within=SHARE,
        definition="The share of the group who play the society's most played action in the last generation.",
    ),
}


def group_record(measure: str, group: str) -> str:
    return f"{measure} of {group}"
