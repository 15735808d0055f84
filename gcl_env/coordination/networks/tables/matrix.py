"""Adjacency matrices and two-mode matrices in rows of text, with or without labels above and beside them."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from gcl_env.arrays import Ints
from gcl_env.coordination.networks.listing import Listing, list_matrix, list_two_mode, two_sides
from gcl_env.coordination.networks.settings import TWO_MODE, Answers, Question, Settings
from gcl_env.coordination.networks.tables.column_names import are_default, key, named_ends
from gcl_env.coordination.networks.tables.node_names import number_nodes
from gcl_env.coordination.networks.tables.rows import GAP, NUMBER, ONE, SAMPLE_ROWS, Rows, are_zero, matching
from gcl_env.errors import InputError

ZERO, UNIT, WEIGHT, MISSING, TEXT = range(5)
_MATRIX: Answers = {"it is an adjacency matrix, in which a gap is no edge": {"format": "matrix"}}
_EDGES: Answers = {"each row is an edge": {"format": "edge_list"}}


def find_matrix(rows: Rows, settings: Settings) -> Listing | None:
    """The adjacency matrix, if the rows are one."""
    is_told = settings.format == "matrix"
    if not is_told and (rows.width < 3 or named_ends(rows.row(0))):
        return None
    for top, left in (1, 1), (0, 0), (1, 0), (0, 1):
        n = len(rows) - top
        if not n or rows.width != n + left or settings.header not in (None, bool(top)):
            continue
        above, beside = rows.row(0)[-n:] if top else [], rows[top:].column(0).to_pylist() if left else []
        are_labels = len(set(above)) == top * n and len(set(beside)) == left * n and "" not in above + beside
        if are_labels and (listing := _square(rows, above, beside, settings)):
            return listing
    if is_told:
        raise InputError(f"an adjacency matrix must be square and hold numbers, but {_shape(rows)}")
    sample = rows[1:SAMPLE_ROWS]
    kinds = _kinds(sample, 0, min(rows.width, SAMPLE_ROWS))
    is_sparse = rows.width > 4 and np.all(kinds[:, 1:] < TEXT) and 2 * are_zero(sample.column(1)).sum() > len(sample)
    is_binary = np.all(kinds[:, 1:] <= UNIT) and (rows.width > 3 or not np.any(kinds[:, 0] == WEIGHT))
    if len(sample) > 1 and _is_full(sample, rows.width) and (is_binary or is_sparse):
        skip = {"the first row is a title": {"skip": rows.numbers[0]}} if rows.widths[0] < 3 else {}
        raise Question(f"it looks like a matrix, but {_shape(rows)}", skip | TWO_MODE | _EDGES)
    return None


def _square(rows: Rows, above: list[str], beside: list[str], settings: Settings) -> Listing | None:
    body, is_told = rows[bool(above) :], settings.format == "matrix"
    n, corner = len(body), rows.row(0)[0]
    kinds = _kinds(body, bool(beside), n)
    np.fill_diagonal(kinds, np.where(kinds.diagonal() == MISSING, ZERO, kinds.diagonal()))
    is_binary, has_no_loops = not np.any(kinds == WEIGHT), not kinds.diagonal().any()
    is_numbered = above and beside and rows.widths[0] > n and re.match(NUMBER, corner)
    if np.any(kinds == TEXT) or (is_numbered and not (is_binary and above == beside and n > 2)):
        return None  # A number in the corner makes the first row one of weights, unless no other has any.

    # R turns the column names `1` and `Ann Lee` into X1 and Ann.Lee.
    tops, sides = (above, beside) if set(above) == set(beside) else (list(map(_plain, x)) for x in (above, beside))
    is_matched = bool(tops) and set(tops) == set(sides) and len(set(tops)) == n
    if is_matched:
        place = {name: column for column, name in enumerate(tops)}
        kinds = kinds[:, [place[name] for name in sides]]
    if not is_told and not (is_matched and not re.match(NUMBER, above[0])):
        # Small edge lists can be square too.
        is_mirrored = np.array_equal(kinds == ZERO, kinds.T == ZERO) and 4 * np.sum(kinds == ZERO) >= n * n
        is_typical = has_no_loops or is_mirrored or (is_binary and not (above and beside))
        is_possible = is_typical or is_matched or n > 4 or 3 * np.sum(kinds == ZERO) > n * n
        is_possible = is_possible or (n == 4 and body.row(0) == body.column(0).to_pylist())
        is_whole = _is_full(body, rows.width) and (above or body.widths.min() >= rows.width - 1)
        if n < 3 or not is_possible or not (is_whole or np.all(np.diff(body.widths) == 1)):
            return None
        has_two_kinds = above and beside and not (is_matched or are_default(above) or are_default(beside))
        if has_two_kinds or not (is_typical or (is_matched and (n > 4 or is_binary))):
            answers = TWO_MODE | _MATRIX if has_two_kinds else _MATRIX | TWO_MODE
            raise Question("it is square, but may not be an adjacency matrix", answers | _EDGES)
    if not is_told and np.any(kinds == MISSING):
        raise Question(f"{body.place(np.argmax(kinds == MISSING) // n)} has a missing entry", _MATRIX)
    names = above if not beside or (above and are_default(beside) and not are_default(above)) else beside
    labels = _labels(names, settings) or range(1, n + 1)
    return list_matrix(kinds * (kinds != MISSING), "adjacency matrix", labels)


def read_two_mode(rows: Rows, settings: Settings) -> Listing:
    first, corner = rows.row(0), _kinds(rows[:1], 0, rows.width)[0]
    is_counted = len(first) > 2 and are_default(first)
    top = bool(TEXT in corner[1:] or first[0] == "" or is_counted) if settings.header is None else settings.header
    body = rows[top:]
    left = bool(TEXT in _kinds(body, 0, 1) or (top and (first[0] == "" or len(first) < body.width)))
    left = left or (len(body) > 2 and are_default(body.column(0).to_pylist()))
    left = left or (top and key(first[0]) in ("id", "name", "node"))
    kinds = _kinds(body, left, rows.width - left)
    if np.any(kinds == TEXT):
        raise InputError(f"{body.place(np.any(kinds == TEXT, axis=1).argmax())} has an entry that is no number")
    lefts = _labels(body.column(0).to_pylist() if left else [], settings) or range(1, len(body) + 1)
    rights = _labels(first[-kinds.shape[1] :] if top else [], settings) or range(1, kinds.shape[1] + 1)
    if len(rights) != kinds.shape[1]:
        raise InputError(f"{rows.place(0)} does not name each of the {kinds.shape[1]} columns")
    labels = two_sides(lefts, rights) if set(lefts) & set(rights) else [*lefts, *rights]
    return list_two_mode(kinds * (kinds != MISSING), "two-mode matrix", labels)


def _is_full(rows: Rows, width: int) -> bool:
    """Whether each row has all its cells, if only empty ones. Those of an adjacency list just end."""
    return bool(np.all(rows.ends - rows.starts >= width))


def _kinds(rows: Rows, first_column: int, width: int) -> Ints:
    """What each cell holds. An empty one is a zero."""
    columns = first_column + np.arange(width)
    places = pa.array((rows.starts[:, None] + columns).ravel(), mask=(rows.widths[:, None] <= columns).ravel())
    cells = rows.cells.take(places).fill_null("").dictionary_encode()
    texts = cells.dictionary
    patterns = ONE, NUMBER, rf"{GAP}|^[-.–]$"
    cases = [are_zero(texts) | matching(texts, "^$"), *(matching(texts, pattern) for pattern in patterns)]
    kinds = np.select(cases, [ZERO, UNIT, WEIGHT, MISSING], TEXT).astype(np.int8)
    return kinds[cells.indices.to_numpy()].reshape(len(rows), width)


def _labels(names: list[str], settings: Settings) -> list[Any]:
    if not names:
        return []
    nodes, labels = number_nodes(pa.array(names, pa.large_string()), settings, lambda _: "the labels")
    if len(labels) < len(names):
        raise InputError(f"the label {labels[np.bincount(nodes).argmax()]!r} is given twice")
    return [labels[node] for node in nodes]


def _plain(name: str) -> str:
    return re.sub(r"^x(?=\d)", "", key(name))


def _shape(rows: Rows) -> str:
    return f"it has {len(rows):,} rows and {rows.width:,} columns, any labels included"
