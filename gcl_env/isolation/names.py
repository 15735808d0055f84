"""The names that a function's code uses, and whether it can learn anything from what they stand for."""

import dis
import re
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

import numpy as np

ANY_NAME = "any attribute"
"""Counts as read where code works out the name of an attribute."""

_LOOK_UP_NAMES = "getattr", "getattr_static", "__getattribute__", "attrgetter", "methodcaller", "getmembers"
_VARIABLES = "LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF"
_ATTRIBUTES = "LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "LOAD_CONST", "IMPORT_FROM"
_PUSHES = *_VARIABLES, "LOAD_FAST", "LOAD_CONST", "LOAD_SMALL_INT"
_ONLY_ADD = "append", "extend", "add"
_LOGS = list, set, deque, dict, defaultdict, Counter, OrderedDict, np.ndarray


@dataclass
class Names:
    """Nothing can be learned from a log: what only occurs as in `log.append(x)`, `log[k] = x` or `log[k] += x`."""

    read: set[str] = field(default_factory=set)
    read_whole: set[str] = field(default_factory=set)
    """Those that are read in some other way than `table[key]`."""
    added_to: set[str] = field(default_factory=set)
    assigned_in: set[str] = field(default_factory=set)
    """Those of the last that are written by key."""

    def reads(self, name: str, value: Any) -> bool:
        return name in self.read or (name in self.added_to and type(value) not in _LOGS)

    def only_logs_to(self, name: str, value: Any) -> bool:
        return name in self.added_to and not self.reads(name, value)

    def take_in(self, other: "Names") -> None:
        self.read |= other.read
        self.read_whole |= other.read_whole
        self.added_to |= other.added_to
        self.assigned_in |= other.assigned_in


class Uses(NamedTuple):
    variables: Names
    attributes: Names
    imports: set[str]


@lru_cache(10_000)
def uses_in(code: CodeType) -> Uses:
    """Texts count as attributes, for the sake of `getattr`."""
    uses = Uses(Names(), Names(), set())
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for place, step in enumerate(steps[:-1]):
        if step.opname == "IMPORT_NAME":
            uses.imports.add("." * steps[place - 2].argval + step.argval)  # The dots of a relative import come first.
        elif step.opname in (*_VARIABLES, *_ATTRIBUTES) and isinstance(step.argval, str):
            names = uses.variables if step.opname in _VARIABLES else uses.attributes
            use = _use_by(steps[place + 1 : place + 50])
            (names.added_to if use in ("add", "write") else names.read).add(step.argval)
            if use in ("write", "other"):
                (names.assigned_in if use == "write" else names.read_whole).add(step.argval)
            if step.argval in _LOOK_UP_NAMES and not _spells_out_name(steps[place + 1 : place + 10]):
                uses.attributes.read.add(ANY_NAME)
    for inner in (uses_in(each) for each in code.co_consts if isinstance(each, CodeType)):
        uses.variables.take_in(inner.variables)
        uses.attributes.take_in(inner.attributes)
        uses.imports.update(inner.imports)
    return uses


def _use_by(steps: list[dis.Instruction]) -> str:
    """What these steps do with the value that has just been loaded: "add", "write", "index" or, in doubt, "other"."""
    if steps[0].opname in ("LOAD_ATTR", "LOAD_METHOD") and steps[0].argval in _ONLY_ADD:
        return "add"
    if not steps[0].opname.startswith(_PUSHES):
        return "other"
    above = 0  # The number of values that lie on top of it. A single one is the key.
    for step in steps:
        if above == 1 and (step.opname == "STORE_SUBSCR" or (step.opname, step.arg) == ("COPY", 2)):
            return "write"  # Only `table[key] += x` and its like copy both.
        if above == 1 and (step.opname == "BINARY_SUBSCR" or (step.opname, step.argrepr) == ("BINARY_OP", "[]")):
            return "index"
        above += dis.stack_effect(step.opcode, step.arg)
        if above < 1 or step.opcode in dis.hasjrel or step.opname in ("SWAP", "COPY"):
            break
    return "other"


def _spells_out_name(steps: list[dis.Instruction]) -> bool:
    """Whether these are the arguments of `getattr(a, "name")`, perhaps with a simple default."""
    kinds = " ".join(step.opname for step in steps if step.opname not in ("PUSH_NULL", "LOAD_ATTR"))
    return re.match(r"LOAD_\w+ LOAD_CONST (LOAD_\w+ )?(PRE)?CALL", kinds) is not None


def without_defaults(table: Any) -> Any:
    """Looking up a key adds it to a `defaultdict`, which code that only looks up keys cannot notice."""
    if type(table) is not defaultdict or (make := table.default_factory) is None:
        return table
    code = getattr(make, "__code__", None)
    is_constant = code and not (code.co_names or code.co_freevars or code.co_argcount or code.co_kwonlyargcount)
    if not (is_constant or make in (int, float, bool, str, list, dict, set)):
        return table
    default = make()
    return make, {key: held for key, held in table.items() if type(held) is not type(default) or held != default}
