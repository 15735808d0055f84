"""A society as a networkx graph."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from gcl_env.core.kernels.arrays import NONE
from gcl_env.worlds.coordination.model.society import Society
from gcl_env.worlds.coordination.model.state import SocietyState

if TYPE_CHECKING:
    import networkx as nx


def snapshot(state: SocietyState, run: int, founders: Sequence[Hashable]) -> "nx.Graph":
    """One run's graph. Founders and their successors have the founders' labels, and nodes carry true actions."""
    import networkx

    rows = np.flatnonzero(state.run == run)
    society, all_labels = Society(state, rows), node_labels(founders, int(state.n_born[run]))
    labels = [all_labels[node] for node in state.node[rows].tolist()]
    graph = networkx.Graph()
    columns = society.number, society.behavior, society.played, society.cumulative_payoff
    for label, number, behavior, played, payoff in zip(labels, *(column.tolist() for column in columns), strict=True):
        played = None if played == NONE else played
        graph.add_node(label, agent=f"agent_{number}", behavior=behavior, played=played, cumulative_payoff=payoff)
    once = society.owner < society.neighbor
    ends = society.owner[once].tolist(), society.neighbor[once].tolist()
    edges = [(labels[one], labels[other]) for one, other in zip(*ends, strict=True)]
    graph.add_edges_from(edges)
    if state.weight is not None:
        networkx.set_edge_attributes(graph, dict(zip(edges, society.weight[once].tolist(), strict=True)), "weight")
    for name, values in {**society.traits, **({} if state.group is None else {"group": society.group})}.items():
        networkx.set_node_attributes(graph, dict(zip(labels, values.tolist(), strict=True)), name)
    return graph


def node_labels(founders: Sequence[Hashable], n_born: int) -> list[Hashable]:
    """Children continue a numbering from 0. Among other labels they take their agent names."""
    taken = set(founders)
    if taken == set(range(len(founders))):
        return [*founders, *range(len(founders), n_born)]
    prefix = "agent_"
    while any(f"{prefix}{number}" in taken for number in range(len(founders), n_born)):
        prefix = f"new_{prefix}"
    return [*founders, *(f"{prefix}{number}" for number in range(len(founders), n_born))]
