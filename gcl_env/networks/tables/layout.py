"""Which row of an edge list is its header, and which columns hold the ends. Unless that is certain, it asks."""

import re
from itertools import pairwise, product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcl_env.core.errors import InputError, unknown
from gcl_env.networks.settings import HEADER_OR_NOT, Answers, Question, Settings
from gcl_env.networks.tables.rows import NUMBER, SAMPLE_ROWS, Rows, matching

WEIGHT = r"^(edge|tie|link)?(weights?|ties?|value|strength|count|freq(uency)?|w)$"
_TIME = r"^(time|date)|(time|stamp|(?<!candi)date)$|^(ts?|start|end|stop|onset|terminus|years?|month|week|day|wave)$"
NO_TIE = f"{_TIME}|^(step|key|index|edgeid)$"
_NO_NODES = f"{WEIGHT}|{NO_TIE}"
_NUMBER_OR_GAP = rf"{NUMBER}|^(?i:|na|nan|-?inf)$"
_TRAIT = r"^(age|sex|gender|grade|class|group|community|cluster|degree|size|score|type|label)$"
_SUFFIXES = "(node|vertex)?(id|name|col)?"
_ENDS = [
    (f"(source|from|src|send|sender|ego){_SUFFIXES}", f"(target|to|dst|dest|destination|receiver?|alter){_SUFFIXES}"),
    ("(node|vertex|id)[1a]", "(node|vertex|id)[2b]"),
]
_SHORT_ENDS = [("[vx]1", "[vx]2"), ("u", "v"), ("i", "j"), ("tail", "head")]


def find_layout(rows: Rows, settings: Settings) -> tuple[Rows, list[str], list[int]]:
    """The rows that are edges, the names of all columns, and the columns that hold nodes."""
    top = None if settings.header is False else _find_header(rows, settings)
    header, edges = ([], rows) if top is None else (rows.row(top, whole=True), rows[top + 1 :])
    if len(edges) == 0:
        raise InputError("it holds a header and no edges")
    is_from_r = any(header[:1]) and edges.width == len(header) + 1 and edges.line(0)[0] == '"'
    if is_from_r and len(edges.column(0).unique()) == len(edges):
        header = ["", *header]  # R's write.table has no name for its column of row names.
    columns = [column_index(each, header, edges.width) for each in settings.columns or []] or _find_ends(header, edges)
    if len(set(columns)) < len(columns):
        raise InputError(f"columns={settings.columns} names one column twice")
    names = [name for column, name in enumerate(header) if column in columns]
    if settings.header is None and (_occur(names, edges) or _occur(names, rows[:top])):
        raise Question(f"{rows.place(top)} looks like a header, but its names occur again", HEADER_OR_NOT)
    return edges, header, columns


def _find_header(rows: Rows, settings: Settings) -> int | None:
    """The row that names the columns. Whatever stands above it is a title."""
    wanted = {key(column) for column in settings.columns or [] if isinstance(column, str)}
    for row in range(min(len(rows), SAMPLE_ROWS)):
        if wanted <= set(map(key, rows.row(row))) if wanted else named_ends(rows.row(row), short=False):
            return row
    return 0 if settings.header or wanted or (len(rows) > 1 and _starts_with_header(rows)) else None


def _starts_with_header(rows: Rows) -> bool:
    first, rest = rows.row(0), rows[1:]
    counts = re.fullmatch(rf"(?:(\d+) (?:\1 )?)?({len(rest)}|{len(rest) / 2:.15g})", " ".join(first))
    if counts and (not counts[1] or len(pa.chunked_array(map(rest.column, (0, 1))).unique()) <= int(counts[1])):
        answers: Answers = {"it holds counts": {"skip": rows.numbers[0]}, "it is an edge": {"header": False}}
        raise Question(f"{rows.place(0)} may count the nodes and edges", answers)
    if len(first) < 2 or _occur(first[:2], rest):
        return False
    has_number = any(re.match(NUMBER, cell) for cell in first)
    is_over_numbers = [matching(rest[:SAMPLE_ROWS].column(i), NUMBER).all() for i in range(len(first))[:20]]
    if first == list(map(str, range(len(first)))) and any(is_over_numbers[:2]):
        # Published lists often count up from the edge `0 1`, and name node 0 again. A repeated edge does no harm.
        counts_up = re.match(r"0 1.*\n[012] |0\t1.*\n0\t", f"{rows.line(0)}\n{rows.line(1)}")
        is_published = counts_up and any(rest.column(end).index("0").as_py() >= 0 for end in (0, 1))
        if is_published or rows.numbers[0] > 1 or matching(rows.lines, r"^(0\W1|1\W0)$|\}$")[1:].any():
            return False
    elif first[0] == "" or named_ends(first) or (are_default(first) and first[0] != "1"):
        return True  # pandas and R leave the column of row numbers unnamed.
    elif has_number or any(is_over_numbers) or rows.line(0).endswith("}"):
        return any(is_over_numbers) and not has_number
    raise Question(f"{rows.place(0)} may be a header, or an edge", HEADER_OR_NOT)


