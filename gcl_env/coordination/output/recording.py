"""What a run keeps of each generation."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from gcl_env.config.errors import InputError
from gcl_env.coordination.engine import CoordinationEngine
from gcl_env.coordination.view.population import SocietyView
from gcl_env.core.result import FINAL_ACTIONS, Records
from gcl_env.kernels.arrays import Floats, Ints, at, totals_by_run
from gcl_env.kernels.compiling import kernel
from gcl_env.networks.graph import count_regions

if TYPE_CHECKING:
    from gcl_env.coordination.world import Coordination


def action_type(n_actions: int) -> np.dtype[Any]:
    """The smallest signed integer that holds every action."""
    return np.min_scalar_type(-n_actions)


class RecordedSocieties(CoordinationEngine):
    """Societies that count who played what in each learning round, and what it paid."""

    def __init__(self, world: "Coordination", seeds: Sequence[int]) -> None:
        super().__init__(world)
        self.reset(seeds)
        self._counts = np.zeros((len(seeds), world.max_cycles, world.n_actions), np.int32)
        self._payoff = np.zeros((len(seeds), world.max_cycles))
        self._node_rows = self._rows_of(world.nodes) if world.record_nodes else None

    @property
    def progress(self) -> float:
        return (self.view.generation - 1 + self.done) / self.max_cycles

    def step(self, actions: Any) -> SocietyView:
        before = self.state
        view = super().step(actions)
        now, state = before.generation - 1, self.state
        _tally(self._counts, self._payoff, now, before.run, before.n_edges, state.played, state.reward)
        return view

    def records(self) -> Records:
        state = self.state
        records: Records = {
            "counts": self._counts,
            "payoff": self._payoff,
            "births_refused": state.births_refused,
            "regions": count_regions(state.offsets, state.neighbor, state.played, state.run, len(state.population)),
        }
        if self._node_rows is not None:
            records[FINAL_ACTIONS] = state.played[self._node_rows].astype(action_type(self.spec.n_actions))
        return records

    def _rows_of(self, nodes: Sequence[Hashable]) -> Ints:
        """For each run, the row of each of these nodes. It relies on nobody having been born yet."""
        places = [_places(nodes, labels) for labels in self.node_labels]
        return np.stack(places) + len(nodes) * np.arange(len(places))[:, None]


def _places(nodes: Sequence[Hashable], labels: Sequence[Hashable]) -> Ints:
    if labels is nodes or labels == nodes:
        return np.arange(len(nodes))
    place = {label: number for number, label in enumerate(labels)}
    if place.keys() != set(nodes):
        raise InputError("record_nodes needs the same nodes in every run, but the network's differ from seed to seed")
    return np.array([place[node] for node in nodes])


@kernel
def _tally(counts: Ints, payoff: Floats, now: int, run: Ints, n_edges: Ints, played: Ints, reward: Floats) -> None:
    total = totals_by_run(reward, run, len(n_edges))
    for agent in range(len(run)):
        counts[at(run[agent]), at(now), at(played[agent])] += 1
    for society in range(len(n_edges)):
        payoff[society, now] = total[society] / max(2 * n_edges[society], 1)
