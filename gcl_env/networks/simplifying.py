"""From listed edges to a simple graph, with or without weights, and what the user is told about it."""

import sys
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gcl_env.core.errors import InputError, counted, shown
from gcl_env.core.kernels.arrays import Ints
from gcl_env.networks.graph import Graph, check_node_count, from_edges
from gcl_env.networks.listing import Listing
from gcl_env.networks.questions import Answers, Question, Settings, refusal

_NO_SETTINGS = Settings()
_SIGNS: Answers = {
    "negative ties are to be dropped": {"negative": "drop"},
    "their signs are to be ignored": {"negative": "ignore"},
}
_DIRECTIONS: Answers = {
    "the two add up": {"directions": "sum"},
    "their mean counts": {"directions": "mean"},
    "the greater counts": {"directions": "max"},
}


class Simplified(NamedTuple):
    graph: Graph
    dropped: list[str]
    notes: list[str]
    """What a printed result should say."""


class Source:
    """A listing and the graphs made of it. Each is announced once, if it is a file's or if something was lost."""

    def __init__(self, listing: Listing, settings: Settings = _NO_SETTINGS, path: str | None = None) -> None:
        check_node_count(len(listing.labels))
        self.listing, self.settings, self.path = listing, settings, path
        self._made: dict[bool, Simplified] = {}

    def size(self, weighted: bool) -> tuple[int, int]:
        """The nodes and edges, with no refusal and no announcement."""
        lenient = self.settings._replace(negative=self.settings.negative or "ignore")
        made = self._made.get(weighted) or simplify(self.listing, lenient, weighted=False)
        return made.graph.n_agents, made.graph.n_edges

    def simplified(self, weighted: bool) -> Simplified:
        if weighted not in self._made:
            self._made[weighted] = simplify(self.listing, self.settings, weighted, self.path)
            self._announce(self._made[weighted], weighted)
        return self._made[weighted]

    def _announce(self, made: Simplified, weighted: bool) -> None:
        graph, form = made.graph, self.listing.form
        if self.path or made.dropped or made.notes:
            isolated = np.count_nonzero(np.diff(graph.offsets) == 0)
            print(
                f"gcl-env read {f'{self.path} ({form})' if self.path else f'a {form}'}: "
                f"{counted(graph.n_agents, 'node')}{f' ({isolated:,} isolated)' if isolated else ''} "
                f"and {counted(graph.n_edges, 'edge')}. Dropped: {', '.join(made.dropped) or 'nothing'}.",
                *(made.notes if weighted else self.listing.notes),
                file=sys.stderr,
            )


def simplify(listing: Listing, settings: Settings, weighted: bool, path: str | None = None) -> Simplified:
    check_node_count(len(listing.labels))
    try:
        ties = _ties(listing, settings)
        made = _weighted(ties, settings, bool(path)) if weighted else _unweighted(ties, bool(path))
    except InputError as error:
        raise (
            refusal(error, path, settings) if path else InputError(f"cannot use the {listing.form}: {error}")
        ) from None
    direction = {True: ["direction"], None: ["any direction"], False: []}[listing.directed]
    return made._replace(dropped=direction + made.dropped, notes=ties.notes + made.notes)


def _ties(listing: Listing, settings: Settings) -> Listing:
    """Without zero weights and self-loops, and with the signs that the user wants."""
    if settings.weight is False and listing.weights is not None:
        listing = replace(listing, weights=None, dropped=["weights", *listing.dropped])
    if listing.weights is not None:
        listing = listing.without(listing.weights == 0, "zero-weight edge")
    listing = listing.without(listing.sources == listing.targets, "self-loop")
    if listing.weights is None or not settings.negative or not (is_negative := listing.weights < 0).any():
        return listing
    ties = counted(int(is_negative.sum()), "negative tie")
    if settings.negative == "drop":
        return replace(listing.without(is_negative, "negative tie"), notes=[*listing.notes, f"Left out: {ties}."])
    return replace(listing, weights=np.abs(listing.weights), notes=[*listing.notes, f"Taken as positive: {ties}."])


