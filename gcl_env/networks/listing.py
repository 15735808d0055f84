"""Edges as a user listed them, and the line that says what became of them."""

import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from gcl_env.config.errors import InputError, counted
from gcl_env.kernels.arrays import Ints
from gcl_env.networks.graph import Graph, check_node_count, edge_ends, from_edges

if TYPE_CHECKING:
    import networkx as nx


@dataclass
class Listing:
    """Edge e runs from `labels[sources[e]]` to `labels[targets[e]]`. Loops and duplicates are still in."""

    form: str
    sources: Ints
    targets: Ints
    labels: Sequence[Hashable]
    dropped: list[str]
    """What the reader has left out."""

    def to_graph(self, file: str | None = None) -> Graph:
        """The simple graph. It is announced if it comes from a file, or if something was lost."""
        check_node_count(len(self.labels))
        graph = from_edges(self.sources, self.targets, self.labels)
        loops = int(np.sum(self.sources == self.targets))
        counts = {"self-loop": loops, "duplicate or reverse edge": len(self.sources) - loops - graph.n_edges}
        dropped = self.dropped + [counted(count, noun) for noun, count in counts.items() if count]
        if file or dropped:
            isolated = np.count_nonzero(np.diff(graph.offsets) == 0)
            print(
                f"gcl-env read {f'{file} ({self.form})' if file else f'a {self.form}'}: "
                f"{counted(graph.n_agents, 'node')}{f' ({isolated:,} isolated)' if isolated else ''} "
                f"and {counted(graph.n_edges, 'edge')}. Dropped: {', '.join(dropped) or 'nothing'}.",
                file=sys.stderr,
            )
        return graph


def list_networkx(graph: "nx.Graph", form: str) -> Listing:
    attributes = chain.from_iterable(circle.values() for _, circle in graph.adjacency())
    if graph.is_multigraph():
        attributes = chain.from_iterable(parallel.values() for parallel in attributes)
    weights = (edge.get("weight", 1) for edge in filter(None, attributes))
    weighted = any(not isinstance(weight, int | float | np.number) or weight != 1 for weight in weights)
    return Listing(form, *edge_ends(graph), list(graph), lost(direction=graph.is_directed(), weights=weighted))


def list_matrix(matrix: Any, form: str, first_label: int = 0) -> Listing:
    """An edge for each entry of an adjacency matrix that is not zero."""
    from scipy.sparse import coo_array

    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"an adjacency matrix must be square, but this one's shape is {matrix.shape}")
    check_node_count(matrix.shape[0])
    entries = coo_array(matrix, copy=True)
    if np.isnan(entries.data).any():
        raise InputError("the adjacency matrix holds NaN: put 0 where there is no edge")
    entries.eliminate_zeros()
    linked = entries.astype(bool).tocsr()
    directed = (linked != linked.T).nnz > 0
    # A symmetric matrix holds each edge twice, which is no duplicate.
    listed = (entries.row <= entries.col) | directed
    labels = range(first_label, first_label + matrix.shape[0])
    dropped = lost(direction=directed, weights=bool(np.any(entries.data != 1)))
    return Listing(form, entries.row[listed], entries.col[listed], labels, dropped)


def lost(**present: bool) -> list[str]:
    return [what for what, is_present in present.items() if is_present]
