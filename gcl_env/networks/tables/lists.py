"""Edge lists and adjacency lists: SNAP's, KONECT's and networkx's, and as Gephi, R, pandas and Excel save them."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcl_env.core.errors import InputError, counted
from gcl_env.core.kernels.arrays import Floats
from gcl_env.networks.listing import WEIGHT_WORDS, Listing, first_weights, two_sides
from gcl_env.networks.questions import HEADER_OR_NOT, MATRIX, Answers, Question, Settings
from gcl_env.networks.tables.ends import are_certain, readings
from gcl_env.networks.tables.header import TIME, WEIGHT, column_index, named_ends, split_header
from gcl_env.networks.tables.node_names import number_nodes
from gcl_env.networks.tables.rows import GAP, NUMBER, UNIX_TIME, Rows, are_default, as_numbers, key, matching

KONECT = re.compile(r"\s*% *(?P<kind>sym|asym|bip)\b(?P<weights>.*)(\n% *\d+ +(?P<left>\d+) +(?P<right>\d+) *\n)?")
_NO_WEIGHT = f"{TIME}|^(id|step|key|index|edgeid|label|unnamed0|reciprocated|mutual|directed)$"
_NEGATIVE = f"(?i)^(−|{'|'.join(word for word, weight in WEIGHT_WORDS.items() if weight < 0)})"


def read_edge_list(table: Rows, settings: Settings) -> Listing:
    header, rows = split_header(table, settings)
    if rows.width < 2:
        raise InputError(f"{rows.place(0)} does not name two nodes, parted by a tab, comma, semicolon, bar or space")
    columns = [column_index(column, header, rows.width) for column in settings.columns or []]
    listing = _edges(header, rows, columns or _ends(header, rows, settings), settings)
    if (above := len(table) - len(rows) - 1) > 0:
        listing.dropped.append(f"{counted(above, 'line')} above the header")
    return listing


def _ends(header: list[str], rows: Rows, settings: Settings) -> list[int]:
    """The two columns that are named as ends, or else the only two that can be. Otherwise it asks."""
    doubt = "it is not certain which columns, if any, hold the ends of edges. The options columns and format say so"
    has_row_numbers = header[:1] == [""] != header[1:2] and rows.width > 2 and rows.row(0)[0].isdigit()
    named, first = named_ends(header), int(has_row_numbers)
    has_attributes = rows.line(0).endswith("}")
    weight = column_index(settings.weight, header, rows.width) if settings.weight and not has_attributes else None
    columns = [column for column in range(first, rows.width) if column != weight]
    if (is_odd := rows.widths > len(header) if header else (rows.widths != rows.width) & (rows.widths > 1)).any():
        shorter = "the header" if header else rows.place(is_odd.argmax())
        doubt = f"{rows.place(rows.widths.argmax())} has more cells than {shorter}. A name may lack its quotes"
    elif len(named) == 1 and not (key(header[named[0][0]]) == "from" and min(named[0]) > first + 1):  # Or dates.
        return list(named[0])
    elif len(columns) in (2, 3):
        has_names, third = not are_default(header[first:]), rows.column(columns[2]) if columns[2:] else None
        if (settings.format and third is None) or are_certain(has_names, *rows.encoded(columns[:2]), third):
            return columns[:2]
    if MATRIX.keys() <= (answers := readings(header, rows)).keys():
        doubt = "it may be a matrix, but that is not certain. Label its rows and columns alike, and remove any totals"
    raise Question(doubt, answers)


def _edges(
    header: list[str], rows: Rows, columns: list[int], settings: Settings, n: tuple[int, int] = (0, 0)
) -> Listing:
    """An edge from the first column of nodes to each of the others. `n` has the declared nodes of each side."""
    (values, ends), is_two_mode = rows.encoded(columns), settings.format == "two_mode"
    if len(columns) == 2 and not (settings.lone_nodes or settings.missing) and (gap := values.index("").as_py()) >= 0:
        row = np.any(ends == gap, axis=0).argmax()
        answers: Answers = {"it is a title": {"skip": int(rows.numbers[0])}} if row == 0 and not header else {}
        answers["a row with one name is a node without an edge"] = {"lone_nodes": True}
        raise Question(f"{rows.place(row)} does not name two nodes", answers)
    sides = [rows.encoded(columns[:1]), rows.encoded(columns[1:])] if is_two_mode else [(values, ends)]
    numbered = [
        number_nodes(*side, settings, lambda i: rows.place(i % len(rows)), n[k]) for k, side in enumerate(sides)
    ]
    (sources, lefts), (targets, labels) = numbered[0], numbered[-1]
    sources, targets = sources[0], targets if is_two_mode else targets[1:]
    if columns[2:] and not settings.missing and labels[:1] in ([0], [-1]) and (is_two_mode or 0 not in sources):
        answers = {f"{labels[0]} is no node": {"missing": str(labels[0])}, f"{labels[0]} is a node": {"missing": "NA"}}
        raise Question(f"{labels[0]} has no row of its own, and may stand for no answer", answers)
    if is_two_mode:
        targets, labels = targets + len(lefts) * (targets >= 0), two_sides(lefts, labels)

    names = [repr(name) if name else str(number) for number, name in enumerate([*header, *[""] * rows.width], 1)]
    form = f"edge list, {'' if header else 'no header, '}columns {' and '.join(names[i] for i in columns)}"
    column, weights, offers = _weights(header, rows, columns, settings)
    form += "" if column is None else f", weights in column {names[column]}"
    dropped = [f"column {names[i]}" for i in range(rows.width)[:20] if i not in (*columns, column)]
    dropped += ["further columns"] * (rows.width > 20) + ["attributes"] * bool(re.search(r"\{'.*\}$", rows.line(0)))
    is_edge, copies = (sources >= 0) & (targets >= 0), (len(targets), 1)
    weights = None if weights is None else np.tile(weights, copies)[is_edge]
    return Listing(form, np.tile(sources, copies)[is_edge], targets[is_edge], labels, None, weights, dropped, offers)


def _weights(
    header: list[str], rows: Rows, ends: list[int], settings: Settings
) -> tuple[int | None, Floats | None, Answers]:
    """The column that is named as weights, or else the only one of numbers. It asks if that decides what is a tie."""
    if settings.weight is not False and rows.line(0).endswith("}"):  # networkx ends each line with a dict.
        lines, by_attribute = rows.lines.take(rows.numbers - 1), {}
        for name in [str(settings.weight)] if settings.weight else ["weight", "sign"]:
            found = pc.extract_regex(lines, rf"(?i)'{re.escape(name)}': (?:np\.\w+\()?'?(?P<weight>[^,)}}']*)")
            if found.null_count < len(found):
                by_attribute[name] = as_numbers(pc.struct_field(found, 0).fill_null("1"))
        if by_attribute:
            return None, first_weights(by_attribute), {}
    if settings.weight:
        cells = rows.column(column := column_index(settings.weight, header, rows.width))
        return column, np.where(matching(cells, GAP), 0, as_numbers(cells)), {}
    names = {i: key("".join(header[i : i + 1])) for i in range(rows.width)[:100] if i not in ends}
    others = [i for i in names if (names[i] or i > min(ends)) and not re.search(_NO_WEIGHT, names[i])]
    others = [] if settings.weight is False or ends[2:] else others
    if "weight" in names.values():  # Only a negative number can then make another column matter.
        others = [i for i in others if names[i] == "weight" or matching(rows.column(i), _NEGATIVE).any()]
    numbers = {i: as_numbers(rows.column(i)) for i in others if not matching(rows[:1].column(i), UNIX_TIME)[0]}
    usable = [i for i, each in numbers.items() if not np.isnan(each).all()]
    named = [i for i in numbers if re.search(WEIGHT, names[i])]
    named = [i for i in named if i in usable or not matching(rows.column(i), GAP).all()]  # Text there is asked about.
    named = sorted(named, key=lambda i: names[i] != "weight")[:1]
    numbers = {i: each for i, each in numbers.items() if i in usable or i in named}
    chosen = named[0] if named else next(iter(numbers)) if len(numbers) == 1 else None
    offers: Answers = {f"column {i + 1} holds weights, where 0 or a gap is no edge": {"weight": i + 1} for i in usable}
    for i, each in numbers.items():
        is_flag = not header and rows.width == 3 and np.abs(each).max() == 1 and np.any(np.diff(each) < 0)  # No clock.
        is_odd = ((each == 0) & (not named and not is_flag)) | ((each < 0) & (i != chosen))
        if (is_odd := np.isnan(each) | (not each.any()) if i in named else is_odd).any():
            doubt = f"{rows.place(is_odd.argmax())} has no positive number in column {i + 1}, perhaps a weight"
            raise Question(doubt, offers | {"every row is an edge": {"weight": False}})
    return chosen, None if chosen is None else numbers[chosen], {} if named else offers


def read_konect(rows: Rows, head: re.Match[str], settings: Settings) -> Listing:
    """The first line says what the columns mean, and the second may count the nodes."""
    form, name = ("two_mode", "bipartite KONECT edge list") if head["kind"] == "bip" else (None, "KONECT edge list")
    header = ["", "", "" if "unweighted" in head["weights"] else "weight", "time"]
    may_remove = re.search(r"\b(dynamic|unweighted|positive)\b", head["weights"]) and settings.weight is not False
    has_removals = may_remove and rows.column(2).index("-1").as_py() >= 0  # Elsewhere -1 is a negative tie.
    known = settings._replace(format=form, missing=None, weight=False if has_removals else settings.weight)
    listing = _edges(header, rows, [0, 1], known, (int(head["left"] or 0), int(head["right"] or 0)))
    listing = replace(listing, form=name, directed=head["kind"] == "asym")
    if not has_removals:
        return listing
    rows, ends = rows[rows.widths > 1], np.array([listing.sources, listing.targets], np.int64)
    source, target = ends if listing.directed else np.sort(ends, axis=0)
    latest_first = np.argsort(as_numbers(rows.column(3)), kind="stable")[::-1]
    last = latest_first[np.unique((source << 32 | target)[latest_first], return_index=True)[1]]
    is_gone = ~np.isin(np.arange(len(rows)), last) | matching(rows.column(2), "^-1$")
    return listing.without(is_gone, "earlier event or removal")


def read_adjacency_list(rows: Rows, settings: Settings) -> Listing:
    """Each row is a node, and then its neighbors."""
    first, later = rows.row(0), rows.cells[rows.ends[0] :]
    is_count = len(first) <= 2 and first[:1] == [str(len(rows) - 1)]
    are_strangers = len(first) > 1 and not pc.is_in(later, pa.array(first, later.type)).true_count
    if settings.header is None and len(rows) > 1 and (is_count or (are_strangers and not re.match(NUMBER, first[0]))):
        raise Question(f"{rows.place(0)} may be a header or a count", HEADER_OR_NOT)
    rows = rows[1:] if settings.header else rows
    owner = np.arange(len(rows)).repeat(rows.widths)
    column = np.arange(len(owner)) - (np.cumsum(rows.widths) - rows.widths)[owner]
    cells = rows.cells.take(rows.starts[owner] + column).dictionary_encode()
    nodes, labels = number_nodes(cells.dictionary, cells.indices.to_numpy(), settings, lambda i: rows.place(owner[i]))
    heads = nodes[np.arange(len(cells)) - column]
    is_edge = (column > 0) & (nodes >= 0) & (heads >= 0)
    return Listing("adjacency list", heads[is_edge], nodes[is_edge], labels)
