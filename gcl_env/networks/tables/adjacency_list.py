"""Adjacency lists: each row is a node, and then its neighbors."""

import re

import numpy as np
import pyarrow.compute as pc

from gcl_env.networks.listing import Listing
from gcl_env.networks.settings import HEADER_OR_NOT, Answers, Question, Settings
from gcl_env.networks.tables.node_names import number_nodes
from gcl_env.networks.tables.rows import NUMBER, SAMPLE_ROWS, Rows, matching


def with_one_separator(text: str) -> str | None:
    """The text of a list such as `a: b, c`, or `1<tab>2,3`, with the node set off as its neighbors are."""
    lines = [line for line in text[:100_000].split("\n")[:SAMPLE_ROWS] if re.match(r"\s*[^\s#%]", line)]
    has_commas = any("," in line for line in lines)
    if lines and all(re.match(r"[^,;:]+:(\s|$)[^:]*$", line) for line in lines):
        return re.sub(r"(?m):(?=\s|$)", "," if has_commas else " ", text)
    if has_commas and all(re.fullmatch(r"\d+(\t[\d, ]*)?", line) for line in lines):
        return text.replace("\t", ",")
    return None


def is_adjacency_list(rows: Rows) -> bool:
    """Rows of many lengths, one for each node, under no header or counts. A third cell is then no weight."""
    if rows.width < 3 or np.count_nonzero(np.bincount(rows.widths)) < 3:
        return False
    heads, thirds = rows.column(0), rows[rows.widths > 2].column(2)
    is_closed = len(heads.unique()) == len(rows) and pc.mean(pc.is_in(thirds, heads)).as_py() >= 0.5
    return is_closed and not _starts_with_strangers(rows)


def read_adjacency_list(rows: Rows, settings: Settings) -> Listing:
    if settings.header is None and len(rows) > 1:
        if rows.widths[0] <= 2 and rows.row(0)[:1] == [str(len(rows) - 1)]:
            answers: Answers = {"it holds counts": {"skip": rows.numbers[0]}, "it is a node": {"header": False}}
            raise Question(f"{rows.place(0)} may count the nodes", answers)
        if rows.widths[0] > 1 and _starts_with_strangers(rows) and not matching(rows[:1].column(0), NUMBER).all():
            raise Question(f"{rows.place(0)} may be a header, since its names do not occur again", HEADER_OR_NOT)
    rows = rows[1:] if settings.header else rows
    owner = np.arange(len(rows)).repeat(rows.widths)
    column = np.arange(len(owner)) - (np.cumsum(rows.widths) - rows.widths)[owner]
    cells = rows.cells.take(rows.starts[owner] + column)
    nodes, labels = number_nodes(cells, settings, lambda cell: rows.place(owner[cell]))
    heads = nodes[np.arange(len(cells)) - column]
    is_edge = (column > 0) & (nodes >= 0) & (heads >= 0)
    return Listing("adjacency list", heads[is_edge], nodes[is_edge], labels, ["any direction"])


def _starts_with_strangers(rows: Rows) -> bool:
    first, later = rows.cells.slice(rows.starts[0], rows.widths[0]), rows.cells[rows.ends[0] :]
    return not pc.any(pc.is_in(first.filter(pc.not_equal(first, "")), later)).as_py()
