"""What a run keeps of each generation."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, links_of, totals_by_run, unsigned
from gcl_env.core.kernels.compiling import kernel
from gcl_env.core.records import Records
from gcl_env.worlds.coordination.engine import CoordinationEngine
from gcl_env.worlds.coordination.model.adjacency import Adjacency
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.model.units import PayoffUnit, as_payoff
from gcl_env.worlds.coordination.output.groups import StrategyRecorder
from gcl_env.worlds.coordination.output.history import HistoryRecorder
from gcl_env.worlds.coordination.output.meanings import may_die_out
from gcl_env.worlds.coordination.rules.strategies import strategies


def action_type(n_actions: int) -> np.dtype[Any]:
    """The smallest signed integer that holds every action."""
    return np.min_scalar_type(-n_actions)


class SocietyRecorder:
    """An observer that counts who played what in each learning round, and what it paid.

    With `until="absorbed"` it ends each run whose agents all have one behavior once no event is left to come. The rest
    of such a run is recorded as if they all played that behavior. Where strategies are passed on, it waits for one
    strategy instead, and what would be played afterward is not known.
    """

    def __init__(
        self, engine: CoordinationEngine, nodes: Sequence[Hashable] | None, options: dict[str, Any], unknown: set[str]
    ) -> None:
        n_runs, spec, tables = len(engine.seeds), engine.spec, options["record"]
        stops_absorbed = options["until"] == "absorbed"
        self.progress = 0.0
        self._first_stop = max(engine.world.schedule, default=1) if stops_absorbed else np.inf
        self._may_die_out, self._unknown = may_die_out(options), unknown
        self._counts = np.zeros((n_runs, engine.max_cycles, spec.n_actions), np.int32)
        self._column_counts = np.zeros_like(self._counts) if spec.n_roles > 1 else None
        self._payoff = np.full((n_runs, engine.max_cycles), np.nan)
        self._regions = np.zeros(n_runs, np.int64)
        self._last_generation = np.full(n_runs, engine.max_cycles)
        self._places = None if nodes is None else np.stack([_places(nodes, labels) for labels in engine.node_labels])
        self._by_node = np.full((n_runs, 0 if nodes is None else len(nodes)), NONE, action_type(spec.n_actions))
        self._history = HistoryRecorder(engine, tables, self._places) if tables else None
        self._strategies: StrategyRecorder | None = None

    def __call__(self, engine: CoordinationEngine) -> None:
        played, state = engine.played, engine.state
        now, n_pairs = played.generation - 1, played.n_edges
        if played.in_pairs:
            n_pairs = np.bincount(played.run[played.games_played > 0], minlength=len(n_pairs)) // 2
        reward, unit = played.in_units(played.reward), played.params.kernel_unit
        _tally(self._counts, self._payoff, now, played.run, played.played, reward, unit, n_pairs)
        if self._column_counts is not None:
            is_column = played.played_role == 1
            _count(self._column_counts, now, played.run[is_column], played.played[is_column])
        if played.group_labels or played.traits is not None:
            self._strategies = self._strategies or StrategyRecorder(played, engine.max_cycles)
            self._strategies.add(played)
        if self._history:  # Before runs are stopped, whose agents would seem to have died.
            self._history(engine)

        if state.done:
            self._close(state, state.played, state.population > 0)
        elif state.generation >= self._first_stop:
            self._stop_absorbed(engine)
        self._births_refused = state.births_refused
        self.progress = 1.0 if engine.done else played.generation / engine.max_cycles

    def records(self) -> Records:
        records: Records = {
            "counts": self._counts,
            "payoff": self._payoff,
            "births_refused": self._births_refused,
            "regions": self._regions,
        }
        if self._may_die_out:
            records["regions"] = np.where(self._counts[:, -1].sum(axis=1) > 1, self._regions, np.nan)
        records |= {name: np.full(len(self._regions), np.nan) for name in self._unknown & {"regions", "births_refused"}}
        if self._column_counts is not None:
            records["column_counts"] = self._column_counts
        if self._first_stop < np.inf:
            records["generations_played"] = self._last_generation
        if self._places is not None:
            records["final_actions"] = np.take_along_axis(self._by_node, self._places, axis=1)
        records |= self._strategies.records() if self._strategies else {}
        return records | (self._history.records() if self._history else {})

    def _stop_absorbed(self, engine: CoordinationEngine) -> None:
        state = engine.state
        is_absorbed, now = state.population > 0, state.generation - 1
        if state.passes_strategies:
            is_free = slice(None) if state.fixed_action is None else state.fixed_action == NONE
            for part in strategies(state):
                _keep_uniform(is_absorbed, state.run[is_free], part[is_free].astype(np.float64))
        else:
            _keep_uniform(is_absorbed, state.run, state.behavior)
            if state.in_pairs:  # An agent knows only what its last partner played, which imitation may have undone.
                is_absorbed[state.run[state.played != state.behavior]] = False
        if len(runs := np.flatnonzero(is_absorbed)) == 0:
            return
        action = np.empty(len(is_absorbed), np.int64)
        action[state.run] = state.behavior
        action, population = action[runs], state.population[runs]
        _count_from_now_on(self._counts, now, runs, action, population)
        if self._column_counts is not None:
            _count_from_now_on(self._column_counts, now, runs, action, population // 2)
        if "payoff" not in self._unknown:
            payoff = np.mean([game.matrix[action, action] for game in state.params.payoffs_by_role], axis=0)
            has_games = population > 1 if state.is_well_mixed else state.n_edges[runs] > 0
            self._payoff[runs, now:] = np.where(has_games, payoff, np.nan)[:, None]
        if self._strategies:
            self._strategies.hold(state, runs, self._payoff[runs, now])
        self._last_generation[runs] = now
        if not state.passes_strategies:
            self._close(state, state.behavior, is_absorbed)
        engine.retire(is_absorbed)

    def _close(self, state: SocietyState, action: Ints, runs: Bools) -> None:
        """Keep what is measured only at the end of these runs."""
        rows = np.flatnonzero(runs[state.run])
        if state.is_well_mixed:  # All who play one action form one region.
            distinct = np.unique(state.run[rows].astype(np.int64) * state.params.n_actions + action[rows])
            self._regions += np.bincount(distinct // state.params.n_actions, minlength=len(runs))
        else:
            _count_regions(self._regions, state.adjacency, action, state.run, rows)
        rows = rows[state.node[rows] < self._by_node.shape[1]]
        self._by_node[state.run[rows], state.node[rows]] = action[rows]


def _places(nodes: Sequence[Hashable], labels: Sequence[Hashable]) -> Ints:
    """Where each of these nodes is among one run's labels."""
    if labels is nodes or labels == nodes:
        return np.arange(len(nodes))
    place = {label: number for number, label in enumerate(labels)}
    if place.keys() != set(nodes):
        raise InputError("record_nodes needs the same nodes in every run, but the network's differ from seed to seed")
    return np.array([place[node] for node in nodes])


