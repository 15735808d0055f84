"""The rules of living societies, each beside its nearest sibling."""

import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from timing import Section, figure, paper_graph, timed_runs

import gcl_env
from gcl_env import coordination_v0
from gcl_env.networks import NETWORKS

SIZES = 100, 10_000
PAIRS = {"encounters": "pairs"}
Case = tuple[str, dict[str, Any]]


def _siblings() -> Iterator[tuple[str, Case, str, Case]]:
    """`random` keeps a society from agreeing, so that no shortcut favors either side."""

    def world(**options: Any) -> Case:
        return "random", options

    for rule, sibling in (
        ("proportional", "one_neighbor"),
        ("death_birth(w=0.001)", "sequential"),
        ("birth_death(w=0.001)", "sequential"),
    ):
        yield f"`imitation={rule.split('(')[0]}`", world(imitation=rule), f"`{sibling}`", world(imitation=sibling)
    strong = world(imitation="birth_death(w=0.5, payoffs=mean)")
    yield "the same under strong selection", strong, "`sequential`", world(imitation="sequential")
    yield "`tremble=0.1`", world(tremble=0.1), "`habit=0.1`", world(habit=0.1)
    yield "`encounters=pairs`", world(**PAIRS), "all neighbors", world()
    yield "two roles", world(game="crossing", **PAIRS), "one role", world(n_actions=2, **PAIRS)
    yield "`well_mixed`", world(network="well_mixed", **PAIRS), "pairs on a graph", world(**PAIRS)
    yield (
        "`well_mixed` with `imitation_noise=0`", world(network="well_mixed", imitation_noise=0, **PAIRS),
        "pairs on a graph", world(imitation_noise=0, **PAIRS),
    )  # fmt: skip
    events = {generation: {"habit": 0.1} for generation in range(1, 11)}
    yield "ten events", world(events=events), "none", world(habit=0.1)
    # In both of these, one agent in a hundred comes or moves in a generation.
    for what, options in (
        ("`successor=stranger`", {"death_rate": 0.01, "successor": "stranger"}),
        ("`successor=child`", {"death_rate": 0.01, "successor": "child"}),
        ("`rewiring=leave_worst`", {"rewiring": "leave_worst(rate=0.01)"}),
    ):
        yield what, world(**options), "births", world(reproduction=True)
    for learner in "naming_game", "bounded_memory":
        yield f"`{learner}`", (learner, PAIRS), "`fictitious_play`", ("fictitious_play", PAIRS)


