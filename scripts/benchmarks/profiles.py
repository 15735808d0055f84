"""Where the time of the peer benchmarks goes."""

import cProfile
import pstats
from typing import Any

from timing import Section, figure, paper_graph

import gcl_env
from gcl_env.networks import NETWORKS

PHASES = {
    "ballots": [("q_values.py", "ballots")],
    "exploration": [("exploration.py", "vary_ballots")],
    "vote": [("voting.py", "decide")],
    "Q update": [("q_values.py", "learn")],
    "the two rounds": [("rounds.py", "inherited_round"), ("rounds.py", "learning_round")],
    "imitation": [("all_at_once.py", "copied")],
    "births": [("reproduction.py", "births"), ("change.py", "apply")],
}


def profiles() -> Section:
    columns = [_profile(100, 900, reproduction=False), _profile(20_000, 3, reproduction=False), _profile(100, 600)]
    rows = [[phase, *(figure(column[phase]) for column in columns)] for phase in columns[0]]
    method = "Nanoseconds per link end and generation of `collective_q` on one core, from `cProfile`."
    remarks = """\
A society that agrees is cheap, as only agents near a change are worked out again. In one that never agrees, each link
reads its Q-values from beyond the nearer caches, looks up a neighbor at a random place, and draws two or three times.
No one phase dominates. The Python between the kernels holds the GIL, so long work moves to processes."""
    headers = ["phase", "100 agents, no births", "20,000 agents, no births", "the full model"]
    return Section("Where the time goes", method, headers, rows, remarks)


def _profile(agents: int, runs: int, **options: Any) -> dict[str, float]:
    options |= {"network": NETWORKS(paper_graph(agents)), "workers": 1, "progress": False}
    gcl_env.run(runs=1, **options)
    with cProfile.Profile() as profile:
        result = gcl_env.run(runs=runs, **options)
    timings: Any = pstats.Stats(profile)
    seconds = {(file.rpartition("/")[2], name): entry[3] for (file, _, name), entry in timings.stats.items()}
    phases = {phase: sum(seconds.get(function, 0) for function in functions) for phase, functions in PHASES.items()}
    if lost := [
        phase for phase in phases if not phases[phase] and (phase != "births" or "reproduction" not in options)
    ]:
        raise LookupError(f"PHASES names no function that ran for {lost}")
    phases |= {"everything else": timings.total_tt - sum(phases.values()), "total": timings.total_tt}
    return {phase: 1e9 * spent / (12 * result.population.sum()) for phase, spent in phases.items()}