@kernel
def _count(counts: Ints, now: int, run: Ints, played: Ints) -> None:
    for agent in range(len(run)):
        counts[unsigned(run[agent]), unsigned(now), unsigned(played[agent])] += 1


@kernel
def _count_from_now_on(counts: Ints, now: int, runs: Ints, action: Ints, count: Ints) -> None:
    for place, run in enumerate(runs):
        counts[run, now:, action[place]] = count[place]


@kernel
def _tally(
    counts: Ints,
    payoff: Floats,
    now: int,
    run: Ints,
    played: Ints,
    reward: Floats,
    unit: PayoffUnit | None,
    n_pairs: Ints,
) -> None:
    _count(counts, now, run, played)
    total = totals_by_run(reward, run, len(n_pairs))
    for society in range(len(n_pairs)):
        if n_pairs[society]:
            payoff[society, now] = as_payoff(total[society], unit) / (2 * n_pairs[society])


@kernel
def _keep_uniform(is_uniform: Bools, run: Ints, values: Ints | Floats) -> None:
    """Strike out the runs whose agents do not all have the same value."""
    last = np.empty(len(is_uniform), values.dtype)
    for agent in range(len(run)):
        last[unsigned(run[agent])] = values[agent]
    for agent in range(len(run)):
        if values[agent] != last[unsigned(run[agent])]:
            is_uniform[unsigned(run[agent])] = False


@kernel
def _count_regions(regions: Ints, graph: Adjacency, action: Ints, run: Ints, rows: Ints) -> None:
    """Add to each run's count its connected groups of agents that play one action."""
    offsets, neighbor = graph
    reached, frontier = np.zeros(len(action), np.bool_), np.empty(len(action), np.uint32)
    for first in rows:
        if reached[first]:
            continue
        regions[run[first]] += 1
        reached[first], frontier[0], waiting = True, first, 1
        while waiting:
            waiting -= 1
            for link in links_of(offsets, frontier[unsigned(waiting)]):
                other = neighbor[link]
                if not reached[other] and action[other] == action[first]:
                    reached[other], frontier[unsigned(waiting)] = True, other
                    waiting += 1
