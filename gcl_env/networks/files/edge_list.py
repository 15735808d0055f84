"""Edge lists: SNAP's, KONECT's and networkx's, and tables as Gephi, R, pandas and spreadsheets save them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcl_env.config.errors import InputError, counted
from gcl_env.kernels.arrays import Ints
from gcl_env.networks.files.layout import Layout, find_layout
from gcl_env.networks.files.node_names import number_nodes
from gcl_env.networks.files.rows import cut_into_rows
from gcl_env.networks.graph import check_node_count
from gcl_env.networks.listing import Listing
from gcl_env.networks.own import File

_KONECT = re.compile(r"\s*% *(?P<kind>sym|asym|bip)\b.*(\n% *\d+ +(?P<left>\d+) +(?P<right>\d+) *\n)?")


def read_edge_list(text: str, file: File) -> Listing:
    rows, konect = cut_into_rows(text, file), _KONECT.match(text)
    layout = Layout(rows, [], (0, 1)) if konect and not file.columns else find_layout(rows, file)
    edges = layout.edges

    cells = pa.concat_arrays([edges.column(column) for column in layout.columns])
    is_filled = pc.not_equal(cells, "").to_numpy(zero_copy_only=False)
    is_edge = is_filled.reshape(2, -1).all(axis=0)
    if file.lone_nodes:
        cells = cells.filter(is_filled)
    elif not is_edge.all():
        raise InputError(
            f"{edges.place(is_edge.argmin())} does not name two nodes. Remove it, pass over a title with "
            "file(path=..., skip=1), or give lone_nodes=true if such a row is a node without an edge"
        )

    def place(filled_cell: int) -> str:
        return edges.place(np.flatnonzero(is_filled)[filled_cell] % len(edges))

    nodes = np.zeros(len(is_filled), np.int32)
    nodes[is_filled], labels = number_nodes(cells, file.verbatim, place)
    sources, targets = nodes.reshape(2, -1)[:, is_edge]
    listing = Listing(_form(layout), sources, targets, labels, _dropped(layout))
    return _as_konect_means_it(listing, konect) if konect else listing


def _as_konect_means_it(listing: Listing, konect: re.Match[str]) -> Listing:
    """KONECT numbers nodes from 1, each side apart if the graph is bipartite. Its second line counts them."""
    if not all(isinstance(label, int) and label >= 1 for label in listing.labels):
        if konect["kind"] == "bip":
            raise InputError("it is marked as a bipartite KONECT file, but its nodes are not numbered from 1")
        return listing
    ids: Ints = np.array(listing.labels)
    sources, targets = ids[listing.sources], ids[listing.targets]
    left, right = (int(konect[side] or 0) for side in ("left", "right"))
    check_node_count(max(left, right, 1))
    if konect["kind"] == "bip":
        lefts, rights = np.union1d(sources, np.arange(1, left + 1)), np.union1d(targets, np.arange(1, right + 1))
        labels = [*(f"left {node}" for node in lefts), *(f"right {node}" for node in rights)]
        sources, targets = lefts.searchsorted(sources), len(lefts) + rights.searchsorted(targets)
        return Listing("bipartite KONECT edge list", sources, targets, labels, listing.dropped)
    nodes = np.union1d(ids, np.arange(1, left + 1))
    sources, targets = nodes.searchsorted(sources), nodes.searchsorted(targets)
    return Listing("KONECT edge list", sources, targets, nodes.tolist(), listing.dropped)


def _form(layout: Layout) -> str:
    first, second = (_column_name(layout, column) for column in layout.columns)
    return f"edge list, {'' if layout.header else 'no header, '}columns {first} and {second}"


def _dropped(layout: Layout) -> list[str]:
    others = [column for column in range(min(layout.edges.width, 20)) if column not in layout.columns]
    return [
        "any direction",
        *(f"column {_column_name(layout, column)}" for column in others),
        *(["further columns"] if layout.edges.width > 20 else []),
        *(["attributes"] if re.search(r"\{'.*\}$", layout.edges.line(0)) else []),
        *([f"{counted(layout.rows_above, 'line')} above the header"] if layout.rows_above else []),
    ]


def _column_name(layout: Layout, column: int) -> str:
    return repr(layout.header[column]) if any(layout.header[column : column + 1]) else str(column + 1)
