"""Which row of a table is its header, and what its names say about the columns."""

import re
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcl_env.core.errors import InputError, unknown
from gcl_env.networks.questions import HEADER_OR_NOT, Answers, Question, Settings
from gcl_env.networks.tables.rows import GAP, NUMBER, SAMPLE_ROWS, Rows, are_default, key, matching

WEIGHT = r"^(edge|tie|link)?(weights?|ties?|value|strength|count|freq(uency)?|sign|w)$"
TIME = r"^(time|date)|(time|stamp|(?<!candi)date)$|^(ts?|start|end|stop|onset|terminus|years?|month|week|day|wave)$"
_ID = "(node|vertex)?(id|name|col)?"
_ENDS = [
    (f"(source|from|src|send|sender|ego){_ID}", f"(target|to|dst|dest|destination|receiver?|alter){_ID}"),
    ("(node|vertex|id)[1a]", "(node|vertex|id)[2b]"),
]
_SHORT_ENDS = [("u", "v"), ("i", "j"), ("tail", "head"), ("user1", "user2"), (f"(person|user){_ID}", f"friend{_ID}")]
"""Nodes may have such names too, so they mark no header below a title."""


def split_header(rows: Rows, settings: Settings) -> tuple[list[str], Rows]:
    """The names of the columns, if any, and the rows below them. Whatever stands above them is a title."""
    wanted = {key(column) for column in settings.columns or [] if isinstance(column, str)}
    starts = map(rows.row, range(min(len(rows), SAMPLE_ROWS)))
    marks = (wanted <= set(map(key, row)) if wanted else named_ends(row, short=False) for row in starts)
    top = next((row for row, is_marked in enumerate(marks) if is_marked), 0)
    header, body = rows.row(top, whole=True), rows[top + 1 :]
    ends = [header[column] for pair in named_ends(header, short=False) for column in pair]
    if settings.header is None and (_occur(ends, body) or _occur(ends, rows[:top])):
        raise Question(f"{rows.place(top)} looks like a header, but its names occur again", HEADER_OR_NOT)
    if not (bool(wanted or ends or _starts_with_header(rows)) if settings.header is None else settings.header):
        return [], rows
    if len(body) == 0:
        raise InputError("it holds a header and no edges")
    # R's write.table has no name for its column of row names.
    is_from_r = any(header[:1]) and body.width == len(header) + 1 and body.line(0)[0] == '"'
    return ["", *header] if is_from_r and len(body.column(0).unique()) == len(body) else header, body


def _starts_with_header(rows: Rows) -> bool:
    """A header differs in kind from the cells below it, and an edge's names recur. It asks unless one alone holds."""
    first, rest = rows.row(0)[:20], rows[1:]
    counts = re.fullmatch(rf"(?:(\d+) (?:\1 )?)?({len(rest)}|{len(rest) / 2:.15g})", " ".join(first))
    if len(rest) and counts and (not counts[1] or len(rest.encoded([0, 1])[0]) <= int(counts[1])):
        answers: Answers = {"it holds counts": {"skip": int(rows.numbers[0])}, "it is an edge": {"header": False}}
        raise Question(f"{rows.place(0)} may count the nodes and edges", answers)
    if len(first) < 2 or len(rest) == 0 or rows.line(0).endswith("}"):
        return False
    words = [cell if not re.match(f"{NUMBER}|{GAP}", cell) else "" for cell in first]
    is_word, below = np.array(words) != "", map(rest[:SAMPLE_ROWS].column, range(len(first)))
    is_over_numbers = np.array([matching(cells, f"{NUMBER}|{GAP}").all() for cells in below])
    is_header = np.any(is_word & is_over_numbers & (np.arange(len(first)) < rest.width)) or first[0] == ""
    is_header |= np.sum(~is_word & ~is_over_numbers) > 1 or bool(named_ends(first))
    is_header |= are_default(first) and first[0] != "1" and (is_word.any() or rows.numbers[0] == 1)  # pandas' 0,1
    is_edge = first[0] != "" and ((~is_word & is_over_numbers)[:2].all() or _occur([*filter(None, words[:3])], rest))
    if is_header == is_edge:
        raise Question(f"{rows.place(0)} may be a header, or an edge", HEADER_OR_NOT)
    return bool(is_header)


def _occur(names: list[str], rows: Rows) -> bool:
    columns = map(rows.column, range(min(rows.width, 3) if names else 0))
    return any(pc.is_in(cells, pa.array(names, cells.type)).true_count for cells in columns)


def named_ends(header: list[str], short: bool = True) -> list[tuple[int, int]]:
    """Every pair of columns named as an edge's ends. `id3` makes `id2` no end."""
    names = list(map(key, header[:1000]))

    def called(pattern: str) -> list[int]:
        return [i for i, name in enumerate(names) if re.fullmatch(pattern, name) and name[:-1] + "3" not in names]

    long, brief = ([pair for a, b in ends for pair in product(called(a), called(b))] for ends in (_ENDS, _SHORT_ENDS))
    return long or (brief if short else [])


def column_index(column: int | str, header: list[str], width: int) -> int:
    if isinstance(column, int) and column > max(width, len(header)):
        raise InputError(f"there is no column {column}: the rows have {width}")
    if isinstance(column, str) and key(column) not in map(key, header):
        raise unknown("column", column, header)
    return column - 1 if isinstance(column, int) else list(map(key, header)).index(key(column))
