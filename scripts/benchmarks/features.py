"""Every feature on a small and a large input, to show that none is quadratic or far behind its siblings."""

import tempfile
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from timing import Section, best_time, figure, paper_graph, timed_runs

import gcl_env
from gcl_env import coordination_v0
from gcl_env.agents.loading import built_in_learners
from gcl_env.experiments.study.report.report import write_comparison_report
from gcl_env.networks import NETWORKS


class CopiesTheRichest:
    def act(self, me: Any) -> int:
        return max(me.links, key=lambda link: link.cumulative_payoff).behavior


def _cases() -> dict[str, tuple[Any, dict[str, Any]]]:
    names = [name for name, kind in built_in_learners() if "coordination" in kind.envs and name != "mixed"]
    names += [f"collective_q(voting={vote})" for vote in ("structure", "performance", "random")]
    names += [f"collective_q(exploration={mode})" for mode in ("global", "boltzmann")]
    names += ["collective_q(discount=0.9)", "mixed(learners=[collective_q, local_majority])"]
    options: list[dict[str, Any]] = [
        *({"imitation": rule} for rule in ("one_neighbor", "best_neighbor", "sequential", "off")),
        *({"attachment": rule} for rule in ("parent", "inherit")),
        {"n_actions": 2}, {"n_actions": 200}, {"private_labels": True}, {"habit": 0.3}, {"game": "prisoners_dilemma"},
    ]  # fmt: skip
    return (
        {f"`{name}`": (name, {}) for name in names}
        | {"a per-agent Python class that reads its links": (CopiesTheRichest, {})}
        | {"`{}={}`".format(*next(iter(given.items()))): ("collective_q", given) for given in options}
    )


def _nanoseconds(learner: Any, agents: int, **options: Any) -> float:
    """Per link end and generation, counting the links that births add."""
    network = NETWORKS(options.pop("network", None) or paper_graph(agents))
    slow = learner in ("falcon", CopiesTheRichest)
    runs = max(1, (400 if slow else 6000) // agents)
    rate, result = timed_runs(learner, runs, 1 if slow else 2, network=network, workers=1, **options)
    links_per_agent = 2 * network.expected_size[1] / network.expected_size[0]
    return 1e9 / rate / (result.population.sum(axis=1).mean() * links_per_agent)


def features() -> Section:
    rows = [
        [what, *(figure(_nanoseconds(learner, agents, **options)) for agents in (100, 10_000))]
        for what, (learner, options) in _cases().items()
    ]
    method = """\
Nanoseconds per link end and generation on one core, with births, at the first graph's mean degree of 12.
Rows that name an option use `collective_q`. Small societies soon agree, and are then cheaper; large ones often
do not."""
    remarks = """\
- `falcon` searches a network of its own for each agent, and a per-agent class pays for a Python object per
  link.
- `boltzmann` takes an exponential for each link and action.
- With many actions, a link whose best action is in doubt costs time in proportion to their number.
- `mixed` copies each group's part of the view. `inherit` makes many more links than the figure is divided by."""
    return Section("Learners and options", method, ["what", "100 agents", "10,000 agents"], rows, remarks)


def scaling() -> Section:
    def hubs(degree: int) -> float:
        graph = nx.complete_bipartite_graph(6, degree)
        return 1 / timed_runs("collective_q", 1, network=NETWORKS(graph), workers=1)[0]

    def growth(edges: int) -> float:
        options = {"birth_rate": 1e6, "max_agents": 10**6, "max_edges": edges, "workers": 1}
        return 1 / timed_runs("collective_q", 1, 2, **options)[0]

    def drawing(agents: int) -> float:
        network, seeds = NETWORKS(f"small_world(n={agents})"), iter(range(10**6, 10**7))
        return best_time(lambda: network.draw(next(seeds)), 20 if agents < 1000 else 3)[0]

    def loading(edges: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "edges.csv")
            ends = np.random.default_rng(0).integers(edges // 5, size=(edges, 2))
            pd.DataFrame(ends, columns=["source", "target"]).to_csv(path, index=False)
            return best_time(lambda: NETWORKS(str(path)), 1)[0]  # Once, as a file that was just read is remembered.

    def rendering(agents: int) -> float:
        env = coordination_v0.parallel_env(network=paper_graph(agents), render_mode="rgb_array")
        env.reset(seed=0)
        return best_time(env.render)[0]

    def reporting(runs: int) -> float:
        learners, options = (
            ["collective_q", "local_majority", "random"],
            {"network": "lattice(side=3)", "max_cycles": 20},
        )
        finished = gcl_env.compare(learners, runs=runs, progress=False, **options)
        return best_time(lambda: write_comparison_report(gcl_env.load(finished.folder)), 2)[0]

    def minefield(agents: int) -> float:
        return 30 / timed_runs("falcon", 30, 1, env="minefield", n_agents=agents, trials=500, workers=1)[0]

    cases = [
        ("a run with six hubs, by their degree", hubs, 1000, 10_000),
        ("a run that grows from 100 agents, by its cap on edges", growth, 100_000, 1_000_000),
        ("drawing a small world, by agents", drawing, 100, 10_000),
        ("loading a CSV edge list, by edges", loading, 500_000, 5_000_000),
        ("a rendered frame, by agents", rendering, 100, 10_000),
        ("statistics and report for three learners and the baseline, by runs", reporting, 100, 10_000),
        ("30 minefield runs of 500 trials, by FALCON agents", minefield, 1, 5),
    ]
    rows = [
        [what, *(cell for size in sizes for cell in (f"{size:,}", f"{figure(1000 * measure(size))} ms"))]
        for what, measure, *sizes in cases
    ]
    return Section("Scaling", "On one core.", ["what", "small", "time", "large", "time"], rows)
