"""Pajek's networks (.net) and projects (.paj). networkx's reader merges namesakes, and misreads lists and relations."""

import re
from array import array
from dataclasses import replace

import numpy as np

from gcl_env.core.errors import InputError, shown
from gcl_env.networks.graph import check_node_count
from gcl_env.networks.listing import Listing
from gcl_env.networks.questions import Settings, chosen_part

_VERTICES = re.compile(r"(?im)^[ \t]*\*vertices[ \t]+(\d+)(?:[ \t]+(\d+))?.*")
_ATTRIBUTES = r"(?im)^[ \t]*\*(?:partition|vector|permutation|cluster|hierarchy)"
_HEADING = r'(?m)^[ \t]*\*(\w+)[ \t]*(?:(?::[ \t]*(\d+)[ \t]*"?|")([^"\n]*))?.*'


def read_pajek(text: str, settings: Settings) -> Listing:
    """A project holds several networks, and a network may hold several relations. `part=all` merges the relations."""
    pieces = re.split(r"(?im)^[ \t]*\*network\b(.*)", text)
    bodies = [re.split(_ATTRIBUTES, body, maxsplit=1)[0] for body in pieces[::2]]
    found = [(name.strip(), _VERTICES.search(body)) for name, body in zip(["", *pieces[1::2]], bodies, strict=True)]
    networks, parts = [(name, *_network(head)) for name, head in found if head], []
    for name, listing, relation, titles in networks:
        # Lines may carry the numbers of relations that no heading declares. Those are one network unless chosen.
        numbers, prefix = np.unique(relation).tolist(), f"{name}: " if networks[1:] else ""
        if numbers[1:] and settings.part != "all" and (titles or settings.part in list(map(str, numbers))):
            parts += [(f"{prefix}{titles.get(each) or each}", listing, relation != each) for each in numbers]
        else:
            notes = [f"The file's {len(numbers)} relations were merged: choose one with part."] * (len(numbers) > 1)
            parts.append(("all" if settings.part == "all" else name, replace(listing, notes=notes), relation < 0))
    _, listing, is_other = parts[chosen_part([part[0] for part in parts], "networks or relations", settings)]
    return listing.without(is_other, "other relation's line")


def _network(head: re.Match[str]) -> tuple[Listing, np.ndarray, dict[int, str]]:
    """All the lines, the number of each one's relation, and the titles of the declared relations."""
    check_node_count(n := int(head[1]))
    first_mode = int(head[2] or 0) % n  # In a two-mode network, the vertices of the first kind are a matrix's rows.
    vertices, *sections = re.split(_HEADING, head.string[head.end() :])
    listed = re.findall(r'(?m)^[ \t]*(\d+)[ \t]+(?:"(.*?)"|(\S+))', vertices)
    if len(names := {int(number): quoted or bare for number, quoted, bare in listed}) < len(listed):
        raise InputError("it is not valid Pajek: a vertex is listed twice, as if the heading *Edges were missing")
    lines, titles, directed = array("d"), dict[int, str](), False
    for kind, number, title, body in zip(*[iter(sections)] * 4, strict=True):
        if (kind := kind.lower()) not in ("edges", "arcs", "edgeslist", "arcslist", "matrix"):
            raise InputError(f"it is not valid Pajek: *{kind} is no section of one network")
        # A titled section or a further matrix is another relation, even without a number.
        relation, start = int(number or (max(titles, default=0) + 1 if title or kind == "matrix" else 0)), len(lines)
        titles |= {relation: (title or "").strip() or titles.get(relation, "")} if relation else {}
        rows = (row for row in map(str.split, body.split("\n")) if row and row[0][0] not in "%#")
        words = ["*matrix"]
        try:
            if kind == "matrix":  # A long row may go on over several lines.
                matrix = np.fromiter((word for row in rows for word in row), float).reshape(
                    first_mode or n, n - first_mode
                )
                row, column = matrix.nonzero()
                lines.extend(
                    np.c_[np.full(len(row), relation), row + 1, first_mode + column + 1, matrix[row, column]].flat
                )
            for words in rows:
                own = int(words.pop(0)[:-1]) if words[0][-1] == ":" else relation  # `2:` names the line's relation.
                is_weighted = kind in ("edges", "arcs") and words[2:] and words[2][0] in "0123456789+-."
                weight = float(words[2].replace(",", ".")) if is_weighted else np.nan
                for target in words[1:] if kind.endswith("list") else (words[1],):
                    lines.extend((own, int(words[0]), int(target), weight))
        except (ValueError, IndexError, OverflowError):
            raise InputError(
                f"it is not valid Pajek: {shown(' '.join(words))} has too few numbers, or too many"
            ) from None
        directed |= len(lines) > start and not kind.startswith("edges")
    table = np.reshape(lines, (-1, 4)).T
    if strangers := [*table[1:3][(table[1:3] < 1) | (table[1:3] > n)][:1], *(i for i in names if not 1 <= i <= n)]:
        raise InputError(f"it is not valid Pajek: it names vertex {strangers[0]:.0f}, but they are numbered 1 to {n}")
    (sources, targets), is_named = table[1:3].astype(np.int32) - 1, len(set(names.values())) == n
    labels = [names[number] for number in range(1, n + 1)] if is_named else range(1, n + 1)
    weights = None if np.isnan(table[3]).all() else np.where(np.isnan(table[3]), 1, table[3])
    form = f"Pajek, nodes by {'name' if is_named else 'number'}"
    return Listing(form, sources, targets, labels, directed, weights), table[0].astype(int), titles
