"""Each interface beside its peer. A peer that is not installed leaves its rows out."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import loky
import numpy as np
from scipy import stats
from timing import Section, figure, paper_graph, timed_runs

from gcl_env import coordination_v0
from gcl_env.networks import NETWORKS

STILL = {"reproduction": False}
Row = list[str]


def against_peers(graph_tool_python: str | None) -> Section:
    rows = [
        *(_against_jax() if find_spec("jax") else []),
        *(_against_mesa() if find_spec("mesa") else []),
        *(_against_graph_tool(graph_tool_python) if graph_tool_python else []),
        *(_against_magent() if find_spec("magent2") else []),
        *_against_itself(),
    ]
    method = """Both sides may use all cores, unless the row says otherwise, and neither's compilation is timed.
Each counts with the best of a few tries.
Runs have 100 generations and 10 actions, on one given small world of mean degree 12. Where the two simulate the same
model, the script stops unless their mean consensus agrees (Welch's test at the 0.1% level). graph-tool breaks ties
at random, so there it only checks that both end in consensus. Env steps take random actions, and resets are not timed.
The peers are in [scripts/benchmarks/peers](../scripts/benchmarks/peers)."""
    return Section("Beside the peers", method, ["work", "peer", "ours", "theirs", "ratio"], rows)


def _row(work: str, peer: str, ours: float, theirs: float, unit: str) -> Row:
    ratio = theirs / ours if unit == "µs" else ours / theirs
    return [work, peer, f"{figure(ours)} {unit}", f"{figure(theirs)} {unit}", f"**{figure(ratio)}×**"]


def _peer(script: str, argument: int, python: str = sys.executable) -> dict[str, Any]:
    command = [python, str(Path(__file__).with_name("peers") / script), str(argument)]
    # A whole process can be unlucky on a shared machine, which would flatter us.
    tries = [json.loads(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(2)]
    return max(tries, key=lambda found: found["runs_per_second"])


def _check_agreement(result: Any, peer: dict[str, Any]) -> None:
    ours = result.consensus.mean(axis=1)
    if stats.ttest_ind(ours, peer["consensus"], equal_var=False).pvalue < 0.001:
        sys.exit(f"mean consensus is {ours.mean():.3f}, but {np.mean(peer['consensus']):.3f} in the peer")


def _against_jax() -> Iterator[Row]:
    for agents, runs in (100, 2000), (1000, 200), (20_000, 8):
        peer = _peer("with_jax.py", agents)
        rate, result = timed_runs("collective_q", runs, network=paper_graph(agents), **STILL)
        _check_agreement(result, peer)
        yield _row(f"`collective_q`, no births, {agents:,} agents", "JAX", rate, peer["runs_per_second"], "runs/s")


def _against_mesa() -> Iterator[Row]:
    peer = _peer("with_mesa.py", 15)
    for workers, work in (None, "the full model"), (1, "the same, ours on one core too"):
        rate, result = timed_runs("collective_q", 1000, network=paper_graph(100), workers=workers)
        _check_agreement(result, peer)
        yield _row(work, "Mesa, one core", rate, peer["runs_per_second"], "runs/s")


def _against_graph_tool(python: str) -> Iterator[Row]:
    peer = _peer("with_graph_tool.py", 20_000, python)
    rate, result = timed_runs("local_majority", 20, network=paper_graph(20_000), imitation="off", **STILL)
    if min(np.median(peer["consensus"]), np.median(result.consensus[:, -1])) < 0.99:
        sys.exit("local majority did not end in consensus on both sides")
    work = "`local_majority`, no births or imitation, 20,000 agents"
    yield _row(work, "graph-tool", rate, peer["runs_per_second"], "runs/s")


def _against_magent() -> Iterator[Row]:
    from magent2.environments import battle_v4

    for agents, map_size in (100, 36), (1000, 112), (10_000, 354):
        theirs = _dict_step(battle_v4.parallel_env(map_size=map_size, max_cycles=100))
        options = {"network": paper_graph(agents)}
        ours = _dict_step(coordination_v0.parallel_env(**options))
        yield _row(f"`ParallelEnv.step` per agent, {agents:,} agents", "MAgent2 `battle`", ours, theirs, "µs")
        if agents >= 1000:
            ours = _vector_step(coordination_v0.vector_env(**options))
            yield _row(f"vector step per living agent, {agents:,} agents", "MAgent2 `battle`", ours, theirs, "µs")


def _dict_step(env: Any) -> float:
    """Microseconds per agent and step, in the fastest of a few episodes."""
    rng, costs, began = np.random.default_rng(0), [], time.perf_counter()
    while len(costs) < 3 or time.perf_counter() - began < 2:
        env.reset(seed=len(costs))
        seconds, agent_steps, n_actions = 0.0, 0, env.action_space(env.agents[0]).n
        while env.agents:
            actions = dict(zip(env.agents, rng.integers(n_actions, size=len(env.agents)).tolist(), strict=True))
            start = time.perf_counter()
            env.step(actions)
            seconds, agent_steps = seconds + time.perf_counter() - start, agent_steps + len(actions)
        costs.append(1e6 * seconds / agent_steps)
    return min(costs)


def _vector_step(env: Any) -> float:
    costs = []
    for seed in range(10):
        active, seconds, agent_steps = env.reset(seed=seed)[1]["active"], 0.0, 0
        while active.any():
            actions, agent_steps = env.action_space.sample(), agent_steps + active.sum()
            start = time.perf_counter()
            active = env.step(actions)[-1]["active"]
            seconds += time.perf_counter() - start
        costs.append(1e6 * seconds / agent_steps)
    return min(costs)


def _two_programs() -> Row:
    """What the machine allows: two processes share no GIL, but still the cache and the memory."""
    with loky.ProcessPoolExecutor(2) as pool:
        rate = partial(timed_runs, "collective_q", 1000, network=paper_graph(100), workers=1)
        one = rate()[0]
        two = 2 * min(future.result()[0] for future in [pool.submit(rate), pool.submit(rate)])
    return _row("the first of these as two programs, once started", "one worker", two, one, "runs/s")


def _on_one_core_and_two(runs: int, **options: Any) -> Any:
    """In turns, so that a busy moment of the machine favors neither."""
    tries = [[timed_runs("collective_q", runs, 1, workers=n, **options)[0] for n in (1, 2)] for _ in range(3)]
    return np.max(tries, axis=0)


def _against_itself() -> Iterator[Row]:
    cases = {"the full model, a given graph": (2000, {"network": paper_graph(100)}), "the defaults": (6000, {})}
    for work, (runs, options) in cases.items():
        one, two = _on_one_core_and_two(runs, **options)
        yield _row(f"two workers: {runs:,} runs of {work}", "one worker", two, one, "runs/s")
    yield _two_programs()

    # Converted here, which is not timed.
    small, large = (NETWORKS(paper_graph.__wrapped__(edges // 6)) for edges in (100_000, 1_000_000))
    for work, options in ("no births", STILL), ("with births", {"max_edges": 2_000_000}):
        one, two = _on_one_core_and_two(1, network=large, **options)
        yield _row(f"two cores: one run of a million edges, {work}", "one core", two, one, "runs/s")

    def nanoseconds(network: Any) -> float:
        rate = timed_runs("collective_q", 1, 2, network=network, workers=1, **STILL)[0]
        return 1e9 / rate / (100 * network.expected_size[1])

    more, fewer = nanoseconds(large), nanoseconds(small)
    times = f"{figure(more)} ns", f"{figure(fewer)} ns", f"**{figure(more / fewer)}×**"
    yield ["time per edge and generation on one core, a million edges", "100,000 edges", *times]
