"""Which rows of an edge list are edges, and which columns hold their ends. Where that is open, it asks."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcl_env.config.errors import InputError, shown
from gcl_env.networks.settings import HEADER_OR_NOT, Answers, Question, Settings
from gcl_env.networks.tables.column_names import NO_NODES, are_default, column_index, key, named_ends
from gcl_env.networks.tables.rows import NUMBER, SAMPLE_ROWS, Rows, matching, shared


class Layout(NamedTuple):
    edges: Rows
    header: list[str]
    columns: list[int]
    rows_above: int = 0


def find_layout(rows: Rows, settings: Settings) -> Layout:
    above = _find_header(rows, settings)
    header, edges = ([], rows) if above is None else (rows.row(above, whole=True), rows[above + 1 :])
    if len(edges) == 0:
        raise InputError("it holds a header and no edges")
    is_from_r = header and header[0] and edges.width == len(header) + 1 and edges.line(0)[0] == '"'
    if is_from_r and len(edges.column(0).unique()) == len(edges):
        header = ["", *header]  # R's write.table has no name for its column of row names.
    columns = [column_index(each, header, edges.width) for each in settings.columns or []] or _ends(header, edges)
    if len(set(columns)) < len(columns):
        raise InputError(f"columns={settings.columns} names one column twice")
    names = [name for column, name in enumerate(header) if column in columns]
    if settings.header is None and (_occur(names, edges) or _occur(names, rows[:above])):
        raise Question(f"{rows.place(above)} looks like a header, but its names occur again", HEADER_OR_NOT)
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
    first, rest, place = rows.row(0), rows[1:], rows.place(0)
    counts = re.fullmatch(rf"(?:(\d+) (?:\1 )?)?({len(rest)}|{len(rest) / 2:.15g})", " ".join(first))
    if counts and (not counts[1] or len(pa.chunked_array(map(rest.column, (0, 1))).unique()) <= int(counts[1])):
        answers: Answers = {"it holds counts": {"skip": rows.numbers[0]}, "it is an edge": {"header": False}}
        raise Question(f"{place} may count the nodes and edges", answers)
    if len(first) < 2 or _occur(first[:2], rest):
        return False
    is_numeric = [matching(rest[:SAMPLE_ROWS].column(column), NUMBER).all() for column in range(len(first))[:20]]
    if first == [str(column) for column in range(len(first))] and any(is_numeric[:2]):
        # Published lists often count up from the edge `0 1`, and name node 0 again. A repeated edge does no harm.
        counts_up = re.match(r"0 1.*\n[012] |0\t1.*\n0\t", f"{rows.line(0)}\n{rows.line(1)}")
        is_published = counts_up and any(rest.column(end).index("0").as_py() >= 0 for end in (0, 1))
        if is_published or rows.numbers[0] > 1 or matching(rows.lines, r"^(0\W1|1\W0)$|\}$")[1:].any():
            return False
        raise Question(f"{place} may be pandas' header, or an edge", HEADER_OR_NOT)
    if first[0] == "" or named_ends(first) or (are_default(first) and first[0] != "1"):
        return True  # pandas and R leave the column of row numbers unnamed.
    has_number = any(re.match(NUMBER, cell) for cell in first)
    if has_number or any(is_numeric) or rows.line(0).endswith("}"):
        return any(is_numeric) and not has_number
    raise Question(f"{place} may be a header, or an edge between nodes that have no other", HEADER_OR_NOT)


def _occur(names: list[str], rows: Rows) -> bool:
    """Whether any of these is in one of the first three columns. pandas' header `,0,1` stands over nodes 0 and 1."""
    if "" in names or all(re.match(NUMBER, name) for name in names):
        return False
    return any(shared(rows.column(i), pa.array(names, pa.large_string())) for i in range(min(rows.width, 3)))


def _ends(header: list[str], edges: Rows) -> list[int]:
    """The columns that are named as ends, or else the first two after any row numbers, if nothing casts doubt."""
    pairs, first = named_ends(header), int(header[:1] == [""] != header[1:2])
    if edges.width < first + 2:
        raise InputError(f"{edges.place(0)} does not name two nodes, parted by a tab, comma, semicolon, bar or space")
    is_odd = edges.widths > len(header) if header else (edges.widths != edges.width) & (edges.widths > 1)
    if is_odd.any():
        shorter = "the header" if header else edges.place(is_odd.argmax())
        doubt = f"{edges.place(edges.widths.argmax())} has more cells than {shorter}. A name may lack its quotes"
    elif pairs:
        doubt = f"the header {shown(header)} offers several pairs of columns" if pairs[1:] else ""
    else:
        names = [] if are_default(header[first:]) else list(map(key, header[first:]))
        columns = [edges.column(i) for i in range(first, edges.width)[:5]]
        doubt = _doubt(names, columns) if names or columns[2:] else ""
    if doubt:
        raise Question(doubt, _readings(header, edges, first, pairs))
    return list(pairs[0]) if pairs else [first, first + 1]