def _nanoseconds(case: Case, agents: int) -> float:
    """Per agent and generation."""
    learner, options = case[0], {"reproduction": False} | case[1]
    network = NETWORKS(f"well_mixed(n={agents})" if "network" in options else paper_graph(agents))
    if options["reproduction"]:  # Fitness sums to 1, so this is the number of births in a generation.
        options |= {"birth_rate": agents / 100}
    rate, result = timed_runs(learner, max(1, 6000 // agents), 2, **options | {"network": network, "workers": 1})
    return 1e9 / rate / result.population.sum(axis=1).mean()


def new_rules() -> Section:
    known: dict[str, float] = {}
    rows = []
    for what, case, sibling_name, sibling in _siblings():
        row = [what, sibling_name]
        for agents in SIZES:
            if (key := f"{sibling} {agents}") not in known:
                known[key] = _nanoseconds(sibling, agents)
            own = _nanoseconds(case, agents)
            row += [figure(own), f"**{figure(own / known[key])}×**"]
        rows.append(row)
    method = """\
Nanoseconds per agent and generation of whole runs on one core, and their ratio to a run with the sibling instead. Rows
that name an option use `random`, whose society never agrees. With deaths, rewiring or births, one agent in a hundred
is replaced, moves a link or is born in each generation. The two learners and their sibling meet in pairs."""
    remarks = """\
`birth_death` changes a behavior in nearly every turn of such a society, and each change costs the agent's degree.
Selection has the strength 0.001, or 0.5 on mean payoffs where it is strong. More of its draws then miss."""
    headers = ["what", "sibling", *(cell for agents in SIZES for cell in (f"{agents:,} agents", "ratio"))]
    return Section("Living societies", method, headers, rows, remarks)


def _one_change(learner: str, agents: int, change: str) -> tuple[float, float]:
    """The median seconds of a generation with one change, and of one with none, in the same runs."""
    options = {"death_rate": 1 / agents} if change == "death" else {"rewiring": "chosen(to=anyone)"}
    env = coordination_v0.array_env(network=paper_graph(agents), reproduction=False, **options)
    seconds: dict[int, list[float]] = {0: [], 1: []}
    for seed in range(10 if agents < 1000 else 1):
        view, player = env.reset([seed]), gcl_env.make_learner(learner)
        player.reset(view.spec, [seed])
        actions = player.act(view)
        while view.generation < env.max_cycles:
            before, n_moved = view.n_agents, view.generation % 2 * (change != "death")
            if change != "death":
                actions = np.stack([actions, np.zeros_like(actions)], axis=1)
                actions[view.generation, 1] = 2 * n_moved
            began = time.perf_counter()
            view = env.step(actions)
            player.learn(view)
            actions = player.act(view)
            seconds.get(before - view.n_agents + n_moved, []).append(time.perf_counter() - began)
    return float(np.median(seconds[1])), float(np.median(seconds[0]))


def _well_mixed_megabytes() -> float:
    program = (
        "import gcl_env, re; gcl_env.run(network='well_mixed(n=100000)', encounters='pairs', runs=1); "
        r"print(re.search(r'VmHWM:\s*(\d+)', open('/proc/self/status').read())[1])"
    )
    peaks = [int(subprocess.check_output([sys.executable, "-c", program])) for _ in range(2)]  # The first may compile.
    return min(peaks) * 1024 / 1e6


def _fixation_seconds(until: str) -> float:
    options = {
        "network": "star(n=10)", "initial_behavior": {0: 0.1, 1: 0.9}, "game": [[2, 2], [1, 1]],
        "imitation": "birth_death(w=1, payoffs=mean)", "reproduction": False, "max_cycles": 500,
    }  # fmt: skip
    gcl_env.run("follower", runs=100, until=until, **options)  # Runs leave a batch only if it has several.
    return 100_000 / timed_runs("follower", 100_000, 2, until=until, workers=1, **options)[0]


def turnover() -> Section:
    rows = []
    for change in "death", "moved link":
        for learner in "follower", "collective_q":
            for agents in SIZES:
                one, none = _one_change(learner, agents, change)
                times = f"{figure(1e6 * one)} µs", f"{figure(1e6 * none)} µs", f"**{figure(one / none)}×**"
                rows.append([f"a generation with one {change}: `{learner}`, {agents:,} agents", *times])
    stopped, run_out = _fixation_seconds("absorbed"), _fixation_seconds("end")
    times = f"{figure(stopped)} s", f"{figure(run_out)} s", f"**{figure(stopped / run_out)}×**"
    rows.append(['100,000 fixation trials on a star of 10 with `until="absorbed"`', *times])
    method = """\
On one core and without births. A generation counts with its median in runs that have both kinds. Without stopping, the
fixation trials run for 500 generations."""
    remarks = f"""\
Only the living have rows, so a generation with any death or moved link copies each link's entries once, however few
change. That shows most beside `follower` in a society that agrees, whose other generations touch no link at all.

Stopping saves what is left of `max_cycles`. A run that has settled is cheap even if it goes on, as it takes no turns.
Both sides also write 800 MB of curves, which can take a third of their time.

A process that runs `collective_q` in a well-mixed society of 100,000 peaks at {_well_mixed_megabytes():,.0f} MB."""
    return Section(
        "Deaths, moved links and stopping early", method, ["what", "with", "without", "ratio"], rows, remarks
    )
