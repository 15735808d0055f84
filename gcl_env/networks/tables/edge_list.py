"""Edge lists: SNAP's and networkx's, and tables as Gephi, R, pandas and spreadsheets save them."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from gcl_env.config.errors import counted
from gcl_env.kernels.arrays import Bools, Ints
from gcl_env.networks.listing import Listing, two_sides
from gcl_env.networks.settings import Answers, Question, Settings
from gcl_env.networks.tables.column_names import NO_TIE, WEIGHT, column_index, key, named_ends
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
    if settings.format == "two_mode":
        (lefts, sources), (rights, targets) = _side(sources, labels), _side(targets, labels)
        targets, labels = targets + len(lefts) * (targets >= 0), two_sides(lefts, rights)
    elif not (settings.columns or named_ends(header)) and _are_numbered_apart(sources, targets, labels):
        ends = {"columns": [column + 1 for column in columns]}
        answers = {"they are two kinds of node": ends | {"format": "two_mode"}, "equal numbers are one node": ends}
        raise Question("each of its two columns seems to have a numbering of its own", answers)

    names = [repr(name) if name else str(number) for number, name in enumerate([*header, *[""] * edges.width], 1)]
    form = f"edge list, {'' if header else 'no header, '}columns {' and '.join(names[i] for i in columns)}"
    others = [column for column in range(min(edges.width, 20)) if column not in columns]
    dropped = ["any direction", *(f"column {names[i]}" for i in others), *["further columns"] * (edges.width > 20)]
    dropped += ["attributes"] * bool(re.search(r"\{'.*\}$", edges.line(0)))
    dropped += [f"{counted(rows_above, 'line')} above the header"] * bool(rows_above)
    is_edge, is_zero = (sources >= 0) & (targets >= 0), np.tile(zero_rows(layout, settings), len(columns) - 1)
    return Listing(form, sources[is_edge], targets[is_edge], labels, dropped).without(is_zero[is_edge])


def _side(nodes: Ints, labels: list[Any]) -> tuple[list[Any], Ints]:
    """The labels that occur in one column, and each cell's place among them."""
    own = np.unique(nodes[nodes >= 0])
    return [labels[node] for node in own], np.where(nodes < 0, nodes, own.searchsorted(nodes))


def _are_numbered_apart(sources: Ints, targets: Ints, labels: list[Any]) -> bool:
    """As users and films are: each column counts up to its own end without a gap, and some rows look like loops."""
    if labels[:1] not in ([0], [1]) or not np.any(sources == targets) or min(sources.min(), targets.min()) < 0:
        return False
    left, right = np.bincount(sources), np.bincount(targets)
    return bool(left.all() and right.all() and len(left) != len(right))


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
        drop: Answers = {"0 or a gap there means no edge": {"weight": column + 1}}
        keep: Answers = {"every row is an edge": {"weight": False}}
        if not (is_zero := matching(cells := edges.column(column), ZERO)).any():
            if weights and 0.5 <= (is_gap := matching(cells, f"^$|{GAP}")).mean() < 1:
                raise Question(f"{edges.place(is_gap.argmax())} has no weight, like most rows", drop | keep)
            continue
        rest = cells.filter(~is_zero).unique()
        is_flag, is_complete = matching(rest, ONE).all(), len(rest) > 0 and not matching(rest, f"^$|{GAP}").any()
        # Times of 0 and 1 would come in that order.
        if is_complete and (weights or (is_flag and not header and edges.width == 3 and any(np.diff(1 * is_zero) > 0))):
            return is_zero
        if weights or is_flag or column == max(columns) + 1 or 0.5 < is_zero.mean() < 1:
            doubt = f"{edges.place(is_zero.argmax())} has a 0 in column {column + 1}, which may be a weight or a time"
            raise Question(doubt, drop | keep if weights or is_zero.mean() > 0.1 else keep | drop)
    return np.zeros(len(edges), bool)
