"""Which rows of an edge list are edges, and which two columns hold their ends. Where that is open, it asks."""

import re
from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcl_env.config.errors import InputError, shown, unknown
from gcl_env.networks.files.rows import NUMBER, SAMPLE_ROWS, Rows, matching
from gcl_env.networks.own import File

_SUFFIXES = r"(?:node|vertex)?(?:id|name)?"
_END_NAMES = [
    (f"(?:source|from|src|sender|ego){_SUFFIXES}", f"(?:target|to|dst|dest|destination|receiver|alter){_SUFFIXES}"),
    ("(?:node|vertex|id)[1a]", "(?:node|vertex|id)[2b]"),
]
_SHORT_END_NAMES = [("[vx]1", "[vx]2"), ("u", "v"), ("i", "j")]
"""Nodes have such names too, so these count only in the first row."""

_NUMBER_OR_GAP = rf"{NUMBER}|^(?i:|na|nan|-?inf)$"
_WHOLE = r"^\d{1,18}$"
_ASK_COLUMNS = "name the two columns that hold an edge's ends, as in file(path=..., columns=[1, 2])"
_ASK_HEADER = "give file(path=..., header=true) for a header, or header=false"


class Layout(NamedTuple):
    edges: Rows
    header: list[str]
    columns: tuple[int, int]
    rows_above: int = 0


def find_layout(rows: Rows, file: File) -> Layout:
    above = _find_header(rows, file)
    if above is None:
        header, edges = [], rows
    else:
        header, edges = rows.whole_row(above), rows[above + 1 :]
    if len(edges) == 0:
        raise InputError("it holds a header and no edges")
    if header and _has_row_names(header, edges):
        header = ["", *header]
    if file.columns:
        first, second = (_column_index(column, header, edges.width) for column in file.columns)
        if first == second:
            raise InputError(f"columns={file.columns} names one column twice")
    else:
        _check_widths(header, edges)
        pairs = _named_ends(header, _END_NAMES) or _named_ends(header, _SHORT_END_NAMES)
        if len(pairs) > 1:
            raise InputError(f"the header {shown(header)} offers several pairs of columns: {_ASK_COLUMNS}")
        first, second = pairs[0] if pairs else _leading_ends(header, edges)
    if header and file.header is None:
        names = header[first : first + 1] + header[second : second + 1]
        if _occur(names, edges) or _occur(names, rows[:above]):
            raise InputError(f"{rows.place(above)} looks like a header, but its names occur again: {_ASK_HEADER}")
    return Layout(edges, header, (first, second), above or 0)


def _find_header(rows: Rows, file: File) -> int | None:
    """The row that names the columns. Whatever stands above it is a title."""
    if file.header is False:
        return None
    wanted = [_key(column) for column in file.columns or [] if isinstance(column, str)]
    for row in range(min(len(rows), SAMPLE_ROWS)):
        names = rows.row(row)
        if set(wanted) <= set(map(_key, names)) if wanted else _named_ends(names, _END_NAMES):
            return row
    return 0 if file.header or wanted or _first_row_is_header(rows) else None


def _first_row_is_header(rows: Rows) -> bool:
    first, rest = rows.row(0), rows[1:]
    is_number = [bool(re.match(NUMBER, cell)) for cell in first]
    if len(rest) == 0:
        return False
    if all(is_number) and _counts_the_rest(first, rest):
        raise InputError(
            f"{rows.place(0)} may count the nodes and edges, or be an edge: "
            f"give file(path=..., skip={rows.numbers[0]}) for counts, or header=false"
        )
    if len(first) < 2 or _occur(first[:2], rest):
        return False
    if first[0] == "" or _named_ends(first, _SHORT_END_NAMES):
        return True  # pandas and R leave the column of row numbers unnamed.
    sample = rest[:SAMPLE_ROWS]
    numeric = [matching(sample.column(column), NUMBER).all() for column in range(min(len(first), sample.width))]
    if all(is_number[:2]) and not any(numeric[:2]) and first == [str(column) for column in range(len(first))]:
        return True  # pandas numbers columns that have no names.
    if all(is_number[:2]):
        return False
    if not any(is_number) and any(numeric):
        return True
    if any(is_number) or rows.line(0).endswith("}"):
        return False
    raise InputError(f"{rows.place(0)} may be a header, or an edge between nodes that have no other: {_ASK_HEADER}")