def _doubt(names: list[str], columns: list[pa.Array]) -> str:
    """Why the first two of these columns may not be the ends of edges, or not the only ones."""
    one, other, *more = values = [column.unique() for column in columns[:3]] + columns[3:]
    if names and ("weight" in names[:2] or not shared(one, other) or (more and re.search(NO_NODES, names[0]))):
        return f"the columns {shown(names[:2])} do not seem to hold the same kind of thing"
    are_numbers = [matching(each, rf"{NUMBER}|^(?i:|na|nan|-?inf)$").all() for each in values]
    if len(more) > 2 or not (all(are_numbers[2:]) or (all(are_numbers[:2]) and shared(one, other))):
        return "it has more than two columns that may hold names"
    if more and matching(more[0], r"^\d+$").all() and matching(one, r"^\d+(\.\d+)?$").all():
        times = np.asarray(columns[0].cast(pa.float64()))
        steps, has_unit_weights = np.diff(times), len(more) == 1 and more[0][:2].to_pylist() == ["1"]
        is_apart = not shared(one, other) and matching(more[0], r"^\d{2,8}$").any()  # Neither ratings nor Unix times.
        if np.all(steps >= 0 if is_apart else steps == 1 if has_unit_weights else steps > 0) or np.any(times % 1):
            return "its first column may hold nodes, or row numbers or times"
    merits = _merits(names, columns)
    is_third_alike = more and names[2:] and (len(one) == len(columns[0]) or names[1][:-1] == names[2][:-1])
    if max(merits) > max(merits[0], 0.05) or any(merit > 0.1 for merit in merits[2:]) or (is_third_alike and merits[1]):
        return "later columns may hold nodes too, and the first ones row numbers or times"
    return ""


def _merits(names: list[str], columns: list[pa.Array]) -> list[float]:
    """How much each column and the next look like ends: they share their values, but hardly ever within a row."""
    columns = [column[:: 1 + len(column) // 100_000] for column in columns]
    merits, values = [], [column.unique() for column in columns]
    for left, right in pairwise(range(len(columns))):
        merit = shared(values[left], values[right]) / max(len(values[left]), len(values[right]))
        has_loops = pc.mean(pc.equal(columns[left], columns[right])).as_py() > 0.001
        is_key = len(values[left]) == len(columns[left])
        is_time = right > 1 and len(pc.run_end_encode(columns[right]).values) == len(values[right]) < len(columns[0])
        is_named_otherwise = any(re.search(NO_NODES, name) for name in names[left : right + 1])
        merits.append(0 if is_named_otherwise else merit / 3 ** (has_loops + is_key + is_time))
    return merits


def _readings(header: list[str], edges: Rows, first: int, pairs: list[tuple[int, int]]) -> Answers:
    """What a doubtful table may mean."""
    columns = [edges.column(column) for column in range(min(edges.width, 20))]
    stems, ego, later = (
        [key(name).rstrip("0123456789") for name in header],
        columns[first],
        range(first + 1, edges.width),
    )
    merits = _merits(stems, columns)
    likely = sorted(range(first, len(merits)), key=lambda a: -merits[a] / (3 if a == first else 1))  # It is in doubt.
    if later[1:] and not any(merits) and shared(ego, columns[first + 2]):
        pairs = [*pairs, (first, first + 2)]  # As in `Ann likes Bob`.
    ends = [(a + 1, b + 1) for a, b in pairs] + [(a + 1, a + 2) for a in likely if merits[a] or a < first + 3][:3]
    ends += [(1, 3)] * (not header and edges.width in (4, 5) and shared(ego, columns[2]) > 0)  # Each with its layer.
    answers: Answers = {f"each row is an edge from column {a} to {b}": {"columns": [a, b]} for a, b in ends}
    if not header and edges.widths[0] not in edges.widths[1:] and len(set(edges.widths[1:SAMPLE_ROWS])) == 1:
        answers = {"the first row is a title": {"skip": edges.numbers[0]}, **answers}
    series = [i for i in later if i < len(stems) and stems[i] and stems.count(stems[i]) > 1]  # friend1, friend2
    alters, is_key = series or later, len(ego.unique()) == len(ego)
    each = {"columns": [first + 1, *(i + 1 for i in alters)]} if header else {"format": "adjacency_list"}
    lists: Answers = {"each row is a node and then its neighbors": each} if series or (is_key and later[1:]) else {}
    are_named = header and is_key and shared(ego, pa.chunked_array(map(edges.column, alters))) > 0.6 * len(ego)
    return lists | answers if are_named else answers | lists
