"""From the cells of a table to node labels: integers if all are whole numbers, and text otherwise."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcl_env.config.errors import shown
from gcl_env.kernels.arrays import Bools, Ints
from gcl_env.networks.settings import Answers, Question, Settings
from gcl_env.networks.tables.rows import GAP, NUMBER, matching

_INTEGER = r"^-?(0|[1-9]\d{0,17})$"
# As pandas, R and NumPy write whole numbers: 7.0, 1e+05, 7.000000000000000000e+00. Not 7.000, which may be 7000,
# nor 1.23E+17, which a spreadsheet has rounded.
_WHOLE_FLOAT = r"^-?(\d{1,15}\.(0{1,2}|0{4,})|\d(\.\d+)?[eE][+-]?0?\d)$"


def number_nodes(cells: pa.Array, settings: Settings, place: Callable[[int], str]) -> tuple[Ints, list[Any]]:
    """Each cell's node, or -1 if it is empty, and the nodes' labels. They are sorted, so rows may be in any order."""
    are_integers = not (settings.verbatim or settings.missing) and _are_plain_integers(cells)  # Faster to hash.
    encoded = (cells.cast(pa.int64()) if are_integers else cells).dictionary_encode()
    names, name_of_cell = encoded.dictionary, encoded.indices.to_numpy()

    def refuse(odd: Bools, reason: str) -> None:
        if odd.any():
            cell = int(np.argmax(name_of_cell == np.flatnonzero(is_name)[odd.argmax()]))
            name = cells[cell].as_py()
            answers: Answers = {"it is no node": {"missing": name}} if re.match(GAP, name) else {}
            answers |= {"spaces part them": {"separator": "space"}} if re.fullmatch(r"[\d.]+\s[\d.\s]+", name) else {}
            answers["the file is correct, and each name is meant as it stands"] = {"verbatim": True}
            raise Question(f"{shown(name)} in {place(cell)} {reason}", answers)

    gaps = pa.array([] if are_integers else ["", settings.missing or ""], names.type)
    is_name, nodes = ~np.asarray(pc.is_in(names, gaps)), np.full(len(names), -1, np.int32)
    labels = names.filter(is_name) if settings.verbatim or are_integers else _labels(names.filter(is_name), refuse)
    nodes[is_name] = pc.index_in(labels, distinct := labels.unique().sort())
    return nodes[name_of_cell], distinct.to_pylist()


def _are_plain_integers(cells: pa.Array) -> bool:
    if not pc.all(pc.ascii_is_decimal(cells)).as_py() or pc.max(pc.binary_length(cells)).as_py() > 18:
        return False
    return matching(cells.filter(pc.starts_with(cells, "0")), _INTEGER).all().item()  # 007 is a name.


def _labels(names: pa.Array, refuse: Callable[[Bools, str], None]) -> pa.Array:
    is_whole = matching(names, _INTEGER) | matching(names, _WHOLE_FLOAT)
    if is_whole.all():
        numbers = [Decimal(name) for name in names.to_pylist()]
        refuse(np.array([number % 1 != 0 for number in numbers]), "is not a whole number")
        return pa.array(map(int, numbers), pa.int64())

    refuse(matching(names, GAP), "looks like a missing value")
    refuse(matching(names, r"\n"), "spans lines, as after a stray quote")
    refuse(matching(names, r"^[\d.]+([\s,;]+[\d.]+)+$"), "looks like several numbers, as with another separator")
    is_number = is_whole | matching(names, r"^\d+$")
    if 2 * np.sum(is_number | matching(names, NUMBER)) > len(names):
        refuse(~is_number, "is not a whole number, though most nodes are numbers")
    labels = [unicodedata.normalize("NFC", name) for name in names.to_pylist()]
    first: dict[str, str] = {}
    for place, label in enumerate(labels):
        if (twin := first.setdefault(unicodedata.normalize("NFKC", label).lower().rstrip("."), label)) != label:
            refuse(np.arange(len(labels)) == place, f"is nearly {shown(twin)}")
    return pa.array(labels, pa.large_string())