def _occur(names: list[str], rows: Rows) -> bool:
    """Whether any of these is in one of the first three columns. pandas' header `,0,1` stands over nodes 0 and 1."""
    if "" in names or all(re.match(NUMBER, name) for name in names):
        return False
    return any(pc.is_in(rows.column(i), pa.array(names, pa.large_string())).true_count for i in range(rows.width)[:3])


def _find_ends(header: list[str], edges: Rows) -> list[int]:
    """The columns that are named as ends, or else the first two after any row numbers."""
    named, first = named_ends(header), int(header[:1] == [""] != header[1:2])
    if edges.width < first + 2:
        raise InputError(f"{edges.place(0)} does not name two nodes, parted by a tab, comma, semicolon, bar or space")
    names = [] if are_default(header[first:]) else list(map(key, header[first:]))
    doubt = "it is not certain which columns, if any, hold the ends of edges"
    if (is_odd := edges.widths > len(header) if header else (edges.widths != edges.width) & (edges.widths > 1)).any():
        shorter = "the header" if header else edges.place(is_odd.argmax())
        doubt = f"{edges.place(edges.widths.argmax())} has more cells than {shorter}. A name may lack its quotes"
    elif len(named) == 1:
        return list(named[0])
    elif not named and _lead_with_ends(names, [edges.column(column) for column in range(first, edges.width)[:5]]):
        return [first, first + 1]
    raise Question(doubt, _readings(header, edges, first))


def _lead_with_ends(names: list[str], columns: list[pa.Array]) -> bool:
    """The first two columns are certain to be the ends if none of these doubts arises."""
    if len(columns) == 2 and not names:
        return True
    one, other, *more = values = [column.unique() for column in columns]
    meet, is_key = pc.is_in(one, other).true_count > 0, len(one) == len(columns[0])
    holds_two_kinds = names and (not meet or "weight" in names[:2] or (is_key and re.search(_TRAIT, names[1])))
    if holds_two_kinds or not more:
        return not holds_two_kinds
    like, are_numbers = _likeness(names, columns), [matching(each, _NUMBER_OR_GAP).all() for each in values]
    has_more_names = len(more) > 2 or not (all(are_numbers[2:]) or (all(are_numbers[:2]) and meet))
    has_fractions = any(matching(each, r"^\d+\.\d*[1-9]0*$").any() for each in (one, other))
    starts_with_times = (names and re.search(_NO_NODES, names[0])) or _may_be_times(columns[0], more[0], meet)
    lists_neighbors = names[2:] and like[1, 2] and (is_key or names[1][:-1] == names[2][:-1])
    has_rival = like[1, 2] > max(like[0, 1], 0.05) or like[0, 2] > max(like[0, 1], 0.25) or like.get((2, 3), 0) > 0.1
    return not (has_more_names or has_fractions or starts_with_times or lists_neighbors or has_rival)


def _may_be_times(first: pa.Array, third: pa.Array, meets_second: bool) -> bool:
    """Whether the first column only rises, and the third may hold nodes. Sorted users before ratings do not count."""
    if not (matching(third, r"^\d+$").all() and matching(first, r"^\d+(\.\d+)?$").all()):
        return False
    may_repeat = not meets_second and matching(third, r"^\d{2,8}$").any()  # Neither ratings nor Unix times.
    steps = np.diff(first.cast(pa.float64()))
    return bool(np.all(steps >= 0 if may_repeat else steps > 0))


