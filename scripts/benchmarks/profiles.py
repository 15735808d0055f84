"""Where the time of the peer benchmarks goes."""

import cProfile
import pstats
from typing import Any

from timing import Section, figure, paper_graph

import gcl_env
from gcl_env.networks import NETWORKS

PHASES = {
    "ballots": [("neighbor_q.py", "ballots")],
    "exploration": [("exploration.py", "vary_ballots")],
    "vote": [("voting.py", "decide")],
    "Q update": [("neighbor_q.py", "learn")],
    "the two rounds": [("rounds.py", "inherited_round"), ("rounds.py", "learning_round")],
    "imitation": [("all_at_once.py", "new_behavior")],
    "births": [("reproduction.py", "births"), ("change.py", "apply")],
}


def profiles() -> Section:
    columns = [_profile(100, 900, reproduction=False), _profile(20_000, 3, reproduction=False), _profile(100, 600)]
    rows = [[phase, *(figure(column[phase]) for column in columns)] for phase in columns[0]]
    method = "Nanoseconds per link end and generation of `collective_q` on one core, from `cProfile`."
    remarks = """\
- A society that agrees is cheap, as only agents near a change are worked out again. What is left is one Q update and
  one exploration draw for each link.
- One that never agrees gets no such help. Each link reads all its Q-values from beyond the processor's nearer caches,
  looks up three values of a random neighbor, and draws two or three times. The time is spread over five phases. Four of
  them loop over each agent's links one at a time, as Numba makes vector instructions neither of lookups nor of short
  loops of varying length.
- The Python between the kernels holds the GIL, so two threads wait for each other a few times a step. Larger batches
  would wait less, but no longer fit the cache that the cores share. Long work moves to processes, which first take a
  second to start.
- The cores of one large run share its rounds, its imitation and its learner. Births move every link on one core.
- A step of the vector env is the two rounds, imitation and births of a society that does not agree, and then its
  observations. In a society of 100, most of a step is Python."""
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
