"""From the cells of a table to node labels: integers if all are whole numbers, and text otherwise."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcl_env.core.errors import shown
from gcl_env.core.kernels.arrays import Bools, Ints
from gcl_env.networks.graph import check_node_count
from gcl_env.networks.settings import Answers, Question, Settings
from gcl_env.networks.tables.rows import GAP, NUMBER, matching

_INTEGER = r"^-?(0|[1-9]\d{0,17})$"
# As pandas, R and NumPy write whole numbers: 7.0, 1e+05, 7.000000000000000000e+00. Not 7.000, which may be 7000,
# nor 1.23E+17, which a spreadsheet has rounded.
_WHOLE = rf"{_INTEGER}|^-?(\d{{1,15}}\.(0{{1,2}}|0{{4,}})|\d(\.\d+)?[eE][+-]?0?\d)$"


def number_nodes(cells: pa.Array, options: Settings, place: Callable[[int], str], n: int = 0) -> tuple[Ints, list[Any]]:
    """Each cell's node, or -1 if it is empty, and the sorted labels. If nodes count from 1, those up to `n` exist."""
    encoded = cells.dictionary_encode()
    is_name = pc.invert(pc.is_in(encoded.dictionary, pa.array(["", options.missing or ""], cells.type)))
    names = encoded.dictionary.filter(is_name)

    def refuse(odd: Bools, reason: str) -> None:
        if odd.any():
            name = names[odd.argmax()].as_py()
            answers: Answers = {"it is no node": {"missing": name}} if re.match(GAP, name) else {}
            answers |= {"spaces part them": {"separator": "space"}} if re.fullmatch(r"[\d.]+\s[\d.\s]+", name) else {}
            answers["the file is correct, and each name is meant as it stands"] = {"verbatim": True}
            raise Question(f"{shown(name)} in {place(cells.index(name).as_py())} {reason}", answers)

    labels = names if options.verbatim else _labels(names, refuse)
    distinct, nodes = labels.unique().sort(), np.full(len(is_name), -1, np.int32)
    if n and distinct.type == pa.int64() and np.all(np.asarray(distinct) >= 1):
        check_node_count(n)
        distinct = pa.array(np.union1d(distinct, np.arange(1, n + 1)))
    nodes[np.asarray(is_name)] = pc.index_in(labels, distinct)
    return nodes[encoded.indices], distinct.to_pylist()


def _labels(names: pa.Array, refuse: Callable[[Bools, str], None]) -> pa.Array:
    if matching(names, _INTEGER).all():
        return names.cast(pa.int64())
    if (is_whole := matching(names, _WHOLE)).all():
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