def _likeness(names: list[str], columns: list[pa.Array]) -> dict[tuple[int, int], float]:
    """How much two columns look like ends: they stand together and share their values, but not within a row."""
    columns = [column[:: 1 + len(column) // 100_000] for column in columns]
    values, likeness = [column.unique() for column in columns], {}
    for a, b in [*pairwise(range(len(columns))), (0, 2)] if columns[2:] else [(0, 1)]:
        share = pc.is_in(values[a], values[b]).true_count / max(len(values[a]), len(values[b]))
        has_loops = pc.equal(columns[a], columns[b]).true_count > len(columns[a]) / 1000
        is_time = b > 1 and len(pc.run_end_encode(columns[b]).values) == len(values[b]) < len(columns[b])
        flaws = has_loops + is_time + (len(values[a]) == len(columns[a]))
        is_named_otherwise = any(re.search(_NO_NODES, name) for name in names[a : a + 1] + names[b : b + 1])
        likeness[a, b] = 0 if is_named_otherwise else share / 3**flaws / (b - a)
    return likeness


def _readings(header: list[str], edges: Rows, first: int) -> Answers:
    """What a doubtful table may mean, the likeliest first."""
    stems = [key(name).rstrip("0123456789") for name in header[: min(edges.width, 1000)]]
    ego, *_ = columns = [edges.column(column) for column in range(first, edges.width)[:20]]
    like = _likeness(stems[first:], columns)
    like[0, 1] /= 3  # It is in doubt.
    pairs = named_ends(header) + [(first + a, first + b) for a, b in sorted(like, key=lambda pair: -like[pair])[:4]]
    ends = [(a + 1, b + 1) for a, b in pairs]
    answers: Answers = {f"each row is an edge from column {a} to {b}": {"columns": [a, b]} for a, b in ends}
    if not header and edges.widths[0] not in edges.widths[1:] and len(set(edges.widths[1:SAMPLE_ROWS])) == 1:
        answers = {"the first row is a title": {"skip": edges.numbers[0]}, **answers}
    later = [i for i in range(first + 1, edges.width) if not re.search(_NO_NODES, "".join(stems[i : i + 1]))]
    series = [i for i in later if i < len(stems) and stems[i] and stems.count(stems[i]) > 1]  # friend1, friend2
    alters, is_key = series or later, len(ego.unique()) == len(ego)
    if not (series or (is_key and later[1:])):
        return answers
    each = {"columns": [i + 1 for i in (first, *alters)]} if header else {"format": "adjacency_list"}
    lists: Answers = {"each row is a node and then its neighbors": each}
    are_named = pc.is_in(ego, pa.chunked_array(map(edges.column, alters[:20]))).true_count > 0.6 * len(ego)
    return lists | answers if header and is_key and are_named else answers | lists


def named_ends(header: list[str], short: bool = True) -> list[tuple[int, int]]:
    """Every pair of columns named as an edge's ends. Nodes have short names too, and `id3` makes `id2` no end."""
    names = list(map(key, header[:1000]))

    def called(pattern: str) -> list[int]:
        return [i for i, name in enumerate(names) if re.fullmatch(pattern, name) and name[:-1] + "3" not in names]

    long, brief = ([pair for a, b in ends for pair in product(called(a), called(b))] for ends in (_ENDS, _SHORT_ENDS))
    return long or (brief if short else [])


def are_default(names: list[str]) -> bool:
    """Whether these are a program's own labels, such as 0, 1, 2 or V1, V2, V3."""
    numbers = [re.sub("^[vx]", "", key(name)) for name in names]
    return any(numbers == [str(start + step) for step in range(len(names))] for start in (0, 1))


def column_index(column: int | str, header: list[str], width: int) -> int:
    if isinstance(column, int) and column > max(width, len(header)):
        raise InputError(f"there is no column {column}: the rows have {width}")
    if isinstance(column, str) and key(column) not in map(key, header):
        raise unknown("column", column, header)
    return column - 1 if isinstance(column, int) else list(map(key, header)).index(key(column))


def key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
