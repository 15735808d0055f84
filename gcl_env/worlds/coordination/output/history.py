"""The tables of `record`: every agent and every edge, in every generation."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import NONE, Ints
from gcl_env.core.records import MAX_RESULT_BYTES, Records, ragged
from gcl_env.worlds.coordination.engine import CoordinationEngine
from gcl_env.worlds.coordination.model.traits import by_trait

_NUMBERS = "generation", "agent", "node", "parent", "group", "role", "degree", "games", "played", "behavior"
ROWS = {
    "agents": np.dtype([*((name, "<i4") for name in _NUMBERS), ("reward", "<f8"), ("born", "?"), ("died", "?")]),
    "edges": np.dtype([("generation", "<i4"), ("agent", "<i4"), ("other", "<i4"), ("played", "?")]),
}
COPIES = 3
"""How often the rows are held at once, while they are sorted by run or made into a data frame."""


def bytes_per_generation(tables: Sequence[str], n_agents: float, n_edges: float) -> int:
    return round(COPIES * sum(ROWS[name].itemsize * (n_agents if name == "agents" else n_edges) for name in tables))


class HistoryRecorder:
    """An observer that keeps the agents and edges of each learning round.

    `places[run, i]`, if given, is where the network's i-th node is in that run's graph.
    """

    def __init__(self, engine: CoordinationEngine, tables: Sequence[str], places: Ints | None) -> None:
        self._parts: dict[str, list[tuple[Ints, NDArray[Any]]]] = {name: [] for name in tables}
        self._node_at = None if places is None else places.argsort(axis=1)
        self._n_born, self._bytes = engine.state.n_born, 0

    def __call__(self, engine: CoordinationEngine) -> None:
        makers: dict[str, Callable[[CoordinationEngine], tuple[Ints, dict[str, Any]]]]
        makers = {"agents": self._agents, "edges": _edges}
        for name, parts in self._parts.items():
            run, columns = makers[name](engine)
            further = [(key, held.dtype) for key, held in columns.items() if key not in (ROWS[name].names or ())]
            rows = np.empty(len(run), [*ROWS[name].descr, *further])
            for column, values in (columns | {"generation": engine.played.generation}).items():
                rows[column] = NONE if values is None else values
            parts.append((run, rows))
            self._bytes += COPIES * rows.nbytes
        if self._bytes > MAX_RESULT_BYTES:  # Births can outrun the estimate that was checked in advance.
            raise InputError(f"record has passed the limit of {MAX_RESULT_BYTES // 10**9} GB: ask for shorter runs")
        self._n_born = engine.played.n_born

    def records(self) -> Records:
        records = {}
        for name, parts in self._parts.items():
            run, rows = map(np.concatenate, zip(*parts, strict=True))
            records[name] = ragged(rows[run.argsort(kind="stable")], np.bincount(run, minlength=len(self._n_born)))
        return records

    def _agents(self, engine: CoordinationEngine) -> tuple[Ints, dict[str, Any]]:
        now, node = engine.played, engine.played.node.copy()
        if self._node_at is not None:
            is_given = node < self._node_at.shape[1]
            node[is_given] = self._node_at[now.run[is_given], node[is_given]]
        return now.run, {
            "agent": now.number,
            "node": node,
            "parent": now.parent_number,
            "group": now.group,
            "role": now.played_role,
            "degree": now.population[now.run] - 1 if now.is_well_mixed else now.degree,
            "games": now.games_played,
            "played": now.played,
            "behavior": now.behavior,
            "reward": now.reward,
            "born": now.number >= self._n_born[now.run],
            "died": ~np.isin(now.agent_id, engine.state.agent_id),
            **by_trait(now.declared_traits, now.traits),
        }


def _edges(engine: CoordinationEngine) -> tuple[Ints, dict[str, Any]]:
    now = engine.played
    owner = np.repeat(np.arange(now.n_agents), now.degree)
    once = owner < now.neighbor
    one, other = owner[once], now.neighbor[once]
    columns = {"agent": now.number[one], "other": now.number[other], "played": now.link_played[once]}
    return now.run[one], columns if now.weight is None else columns | {"weight": now.weight[once]}
