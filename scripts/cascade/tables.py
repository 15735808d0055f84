"""Print the tables of docs/cascade.md and draw its pictures.

python scripts/cascade/tables.py [SECTION ...] [--runs N] [--workers W]
"""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import networkx as nx
from tabulate import tabulate

import gcl_env
from gcl_env.agents.loading import load_registered, registered
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.stats.intervals import mean_interval, median_interval
from gcl_env.core.stats.measures import Measure
from gcl_env.experiments.study.comparison import Comparison
from gcl_env.experiments.study.plan import OVERALL
from gcl_env.worlds.coordination.world import NORMS

SEED = 3
"""The defaults of cascade were chosen on seeds 0 to 2."""
IMAGES = Path(__file__).parents[2] / "docs" / "images"
RIVALS = ["cascade", "local_majority", "collective_q"]


def regular(seed: int) -> nx.Graph:
    return nx.random_regular_graph(3, 500, seed)


def geometric(seed: int) -> nx.Graph:
    graph = nx.random_geometric_graph(400, 0.08, seed=seed)
    return graph.subgraph(max(nx.connected_components(graph), key=len))


def random_tree(seed: int) -> nx.Graph:
    return nx.random_labeled_tree(200, seed=seed)


HELD_OUT = {
    "random 3-regular, 500": regular,
    "random geometric, 400, radius 0.08, largest component": geometric,
    "uniform random tree, 200": random_tree,
    "8-neighbor torus, 30 × 30": "lattice(side=30, neighbors=8)",
    "connected caveman, 15 caves of 8": nx.connected_caveman_graph(15, 8),
    "barbell, two cliques of 30 and a path of 10": nx.barbell_graph(30, 10),
    "karate club": nx.karate_club_graph(),
    "Les Misérables": nx.les_miserables_graph(),
    "scale-free tree, 2,000": "scale_free(n=2000, m=1)",
}
WIDE = {
    "ring of 200, diameter 50": "small_world(n=200, k=4, p=0)",
    "ring of 500, diameter 125": "small_world(n=500, k=4, p=0)",
    "50 × 50 torus, diameter 50": "lattice(side=50)",
}


def compare(learners: Sequence[str], **options: Any) -> Comparison:
    return gcl_env.compare(learners, seed=SEED, baseline=False, measure="final_consensus", **options)


def on_networks(networks: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {name: {"network": network} for name, network in networks.items()}


def with_interval(values: Floats, meaning: Measure) -> str:
    return "{:.3f} [{:.3f}, {:.3f}]".format(*mean_interval(values, meaning))


def cell(found: Comparison, learner: str, scenario: str, measure: str = "final_consensus") -> str:
    return with_interval(found.values(measure, learner, scenario), found.meaning_in(scenario, measure))


def show(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print(tabulate(list(rows), headers, "github", disable_numparse=True), end="\n\n", flush=True)


def show_by_learner(found: Comparison) -> None:
    columns = [OVERALL, *found.scenarios]
    rows = [[f"`{learner}`", *(cell(found, learner, column) for column in columns)] for learner in found]
    show(["learner", *columns], sorted(rows, key=lambda row: row[1], reverse=True))


def show_by_scenario(found: Comparison, heading: str) -> None:
    rows = ([name, *(cell(found, learner, name) for learner in found)] for name in found.scenarios)
    show([heading, *(f"`{learner}`" for learner in found)], rows)


def suite(**sampling: Any) -> None:
    learners = [name for name in registered() if name != "mixed" and "coordination" in load_registered(name).envs]
    show_by_learner(compare(learners, suite="norms", **sampling))


def cost(**sampling: Any) -> None:
    found = compare(RIVALS, suite="norms", **sampling)
    for measure in "mean_consensus", "payoff":
        rows = (
            [f"`{learner}`", *(cell(found, learner, name, measure) for name in [OVERALL, *NORMS])] for learner in found
        )
        show([found.meaning(measure).label, OVERALL, *NORMS], rows)
    found.plot("payoff").savefig(IMAGES / "cascade_payoff.png", dpi=100)


def holding(**sampling: Any) -> None:
    found, rows = compare(["cascade"], suite="norms", max_cycles=1000, **sampling), []
    for name in NORMS:
        result = found.result(scenario=name)
        # A run has settled in the generation after its last dissent.
        settled = 1 + ((result.consensus < 1) * result.times).max(axis=1)
        median = "{:.0f} [{:.0f}, {:.0f}]".format(*median_interval(settled))
        rows.append([name, median, settled.max(), f"{result.consensus[:, -1].min():.3f}"])
    show(["scenario", "settled from generation, median", "slowest run", "lowest consensus at 1,000"], rows)


def ablation(**sampling: Any) -> None:
    changes = ["initiative=0", "persistence=0", "rest=0", "initiative=1", "warmup=1"]
    found = compare(["cascade", *(f"cascade({change})" for change in changes)], suite="norms", **sampling)
    rows = (
        [
            f"`{learner}`",
            *(cell(found, learner, name) for name in [OVERALL, "ring", "lattice"]),
            cell(found, learner, "paper", "mean_consensus"),
            cell(found, learner, OVERALL, "payoff"),
        ]
        for learner in found
    )
    show(["learner", "suite", "ring", "lattice", "mean consensus on paper", "mean payoff on the suite"], rows)


def held_out(**sampling: Any) -> None:
    show_by_scenario(compare(RIVALS, scenarios=on_networks(HELD_OUT), **sampling), "network")


def settings(**sampling: Any) -> None:
    changes: list[dict[str, Any]] = [
        {"n_actions": 2},
        {"n_actions": 50},
        {"imitation": "off", "reproduction": False},
        {"birth_rate": 5},
        {"habit": 0.02},
        {"habit": 0.1},
        {"habit": 0.3},
    ]
    rows = []
    for change in changes:
        found = compare(RIVALS[:2], suite="norms", **change, **sampling)
        name = ", ".join(f"`{key}={value}`" for key, value in change.items())
        rows.append([name, *(cell(found, learner, OVERALL) for learner in found)])
    for stranger in "follower", "random":
        mixes = [f"mixed(learners=[{learner}, {stranger}], shares=[0.95, 0.05])" for learner in RIVALS[:2]]
        found = compare(mixes, suite="norms", **sampling)
        rows.append([f"5% of founders are `{stranger}`", *(cell(found, mix, OVERALL) for mix in found)])
    show(["setting", *(f"`{learner}`" for learner in RIVALS[:2])], rows)


def wide(**sampling: Any) -> None:
    found = compare(["cascade"], scenarios=on_networks(WIDE), max_cycles=300, **sampling)
    consensus = {name: found.result(scenario=name).consensus for name in WIDE}
    meaning = found.meaning("final_consensus")
    rows = ([name, *(with_interval(each[:, at], meaning) for at in (99, 299))] for name, each in consensus.items())
    show(["network", "generation 100", "generation 300"], rows)


def replay(**_: Any) -> None:
    learners, out = ["cascade", "collective_q"], IMAGES / "cascade.gif"
    gcl_env.watch(learners, out, seed=SEED, network=NORMS["lattice"], private_labels=True)


SECTIONS = {each.__name__: each for each in (suite, holding, held_out, ablation, cost, settings, wide, replay)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}; all by default")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"unknown section {min(unknown)!r}. Accepted: {', '.join(SECTIONS)}")
    for section in arguments.sections or SECTIONS:
        print(f"{section}\n")
        SECTIONS[section](runs=arguments.runs, workers=arguments.workers)
