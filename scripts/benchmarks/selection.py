"""Strategies, games of groups and weights, each beside the same world without them, through each interface."""

import time
from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np
from timing import Section, figure, paper_graph

import gcl_env
from gcl_env import coordination_v0
from gcl_env.networks import NETWORKS

RIVALS = "mixed(learners=[always(action=0), always(action=1)])"
Options = dict[str, Any]


def _weighted(agents: int) -> nx.Graph:
    graph, rng = paper_graph(agents).copy(), np.random.default_rng(0)
    nx.set_edge_attributes(graph, {edge: rng.uniform(0.5, 3) for edge in graph.edges}, "weight")
    return graph


def _cases(agents: int) -> Iterator[tuple[str, str, str, Options, Options]]:
    """What is timed, its sibling, the learner in `run`, and the options of both."""
    plain = {"network": NETWORKS(paper_graph(agents)), "reproduction": False}
    dilemma = plain | {"game": "donation", "imitation": "one_neighbor"}
    yield "`transmission=strategy`", "actions", RIVALS, dilemma | {"transmission": "strategy"}, dilemma
    yield "`public_goods`", "`donation`", "random", dilemma | {"game": "public_goods"}, dilemma
    yield (
        "`weighted=True`",
        "no weights",
        "collective_q",
        plain | {"network": NETWORKS(_weighted(agents)), "weighted": True},
        plain,
    )


def _run(learner: str, agents: int, options: Options) -> float:
    began = time.process_time()
    gcl_env.run(learner, runs=max(1, 10_000 // agents), workers=1, progress=False, **options)
    return time.process_time() - began


def _vector(agents: int, options: Options) -> float:
    env = coordination_v0.vector_env(societies=max(1, 3000 // agents), **options)
    env.reset(seed=0)
    actions = [env.action_space.sample() for _ in range(30)]
    began = time.process_time()
    for each in actions:
        env.step(each)
    return time.process_time() - began


def selection() -> Section:
    rows: dict[str, list[str]] = {}
    for agents in 100, 10_000:
        for what, sibling, learner, *both in _cases(agents):
            # An env has no learners to pass on, so there the strategy is a trait.
            in_env = [
                each | {"traits": {"tag": {"values": [0, 1]}}} if "transmission" in each else each for each in both
            ]
            times = [
                [*(_run(learner, agents, each) for each in both), *(_vector(agents, each) for each in in_env)]
                for _ in range(6)
            ]
            ratios = (f"{figure(new / old)}×" for new, old in np.min(times, axis=0).reshape(2, 2))
            rows.setdefault(what, [what, sibling]).extend(ratios)
    method = "CPU time beside the same world without the feature, with no births. The weights are fractions."
    headers = [
        "what",
        "beside",
        *(f"{how}, {agents} agents" for agents in ("100", "10,000") for how in ("`run`", "vector env")),
    ]
    return Section("Strategies, groups and weights", method, headers, list(rows.values()))
