"""A society as a networkx graph."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from gcl_env.coordination.model.society import Society
from gcl_env.coordination.model.state import SocietyState
from gcl_env.kernels.arrays import NONE

if TYPE_CHECKING:
    import networkx as nx


def snapshot(state: SocietyState, run: int, founders: Sequence[Hashable]) -> "nx.Graph":
    """One run's graph. Founders keep their labels, and nodes carry true actions."""
    import networkx

    society = Society(state, np.flatnonzero(state.run == run))
    labels = node_labels(founders, society.n_agents)
    graph = networkx.Graph()
    columns = society.behavior.tolist(), society.played.tolist(), society.cumulative_payoff.tolist()
    for number, (behavior, played, payoff) in enumerate(zip(*columns, strict=True)):
        played = None if played == NONE else played
        graph.add_node(
            labels[number], agent=f"agent_{number}", behavior=behavior, played=played, cumulative_payoff=payoff
        )
    once = society.owner < society.neighbor
    ends = society.owner[once].tolist(), society.neighbor[once].tolist()
    graph.add_edges_from((labels[one], labels[other]) for one, other in zip(*ends, strict=True))
    return graph


def node_labels(founders: Sequence[Hashable], population: int) -> list[Hashable]:
    """Children continue a numbering from 0. Among other labels they take their agent names."""
    taken = set(founders)
    if taken == set(range(len(founders))):
        return [*founders, *range(len(founders), population)]
    prefix = "agent_"
    while any(f"{prefix}{number}" in taken for number in range(len(founders), population)):
        prefix = f"new_{prefix}"
    return [*founders, *(f"{prefix}{number}" for number in range(len(founders), population))]