def _unweighted(ties: Listing, is_file: bool) -> Simplified:
    weights = np.ones(0) if ties.weights is None else ties.weights
    if (is_negative := (weights < 0) & np.isfinite(weights)).any():
        doubt = (
            f"it has {counted(int(is_negative.sum()), 'negative weight')}, as {_edge(ties, is_negative.argmax())}. "
            "Give weighted=True to keep such ties as hostile ones"
        )
        if not is_file:
            doubt += ". To drop them, set their weights to 0. To ignore their signs, pass the absolute values"
        raise Question(doubt, _SIGNS | ({"they are no weights": {"weight": False}} if ties.weight_offers else {}))
    graph = from_edges(ties.sources, ties.targets, ties.labels)
    had_weights, repeats = bool(np.any((weights < 1) | (weights > 1))), len(ties.sources) - graph.n_edges
    dropped = ["weights"] * had_weights + ties.dropped + [counted(repeats, "duplicate or reverse edge")] * (repeats > 0)
    note = "The network's weights were dropped, so all links count alike. Give weighted=True to keep them."
    return Simplified(graph, dropped, [note] * had_weights)


def _weighted(ties: Listing, settings: Settings, is_file: bool) -> Simplified:
    """Repeats add up. The two directions of an edge must then agree, unless `directions` says what they make."""
    n, notes, rule = len(ties.labels), [], settings.directions
    low, high = np.sort([ties.sources, ties.targets], axis=0).astype(np.int64)
    is_reverse = (ties.sources > ties.targets) & (ties.directed is not False)
    arcs, first, arc = np.unique(2 * (low * n + high) + is_reverse, return_index=True, return_inverse=True)
    _check_weights(ties, has_repeats=len(arcs) < len(arc), counts_rows=bool(rule), is_file=is_file)
    weights = np.bincount(arc, ties.weights).astype(float)
    if ties.weights is None:
        rule = rule or "sum"
        notes.append("Each edge weighs the number of times that it is listed.")
    elif len(arcs) < len(arc):
        notes.append(f"The weights of {counted(len(arc) - len(arcs), 'repeated edge')} were added up.")

    pairs = arcs // 2
    twin = np.flatnonzero(pairs[:-1] == pairs[1:])  # The other direction comes next.
    forth, back = weights[twin], weights[twin + 1]
    if not rule and (differs := ~np.isclose(forth, back, rtol=1e-9, atol=0)).any():
        at = differs.argmax()
        doubt = f"the two directions {_edge(ties, first[twin[at]])} weigh {forth[at]:g} and {back[at]:g}"
        if not is_file:
            doubt += ". Give each edge one weight, as matrix + matrix.T does, or read a file(...) with directions=sum"
        raise Question(doubt, _DIRECTIONS)
    weights[twin] = np.maximum(forth, back) if rule == "max" else (forth + back) / (1 if rule == "sum" else 2)
    weights[twin + 1] = 0
    if len(twin) and (ties.weights is not None or rule != "sum"):
        meaning = f"the {rule} of its two weights" if rule else "the weight that both directions have"
        notes.append(f"An edge that is listed in both directions has {meaning}.")
    if not np.isfinite(weights).all():
        raise InputError("its weights are too large to add up: divide them all by the same number")
    if canceled := len(arcs) - len(twin) - np.count_nonzero(weights):
        notes.append(f"Left out: {counted(int(canceled), 'edge')} whose weights cancel.")

    (low, high), weights = np.divmod(pairs[weights != 0], n), weights[weights != 0]
    in_order: Ints = np.concatenate([low * n + high, high * n + low]).argsort()
    graph = from_edges(low, high, ties.labels)._replace(weight=np.tile(weights, 2)[in_order])
    return Simplified(graph, ties.dropped, notes)


def _check_weights(ties: Listing, has_repeats: bool, counts_rows: bool, is_file: bool) -> None:
    if ties.weight_offers and (ties.weights is None or has_repeats):  # Beside repeats, a number may be a time.
        counting: Answers = {"an edge weighs the number of its rows": {"weight": False}} if has_repeats else {}
        doubt = "no column is named weight" + ("" if is_file else ": name one so, or keep only the two ends")
        raise Question(doubt, ties.weight_offers | counting)
    if ties.weights is None and len(ties.sources) and not (has_repeats or counts_rows):
        remedy = "name the column or attribute with weight=..." if is_file else "give its edges a number called weight"
        raise InputError(f"it has no weights, and no repeated edges to count. Leave out weighted=True, or {remedy}")
    if ties.weights is not None and not (is_number := np.isfinite(ties.weights)).all():
        raise InputError(f"the weight {_edge(ties, is_number.argmin())} is not one plain, finite number, such as 1.5")


def _edge(ties: Listing, edge: int | np.integer) -> str:
    return f"between {shown(ties.labels[ties.sources[edge]])} and {shown(ties.labels[ties.targets[edge]])}"
