"""Which rows of an edge list are edges, and which columns hold their ends. Where that is open, it asks."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcl_env.coordination.networks.settings import Answers, Question, Settings
from gcl_env.coordination.networks.tables.column_names import NO_NODES, column_index, key, named_ends
from gcl_env.coordination.networks.tables.rows import NUMBER, SAMPLE_ROWS, Rows, matching
from gcl_env.errors import InputError, shown

IS_HEADER: Answers = {"it is a header": {"header": True}, "it is not": {"header": False}}


class Layout(NamedTuple):
    edges: Rows
    header: list[str]
    columns: list[int]
    rows_above: int = 0


def find_layout(rows: Rows, settings: Settings) -> Layout:
    above = _find_header(rows, settings)
    edges = rows if above is None else rows[above + 1 :]
    header = [] if above is None else rows.cells[rows.starts[above] : rows.ends[above]].to_pylist()
    if len(edges) == 0:
        raise InputError("it holds a header and no edges")
    if header and header[0] and edges.width == len(header) + 1 and edges.line(0).startswith('"'):
        header = [""] * (len(edges.column(0).unique()) == len(edges)) + header  # R's write.table, with row names.
    columns = [column_index(each, header, edges.width) for each in settings.columns or []] or _ends(header, edges)
    if len(set(columns)) < len(columns):
        raise InputError(f"columns={settings.columns} names one column twice")
    names = [name for column, name in enumerate(header) if column in columns]
    if settings.header is None and (_occur(names, edges) or _occur(names, rows[:above])):
        raise Question(f"{rows.place(above)} looks like a header, but its names occur again", IS_HEADER)
    return Layout(edges, header, columns, above or 0)


def _find_header(rows: Rows, settings: Settings) -> int | None:
    """The row that names the columns. Whatever stands above it is a title."""
    if settings.header is False:
        return None
    wanted = {key(column) for column in settings.columns or [] if isinstance(column, str)}
    for row in range(min(len(rows), SAMPLE_ROWS)):
        if wanted <= set(map(key, rows.row(row))) if wanted else named_ends(rows.row(row), short=False):
            return row
    return 0 if settings.header or wanted or (len(rows) > 1 and _starts_with_header(rows)) else None


def _starts_with_header(rows: Rows) -> bool:
    first, rest = rows.row(0), rows[1:]
    is_number = [bool(re.match(NUMBER, cell)) for cell in first]
    counts_edges = (
        len(first) <= 3 and len(set(first[:-1])) <= 1 and first[-1:] in ([str(len(rest))], [str(len(rest) // 2)])
    )
    if counts_edges and first[0].isdigit() and (len(first) == 1 or len(_both(rest).unique()) <= int(first[0])):
        answers: Answers = {"it holds counts": {"skip": int(rows.numbers[0])}, "it is an edge": {"header": False}}
        raise Question(f"{rows.place(0)} may count the nodes and edges", answers)
    if len(first) < 2 or _occur(first[:2], rest):
        return False
    if first[0] == "" or named_ends(first) or key("".join(first[:2])) in ("v1v2", "x1x2"):
        return True  # pandas and R leave the column of row numbers unnamed.
    numeric = [matching(rest[:SAMPLE_ROWS].column(column), NUMBER).all() for column in range(min(len(first), 20))]
    if first == [str(column) for column in range(len(first))]:  # pandas numbers columns that have no names.
        # Lists with spaces or tabs often start with the edges of node 0, and a repeated edge changes nothing.
        is_plain = (
            rows.numbers[0] > 1 or rows.line(0)[1] == " " or (rows.line(0)[1] == "\t" and rest.row(0)[:1] == ["0"])
        )
        if any(numeric[:2]) and not is_plain and not matching(rest.lines[1:], r"^(0\W1|1\W0)$").any():
            raise Question(f"{rows.place(0)} may be pandas' header, or an edge", IS_HEADER)
        return not any(numeric[:2])
    if any(is_number) or any(numeric) or rows.line(0).endswith("}"):
        return not any(is_number) and any(numeric)
    raise Question(f"{rows.place(0)} may be a header, or an edge between nodes that have no other", IS_HEADER)


def _both(rows: Rows) -> pa.Array:
    return pa.concat_arrays([rows.column(0), rows.column(1)])


def _occur(names: list[str], rows: Rows) -> bool:
    """Whether any of these is in one of the first three columns. pandas' header `,0,1` stands over nodes 0 and 1."""
    if "" in names or all(re.match(NUMBER, name) for name in names):
        return False
    wanted = pa.array(names, pa.large_string())
    return any(pc.any(pc.is_in(rows.column(column), wanted)).as_py() for column in range(min(rows.width, 3)))