def _counts_the_rest(first: list[str], rest: Rows) -> bool:
    """Whether a row reads as `edges`, `nodes edges` or `nodes nodes edges`."""
    if len(first) > 3 or first[-1] != str(len(rest)) or len(set(first[:-1])) > 1:
        return False
    ends = pa.concat_arrays([rest.column(0), rest.column(1)])
    return len(first) == 1 or (first[0].isdigit() and len(ends.unique()) <= int(first[0]))


def _occur(names: list[str], rows: Rows) -> bool:
    """Whether any of these is in one of the first three columns."""
    wanted = pa.array([name for name in names if name], pa.large_string())
    # pandas' header `,0,1` stands over nodes 0 and 1.
    if "" in names or matching(wanted, NUMBER).all():
        return False
    return any(pc.any(pc.is_in(rows.column(column), wanted)).as_py() for column in range(min(rows.width, 3)))


def _has_row_names(header: list[str], edges: Rows) -> bool:
    """R's write.table starts each row with a quoted name of its own, for which the header has no cell."""
    shaped_so = edges.width == len(header) + 1 and edges.line(0).startswith('"') and header[0] != ""
    return shaped_so and len(edges.column(0).unique()) == len(edges)


def _check_widths(header: list[str], edges: Rows) -> None:
    if header and edges.width > len(header):
        raise InputError(
            f"{edges.place(edges.widths.argmax())} has more cells than the header {shown(header)}: "
            f"quote names that hold the separator, skip a title with file(path=..., skip=1), or {_ASK_COLUMNS}"
        )
    odd = (edges.widths != edges.width) & (edges.widths > 1)
    if not header and odd.any():
        raise InputError(
            f"{edges.place(odd.argmax())} and {edges.place(edges.widths.argmax())} differ in their number of cells. "
            "If the first line is a title, give file(path=..., skip=1). If each row is one edge, and no name holds "
            f"the separator, {_ASK_COLUMNS}"
        )


def _named_ends(header: list[str], names: list[tuple[str, str]]) -> list[tuple[int, int]]:
    """Every pair of columns that have such names."""

    def called(pattern: str) -> list[int]:
        return [column for column, name in enumerate(header) if re.fullmatch(pattern, _key(name))]

    return [pair for source, target in names for pair in product(called(source), called(target))]


def _leading_ends(header: list[str], edges: Rows) -> tuple[int, int]:
    """The first two columns after any row numbers, unless something speaks against them."""
    first = int(header[:1] == [""])
    if edges.width < first + 2:
        raise InputError(f"{edges.place(0)} does not name two nodes: is file(path=..., separator=...) needed?")
    if doubt := _doubt(header[first:], [edges.column(i) for i in range(first, min(edges.width, first + 5))]):
        raise InputError(f"{doubt}. It starts with {edges.place(0)}. If each row is one edge, {_ASK_COLUMNS}")
    return first, first + 1


def _doubt(header: list[str], columns: list[pa.Array]) -> str | None:
    """Why the first two of these columns may not be the ends of edges."""
    one, other, *more = columns
    if len(more) > 2 or (len(one) == len(columns) > 2 and all(_is_zero(c[i]) for i, c in enumerate(columns))):
        return "it has many columns, or is an adjacency matrix, which is read only as Matrix Market or Pajek"
    if header and ("weight" in map(_key, header[:2]) or _overlap(one, other) == 0):
        return f"the columns {shown(header[:2])} do not seem to hold the same kind of thing"
    if more and not _are_numbers(*more) and not (_are_numbers(one, other) and _overlap(one, other)):
        return "it has more than two columns that may hold names"
    if more and matching(more[0], _WHOLE).all():
        is_rising = matching(one, _WHOLE).all() and np.all(np.diff(one.cast(pa.int64())) > 0)
        is_unit_weight = pc.all(pc.equal(more[0], "1")).as_py()
        if not is_unit_weight and (is_rising or 2 * _overlap(other, one) < _overlap(other, more[0])):
            return "its first column may hold nodes, or row numbers or times"
    return None


def _are_numbers(*columns: pa.Array) -> bool:
    return all(matching(column, _NUMBER_OR_GAP).all() for column in columns)


def _overlap(one: pa.Array, other: pa.Array) -> int:
    return pc.sum(pc.is_in(one.unique(), other.unique())).as_py()


def _is_zero(cell: pa.Scalar) -> bool:
    return re.fullmatch(r"0(\.0*)?(e\+00)?", cell.as_py()) is not None


def _column_index(column: int | str, header: list[str], width: int) -> int:
    if isinstance(column, int):
        if column > width:
            raise InputError(f"there is no column {column}: the rows have {width}")
        return column - 1
    if _key(column) not in map(_key, header):
        raise unknown("column", column, header)
    return list(map(_key, header)).index(_key(column))


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
