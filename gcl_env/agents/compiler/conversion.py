"""Python's values as the words of compiled code, and back.

An object is a header and then its words. The header has their number, the words per item, and the pointers per item.
"""

import ast
import ctypes
import gc
import struct
from array import array
from collections import Counter
from collections.abc import Container, Hashable, Iterable, Sequence
from enum import Enum
from functools import partial
from types import FunctionType, MethodType, ModuleType, SimpleNamespace

import numpy as np

from gcl_env.agents.compiler.kinds import (
    FLOATS,
    NOTHING,
    NUMBERS,
    POINTER,
    Constant,
    Either,
    Inference,
    Kind,
    Missing,
    Number,
    Record,
    Reference,
    names_in,
)
from gcl_env.agents.compiler.replacements import CLASSES, Dynamic, Function
from gcl_env.agents.compiler.sources import Code, CompileError, Sources, is_users, outer_values
from gcl_env.core.errors import shown
from gcl_env.core.memory import MAX_TABLE_CELLS

SIZE_SHIFT, STRIDE_SHIFT = 32, 16


class Block(list[Dynamic]):
    """Room for a fixed number of items of any kind."""


class Bytes:
    """The numbers of an array or a generator. Two that are made from one array are one object."""

    def __init__(self, numbers: np.ndarray) -> None:
        self.numbers = numbers


class LinkNumbers:
    """The numbers of all links' arrays under one name. They lie outside the heap, and may move between steps."""


class Method:
    is_record, told_apart_by = True, ("function", "itself")
    function: Function
    itself: object

    def plain(self) -> Function:
        return partial(self.function, self.itself)


def held_by_several(samples: Iterable[object]) -> set[int]:
    """The ids of the objects that more than one of these can reach."""
    counts: Counter[int] = Counter()
    for sample in samples:
        seen, waiting = set(), [sample]
        while waiting:
            if id(value := waiting.pop()) not in seen and not isinstance(value, type | ModuleType):
                seen.add(id(value))
                waiting += outer_values(value).values() if isinstance(value, FunctionType) else gc.get_referents(value)
                waiting += [value.base] if isinstance(value, np.ndarray) else []
        counts.update(seen)
    return {key for key, count in counts.items() if count > 1}


class Converter:
    """Takes values apart. Objects with ids in `shared` are no agent's own, and count as constants."""

    def __init__(
        self, inference: Inference, sources: Sources, shared: Container[int] = (), frozen: bool = False
    ) -> None:
        self.inference, self.sources, self.shared, self.frozen = inference, sources, shared, frozen
        self.constants: dict[int, object] = {}
        """The constants that it has come upon, by id."""
        self._references: dict[int, tuple[object, Reference]] = {}

    def kind(self, value: Dynamic, key: Hashable, keeps_integers: bool = True) -> Kind:
        """`key` names where the value lies. Floats never count as constants, so that other options need no new code."""
        if type(value) in NUMBERS:
            return Constant(value) if keeps_integers and type(value) in (int, bool) else Number(type(value))
        if (found := self.parts(value)) is None:
            self.constants |= {} if isinstance(value, str | None) else {id(value): value}
            return Constant(value)
        cls, parts, is_record = found
        if id(value) in self._references:
            return self._references[id(value)][1]
        if is_record:
            return Record(cls, {name: self.kind(part, (key, name), keeps_integers) for name, part in parts.items()})
        names = {Block: ["item"], Bytes: []}.get(cls, parts)
        made = self.inference.reference(key, cls, dict.fromkeys(names, NOTHING), self.frozen)
        self._references[id(value)] = value, made
        for name, part in [("item", item) for item in value] if cls is Block else parts.items():
            self.inference.widen(made.site, name, self.kind(part, (key, name), keeps_integers))
        return made

    def parts(self, value: Dynamic) -> tuple[Dynamic, dict[str, object], bool] | None:
        """Its class in compiled code, its fields, and whether it is passed by value. None for a constant."""
        cls = type(value)
        if cls in (Block, Bytes):
            return cls, {}, False
        if isinstance(value, tuple):
            return cls, dict(zip(names_in(cls, len(value)), value, strict=True)), True
        if id(value) in self.shared or isinstance(value, Enum | type) or cls in NUMBERS:
            return None
        if cls in CLASSES:
            parts = CLASSES[cls].of(value)
            if cls is np.ndarray and (self.frozen or (value.base is not None and id(value.base) in self.shared)):
                parts["is_writable"] = False
            return CLASSES[cls], parts, hasattr(CLASSES[cls], "is_record")
        if cls is MethodType and is_users(value.__func__):
            return Method, {"function": value.__func__, "itself": value.__self__}, True
        if cls is FunctionType and is_users(value) and (code := self.sources.code(value)):
            return code, closure_of(value, code), True
        if isinstance(value, SimpleNamespace) or all(
            is_users(base) or base.__module__ in ("abc", "typing") for base in cls.__mro__[:-1]
        ):
            state: Dynamic = object.__getstate__(value)  # With slots, it has two parts.
            return cls, (state[0] or {}) | state[1] if isinstance(state, tuple) else state or {}, False
        return None


