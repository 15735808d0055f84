"""UCINET's DL files: matrices, edge lists and node lists, of one or two modes. Labels match in any letter case."""

import re
from typing import Any

import numpy as np

from gcl_env.core.errors import InputError
from gcl_env.networks.graph import check_node_count
from gcl_env.networks.listing import Listing, list_matrix, list_two_mode
from gcl_env.networks.questions import MATRIX, TWO_MODE, Question, Settings, chosen_part

_LABELS = re.compile(r"(?im)\b(row |col(?:umn)? |level |matrix |)labels[ \t]*:")
_EMBEDDED = r"(?i)\b(row|col\w*|)\s*labels\s*=?\s*embedded:?"
_KEYWORD = r"(?i)\b(n[rcm]?|nrel|format|diagonal)(?:\s*=\s*| +)(\w+)"
_FORMATS = {"fm": "fullmatrix", "el1": "edgelist1", "el2": "edgelist2", "nl1": "nodelist1", "nl2": "nodelist2"}
_MISSING = 1e37  # UCINET writes a missing value as a number above this.


def read_dl(text: str, settings: Settings) -> Listing:
    try:
        head, data = re.split(r"(?i)\bdata\s*:", text, maxsplit=1)
        return _read(head, data, settings)
    except InputError:
        raise
    except (ValueError, KeyError, IndexError, OverflowError):
        raise InputError("it is not valid UCINET DL: its data do not fit its sizes, labels and format") from None


def _read(head: str, data: str, settings: Settings) -> Listing:
    embedded = {side[:3].lower() for side in re.findall(_EMBEDDED, head)}
    head = re.sub(_EMBEDDED, "", head)
    said = dict(re.findall(_KEYWORD, _LABELS.split(head)[0].lower()) + re.findall(r"(\w+)\s*=\s*(\w+)", head.lower()))
    _, *pieces = _LABELS.split(re.sub(r"(?i)\w+\s*=\s*\w+|diagonal +(ab|pre)sent", "", head))
    names = {side[:3].lower(): _words(block) for side, block in zip(pieces[::2], pieces[1::2], strict=True)}
    form = _FORMATS.get(said.get("format", "fm"), said.get("format", ""))
    if form not in _FORMATS.values() or (form == "fullmatrix" and re.search(r"(?i)diagonal\s*=?\s*absent", head)):
        raise InputError(
            "it is UCINET DL of a kind that is not read: have UCINET export it as a full matrix with its diagonal"
        )
    shape = [int(said.get(key) or said["n"]) for key in ("nr", "nc")]
    check_node_count(max(shape))
    sides = [names.get(side, names.get("", [])) for side in ("row", "col")]
    blocks = re.split(r"(?m)^[ \t]*![ \t]*$", data.rstrip().removesuffix("!"))
    count = max(min(int(said.get("nm", said.get("nrel", 1))), len(data)), len(blocks))
    levels = names.get("lev") or names.get("mat") or []
    level = chosen_part(levels if len(levels) == count else [""] * count, "networks", settings)
    if "list" in form:
        matrix = _listed(blocks[level], form, shape, sides, bool(embedded), settings.weight is False)
    else:
        words = np.array(_words(" ".join(blocks)), object).reshape(count, -1)[level]
        top, left = bool(embedded & {"", "col"}), bool(embedded & {"", "row"})
        body = words[top * shape[1] :].reshape(shape[0], left + shape[1])
        sides = [list(body[:, 0]) if left else sides[0], list(words[: shape[1]]) if top else sides[1]]
        matrix = np.where((entries := body[:, left:].astype(float)) > _MISSING, 0, entries)

    rows, columns = (side if len(set(side)) == size else [] for side, size in zip(sides, shape, strict=True))
    place = {name.upper(): column for column, name in enumerate(columns)}
    order = [place.get(name.upper(), -1) for name in rows]
    is_matched = rows != columns and sorted(order) == list(range(shape[1]))
    is_two_mode = "nr" in said and not (settings.format or is_matched or (rows == columns != []))
    if is_two_mode and shape[0] == shape[1] and not (rows or columns or form.endswith("2")):
        raise Question("it has as many rows as columns, and no labels", MATRIX | TWO_MODE)
    if is_two_mode or form.endswith("2") or settings.format == "two_mode":
        return list_two_mode(matrix, "two-mode UCINET DL", rows, columns)
    if not is_matched and rows != columns and any(column not in (-1, row) for row, column in enumerate(order)):
        raise InputError("its columns have some of its rows' labels, in other places: give both the same labels")
    return list_matrix(matrix[:, order] if is_matched else matrix, "UCINET DL", rows or range(1, shape[0] + 1))


def _listed(block: str, form: str, shape: list[int], sides: list[list[str]], embedded: bool, keep_zeros: bool) -> Any:
    """The matrix of an edge list or a node list. Embedded labels are added to `sides` as they first occur."""
    from scipy.sparse import coo_array

    sides[:] = [list(side) for side in sides] if form.endswith("2") else [list(sides[0])] * 2
    places = [{name.upper(): place for place, name in enumerate(side)} for side in sides]
    places = places if form.endswith("2") else [places[0]] * 2

    def node(word: str, side: int) -> int:
        if not embedded:
            return int(word) - 1 if word.isdigit() else places[side][word.upper()]
        if (place := places[side].setdefault(word.upper(), len(sides[side]))) == len(sides[side]):
            sides[side].append(word)
        return place

    rows, columns, weights, is_edge_list = [], [], [], form.startswith("edge")
    for source, *rest in filter(None, map(_words, block.split("\n"))):
        row = node(source, 0)
        (weight,) = (is_edge_list and rest[1:]) or ["1"]
        for target in rest[:1] if is_edge_list else rest:
            rows.append(row)
            columns.append(node(target, 1))
            weights.append(1 if keep_zeros else float(weight))
    for side, size in zip(sides, shape, strict=True) if embedded else ():
        side += [f"unnamed {n + 1}" for n in range(len(side), size)]
    return coo_array((np.where(np.array(weights) > _MISSING, 0, weights), (rows, columns)), shape=shape)


def _words(text: str) -> list[str]:
    if '"' not in text:
        return text.replace(",", " ").split()
    return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^\s,]+)', text)]
