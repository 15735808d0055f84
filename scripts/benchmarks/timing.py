"""What the benchmarks share."""

import time
from collections.abc import Callable, Sequence
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import networkx as nx

import gcl_env

_SEEDS = count(1)


class Section(NamedTuple):
    title: str
    method: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    remarks: str = ""


@cache
def paper_graph(agents: int) -> nx.Graph:
    return nx.watts_strogatz_graph(agents, 12, 0.8, seed=0)


def best_time(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The shortest wall time of a few calls, and the last one's output."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        output = work()
        times.append(time.perf_counter() - began)
    return min(times), output


def timed_runs(learner: Any, runs: int, repeats: int = 3, **options: Any) -> tuple[float, Any]:
    """Runs per second of `gcl_env.run` once its kernels are loaded, and a result. Each call has seeds of its own."""
    world = options | {"progress": False}
    gcl_env.run(learner, runs=1, **world | {"max_cycles": 12} | ({"trials": 2} if "trials" in world else {}))
    seconds, result = best_time(lambda: gcl_env.run(learner, runs=runs, seed=next(_SEEDS), **world), repeats)
    return runs / seconds, result


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}" if value >= 1 else f"{value:#.2g}"
