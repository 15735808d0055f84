"""Matrix Market, GDF, LGL and METIS, which take a few lines each."""

import csv
import io
import re
from dataclasses import replace

import numpy as np

from gcl_env.core.errors import InputError, shown
from gcl_env.networks.files.markup import list_records
from gcl_env.networks.listing import Listing, as_weights, list_matrix, list_pairs, list_two_mode
from gcl_env.networks.questions import TWO_MODE, Question, Settings

_SPARE_LINES = 1_000
"""Room for comments and empty lines in a METIS file. Longer edge lists are not split to find out."""
_METIS_HEAD = re.compile(
    r"(?:%.*\n)*+[ \t]*(\d{1,9})[ \t]+(\d{1,12})(?:[ \t]+([01]{1,3})(?:[ \t]+(\d{1,3}))?)?[ \t]*\n"
)
_SIZES_IN_COMMENT = re.compile(r"(?:%.*\n)*?(%+)[ \t]*\d+[ \t]+\d+[ \t]+(\d+)[ \t]*\n(?!%)")
_GDF_QUOTED = re.compile(r"""(?m)(?<![^,\n])[ \t]*(?:("(?:[^"]|"")*+")|'(.*?)'(?=[ \t]*(?:,|$)))""")
_GDF_NAMES = {"name": "id", "node1": "source", "node2": "target", "id": "own id"}


def read_matrix_market(text: str, settings: Settings) -> Listing:
    from scipy.io import mminfo, mmread

    # Network Repository may write the banner with one percent sign, and the sizes with one too.
    text = re.sub(r"\A\s*%+MatrixMarket", "%%MatrixMarket", text, count=1, flags=re.IGNORECASE)
    sizes = _SIZES_IN_COMMENT.match(text)
    if sizes and text[sizes.end() :].strip().count("\n") + 1 == int(sizes[2]):
        text = text[: sizes.start(1)] + text[sizes.end(1) :].lstrip()
    content = text.encode() + b"\n"
    try:
        _, _, entries, _, field, _ = mminfo(io.BytesIO(content))
        if entries > len(content):  # SciPy would set memory aside for them all.
            raise ValueError(f"it announces {entries:,} entries, and is too short to hold them")
        matrix = mmread(io.BytesIO(content))
        matrix = matrix.astype(bool) if field == "pattern" else matrix
    except (ValueError, OverflowError, RuntimeError) as error:
        raise InputError(f"it is not valid Matrix Market ({error})") from None
    if settings.format == "two_mode":
        return list_two_mode(matrix, "two-mode Matrix Market")
    if matrix.shape[0] != matrix.shape[1]:
        raise Question(f"an adjacency matrix must be square, but this one's shape is {matrix.shape}", TWO_MODE)
    return list_matrix(matrix, "Matrix Market", range(1, matrix.shape[0] + 1))


def read_gdf(text: str, settings: Settings) -> Listing:
    """GUESS's format, which Gephi and Netvizz write: a table of nodes, and then one of edges."""
    tables = []
    for block in [*re.split(r"(?im)^[ \t]*(?:node|edge)def>", text)[1:3], "node1,node2"][:2]:
        quote = '"' if '"' in block else "'"
        if quote == '"' and "'" in block:  # Gephi uses both kinds of quote in one row.
            block = _GDF_QUOTED.sub(lambda cell: cell[1] or '"{}"'.format(cell[2].replace('"', '""')), block)
        try:
            header, *rows = filter(None, csv.reader(io.StringIO(block), quotechar=quote, skipinitialspace=True))
        except (csv.Error, ValueError) as error:
            raise InputError(f"it is not valid GDF: {error}") from None
        names = [_GDF_NAMES.get(name := each.strip().partition(" ")[0].lower(), name) for each in header]
        defaults = (re.findall(r"(?i) default (\S+)", each) for each in header)
        usual = {name: found[0] for name, found in zip(names, defaults, strict=True) if found}
        cells = (zip(names, map(str.strip, row), strict=False) for row in rows)
        tables.append([usual | record for row in cells if (record := {name: cell for name, cell in row if cell})])
    return list_records("GDF", tables[0], tables[1], None, settings)


def may_be_lgl(top: str) -> bool:
    """`# name` lines, with rows of a name and perhaps a weight. One heading alone is more often a comment."""
    is_shaped = re.fullmatch(r"(?=#)(?:(?:# \S+|[^\s#,;]+(?: [-+.\deE]+)?|) *\n)*+.*", top)
    is_star = re.match(r"# \d+ *\n\d|# \S+ *\n[^\d\s#]\S* [-+.\d]", top)  # The heading is a name like those below.
    has_pairs = re.search(r"(?m)^[^#\s]\S*[ \t,;|]+\S", top)
    return bool(is_shaped and (is_star or not has_pairs or re.search(r"(?m)^[^#\s].*\n# ", top)))


def read_lgl(text: str) -> Listing:
    """A line `# name`, and below it one for each neighbor, with an optional weight."""
    nodes: list[str] = []
    ends, weights = [], []
    for line in filter(str.strip, text.split("\n")):
        words = line.replace("#", " # ", line.lstrip().startswith("#")).split()
        if len(words) > 2 or words == ["#"] or (words[0] != "#" and not nodes):
            raise InputError(f"the line {shown(line)} is not valid LGL")
        if words[0] == "#":
            nodes.append(words[1])
        else:
            ends += [nodes[-1], words[0]]
            weights.append(words[1] if words[1:] else None)
    return replace(list_pairs("LGL", nodes, ends, directed=None), weights=as_weights(weights))


def find_metis(text: str) -> Listing | None:
    """METIS has no mark. Its first line counts nodes and edges, and line i lists the neighbors of node i."""
    head = _METIS_HEAD.match(text)
    if not head or not int(head[2]):
        return None
    n, lines = int(head[1]), text.count("\n", head.end())
    if not 0 < n <= lines + 1 <= n + _SPARE_LINES:
        return None
    has_size, has_weights, has_edge_weights = map(int, (head[3] or "").zfill(3))
    first, step = has_size + has_weights * int(head[4] or 1), 1 + has_edge_weights
    rows = [line.split()[first:] for line in text[head.end() :].split("\n") if not line.startswith("%")]
    words = [word for row in rows for word in row[: len(row) - len(row) % step : step]]
    if len(words) != 2 * int(head[2]) or not all(word.isdecimal() and len(word) < 10 for word in words):
        return None
    sources, targets = (
        np.arange(len(rows)).repeat([len(row) // step for row in rows]),
        np.array(words, np.int64) - 1,
    )
    is_mirrored = np.array_equal(np.sort(sources * n + targets), np.sort(targets * n + sources))
    if not is_mirrored or np.any(sources == targets) or targets.min() < 0 or max(sources.max(), targets.max()) >= n:
        return None
    once, weights = sources < targets, [word for row in rows for word in row[1::2]] if has_edge_weights else []
    kept = as_weights([weight for weight, is_kept in zip(weights, once, strict=False) if is_kept])
    return Listing("METIS", sources[once], targets[once], range(1, n + 1), False, kept)
