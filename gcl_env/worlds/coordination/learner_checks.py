"""What `check_learner` asks of a learner in the coordination world."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import networkx as nx
import numpy as np

from gcl_env.agents.probe import SEEDS, LearnerCheckError, Probe, Trace
from gcl_env.agents.turnover import TurnoverError
from gcl_env.worlds.coordination.engine import CoordinationEngine
from gcl_env.worlds.coordination.model.adjacency import Edges
from gcl_env.worlds.coordination.model.change import Change, apply
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.rules.reproduction import inheritance, new_labels
from gcl_env.worlds.coordination.view.population import SocietyView

N_FOUNDERS = 60
_STILL = {"reproduction": False, "death_rate": 0, "events": None}


def check_copes(probe: Probe) -> None:
    probe.must_survive("valid actions", probe.world(**_STILL))
    room = probe.world().network.expected_size[0] + 120
    probe.must_survive("births", probe.world(reproduction=True, birth_rate=6.0, max_agents=room))
    lone, path = nx.empty_graph(1), nx.path_graph(5)
    for parts in [lone] * 3, [lone, path, lone, path], [path, lone]:
        sparse = probe.world(network=nx.disjoint_union_all(parts), initial_behavior=None, events=None)
        probe.must_survive("isolated agents", sparse)
    with suppress(TurnoverError):  # Such a learner is kept out of these worlds.
        for successor in "none", "stranger":
            probe.must_survive("deaths", probe.world(death_rate=0.15, successor=successor))


def check_local(probe: Probe) -> None:
    """Change how some agents start. An agent that has seen no difference yet must act as before."""
    graph = nx.disjoint_union(nx.cycle_graph(30), nx.watts_strogatz_graph(30, 4, 0.3, seed=0))

    def player(engine_class: type[CoordinationEngine], **options: Any) -> Callable[[Any], Trace]:
        def trace_from(start: Any) -> Trace:
            engine = engine_class(probe.world(**_STILL | options, network=graph, initial_behavior=start))
            engine.reset(SEEDS[:1])
            return probe.trace(engine)

        return trace_from

    n_actions = probe.world().n_actions
    advice = "Share nothing between agents, not even a generator whose use follows what they see, or give local=False"
    _compare(player(_WithPlannedBirths), n_actions, "locality", advice)
    with suppress(TurnoverError):
        advice = "It may have been left a dead agent's memory, or another's whose row it took"
        _compare(player(CoordinationEngine, death_rate=0.05, successor="stranger"), n_actions, "heirs", advice)


class _WithPlannedBirths(CoordinationEngine):
    """The same agents have children whatever they play. By fitness, each birth would depend on everyone's payoffs."""

    def begin_generation(self, state: SocietyState) -> SocietyState:
        state = super().begin_generation(state)
        if state.generation % 3 != 2:
            return state
        parents = state.some(np.arange(state.generation % 15, N_FOUNDERS, 15))
        columns = inheritance(state, parents.row, parents, "mutation", self.chance)
        columns |= new_labels(state, parents, "labels of child", self.chance)
        return apply(
            state, Change(births=columns, join=Edges(parents.row, state.n_agents + np.arange(len(parents.row))))
        )


def _compare(trace_from: Callable[[Any], Trace], n_actions: int, check: str, advice: str) -> None:
    start = np.random.default_rng(0).integers(n_actions, size=N_FOUNDERS)
    reference = [(_knowledge(view), actions) for view, actions in trace_from(start)]
    for changed in slice(30, 60), slice(0, 30), slice(0, 8), slice(20, 60):
        for action in {0, n_actions - 1}:
            other_start, aware = start.copy(), set()
            other_start[changed] = action
            for (known, actions), (view, other_actions) in zip(reference, trace_from(other_start), strict=True):
                for row, (number, knows) in enumerate(zip(view.number.tolist(), _knowledge(view), strict=True)):
                    if knows != known[row]:
                        aware.add(number)
                    if number not in aware and actions[row] != other_actions[row]:
                        problem = f"{view.name_of(row)} acted on a change that it could not know of"
                        raise LearnerCheckError(check, f"in generation {view.generation}, {problem}. {advice}")


def _knowledge(view: SocietyView) -> list[Any]:
    return [
        (
            me.behavior,
            me.played,
            me.reward,
            me.cumulative_payoff,
            me.role,
            me.links,
            me.traits,
            view.spec.sees_partner and me.partner,
        )
        for me in view.for_agents()
    ]
