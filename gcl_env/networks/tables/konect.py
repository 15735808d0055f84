"""KONECT's edge lists. Their first line says what the columns mean, and the second may count the nodes."""

import re
from dataclasses import replace

import numpy as np

from gcl_env.config.errors import InputError
from gcl_env.kernels.arrays import Bools, Ints
from gcl_env.networks.graph import check_node_count
from gcl_env.networks.listing import Listing, two_sides
from gcl_env.networks.settings import Settings
from gcl_env.networks.tables.edge_list import read_edge_list, zero_rows
from gcl_env.networks.tables.layout import Layout
from gcl_env.networks.tables.rows import ZERO, Rows, matching

KONECT = re.compile(r"\s*% *(?P<kind>sym|asym|bip)\b(?P<weights>.*)(\n% *\d+ +(?P<left>\d+) +(?P<right>\d+) *\n)?")


def read_konect(rows: Rows, head: re.Match[str], settings: Settings) -> Listing:
    listing = read_edge_list(Layout(rows, [], [0, 1]), settings._replace(weight=False, missing=None, columns=[1, 2]))
    if all(isinstance(label, int) and label >= 1 for label in listing.labels):
        listing = _renumbered(listing, head)
    elif head["kind"] == "bip":
        raise InputError("it is marked as a bipartite KONECT file, but its nodes are not numbered from 1")
    if rows.width < 3 or settings.weight is False:
        return listing
    rows = rows[rows.widths > 1]
    weights = rows.column(2)
    # In a signed network or one of ratings, -1 is an edge like any other.
    may_remove = re.search(r"\b(dynamic|unweighted|positive)\b", head["weights"])
    if may_remove and (removes := matching(weights, "^-1$")).any():
        return listing.without(_are_undone(listing, rows, removes, head["kind"]), "undone edge or removal record")
    if settings.weight or "unweighted" in head["weights"]:  # Network Repository puts times in the third column.
        return listing.without(zero_rows(Layout(rows, [], [0, 1]), settings))
    return listing.without(matching(weights, ZERO))


def _renumbered(listing: Listing, head: re.Match[str]) -> Listing:
    """KONECT numbers nodes from 1, each side apart if the graph is bipartite."""
    ids: Ints = np.array(listing.labels)
    sources, targets = ids[listing.sources], ids[listing.targets]
    left, right = (int(head[side] or 0) for side in ("left", "right"))
    check_node_count(max(left, right, 1))
    if head["kind"] == "bip":
        lefts, rights = np.union1d(sources, np.arange(1, left + 1)), np.union1d(targets, np.arange(1, right + 1))
        sources, targets = lefts.searchsorted(sources), len(lefts) + rights.searchsorted(targets)
        return Listing("bipartite KONECT edge list", sources, targets, two_sides(lefts, rights), listing.dropped)
    nodes = np.union1d(ids, np.arange(1, left + 1))
    sources, targets = nodes.searchsorted(sources), nodes.searchsorted(targets)
    return replace(listing, form="KONECT edge list", sources=sources, targets=targets, labels=nodes.tolist())


def _are_undone(listing: Listing, rows: Rows, removes: Bools, kind: str) -> Bools:
    """The rows that add (+1) or remove (-1) an edge whose last event, by the time in column 4, is a removal."""
    import pandas as pd

    ends = np.array([listing.sources, listing.targets])
    source, target = np.sort(ends, axis=0) if kind == "sym" else ends
    time = pd.to_numeric(rows.column(3).to_pandas(), errors="coerce")
    events = pd.DataFrame({"source": source, "target": target, "time": time, "removes": removes})
    by_edge = events.sort_values("time", kind="stable").groupby(["source", "target"])
    return by_edge["removes"].transform("last").sort_index().to_numpy()
