"""When it is certain which columns hold the ends of edges, and which readings are offered otherwise."""

import re
from itertools import combinations

import numpy as np
import pyarrow as pa

from gcl_env.core.kernels.arrays import Ints
from gcl_env.networks.questions import MATRIX, TWO_MODE, Answers
from gcl_env.networks.tables.header import TIME, WEIGHT, named_ends
from gcl_env.networks.tables.rows import GAP, NUMBER, SAMPLE_ROWS, UNIX_TIME, Rows, as_numbers, key, matching

_NO_NODES = f"{WEIGHT}|{TIME}|^(age|sex|gender|grade|degree|size|score|rating|type|layer|index|edgeid)$"
_MAX_ROWS, _MAX_COLUMNS, _MAX_PAIRS = 5_000, 200, 6


def are_certain(has_names: bool, values: pa.Array, ends: Ints, third: pa.Array | None) -> bool:
    """Whether two columns that are not named as ends, and perhaps a third of numbers, can only be edges.

    They are in doubt if they hold numbers under a header, may each count their own nodes, or may be a table of nodes.
    """
    left, right = (np.bincount(column, minlength=len(values)) > 0 for column in ends)
    shared, has_row_per_node = np.sum(left & right), left.sum() == ends.shape[1]
    ids, weights = as_numbers(values), as_numbers(values[:0] if third is None else third)
    if np.isnan(weights).any() or (not shared and (has_names or (has_row_per_node and ends.shape[1] > 2))):
        return False  # It may be a table of nodes, such as `name,class`.
    if np.isnan(ids).any() and not matching(values.filter(np.isnan(ids)), GAP).all():
        return bool(shared or np.isnan(ids).all())
    # Numbers may be users and films, each counted from 0 or 1.
    (low, high), loops = np.array([(ids[side].min(), ids[side].max()) for side in (left, right)]).T, np.equal(*ends)
    is_gapless = np.array_equal(high - low + 1, [left.sum(), right.sum()]) and 4 <= 2 * high.min() <= high.max()
    is_apart = loops.any() and low.min() <= 1 and (high[0] != high[1] or ids[ends[0][loops]].min() <= 1)
    has_groups = has_row_per_node and right.sum() < left.sum() > 4  # As in `node community`.
    if has_names or is_apart or has_groups or (is_gapless and low.max() <= 1):
        return False
    if third is None or np.any(weights != weights.round()):
        return True
    # Whole numbers could be nodes, as in `time node node`, unless they are signs, Unix times or a few small counts.
    is_simple = not loops.any() and np.diff(np.sort(ends[0].astype(np.int64) << 32 | ends[1])).all()
    are_counts = is_simple and weights.min() <= 1 and len(np.unique(weights)) < shared
    is_no_node = are_counts or np.abs(weights).max() <= 1 or matching(third, UNIX_TIME).all()
    return bool(shared and not has_row_per_node and is_no_node)


def readings(header: list[str], rows: Rows) -> Answers:
    """What a doubtful table may mean, judging by a sample of its rows."""
    is_uneven = (rows.ends - rows.starts != rows.ends[-1] - rows.starts[-1]) | (rows.widths < 2)
    sample = rows[:: 1 + len(rows) // _MAX_ROWS]
    cells = [sample.column(column).to_pylist() for column in range(min(rows.width, _MAX_COLUMNS))]
    if is_uneven[0] and not (header or re.match(NUMBER, cells[0][0]) or any(cells[0][0] in each[1:] for each in cells)):
        return {"a title stands above the table": {"skip": int(rows.numbers[max(is_uneven.argmin() - 1, 0)])}}
    names = [key(name).rstrip("0123456789") for name in header] + [""] * len(cells)
    values = [{cell.removesuffix(".0") for cell in set(column) if not re.match(GAP, cell)} for column in cells]
    nodes = {i: each for i, each in enumerate(values) if _may_hold_nodes(names[i], each, is_wide=rows.width > 3)}

    # A matrix has its rows' names above it, many zeros, or as many columns as rows.
    entries, answers = as_numbers(rows[:SAMPLE_ROWS].block(1, rows.width)), Answers()
    zeros, is_binary = np.mean(entries == 0), np.isin(entries[~np.isnan(entries)], (0, 1)).all() and 1 in entries
    is_sparse, is_square = rows.width > 2 and (is_binary or zeros > 0.5), abs(rows.width - len(rows)) < 2
    is_full = rows.width > 3 and not np.isnan(entries).any()
    if any(name in values[0] and not re.match(NUMBER, name) for name in header):
        answers |= MATRIX
    elif is_sparse or (is_full and (zeros >= 0.2 or (is_square and len(rows) > 5))):
        answers |= MATRIX | TWO_MODE

    # A survey has a column with one row for each node, and further ones that name some of them.
    ego = next((i for i in nodes if len(nodes[i]) == len(sample)), len(cells))
    alters = [i for i in nodes if i > ego and nodes[i] & nodes[ego]]
    stems = [[i for i in nodes if names[i] == names[alter] and i > ego] for alter in alters if names[alter]]
    if not header and not is_sparse and (is_uneven.any() or (ego == 0 and alters[1:])):
        answers["each row is a node and then its neighbors"] = {"format": "adjacency_list"}
    for series in [each for each in stems if each[1:]] or [alters] * bool(header and alters[1:]):  # friend1, friend2
        columns = [column + 1 for column in (ego, *series)]
        answers[f"column {columns[0]} holds a node, and {columns[1:]} its neighbors"] = {"columns": columns}

    # The ends of edges share nodes, or stand side by side and are written alike.
    usable, shared = [] if is_sparse and rows.width > 3 else list(nodes)[:30], {}
    kinds = {i: [all(re.match(kind, each) for each in nodes[i]) for kind in (NUMBER, UNIX_TIME)] for i in usable}
    for a, b in combinations(usable, 2):
        count, are_alike = len(nodes[a] & nodes[b]), kinds[a] == kinds[b] or (rows.width == 2 and ego != a)
        are_varied = rows.width < 4 or min(len(nodes[a]), len(nodes[b])) > 1
        is_pair = are_varied if count else are_alike and (b == a + 1 or rows.width == 3)
        are_entries = is_sparse and len(nodes[a] | nodes[b]) <= 2
        if is_pair and not are_entries and not any({a, b} < set(series) for series in stems):
            shared[a, b] = count
    for a, b in dict.fromkeys([*named_ends(header), *sorted(shared, key=lambda pair: -shared[pair])[:_MAX_PAIRS]]):
        answers[case := f"each row is an edge from column {a + 1} to {b + 1}"] = {"columns": [a + 1, b + 1]}
        if [a, b] == usable[:2] and shared.get((a, b)) and kinds[a][0] and ego != a:
            answers[f"{case}, which hold two kinds of node"] = answers[case] | {"format": "two_mode"}
    return answers


def _may_hold_nodes(name: str, values: set[str], is_wide: bool) -> bool:
    """Fractions are no nodes. Among many columns, neither are flags."""
    is_flag = is_wide and {value.lower() for value in values} in ({"0", "1"}, {"0"}, {"yes", "no"}, {"true", "false"})
    has_fractions = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]0*", value) for value in values)
    return bool(values) and not (is_flag or has_fractions or re.search(_NO_NODES, name))