def _ends(header: list[str], edges: Rows) -> list[int]:
    """The columns that are named as ends, or else the first two after any row numbers, if nothing casts doubt."""
    pairs, first = named_ends(header), int(header[:1] == [""])
    is_odd = edges.widths > len(header) if header else (edges.widths != edges.width) & (edges.widths > 1)
    answers = {f"columns {a + 1} and {b + 1} are the ends": {"columns": [a + 1, b + 1]} for a, b in pairs}
    if len(pairs) > 1:
        raise Question(f"the header {shown(header)} offers several pairs of columns", answers)
    if edges.width < first + 2:
        raise InputError(f"{edges.place(0)} does not name two nodes, parted by a tab, comma, semicolon, bar or space")
    if is_odd.any():
        widest = edges.place(edges.widths.argmax())
        doubt = f"{widest} has more cells than {'the header' if header else edges.place(is_odd.argmax())}"
        raise Question(f"{doubt}. Names that hold the separator need quotes", _readings(header, edges, first))
    if not pairs and (doubt := _doubt(header[first:], [edges.column(i) for i in range(first, edges.width)[:5]])):
        raise Question(doubt, _readings(header, edges, first))
    return list(pairs[0]) if pairs else [first, first + 1]


def _doubt(header: list[str], columns: list[pa.Array]) -> str:
    """Why the first two of these columns may not be the ends of edges, or not the only ones."""
    if len(columns) == 2 and not header:
        return ""
    one, other, *more = values = [column.unique() for column in columns]
    names = [] if key("".join(header[:2])) in ("v1v2", "x1x2", "01") else list(map(key, header))
    if names and ("weight" in names[:2] or not _shared(one, other) or (more and re.search(NO_NODES, names[0]))):
        return f"the columns {shown(header[:2])} do not seem to hold the same kind of thing"
    are_numbers = [matching(each, rf"{NUMBER}|^(?i:|na|nan|-?inf)$").all() for each in values]
    if len(more) > 2 or not (all(are_numbers[2:]) or (all(are_numbers[:2]) and _shared(one, other))):
        return "it has more than two columns that may hold names"
    if not more or not matching(more[0], r"^(\d{1,18}(\.0)?|NA|)$").all() or re.search(NO_NODES, "".join(names[2:3])):
        return ""
    if names and len(more[0]) > 2 and 2 * _shared(more[0], pa.concat_arrays([one, other])) > len(more[0]):
        return f"the column {shown(header[2])} may hold nodes too"
    steps = np.diff(columns[0].cast(pa.int64())) if matching(one, r"^\d{1,18}$").all() else np.array([-1])
    is_unit = more[0][:2].to_pylist() == ["1"]
    if np.all(steps == 1) if is_unit else np.all(steps > 0) or 2 * _shared(other, one) < _shared(other, more[0]):
        return "its first column may hold nodes, or row numbers or times"
    for left in range(1, len(columns) - 1):
        may_be_times = np.all(steps >= 0) or left == 2
        if may_be_times and not pc.any(pc.equal(*columns[left : left + 2])).as_py():
            if _likeness(*values[left : left + 2]) > min(_likeness(one, other), 0.8) and len(values[left + 1]) > 2:
                return "its first columns may hold nodes, or row numbers or times"
    return ""


def _readings(header: list[str], edges: Rows, first: int) -> Answers:
    """What the table may mean. Two columns are likely ends if they share many values, but seldom within a row."""
    columns = [edges[:100_000].column(column) for column in range(min(edges.width, 20))]
    names = [*map(key, header), *[""] * 20]

    def merit(a: int) -> tuple[bool, float]:
        differ = pc.mean(pc.not_equal(columns[a], columns[a + 1])).as_py()
        is_ruled_out = any(re.search(NO_NODES, name) for name in names[a : a + 2])
        return not is_ruled_out, differ * _shared(columns[a].unique(), columns[a + 1])

    answers: Answers = {}
    if not header and edges.widths[0] not in edges.widths[1:] and len(set(edges.widths[1:SAMPLE_ROWS])) == 1:
        answers["the first row is a title"] = {"skip": int(edges.numbers[0])}
    stems = [name.rstrip("0123456789") for name in names[: len(header)]]
    if len(series := [i + 1 for i, stem in enumerate(stems) if i > first and stem and stems.count(stem) > 1]) > 1:
        answers[f"column {first + 1} is tied to each of {series}"] = {"columns": [first + 1, *series]}
    elif edges.width > first + 2 and len(columns[first].unique()) == len(columns[first]) and header:
        answers["a node is followed by its neighbors"] = {"columns": list(range(first + 1, edges.width + 1))}
    best = sorted(range(first, len(columns) - 1), key=merit, reverse=True)
    pairs = {
        f"each row is an edge from column {a + 1} to {a + 2}": {"columns": [a + 1, a + 2]} for a in (best[0], first)
    }
    answers = answers | pairs if len(series) > 1 or not header else pairs | answers
    if not header and edges.width > 2 and len(columns[0].unique()) == len(columns[0]):
        answers["each row is a node and then its neighbors"] = {"format": "adjacency_list"}
    return answers


def _shared(distinct: pa.Array, others: pa.Array) -> int:
    return pc.sum(pc.is_in(distinct, others)).as_py()


def _likeness(one: pa.Array, other: pa.Array) -> float:
    return _shared(one, other) / max(len(one), len(other))
