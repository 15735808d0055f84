"""Edge lists: SNAP's, KONECT's and networkx's, and tables as Gephi, R, pandas and spreadsheets save them."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gcl_env.core.errors import counted
from gcl_env.core.kernels.arrays import Bools
from gcl_env.networks.listing import Listing, two_sides
from gcl_env.networks.settings import Answers, Question, Settings
from gcl_env.networks.tables.layout import NO_TIE, WEIGHT, column_index, find_layout, key, named_ends
from gcl_env.networks.tables.node_names import number_nodes
from gcl_env.networks.tables.rows import GAP, ONE, ZERO, Rows, matching

KONECT = re.compile(r"\s*% *(?P<kind>sym|asym|bip)\b(?P<weights>.*)(\n% *\d+ +(?P<left>\d+) +(?P<right>\d+) *\n)?")


def read_edge_list(rows: Rows, settings: Settings, declared: tuple[int, int] = (0, 0)) -> Listing:
    """An edge from the first column of nodes to each of the others. `declared` counts the nodes of each side."""
    edges, header, columns = find_layout(rows, settings)
    cells, count = pa.concat_arrays([edges.column(column) for column in columns]), len(edges)
    if len(columns) == 2 and not (settings.lone_nodes or settings.missing) and (gap := cells.index("").as_py()) >= 0:
        answers = {"it is a title": {"skip": edges.numbers[0]}} if gap % count == 0 and not header else {}
        answers["such a row is a node without an edge"] = {"lone_nodes": True}
        raise Question(f"{edges.place(gap % count)} does not name two nodes", answers)
    is_two_mode = settings.format == "two_mode"
    if is_two_mode:
        sources, lefts = number_nodes(cells[:count], settings, edges.place, declared[0])
        targets, labels = number_nodes(cells[count:], settings, lambda cell: edges.place(cell % count), declared[1])
    else:
        nodes, labels = number_nodes(cells, settings, lambda cell: edges.place(cell % count), declared[0])
        sources, targets = nodes[:count], nodes[count:]
    if columns[2:] and not settings.missing and labels[:1] in ([0], [-1]) and (is_two_mode or 0 not in sources):
        answers = {"it is no node": {"missing": str(labels[0])}, "it is a node": {"missing": "NA"}}
        raise Question(f"{labels[0]} has no row of its own, and may stand for no answer", answers)
    if is_two_mode:
        targets, labels = targets + len(lefts) * (targets >= 0), two_sides(lefts, labels)
    elif not (settings.columns or named_ends(header)) and labels[:1] in ([0], [1]) and np.any(sources == targets):
        left, right = np.bincount(sources + 1)[1:], np.bincount(targets + 1)[1:]
        if left.all() and right.all() and len(left) != len(right):  # As with users and films.
            ends = {"columns": [column + 1 for column in columns]}
            answers = {"they are two kinds of node": ends | {"format": "two_mode"}, "equal numbers are one node": ends}
            raise Question("each of its two columns seems to have a numbering of its own", answers)

    names = [repr(name) if name else str(number) for number, name in enumerate([*header, *[""] * edges.width], 1)]
    form = f"edge list, {'' if header else 'no header, '}columns {' and '.join(names[i] for i in columns)}"
    dropped = ["any direction", *(f"column {names[i]}" for i in range(edges.width)[:20] if i not in columns)]
    dropped += ["further columns"] * (edges.width > 20) + ["attributes"] * bool(re.search(r"\{'.*\}$", edges.line(0)))
    if above := len(rows) - count - bool(header):
        dropped.append(f"{counted(above, 'line')} above the header")
    sources, is_zero = np.tile(sources, len(columns) - 1), _zero_rows(edges, header, columns, settings)
    is_edge, is_zero = (sources >= 0) & (targets >= 0), np.tile(is_zero, len(columns) - 1)
    return Listing(form, sources[is_edge], targets[is_edge], labels, dropped).without(is_zero[is_edge])


def _zero_rows(edges: Rows, header: list[str], columns: list[int], settings: Settings) -> Bools:
    """The rows whose weight is zero. A zero in a column that may be something else raises a question."""
    if settings.weight:
        return matching(edges.column(column_index(settings.weight, header, edges.width)), f"{ZERO}|^$|{GAP}")
    if settings.weight is None and edges.line(0).endswith("}"):
        return matching(edges.lines.take(edges.numbers - 1), r"[{ ]'weight': (np\.\w+\()?-?0(\.0)?[,})]")
    names = {i: key("".join(header[i : i + 1])) for i in range(edges.width)[:100] if i not in columns}
    weights = sorted((i for i in names if re.search(WEIGHT, names[i])), key=lambda i: names[i] != "weight")[:1]
    unknown = [i for i in names if i > min(columns) and not re.search(f"{NO_TIE}|^id$", names[i])]
    for column in [] if settings.weight is False or columns[2:] else weights or unknown:
        is_zero, is_gap = (matching(edges.column(column), pattern) for pattern in (ZERO, f"^$|{GAP}"))
        is_flag = is_zero.any() and matching(edges.column(column), f"{ZERO}|{ONE}").all()
        is_bare_flag = is_flag and not header and edges.width == 3 and np.any(is_zero[1:] > is_zero[:-1])  # No clock.
        if (weights or is_bare_flag) and not (is_gap.any() or is_zero.all()):
            return is_zero
        may_be_weight = weights or is_flag or column == max(columns) + 1 or edges.width == 3 or 0.5 < is_zero.mean() < 1
        if (may_be_weight and is_zero.any()) or (weights and 0.5 <= is_gap.mean() < 1):
            drop: Answers = {"0 or a gap there means no edge": {"weight": column + 1}}
            keep: Answers = {"every row is an edge": {"weight": False}}
            doubt = (
                f"{edges.place(np.argmax(is_zero | is_gap))} has a 0 or a gap in column {column + 1}, perhaps a weight"
            )
            raise Question(doubt, drop | keep if weights or is_zero.mean() > 0.1 else keep | drop)
    return np.zeros(len(edges), bool)


def read_konect(rows: Rows, head: re.Match[str], settings: Settings) -> Listing:
    """The first line says what the columns mean, and the second may count the nodes."""
    form, name = ("two_mode", "bipartite KONECT edge list") if head["kind"] == "bip" else (None, "KONECT edge list")
    known = settings._replace(format=form, header=False, columns=[1, 2], weight=False, missing=None)
    listing = replace(read_edge_list(rows, known, (int(head["left"] or 0), int(head["right"] or 0))), form=name)
    if rows.width < 3 or settings.weight is False:
        return listing
    rows = rows[rows.widths > 1]
    # In a signed network or one of ratings, -1 is an edge like any other.
    if re.search(r"\b(dynamic|unweighted|positive)\b", head["weights"]) and rows.column(2).index("-1").as_py() >= 0:
        import pandas as pd

        ends = np.array([listing.sources, listing.targets])
        source, target = np.sort(ends, axis=0) if head["kind"] == "sym" else ends
        in_time = np.argsort(pd.to_numeric(rows.column(3).to_pylist(), errors="coerce"), kind="stable")
        removes = pd.Series(matching(rows.column(2), "^-1$"))[in_time].groupby([source[in_time], target[in_time]])
        return listing.without(removes.transform("last").sort_index().to_numpy(), "undone edge or removal record")
    if settings.weight or "unweighted" in head["weights"]:  # Network Repository puts times in the third column.
        return listing.without(_zero_rows(rows, [], [0, 1], settings))
    return listing.without(matching(rows.column(2), ZERO))
