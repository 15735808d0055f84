"""UCINET's DL files: matrices, edge lists and node lists, of one or two modes."""

import re
from typing import Any

import numpy as np

from gcl_env.core.errors import InputError
from gcl_env.networks.graph import check_node_count
from gcl_env.networks.listing import Listing, as_weights, list_matrix, list_two_mode, two_sides
from gcl_env.networks.settings import Settings, chosen_part

_LABELS = re.compile(r"(?im)\b(row |col(?:umn)? |level |matrix |)labels[ \t]*:")
_FORMATS = {"fm": "fullmatrix", "el1": "edgelist1", "el2": "edgelist2", "nl1": "nodelist1", "nl2": "nodelist2"}


def read_dl(text: str, settings: Settings) -> Listing:
    try:
        head, data = re.split(r"(?i)\bdata\s*:", text, maxsplit=1)
        return _read(head, data, settings)
    except InputError:
        raise
    except (ValueError, KeyError, IndexError):
        raise InputError("it is not valid UCINET DL: its data do not fit its sizes, labels and format") from None


def _read(head: str, data: str, settings: Settings) -> Listing:
    embedded = {side[:3].lower() for side in re.findall(r"(?i)\b(row|col\w*|)\s*labels\s*=?\s*embedded", head)}
    head = re.sub(r"(?i)\b(row|col\w*|)\s*labels\s*=?\s*embedded:?", "", head)
    said = {key.lower(): value.lower() for key, value in re.findall(r"(\w+)\s*=\s*(\w+)", head)}
    said = {
        key.lower(): value.lower()
        for key, value in re.findall(r"(?i)\b(n[rcm]?|format) +(\w+)", _LABELS.split(head)[0])
    } | said
    _, *pieces = _LABELS.split(re.sub(r"\w+\s*=\s*\w+", "", head))
    names = {side[:3].lower(): _words(block) for side, block in zip(pieces[::2], pieces[1::2], strict=True)}
    form = _FORMATS.get(said.get("format", "fm"), said.get("format"))
    if form not in _FORMATS.values() or re.search(r"(?i)diagonal\s*=?\s*absent", head):
        raise InputError("it is UCINET DL of a kind that is not read: have UCINET export it as a full matrix")

    shape = [int(said.get(key) or said["n"]) for key in ("nr", "nc")]
    check_node_count(max(shape))
    sides = [names.get(side, names.get("", [])) for side in ("row", "col")]
    count = int(said.get("nm", 1))
    if count > len(data):
        raise ValueError
    levels = names.get("lev") or names.get("mat") or [str(number + 1) for number in range(count)]
    level = chosen_part(levels, "networks", settings)
    if form == "fullmatrix":
        top, left = bool(embedded & {"", "col"}), bool(embedded & {"", "row"})
        words = np.array(_words(data), object).reshape(count, -1)[level]
        body = words[top * shape[1] :].reshape(shape[0], left + shape[1])
        sides = [list(body[:, 0]) if left else sides[0], list(words[: shape[1]]) if top else sides[1]]
        matrix = body[:, left:].astype(float)
    else:
        block = re.split(r"(?m)^\s*!\s*$", data)[level]
        matrix = _listed(block, str(form), shape, sides, bool(embedded), settings.weight is False)

    rows, columns = (
        side if len(set(side)) == size else range(1, size + 1) for side, size in zip(sides, shape, strict=True)
    )
    if "nr" in said and (shape[0] != shape[1] or sides[0] != sides[1] or str(form).endswith("2")):
        return list_two_mode(
            matrix, "two-mode UCINET DL", two_sides(rows, columns) if set(rows) & set(columns) else [*rows, *columns]
        )
    return list_matrix(matrix, "UCINET DL", rows)


def _listed(block: str, form: str, shape: list[int], sides: list[list[str]], embedded: bool, keep_zeros: bool) -> Any:
    """The matrix of an edge list or a node list. Embedded labels are added to `sides` as they first occur."""
    from scipy.sparse import coo_array

    places = [{name: place for place, name in enumerate(side)} for side in sides]
    places = places if form.endswith("2") else [places[0]] * 2

    def node(word: str, side: int) -> int:
        return (
            places[side].setdefault(word, len(places[side]))
            if embedded or (word in places[side] and not word.isdigit())
            else int(word) - 1
        )

    rows, columns, weights = [], [], []
    for source, *rest in filter(None, map(_words, block.split("\n"))):
        row = node(source, 0)
        for target in rest if form.startswith("node") else rest[:1]:
            rows.append(row)
            columns.append(node(target, 1))
            weights.append(rest[1] if form.startswith("edge") and rest[1:] and not keep_zeros else None)
    if embedded:
        sides[:] = [
            [*known, *(f"unnamed {n + 1}" for n in range(len(known), size))]
            for known, size in zip(places, shape, strict=True)
        ]
    return coo_array((np.nan_to_num(as_weights(weights), nan=1), (rows, columns)), shape=shape)


def _words(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|([^\s,]+)', text)]
