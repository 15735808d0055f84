"""Adjacency matrices and two-mode matrices in rows of text, with or without labels above and beside them."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Floats
from gcl_env.networks.listing import Listing, list_matrix, list_two_mode
from gcl_env.networks.questions import HEADER_OR_NOT, Question, Settings
from gcl_env.networks.tables.node_names import number_nodes
from gcl_env.networks.tables.rows import GAP, Rows, are_default, as_numbers, key, matching


def find_matrix(rows: Rows, settings: Settings) -> Listing | None:
    """The matrix, if the user has said that the rows are one, or if that is certain."""
    first, is_two_mode = rows.row(0), settings.format == "two_mode"
    if not settings.format and (rows.width < 3 or abs(rows.width - len(rows)) > 1):
        return None
    top = _has_labels_above(rows, is_two_mode) if settings.header is None else settings.header
    body, beside = rows[top:], [name.removesuffix(".0") for name in rows[top:].column(0).to_pylist()]
    has_corner = key(first[0]) in ("", "id", "name", "node") or first[-1][0].isdigit() > first[0][:1].isdigit()
    left = (top and (has_corner or len(first) < body.width)) or _entries(body, 0, 1) is None
    left |= are_default(beside) and len(body) > 2 if is_two_mode else rows.width == len(body) + 1
    if is_two_mode and top and not left and len(set(beside) - {"0"}) == len(body) > 2:
        raise InputError("its first column may be labels or weights: give it labels, with an empty cell above them")
    above, beside = [name.removesuffix(".0") for name in first[left - rows.width :]] * top, beside * left
    are_labeled = len(body) and "" not in above + beside and len(above) == top * (rows.width - left)
    entries = _entries(body, left, rows.width) if are_labeled else None
    if entries is not None and is_two_mode:
        sides = _labels(beside, settings), _labels(above, settings)
        return list_two_mode(np.nan_to_num(entries), "two-mode matrix", *sides)
    listing = None if entries is None else _adjacency(entries, above, beside, settings)
    if settings.format and not listing:
        raise InputError("a matrix holds numbers alone, and is square or has labels above it and at its left")
    return listing


def _has_labels_above(rows: Rows, is_two_mode: bool) -> bool:
    first, has_name = rows.row(0), _entries(rows[:1], 0, 1) is None
    if len(set(first)) < len(first) or not all(re.fullmatch(r"\d+(\.0)?", cell) for cell in first[1:]):
        return _entries(rows[:1], 1, rows.width) is None
    if first[0] == "" or (has_name and _entries(rows[1:], 0, 1) is not None):
        return True
    if is_two_mode or (len(first) > 3 and first == rows.column(0).to_pylist()):
        raise Question("its first row may hold labels or weights", HEADER_OR_NOT)
    return len(rows) + has_name > rows.width


def _adjacency(entries: Floats, above: list[str], beside: list[str], settings: Settings) -> Listing | None:
    """Columns are matched to rows by label. Place counts only where one side is unlabeled, or merely numbered."""
    from scipy.sparse import coo_array

    has_gaps = np.isnan(entries).sum() > np.isnan(entries.diagonal()).sum()
    entries, n = np.nan_to_num(entries, copy=False), len(entries)
    is_mirrored = _is_mirrored(entries)
    # R turns the column names `1` and `Ann Lee` into X1 and Ann.Lee.
    row_of = {re.sub(r"^(?=\d)", "x", key(name)): name for name in beside} | {name: name for name in beside}
    row_of |= {} if are_default(beside) else {f"v{name}": name for name in beside if name.isdigit()}
    above = [row_of.get(name, row_of.get(key(name), name)) for name in above]
    overlap, is_certain = set(above) & set(beside), set(above) == set(beside) and len(set(above)) == n == len(above)
    if overlap and (is_certain or not (is_mirrored and are_default(beside))):
        names = [*beside, *(name for name in above if name not in overlap)]  # A crosstab lacks its empty rows.
        place, (row, column) = {name: node for node, name in enumerate(names)}, entries.nonzero()
        ends = row, np.array([place[name] for name in above])[column]
        matrix = coo_array((entries[row, column], ends), shape=(len(names), len(names)))
        is_certain &= n > 2 or not above[0].isdigit()
    elif n == len(entries.T) and (not (above and beside) or are_default(above) or are_default(beside)):
        order = sorted(range(len(above)), key=lambda column: above[column].zfill(99))  # Programs may sort V1, V10, V2.
        is_unsorted = (in_order := [above[column] for column in order]) != above and not above[0].isdigit()
        if is_unsorted and are_default(in_order) and not is_mirrored:
            entries, above = entries[:, order], in_order
            if not (is_mirrored := _is_mirrored(entries)):
                raise InputError(
                    "its columns are numbered in another order than its rows: label each row as its column"
                )
        is_certain = n > 2 and (is_mirrored or bool(np.isin(entries, (0, 1)).all() and not entries.diagonal().any()))
        matrix, names = entries, above if not beside or (above and are_default(beside) > are_default(above)) else beside
    else:
        return None
    if is_certain and has_gaps and not settings.format:
        raise Question("the matrix has a missing entry", {"a gap is no edge": {"format": "matrix"}})
    if not (is_certain or settings.format):
        return None
    return list_matrix(matrix, "adjacency matrix", _labels(names, settings) or range(1, n + 1))


def _is_mirrored(entries: Floats) -> bool:
    return np.array_equal(entries, entries.T) and not entries.diagonal().any()


def _entries(rows: Rows, first: int, end: int) -> Floats | None:
    """An empty cell is 0, and a missing value NaN. There is no matrix if any cell holds other text."""
    cells = rows.block(first, end).dictionary_encode()
    numbers = np.where(matching(cells.dictionary, "^$"), 0, as_numbers(cells.dictionary))
    if np.any(np.isnan(numbers) & ~matching(cells.dictionary, f"{GAP}|^[-.–]$")):
        return None
    return numbers[cells.indices.to_numpy()].reshape(len(rows), end - first)


def check_no_totals(names: list[str]) -> None:
    if names and re.fullmatch("(grand|row|col(umn)?)?(totals?|sums?)|all", key(names[-1])):
        raise InputError(f"{names[-1]!r} seems to hold the totals of a matrix: remove it, or rename it if it is a node")


def _labels(names: list[str], settings: Settings) -> list[Any]:
    check_no_totals(names)
    nodes, labels = number_nodes(
        pa.array(names, pa.large_string()), np.arange(len(names)), settings, lambda _: "the labels"
    )
    if len(labels) < len(names):
        raise InputError(f"each row and column needs a label of its own, but {len(names):,} have {len(labels):,}")
    return [labels[node] for node in nodes]
