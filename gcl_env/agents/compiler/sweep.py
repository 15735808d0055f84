"""The kernel that calls one translated method for each agent in turn."""

import re
from collections import namedtuple
from functools import cache
from operator import attrgetter
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from gcl_env.agents.compiler.facts import Facts
from gcl_env.agents.compiler.semantics import CLOSING, OPENING
from gcl_env.agents.compiler.sources import CompileError
from gcl_env.agents.compiler.unit import Unit, jitted
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import NONE, Ints
from gcl_env.core.kernels.pieces import in_pieces

_WHERE = np.dtype([("row", np.int64), ("line", np.int64)])
_SWEEP = """
def sweep(first_row, last_row, agents, wheres, link_table, scratch, choices, {parameters}):
    where, link_records = wheres[0], numba.carray(pointer(link_table.ctypes.data, link_table), len(link_table))
    all_links = numba.carray(pointer(scratch.ctypes.data, Link({zeros})), len(scratch))
    for row in range(np.uint64(first_row), np.uint64(last_row)):
        if {is_skipped}:
            continue
        first = np.uint64(offsets[row])
        degree = np.uint64(offsets[row + np.uint64(1)]) - first
        for place in range(degree if {has_links} else np.uint64(0)):
            all_links[place] = Link({link_facts})
        where.row = row
        choice = {method}(agents[row], where, link_records, Me({own_facts}))
        {keeping}
"""
_KEEPING = """choices[0, row], choices[1, row] = choice[0], choice[1]
        if choice[2] and {is_single}:
            raise InputError("an action has a second part only where agents choose their links")"""
_PREFACES = "Failed in nopython|Resolution failure"
MOST_KEPT = 64
_KERNELS: dict[str, Any] = {}
_LOCK = Lock()


class Sweep:
    """It gathers only the facts that the method names. Each agent's links are copied into one short array in turn."""

    def __init__(self, unit: Unit, method: str, facts: Facts, chooses: bool) -> None:
        self.unit = unit
        shared, own, link = ({key: held[key] for key in held if key in unit.attributes} for held in facts[:3])
        self.has_links = "links" in unit.attributes
        link = {"id": facts.link["id"]} | (link if self.has_links else {})
        link |= {"slot": "link_id"} if any(field.is_per_link for field in unit.layout.fields.values()) else {}
        needed = ["offsets", *shared.values(), *own.values(), *link.values(), *([] if chooses else ["played"])]
        self.read = list(dict.fromkeys(needed))

        of_me = {key: _plain(name) for key, name in shared.items()} | {"acts": "True"}
        of_me |= {key: f"widened({name}[row])" for key, name in own.items()}
        of_me |= {"links": "all_links[: np.int64(degree)]"} if self.has_links else {}
        of_link = {key: f"widened({name}[first + place])" for key, name in link.items()}
        of_link["wish"] = f"{facts.first_link_action or 0} + np.int64(place)"
        code = _SWEEP.format(
            parameters=", ".join(map(_plain, self.read)),
            zeros=", ".join(f"zero_of({name})" for name in [*link.values(), "offsets"]),
            is_skipped=False if chooses else f"played[row] == {NONE}",  # Who has not played has nothing to learn from.
            has_links=self.has_links,
            link_facts=", ".join(of_link.values()),
            method=method,
            own_facts=", ".join(of_me.values()),
            keeping=_KEEPING.format(is_single=facts.first_link_action is None) if chooses else "",
        )
        self.kernel, self.link_words = _kernel(unit, code, {"Me": list(of_me), "Link": list(of_link)}), len(of_link)

    def __call__(self, agents: Any, link_table: Any, view: Any) -> Ints:
        """For `act`, the agents' actions and their second parts as two rows."""
        choices, read = np.empty((2, len(agents)), np.int64), [attrgetter(name)(view) for name in self.read]
        most_links = view.degree.max(initial=0) if self.has_links else 0

        def take_turns(first: int, last: int) -> None:
            where, scratch = np.array([(NONE, NONE)], _WHERE), np.empty((most_links, self.link_words), np.int64)
            try:
                self.kernel(first, last, agents, where, link_table, scratch, choices, *read)
            except Exception as error:
                row, line = where[0].item()
                if row == NONE:
                    raise self._explained(error) from None
                error.add_note(f"{self.unit.lines[line]}\nThis was the turn of {view.name_of(row)}.")
                raise

        in_pieces(take_turns, len(agents), view.n_links)
        return choices

    def _explained(self, error: Exception) -> CompileError:
        """Numba's message runs to pages. Its first reason and its first place in the user's code say what matters."""
        message, unit = re.sub(r"\x1b\[[\d;]*m", "", str(error)), self.unit
        if ours := re.search(f"{OPENING}(.*?){CLOSING}", message):
            reason, message = ours[1], message[ours.end() :]
        else:
            reason = _first_reason(message)
        # Numba quotes a path from the current folder, so only the names of files are compared.
        files = {Path(file).name: file for file in unit.sources}
        place = re.search(rf'({"|".join(map(re.escape, files))})(?: \(|", line )(\d+)', message)
        line = unit.sources.line(files[place[1]], int(place[2])) if place else unit.lines[0]
        return CompileError(f"{unit.layout.kind.__name__} cannot be compiled: {reason}\n{line}")


def _first_reason(message: str) -> str:
    lines = [line.strip() for line in message.splitlines() if line.strip() and not re.search(_PREFACES, line)]
    reason = " ".join(lines[:2]) if lines[0].endswith(":") else lines[0]
    for pattern, words in (
        (
            r"Untyped global name 'constant_\d+': Cannot determine Numba type of (.*)",
            r"it uses a \1, which Numba does not know",
        ),
        (r".*setitem\(readonly array.*", "that array is shared: make it in __init__, or declare it with per_action"),
        (r"No implementation of function .* found for signature: >>>", "compiled code has no"),
        (r"\b(Me|Link)_\w+\(([^()]|\([^()]*(\([^()]*\))?[^()]*\))*\)", r"\1"),
        (r"Literal\[(\w+)\]\(.*?\)", r"\1"),
        (r"\b(\w+)_\b(\.\d+)?", r"\1"),
    ):
        reason = re.sub(pattern, words, reason)
    return reason[:300]


def _plain(name: str) -> str:
    return name.rpartition(".")[2]


@cache
def _named_tuple(name: str, *fields: str) -> type:
    """Numba tells some types apart by name alone, so the name must list the fields."""
    return namedtuple("_".join([name, *fields]), fields)


def _kernel(unit: Unit, code: str, tuples: dict[str, list[str]]) -> Any:
    """Kernels are kept by all that goes into them, so an edit takes effect and a repeat compiles nothing."""
    key = f"{unit.fingerprint()} {code} {tuples}"
    with _LOCK:
        if key not in _KERNELS:
            namespace = unit.namespace() | {name: _named_tuple(name, *fields) for name, fields in tuples.items()}
            namespace["InputError"] = InputError
            exec(code, namespace)
            _KERNELS[key] = jitted(namespace["sweep"])
            if len(_KERNELS) > MOST_KEPT:
                del _KERNELS[next(iter(_KERNELS))]
        return _KERNELS[key]
