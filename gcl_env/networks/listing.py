"""Edges as a user listed them, in a file, a graph or a matrix."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from gcl_env.core.errors import InputError, counted
from gcl_env.core.kernels.arrays import Bools, Floats, Ints
from gcl_env.networks.graph import check_node_count
from gcl_env.networks.questions import Answers, Question

if TYPE_CHECKING:
    import networkx as nx

WEIGHT_WORDS = {
    **dict.fromkeys(["true", "yes", "+", "positive", "pos", "like", "likes", "friend", "ally", "trust"], 1.0),
    **dict.fromkeys(["false", "no"], 0.0),
    **dict.fromkeys(["-", "negative", "neg", "dislike", "dislikes", "enemy", "foe", "distrust", "hostile"], -1.0),
}


@dataclass
class Listing:
    """Edge e runs from `labels[sources[e]]` to `labels[targets[e]]`. Loops, repeats and zero weights are still in."""

    form: str
    sources: Ints
    targets: Ints
    labels: Sequence[Hashable]
    directed: bool | None = None
    """None if the format does not say."""
    weights: Floats | None = None
    """NaN stands for what is no number."""
    dropped: list[str] = field(default_factory=list)
    """What the reader has left out."""
    weight_offers: Answers = field(default_factory=dict)
    """The columns that may hold weights, if none is named so."""
    notes: list[str] = field(default_factory=list)

    def without(self, gone: Bools, noun: str) -> "Listing":
        """The nodes at the ends of such edges stay."""
        if not gone.any():
            return self
        weights = None if self.weights is None else self.weights[~gone]
        dropped = [*self.dropped, counted(int(gone.sum()), noun)]
        return replace(self, sources=self.sources[~gone], targets=self.targets[~gone], weights=weights, dropped=dropped)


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
    listing = Listing(form, sources[once], targets[once], list(place), graph.is_directed())
    if any(chain.from_iterable(circle.values() for circle in circles)):
        edges = [edge for circle in circles for edge in circle.values()]
        weights = first_weights(attribute_weights(edges, attributes_called(edges, "weight", "sign")))
        listing.weights = None if weights is None else weights[once]
    return listing


def list_pairs(form: str, nodes: Iterable[Hashable], ends: Sequence[Hashable], directed: bool | None) -> Listing:
    """`ends` has each edge's source and then its target. Ends that are not among `nodes` come after them."""
    place = {label: index for index, label in enumerate(dict.fromkeys(chain(nodes, ends)))}
    places = np.fromiter(map(place.__getitem__, ends), np.int32, len(ends))
    return Listing(form, places[::2], places[1::2], list(place), directed)


def list_matrix(matrix: Any, form: str, labels: Sequence[Hashable] | None = None) -> Listing:
    """An edge for each entry of an adjacency matrix, dense or sparse, that is not zero."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"an adjacency matrix must be square, but this one's shape is {matrix.shape}. "
            "If each row is an edge, pass pandas.DataFrame(rows)"
        )
    check_node_count(matrix.shape[0])
    by_row = _nonzero(matrix)
    entries, directed = by_row.tocoo(), (by_row != by_row.T).nnz > 0
    # A symmetric matrix holds each edge twice, which is no repeat.
    listed = (entries.row <= entries.col) | directed
    labels = labels or range(matrix.shape[0])
    return Listing(form, entries.row[listed], entries.col[listed], labels, directed, _weights(entries.data[listed]))


def list_two_mode(matrix: Any, form: str, rows: Sequence[Hashable] = (), columns: Sequence[Hashable] = ()) -> Listing:
    """The rows are one kind of node, and the columns another."""
    check_node_count(sum(matrix.shape))
    entries, (left, right) = _nonzero(matrix).tocoo(), matrix.shape
    rows, columns = rows or range(1, left + 1), columns or range(1, right + 1)
    labels = [*rows, *columns] if set(rows).isdisjoint(columns) else two_sides(rows, columns)
    return Listing(form, entries.row, left + entries.col, labels, False, _weights(entries.data))


def two_sides(left: Iterable[Hashable], right: Iterable[Hashable]) -> list[Hashable]:
    return [*(f"left {node}" for node in left), *(f"right {node}" for node in right)]


def _nonzero(matrix: Any) -> Any:
    from scipy.sparse import csr_array

    if isinstance(matrix, np.ndarray) and matrix.dtype.kind not in "biuc":
        try:
            matrix = matrix.astype(float, copy=False)
        except (TypeError, ValueError):
            raise InputError("an adjacency matrix must hold numbers: put 0 where there is no edge") from None
    entries = csr_array(np.ma.filled(matrix, 0) if np.ma.isMaskedArray(matrix) else matrix, copy=True)
    if np.isnan(entries.data).any():
        raise InputError("the adjacency matrix holds NaN: put 0 where there is no edge")
    entries.eliminate_zeros()
    return entries


def _weights(entries: np.ndarray) -> Floats | None:
    return None if entries.dtype.kind in "bc" else entries.astype(float)


def attributes_called(edges: Sequence[Mapping[Any, Any]], *words: str) -> list[str]:
    """In any letter case, and in the order of the words."""
    present = sorted(map(str, set(chain.from_iterable(edges))))
    return [name for word in words for name in present if name.lower() == word]


def attribute_weights(edges: Sequence[Mapping[Any, Any]], names: list[str]) -> dict[str, Floats]:
    return {name: each for name in names if (each := as_weights([edge.get(name) for edge in edges])) is not None}


def first_weights(by_attribute: dict[str, Floats]) -> Floats | None:
    """It asks if that would lose the signs of a later attribute."""
    if any((each < 0).any() for each in list(by_attribute.values())[1:]):
        doubt = f"the edges' attributes {' and '.join(by_attribute)} may each be the weights: keep one of them"
        raise Question(doubt, {f"it is {name}": {"weight": name} for name in by_attribute})
    return next(iter(by_attribute.values()), None)


def as_weights(values: Sequence[Any]) -> Floats | None:
    """None is a plain edge, of weight 1. Whatever is no number becomes NaN."""

    def number(value: Any) -> float:
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError):
            return WEIGHT_WORDS.get(str(value).strip().lower(), np.nan)

    if all(value is None for value in values):
        return None
    return np.fromiter((1 if value is None else number(value) for value in values), float, len(values))
