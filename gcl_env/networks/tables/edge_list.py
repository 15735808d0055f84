"""Edge lists: SNAP's and networkx's, and tables as Gephi, R, pandas and spreadsheets save them."""

import re

import numpy as np
import pyarrow as pa

from gcl_env.config.errors import counted
from gcl_env.kernels.arrays import Bools
from gcl_env.networks.listing import Listing
from gcl_env.networks.settings import Answers, Question, Settings
from gcl_env.networks.tables.column_names import NO_TIE, WEIGHT, column_index, key
from gcl_env.networks.tables.layout import Layout
from gcl_env.networks.tables.node_names import number_nodes
from gcl_env.networks.tables.rows import GAP, ONE, ZERO, matching


def read_edge_list(layout: Layout, settings: Settings) -> Listing:
    """An edge from the first of the layout's columns to each of the others."""
    edges, header, columns, rows_above = layout
    cells = pa.concat_arrays([edges.column(column) for column in columns])
    if len(columns) == 2 and not (settings.lone_nodes or settings.missing) and (gap := cells.index("").as_py()) >= 0:
        answers = {"it is a title": {"skip": edges.numbers[0]}} if gap % len(edges) == 0 and not header else {}
        answers["such a row is a node without an edge"] = {"lone_nodes": True}
        raise Question(f"{edges.place(gap % len(edges))} does not name two nodes", answers)
    nodes, labels = number_nodes(cells, settings, lambda cell: edges.place(cell % len(edges)))
    sources, targets = np.tile(nodes[: len(edges)], len(columns) - 1), nodes[len(edges) :]
    if columns[2:] and not settings.missing and labels[:1] in ([0], [-1]) and 0 not in sources:
        answers = {"it is no node": {"missing": labels[0]}, "it is a node": {"missing": "NA"}}
        raise Question(f"{labels[0]} has no row of its own, and may stand for no answer", answers)

    names = [repr(name) if name else str(number) for number, name in enumerate([*header, *[""] * edges.width], 1)]
    form = f"edge list, {'' if header else 'no header, '}columns {' and '.join(names[i] for i in columns)}"
    others = [column for column in range(min(edges.width, 20)) if column not in columns]
    dropped = ["any direction", *(f"column {names[i]}" for i in others), *["further columns"] * (edges.width > 20)]
    dropped += ["attributes"] * bool(re.search(r"\{'.*\}$", edges.line(0)))
    dropped += [f"{counted(rows_above, 'line')} above the header"] * bool(rows_above)
    is_edge, is_zero = (sources >= 0) & (targets >= 0), np.tile(zero_rows(layout, settings), len(columns) - 1)
    return Listing(form, sources[is_edge], targets[is_edge], labels, dropped).without(is_zero[is_edge])


def zero_rows(layout: Layout, settings: Settings) -> Bools:
    """The rows whose weight is zero. A zero in a column that may be something else raises a question."""
    edges, header, columns, _ = layout
    if settings.weight:
        cells = edges.column(column_index(settings.weight, header, edges.width))
        return matching(cells, f"{ZERO}|^$|{GAP}")
    if settings.weight is None and edges.line(0).endswith("}"):
        return matching(edges.lines.take(edges.numbers - 1), r"[{ ]'weight': (np\.\w+\()?-?0(\.0)?[,})]")
    names = {i: key("".join(header[i : i + 1])) for i in range(min(edges.width, 100)) if i not in columns}
    weights = sorted((i for i in names if re.search(WEIGHT, names[i])), key=lambda i: names[i] != "weight")[:1]
    unknown = [i for i in names if i > min(columns) and not re.search(f"{NO_TIE}|^id$", names[i])]
    for column in [] if settings.weight is False or columns[2:] else weights or unknown:
        if not (is_zero := matching(cells := edges.column(column), ZERO)).any():
            continue
        rest = cells.filter(~is_zero).unique()
        is_flag, is_complete = matching(rest, ONE).all(), len(rest) > 0 and not matching(rest, f"^$|{GAP}").any()
        # Times of 0 and 1 would come in that order.
        if is_complete and (weights or (is_flag and not header and edges.width == 3 and any(np.diff(1 * is_zero) > 0))):
            return is_zero
        if weights or is_flag or column == max(columns) + 1:
            drop: Answers = {"0 or a gap there means no edge": {"weight": column + 1}}
            keep: Answers = {"every row is an edge": {"weight": False}}
            doubt = f"{edges.place(is_zero.argmax())} has a 0 in column {column + 1}, which may be a weight or a time"
            raise Question(doubt, drop | keep if weights or is_zero.mean() > 0.1 else keep | drop)
    return np.zeros(len(edges), bool)
