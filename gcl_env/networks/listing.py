"""Edges as a user listed them, and the line that says what became of them."""

import sys
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from gcl_env.core.errors import InputError, counted
from gcl_env.core.kernels.arrays import Bools, Floats, Ints
from gcl_env.networks.graph import Graph, check_node_count, from_edges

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

    def without(self, gone: Bools, noun: str = "zero-weight edge") -> "Listing":
        """The nodes at the ends of such edges stay."""
        if not gone.any():
            return self
        dropped = [*self.dropped, counted(int(gone.sum()), noun)]
        return replace(self, sources=self.sources[~gone], targets=self.targets[~gone], dropped=dropped)

    def weighed(self, weights: Floats, keep_zeros: bool = False) -> "Listing":
        """A weight of zero is no edge, and all others count alike."""
        is_gone = (weights == 0) & (not keep_zeros)
        return replace(self, dropped=self.dropped + lost(weights=bool(np.any(weights[~is_gone] != 1)))).without(is_gone)

    def simple_graph(self) -> Graph:
        check_node_count(len(self.labels))
        return from_edges(self.sources, self.targets, self.labels)

    def to_graph(self, file: str | None = None) -> Graph:
        """The simple graph. It is announced if it comes from a file, or if something was lost."""
        graph = self.simple_graph()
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
    """Reading the adjacency is much faster than `edges()`. It has an undirected edge at both ends."""
    place = {label: index for index, label in enumerate(graph)}
    circles = list(map(dict(graph.adjacency()).__getitem__, place))
    sources = np.arange(len(place), dtype=np.int32).repeat(list(map(len, circles)))
    targets = np.fromiter(map(place.__getitem__, chain.from_iterable(circles)), np.int32, len(sources))
    if graph.is_multigraph():
        circles = [parallel for circle in circles for parallel in circle.values()]
        copies = list(map(len, circles))
        sources, targets = sources.repeat(copies), targets.repeat(copies)
    once = slice(None) if graph.is_directed() else sources <= targets
    listing = Listing(form, sources[once], targets[once], list(place), lost(direction=graph.is_directed()))
    if not any(chain.from_iterable(circle.values() for circle in circles)):
        return listing
    return listing.weighed(as_weights(edge.get("weight") for circle in circles for edge in circle.values())[once])


def list_pairs(form: str, nodes: Iterable[Hashable], ends: Sequence[Hashable], directed: bool) -> Listing:
    """`ends` has each edge's source and then its target. Ends that are not among `nodes` come after them."""
    place = {label: index for index, label in enumerate(dict.fromkeys(chain(nodes, ends)))}
    places = np.fromiter(map(place.__getitem__, ends), np.int32, len(ends))
    return Listing(form, places[::2], places[1::2], list(place), lost(direction=directed))


def list_matrix(matrix: Any, form: str, labels: Sequence[Hashable] | None = None) -> Listing:
    """An edge for each entry of an adjacency matrix, dense or sparse, that is not zero."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"an adjacency matrix must be square, but this one's shape is {matrix.shape}. "
            "If each row is an edge, pass pandas.DataFrame(rows)"
        )
    check_node_count(matrix.shape[0])
    entries = _nonzero(matrix)
    linked = entries.astype(bool).tocsr()
    directed = (linked != linked.T).nnz > 0
    # A symmetric matrix holds each edge twice, which is no duplicate.
    listed = (entries.row <= entries.col) | directed
    dropped = lost(direction=directed, weights=bool(np.any(entries.data != 1)))
    return Listing(form, entries.row[listed], entries.col[listed], labels or range(matrix.shape[0]), dropped)


def list_two_mode(matrix: Any, form: str, labels: Sequence[Hashable] | None = None) -> Listing:
    """The rows are one kind of node, and the columns another. `labels` has the rows first."""
    check_node_count(sum(matrix.shape))
    entries, (left, right) = _nonzero(matrix), matrix.shape
    labels = labels or two_sides(range(1, left + 1), range(1, right + 1))
    return Listing(form, entries.row, left + entries.col, labels, []).weighed(entries.data)


def two_sides(left: Iterable[Hashable], right: Iterable[Hashable]) -> list[str]:
    return [*(f"left {node}" for node in left), *(f"right {node}" for node in right)]


def _nonzero(matrix: Any) -> Any:
    from scipy.sparse import coo_array

    if isinstance(matrix, np.ndarray) and matrix.dtype.kind not in "biuc":
        try:
            matrix = matrix.astype(float, copy=False)
        except (TypeError, ValueError):
            raise InputError("an adjacency matrix must hold numbers: put 0 where there is no edge") from None
    entries = coo_array(np.ma.filled(matrix, 0) if np.ma.isMaskedArray(matrix) else matrix, copy=True)
    if np.isnan(entries.data).any():
        raise InputError("the adjacency matrix holds NaN: put 0 where there is no edge")
    entries.eliminate_zeros()
    return entries


def as_weights(values: Iterable[Any]) -> Floats:
    """None is a plain edge. Whatever is no number becomes NaN, which is an edge too."""

    def number(value: Any) -> float:
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError):
            return np.nan

    return np.fromiter((1 if value is None else number(value) for value in values), float)


def lost(**present: bool) -> list[str]:
    return [what for what, is_present in present.items() if is_present]
