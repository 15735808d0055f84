"""From the cells of a table to node labels: integers if all are whole numbers, and text otherwise."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gcl_env.core.errors import shown
from gcl_env.core.kernels.arrays import Bools, Ints
from gcl_env.networks.graph import check_node_count
from gcl_env.networks.questions import Answers, Question, Settings
from gcl_env.networks.tables.rows import GAP, NUMBER, matching

_INTEGER = r"^-?(0|[1-9]\d{0,17})$"
# As pandas, R and NumPy write whole numbers: 7.0, 1e+05, 7.000000000000000000e+00. Not 7.000, which may be 7000,
# nor 1.23E+17, which a spreadsheet has rounded.
_WHOLE = rf"{_INTEGER}|^-?(\d{{1,15}}\.(0{{1,2}}|0{{4,}})|\d(\.\d+)?[eE][+-]?0?\d)$"


def number_nodes(
    values: pa.Array, cells: Ints, options: Settings, place: Callable[[int], str], n: int = 0
) -> tuple[Ints, list[Any]]:
    """The node of each of `values[cells]`, or -1, and the sorted labels. If they count from 1, all up to `n` exist."""
    is_name = pc.invert(pc.is_in(values, pa.array(["", options.missing or ""], values.type)))
    names = values.filter(is_name)

    def refuse(odd: Bools, reason: str) -> None:
        if odd.any():
            name = names[odd.argmax()].as_py()
            is_gap = re.match(f"{GAP}|^[-.?]$", name) and not options.missing
            answers: Answers = {f"{name} is no node": {"missing": name}} if is_gap else {}
            if re.fullmatch(r"[\d.]+\s[\d.\s]+", name):
                answers["spaces part the columns"] = {"separator": "space"}
            if not (answers and matching(names.filter(~odd), NUMBER).all()):
                answers["each name is meant as it stands"] = {"verbatim": True}
            cell = int(np.argmax(cells == values.index(name).as_py()))
            raise Question(f"{shown(name)} in {place(cell)} {reason}", answers)

    labels = names if options.verbatim else _labels(names, refuse)
    distinct, nodes = labels.unique().sort(), np.full(len(is_name), -1, np.int32)
    if n and distinct.type == pa.int64() and np.all(np.asarray(distinct) >= 1):
        check_node_count(n)
        distinct = pa.array(np.union1d(distinct, np.arange(1, n + 1)))
    nodes[np.asarray(is_name)] = pc.index_in(labels, distinct)
    return nodes[cells], distinct.to_pylist()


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
    names = pa.array([normalize("NFC", name) for name in names.to_pylist()], names.type)  # Older PyArrow decomposes.
    plain = pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(names, "NFKC")), ".")
    twins = names.take(pc.index_in(plain, plain))
    is_twin = np.asarray(pc.not_equal(twins, names))
    refuse(is_twin, f"is nearly {shown(twins[is_twin.argmax()].as_py())}")
    return names