def closure_of(function: FunctionType, code: Code) -> dict[str, object]:
    """The values of its outer variables, and the defaults of its parameters."""
    names = [each.arg for each in [*code.node.args.posonlyargs, *code.node.args.args]]
    defaults = dict(zip(names[::-1], (function.__defaults__ or ())[::-1], strict=False))
    return outer_values(function) | defaults | (function.__kwdefaults__ or {})


class Image:
    """Objects as words that can be copied anywhere, as their pointers count from the first word."""

    def __init__(self, converter: Converter, stand_ins: dict[int, object] | None = None) -> None:
        self.converter, self.stand_ins = converter, stand_ins or {}
        self.words = array("q")
        self.pointers: list[int] = []
        self._offsets: dict[int, tuple[object, int]] = {}

    def add(self, value: Dynamic, kind: Kind) -> list[int]:
        """The value's own words. All that it points to is appended."""
        known = self.stand_ins.get(id(value), value)
        found = None if type(value) in NUMBERS else self.converter.parts(value)
        if isinstance(kind, Either):
            apart = Converter(Inference(), self.converter.sources, self.converter.shared)
            key = apart.kind(value, "").key if found and found[2] else found and found[0]
            option = kind.options.get(key or Constant(known).key, NOTHING)
            words = [self.converter.inference.number(option.key)] + [0] * (len(kind.slots) - 1)
            if option is not NOTHING:
                for place, word in zip(kind.places(option), self.add(value, option), strict=True):
                    words[place] = word
                return words
        elif isinstance(kind, Constant):
            if Constant(known).key == kind.key and (kind.cls not in NUMBERS or value == kind.value):
                return []
        elif isinstance(kind, Number):
            if Constant(value).key is kind.cls and (kind.cls in FLOATS or abs(int(value)) < 2**63):
                return [struct.unpack("q", struct.pack("d", value))[0] if kind.cls in FLOATS else int(value)]
        elif found and found[0] == kind.cls:
            if isinstance(kind, Reference) and found[1].keys() <= kind.site.fields.keys():
                return [self._object(value, found[1], kind)]
            if isinstance(kind, Record) and found[1].keys() == kind.fields.keys():
                return [word for name, part in kind.fields.items() for word in self.add(found[1][name], part)]
        raise CompileError(f"compiled code cannot hold {shown(value)} here, as it has seen no such value there before")

    def _object(self, value: Dynamic, parts: dict[str, object], kind: Reference) -> int:
        identity = value.numbers if isinstance(value, Bytes) else value
        if id(identity) in self._offsets:
            return self._offsets[id(identity)][1]
        (places, stride, n_pointers), start = kind.site.layout(), len(self.words) + 1
        self._offsets[id(identity)] = identity, 8 * start
        items = [{"item": item} for item in value] if isinstance(value, Block) else [parts]
        content = identity.tobytes("A") if isinstance(value, Bytes) else bytes(8 * stride * len(items))
        self.words.append(-(-len(content) // 8) << SIZE_SHIFT | stride << STRIDE_SHIFT | n_pointers)
        self.words.frombytes(content + bytes(-len(content) % 8))
        for first, item in zip(range(start, start + stride * len(items), stride), items, strict=True):
            for name, held in kind.site.fields.items():
                words = self.add(item.get(name, Missing.UNSET), held)
                for place, slot, word in zip(places[name], held.slots, words, strict=True):
                    self.words[first + place] = word
                    self.pointers += [first + place] * (slot == POINTER and word != 0)
        return 8 * start


def words_at(address: int, count: int | None = None) -> ctypes.Array[ctypes.c_int64]:
    """Those of the object at an address, to read or to write."""
    count = ctypes.c_int64.from_address(address - 8).value >> SIZE_SHIFT if count is None else count
    return (ctypes.c_int64 * count).from_address(address)


class Reader:
    """Makes copies in Python of what compiled code holds. What is one object there is one object here."""

    def __init__(self, inference: Inference) -> None:
        self.inference = inference
        self._made: dict[Hashable, Dynamic] = {}

    def value(self, kind: Kind, words: Sequence[int]) -> Dynamic:
        if isinstance(kind, Constant):
            return kind.value
        if isinstance(kind, Number):
            return kind.cls(struct.unpack("d", struct.pack("q", words[0]))[0] if kind.cls in FLOATS else words[0])
        if isinstance(kind, Either):
            option = next(each for key, each in kind.options.items() if self.inference.number(key) == words[0])
            return self.value(option, kind.words_of(option, words))
        if isinstance(kind, Reference):
            return self._made[words[0]] if words[0] in self._made else self._object(kind, words[0])
        assert isinstance(kind, Record)
        parts = {name: self.value(part, words[kind.spans[name]]) for name, part in kind.fields.items()}
        if isinstance(kind.cls, Code):
            return _function(kind.cls, parts)
        if issubclass(kind.cls, tuple):
            return tuple.__new__(kind.cls, parts.values())
        return filled(object.__new__(kind.cls), parts)

    def fields(self, kind: Reference, address: int) -> dict[str, Dynamic]:
        places, stride, _ = kind.site.layout()
        words = words_at(address, stride)
        return {name: self.value(held, [words[at] for at in places[name]]) for name, held in kind.site.fields.items()}

    def _object(self, kind: Reference, address: int) -> Dynamic:
        if kind.cls is Bytes:
            return self._made.setdefault(address, np.array(words_at(address)))
        if kind.cls is LinkNumbers:  # Only a call within a turn reads them.
            return words_at(address, MAX_TABLE_CELLS)
        if kind.cls is Block:  # Only its owner knows which items are in use, so it gets a function that reads one.
            return lambda place: self.fields(kind, address + 8 * place * kind.site.layout()[1])["item"]
        made = (SimpleNamespace if issubclass(kind.cls, SimpleNamespace) else object).__new__(kind.cls)
        if not hasattr(kind.cls, "original_"):
            self._made[address] = made  # Its fields may lead back to it.
        return self._made.setdefault(address, filled(made, self.fields(kind, address)))


def filled(made: Dynamic, parts: dict[str, object]) -> Dynamic:
    for name, part in parts.items():
        if part is not Missing.UNSET and hasattr(made, "__dict__"):
            made.__dict__[name] = part
        elif part is not Missing.UNSET:
            object.__setattr__(made, name, part)
    return made.plain() if hasattr(made, "plain") and not is_users(type(made)) else made


def _function(code: Code, closure: dict[str, Dynamic]) -> Function:
    namespace = code.origin.__globals__ | closure
    if isinstance(code.node, ast.Lambda):
        return eval(compile(ast.Expression(code.node), code.file, "eval"), namespace)
    exec(compile(ast.Module([code.node], []), code.file, "exec"), namespace)
    return namespace[code.node.name]
