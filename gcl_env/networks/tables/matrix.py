"""Adjacency matrices and two-mode matrices in rows of text, with or without labels above and beside them."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Ints
from gcl_env.networks.listing import Listing, list_matrix, list_two_mode, two_sides
from gcl_env.networks.settings import TWO_MODE, Answers, Question, Settings
from gcl_env.networks.tables.layout import are_default, key, named_ends
from gcl_env.networks.tables.node_names import number_nodes
from gcl_env.networks.tables.rows import GAP, NUMBER, ONE, SAMPLE_ROWS, ZERO, Rows, matching

NO_EDGE, EDGE, WEIGHT, MISSING, TEXT = range(5)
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
        if are_labels and (listing := _read_square(rows, above, beside, settings)):
            return listing
    if is_told or _is_like_a_matrix(rows):
        raise _misshapen(rows, is_told)
    return None


def read_two_mode(rows: Rows, settings: Settings) -> Listing:
    first = rows.row(0)
    has_names = TEXT in _kinds(rows[:1], 1, rows.width) or first[0] == "" or (len(first) > 2 and are_default(first))
    top = has_names if settings.header is None else settings.header
    body = rows[top:]
    beside = body.column(0).to_pylist()
    has_corner = top and (key(first[0]) in ("", "id", "name", "node") or len(first) < body.width)
    left = has_corner or TEXT in _kinds(body, 0, 1) or (len(body) > 2 and are_default(beside))
    kinds = _kinds(body, left, rows.width - left)
    if TEXT in kinds:
        raise InputError(f"{body.place(np.any(kinds == TEXT, axis=1).argmax())} has an entry that is no number")
    lefts = _labels(beside if left else [], len(body), settings)
    rights = _labels(first[-kinds.shape[1] :] if top else [], kinds.shape[1], settings)
    labels = two_sides(lefts, rights) if set(lefts) & set(rights) else [*lefts, *rights]
    return list_two_mode(kinds * (kinds != MISSING), "two-mode matrix", labels)


def _read_square(rows: Rows, above: list[str], beside: list[str], settings: Settings) -> Listing | None:
    body, corner = rows[bool(above) :], rows.row(0)[0]
    n = len(body)
    kinds = _kinds(body, bool(beside), n)
    np.fill_diagonal(kinds, np.where(kinds.diagonal() == MISSING, NO_EDGE, kinds.diagonal()))
    # A number in the corner makes the first row one of weights, unless no other row has any.
    is_numbered = above and beside and rows.widths[0] > n and re.match(NUMBER, corner)
    has_label_corner = not above and corner == "" and any(body[1:2].column(1).to_pylist())
    if TEXT in kinds or has_label_corner or (is_numbered and (WEIGHT in kinds or above != beside or n < 3)):
        return None

    tops, sides = (above, beside) if set(above) == set(beside) else (_as_in_r(above), _as_in_r(beside))
    is_matched = set(tops) == set(sides) and len(set(tops)) == n
    if is_matched:
        place = {name: column for column, name in enumerate(tops)}
        kinds = kinds[:, [place[name] for name in sides]]
    elif (order := _order_by_number(above, beside)) and _is_reordered(kinds, order):
        kinds, above = kinds[:, order], [above[column] for column in order]
    if settings.format != "matrix":
        if not is_matched or re.match(NUMBER, above[0]):
            # Edge lists and adjacency lists can be square by chance.
            is_whole = _is_full(body, rows.width) and (above or body.widths.min() >= rows.width - 1)
            if n < 3 or not (is_whole or np.all(np.diff(body.widths) == 1)):
                return None
            if not _is_adjacency(kinds, body, above, beside, is_matched):
                return None
        if MISSING in kinds:
            raise Question(f"{body.place(np.argmax(kinds == MISSING) // n)} has a missing entry", _MATRIX)
    names = above if not beside or (above and are_default(beside) and not are_default(above)) else beside
    return list_matrix(kinds * (kinds != MISSING), "adjacency matrix", _labels(names, n, settings))


def _order_by_number(above: list[str], beside: list[str]) -> list[int]:
    """For each row, the column with its number, if labels such as V2, V1, V3 are in another order than the rows."""
    stem = "".join(above[:1]).rstrip("0123456789")
    columns = [name.removeprefix(stem) for name in above]
    rows = beside or _by_number(columns)
    if not (stem and are_default(_by_number(columns)) and set(rows) == set(columns)) or rows == columns:
        return []
    place = {number: column for column, number in enumerate(columns)}
    return [place[number] for number in rows]


def _by_number(names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: (len(name), name))


def _is_reordered(kinds: Ints, order: list[int]) -> bool:
    """Whether the columns were moved without their rows. Only the right order is symmetric, or free of loops."""
    as_given, by_number = (
        (np.array_equal(tied, tied.T), not tied.diagonal().any()) for tied in (kinds > 0, kinds[:, order] > 0)
    )
    if as_given == by_number and not np.array_equal(kinds, kinds[:, order]):
        raise InputError(
            "it is square, and its columns are numbered in another order than its rows. "
            "If it is an adjacency matrix, give each row the label of its column"
        )
    return by_number >= as_given


def _is_adjacency(kinds: Ints, body: Rows, above: list[str], beside: list[str], is_matched: bool) -> bool:
    """Whether a square of numbers is an adjacency matrix, when its labels do not prove it."""
    n, is_zero = len(kinds), kinds == NO_EDGE
    is_typical = is_zero.diagonal().all() or (np.array_equal(is_zero, is_zero.T) and is_zero.mean() >= 1 / 4)
    is_typical |= WEIGHT not in kinds and (is_matched or not (above or beside))
    has_two_kinds = above and beside and not (is_matched or are_default(above) or are_default(_by_number(beside)))
    if (is_typical or (is_matched and n > 4)) and not has_two_kinds:
        return True
    is_mirrored = n == 4 and body.row(0) == body.column(0).to_pylist()
    if is_typical or is_matched or is_mirrored or n > 4 or is_zero.mean() > 1 / 3:
        answers = TWO_MODE | _MATRIX if has_two_kinds and set(above).isdisjoint(beside) else _MATRIX | TWO_MODE
        raise Question("it is square, but may not be an adjacency matrix", answers | _EDGES)
    return False


def _is_like_a_matrix(rows: Rows) -> bool:
    """Whether there are zeros and ones where an edge list would have nodes."""
    sample = rows[1:SAMPLE_ROWS]
    if len(sample) < 2 or not _is_full(sample, rows.width):
        return False
    kinds = _kinds(sample, 0, min(rows.width, SAMPLE_ROWS))
    if rows.width > 4:
        zeros = matching(sample.column(1), ZERO)
        return bool(
            zeros.mean() > 0.5 or (zeros.any() and np.mean(kinds[:, 1] <= EDGE) > 0.7) or np.all(kinds[:, 1:] <= EDGE)
        )
    return bool(np.all(kinds[:, 1:] <= EDGE) and (rows.width == 4 or WEIGHT not in kinds[:, 0]))


def _misshapen(rows: Rows, is_told: bool) -> InputError:
    doubt = f"it looks like a matrix, but with any labels it has {len(rows):,} rows and {rows.width:,} columns"
    if 0 < rows.widths[0] < 3 <= rows.width:
        return Question(doubt, {"the first row is a title": {"skip": rows.numbers[0]}} | _EDGES)
    names = {name for name in rows.row(0) if name and not re.match(NUMBER, name)}
    is_one_mode = 2 * len(names & set(rows[1:].column(0).to_pylist())) > len(names)
    if is_told or is_one_mode or TEXT in _kinds(rows[1:SAMPLE_ROWS], 1, rows.width):
        advice = "An adjacency matrix must be square, with numbers alone, and its labels above it and at its left"
        return Question(f"{doubt}. {advice}: remove any totals and notes", {} if is_one_mode else _EDGES)
    return Question(doubt, TWO_MODE | _EDGES)


def _is_full(rows: Rows, width: int) -> bool:
    """Whether each row has all its cells, if only empty ones. Those of an adjacency list just end."""
    return bool(np.all(rows.ends - rows.starts >= width))


def _kinds(rows: Rows, first_column: int, width: int) -> Ints:
    """What each cell holds. An empty one is no edge."""
    columns = first_column + np.arange(width)
    places = pa.array((rows.starts[:, None] + columns).ravel(), mask=(rows.widths[:, None] <= columns).ravel())
    cells = rows.cells.take(places).fill_null("").dictionary_encode()
    cases = [matching(cells.dictionary, pattern) for pattern in (f"{ZERO}|^$", ONE, NUMBER, f"{GAP}|^[-.–]$")]
    kinds = np.select(cases, [NO_EDGE, EDGE, WEIGHT, MISSING], TEXT).astype(np.int8)
    return kinds[cells.indices.to_numpy()].reshape(len(rows), width)


def _labels(names: list[str], count: int, settings: Settings) -> list[Any]:
    if not names:
        return list(range(1, count + 1))
    nodes, labels = number_nodes(pa.array(names, pa.large_string()), settings, lambda _: "the labels")
    if len(labels) < count:
        raise InputError(f"each row and column needs a label of its own, but {count:,} of them have {len(labels):,}")
    return [labels[node] for node in nodes]


def _as_in_r(names: list[str]) -> list[str]:
    """So that X1 and Ann.Lee, which R makes of the column names `1` and `Ann Lee`, match them."""
    return [re.sub(r"^x(?=\d)", "", key(name)) for name in names]
