"""Edge lists: SNAP's and networkx's, and tables as Gephi, R, pandas and spreadsheets save them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcl_env.arrays import Bools
from gcl_env.coordination.networks.listing import Listing
from gcl_env.coordination.networks.settings import Answers, Question, Settings
from gcl_env.coordination.networks.tables.column_names import NO_TIE, WEIGHT, column_index, key
from gcl_env.coordination.networks.tables.layout import Layout
from gcl_env.coordination.networks.tables.node_names import number_nodes
from gcl_env.coordination.networks.tables.rows import GAP, are_zero, matching
from gcl_env.errors import counted


def read_edge_list(layout: Layout, settings: Settings) -> Listing:
    """An edge from the first of the layout's columns to each of the others."""
    edges, header, columns, rows_above = layout
    cells = pa.concat_arrays([edges.column(column) for column in columns])
    is_gap = pc.is_in(cells, pa.array(["", settings.missing or ""], cells.type)).to_numpy(zero_copy_only=False)
    is_edge = ~(is_gap[: len(edges)] | is_gap.reshape(len(columns), -1)[1:])
    if len(columns) == 2 and not (is_edge.all() or settings.lone_nodes or settings.missing):
        row = is_edge.argmin()
        answers: Answers = {"it is a title": {"skip": int(edges.numbers[0])}} if row == 0 and not header else {}
        answers["such a row is a node without an edge"] = {"lone_nodes": True}
        raise Question(f"{edges.place(row)} does not name two nodes", answers)

    def place(filled_cell: int) -> str:
        return edges.place(np.flatnonzero(~is_gap)[filled_cell] % len(edges))

    nodes = np.full(len(cells), -1, np.int32)
    nodes[~is_gap], labels = number_nodes(cells.filter(~is_gap) if is_gap.any() else cells, settings, place)
    egos, alters = nodes[: len(edges)], nodes[len(edges) :].reshape(is_edge.shape)
    if len(columns) > 2 and not settings.missing and isinstance(labels[0], int) and labels[0] <= 0 and 0 not in egos:
        answers = {"it is no node": {"missing": labels[0]}, "it is a node": {"missing": "NA"}}
        raise Question(f"{labels[0]} has no row of its own, and may stand for no answer", answers)

    names = [repr(name) if name else str(number) for number, name in enumerate([*header, *[""] * edges.width], 1)]
    form = f"edge list, {'' if header else 'no header, '}columns {' and '.join(names[i] for i in columns)}"
    others = [column for column in range(min(edges.width, 20)) if column not in columns]
    dropped = ["any direction", *(f"column {names[i]}" for i in others), *["further columns"] * (edges.width > 20)]
    dropped += ["attributes"] * bool(re.search(r"\{'.*\}$", edges.line(0)))
    dropped += [f"{counted(rows_above, 'line')} above the header"] * bool(rows_above)
    listing = Listing(form, np.broadcast_to(egos, alters.shape)[is_edge], alters[is_edge], labels, dropped)
    return listing.without(np.broadcast_to(_without_tie(layout, others, settings), alters.shape)[is_edge])


def _without_tie(layout: Layout, others: list[int], settings: Settings) -> Bools:
    """The rows whose weight is zero. A zero in a column that may be something else raises a question."""
    edges, header, columns, _ = layout
    if settings.weight:
        cells = edges.column(column_index(settings.weight, header, edges.width))
        return are_zero(cells) | matching(cells, f"^$|{GAP}")
    if settings.weight is None and edges.line(0).endswith("}"):
        return matching(edges.lines.take(edges.numbers - 1), r"[{ ]'weight': (np\.\w+\()?-?0(\.0)?[,})]")
    names = {column: key("".join(header[column : column + 1])) for column in others}
    weights = sorted((i for i in others if re.search(WEIGHT, names[i])), key=lambda i: "weight" not in names[i])[:1]
    unknown = [
        i for i in others if i > min(columns) and not re.search(f"{NO_TIE}|^id$", names[i]) and len(columns) == 2
    ]
    for column in [] if settings.weight is False else weights or unknown:
        cells = edges.column(column)
        if not (is_zero := are_zero(cells)).any():
            continue
        is_flag = matching(rest := cells.filter(~is_zero).unique(), r"^(1|1\.0+|(?i:true))$").all()
        # A time would rise, or come with a second row for some pair.
        is_tie = is_flag and not header and edges.width == 3 and np.any(is_zero[1:] > is_zero[:-1])
        is_tie = is_tie and len(pc.binary_join_element_wise(*map(edges.column, columns), cells[0]).unique()) == len(
            edges
        )
        if is_tie or (weights and len(rest) and not matching(rest, f"^$|{GAP}").any()):
            return is_zero
        if weights or is_flag or column == max(columns) + 1:
            answers: Answers = {
                "0 or a gap there means no edge": {"weight": column + 1},
                "every row is an edge": {"weight": False},
            }
            raise Question(
                f"{edges.place(is_zero.argmax())} has a 0 in column {column + 1}, which may be a weight, a time or something else",
                answers,
            )
    return np.zeros(len(edges), bool)
