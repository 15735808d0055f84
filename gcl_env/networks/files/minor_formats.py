"""GDF, LGL and METIS, which take a few lines each."""

import csv
import io
import re
from dataclasses import replace

import numpy as np

from gcl_env.core.errors import InputError, shown
from gcl_env.networks.listing import Listing, as_weights, list_pairs
from gcl_env.networks.settings import Settings

_SPARE_LINES = 1_000
"""Room for comments and empty lines in a METIS file. Longer edge lists are not split to find out."""
_METIS_HEAD = re.compile(
    r"(?:%.*\n)*+[ \t]*(\d{1,9})[ \t]+(\d{1,12})(?:[ \t]+([01]{1,3})(?:[ \t]+(\d{1,3}))?)?[ \t]*\n"
)


def read_gdf(text: str, settings: Settings) -> Listing:
    """GUESS's format, which Gephi and Netvizz write: a table of nodes, and then one of edges."""
    quote = '"' if re.search(r'(?m)(^|,)\s*"', text) and not re.search(r"(?m)(^|,)\s*'", text) else "'"
    tables = []
    for block in [*re.split(r"(?im)^\s*(?:node|edge)def>", text)[1:3], "node1,node2"][:2]:
        try:
            header, *rows = filter(None, csv.reader(io.StringIO(block), quotechar=quote, skipinitialspace=True))
        except (csv.Error, ValueError) as error:
            raise InputError(f"it is not valid GDF: {error}") from None
        names = [name.strip().partition(" ")[0].lower() for name in header]
        tables.append([dict(zip(names, map(str.strip, row), strict=False)) for row in rows if any(map(str.strip, row))])
    nodes, edges = tables
    try:
        ends = [edge[end] for edge in edges for end in ("node1", "node2")]
        listing = list_pairs("GDF", [node["name"] for node in nodes], ends, directed=False)
    except KeyError as error:
        raise InputError(f"it is not valid GDF: a row has no {error}") from None
    labels = [node["label"] for node in nodes if node.get("label")]
    if len(set(labels)) == len(listing.labels) == len(nodes):
        listing = replace(listing, form="GDF, nodes by label", labels=labels)
    listing.dropped.append("any direction")
    return listing.weighed(as_weights(edge.get("weight") for edge in edges), settings.weight is False)


def may_be_lgl(top: str) -> bool:
    """`# name` lines, with rows of a name and perhaps a weight. One heading alone is more often a comment."""
    is_shaped = re.fullmatch(r"(?=#)(?:(?:# \S+|[^\s#,;]+(?: [-+.\deE]+)?|) *\n)*+.*", top)
    is_star = re.match(r"# \d+ *\n\d|# \S+ *\n[^\d\s#]\S* [-+.\d]", top)  # The heading is a name like those below.
    has_pairs = re.search(r"(?m)^[^#\s]\S*[ \t,;|]+\S", top)
    return bool(is_shaped and (is_star or not has_pairs or re.search(r"(?m)^[^#\s].*\n# ", top)))


def read_lgl(text: str, settings: Settings) -> Listing:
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
    return list_pairs("LGL", nodes, ends, directed=False).weighed(as_weights(weights), settings.weight is False)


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
    rows = [line.split()[first::step] for line in text[head.end() :].split("\n") if not line.startswith("%")]
    words = [word for row in rows for word in row]
    if len(words) != 2 * int(head[2]) or not all(word.isdecimal() and len(word) < 10 for word in words):
        return None
    sources, targets = np.arange(len(rows)).repeat(list(map(len, rows))), np.array(words, np.int64) - 1
    is_mirrored = np.array_equal(np.sort(sources * n + targets), np.sort(targets * n + sources))
    if not is_mirrored or np.any(sources == targets) or targets.min() < 0 or max(sources.max(), targets.max()) >= n:
        return None
    once = sources < targets
    return Listing("METIS", sources[once], targets[once], range(1, n + 1), ["weights"] * has_edge_weights)
