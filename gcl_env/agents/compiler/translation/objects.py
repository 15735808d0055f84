"""Making objects on the heap, reading and writing their fields, and asking Python for help."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from gcl_env.agents.compiler.conversion import SIZE_SHIFT, STRIDE_SHIFT
from gcl_env.agents.compiler.heap import ANSWER, LIMIT, MARK, TOP
from gcl_env.agents.compiler.kinds import FLOATS, POINTER, REAL, UNSET, WHOLE, Reference, Value
from gcl_env.agents.compiler.replacements import Function
from gcl_env.agents.compiler.sources import Line
from gcl_env.agents.compiler.translation.arithmetic import Arithmetic
from gcl_env.agents.compiler.translation.assembly import bare, literal

WORKSPACE, ASK = "i8* %workspace", "void(i64,i64)* %ask"
SHARED = "all agents share what this would change. Make it in __init__, so that each has its own, or use self.rng"
REFILL = -1
"""The request for more memory. The others are the numbers of calls that Python makes."""


@dataclass
class PythonCall:
    name: str
    function: Function
    keywords: list[str]
    """The names of the last arguments."""
    line: Line
    arguments: Reference = field(init=False)
    result: Reference = field(init=False)

    def __call__(self, values: Sequence[object]) -> object:
        count = len(values) - len(self.keywords)
        return self.function(*values[:count], **dict(zip(self.keywords, values[count:], strict=True)))


class Objects(Arithmetic):
    python_calls: list[PythonCall]

    def ask(self, request: int, word: str) -> str:
        """Python's answer. If it has none, it has kept its own error to raise."""
        self.store(literal(0), WORKSPACE, ANSWER, "answer")
        self.do(f"call void {bare(ASK)}({literal(request)}, {word})")
        answer = self.load(WHOLE, WORKSPACE, ANSWER, "answer")
        self.require(self.binary("icmp ne", answer, literal(0)), KeyboardInterrupt, "")
        return answer

    def allocate(self, kind: Reference, count: str = "i64 1") -> Value:
        """Room for so many items. Pointers begin as null, since the collector follows them all."""
        _, stride, n_pointers = kind.site.layout()
        self.require(self.binary("icmp ult", count, literal(2**31 // stride)), MemoryError, "this size is impossible")
        n_words = self.binary("mul", count, literal(stride))
        n_bytes = self.binary("add", self.binary("mul", n_words, literal(8)), literal(8))
        fits = self.binary("icmp ule", self.offset(self._at(TOP), n_bytes), self._at(LIMIT))
        self.unless(fits, lambda: self.ask(REFILL, n_bytes))
        top = self._at(TOP)
        self.store(self.offset(top, n_bytes), WORKSPACE, TOP, f"workspace {TOP}")
        size = self.binary("shl", n_words, literal(SIZE_SHIFT))
        self.store(self.binary("or", size, literal(stride << STRIDE_SHIFT | n_pointers)), top, 0, "header")
        pointer = self.offset(top, literal(8))
        if n_pointers and count != "i64 1":
            self.call_c("void", "llvm.memset.p0i8.i64", [pointer, "i8 0", self.binary("sub", n_bytes, "i64 8"), "i1 0"])
        return Value(kind, (pointer,))

    def new(self, cls: type, fields: dict[str, Value]) -> Value:
        kind = self.inference.reference(self.path, cls, {name: value.kind for name, value in fields.items()})
        made = self.allocate(kind)
        for name in kind.site.fields:
            self._write(made, name, fields.get(name, UNSET))
        return made

    def read_field(self, holder: Value, name: str) -> Value:
        assert isinstance(holder.kind, Reference)
        site = holder.kind.site
        kind, places = site.fields.get(name, UNSET.kind), site.layout()[0].get(name, [])
        words = (
            self.load(slot, holder.words[0], at, f"{name} {at}") for slot, at in zip(kind.slots, places, strict=True)
        )
        return Value(kind, tuple(words))

    def write_field(self, holder: Value, name: str, value: Value) -> None:
        assert isinstance(holder.kind, Reference)
        if holder.kind.site.is_shared:
            raise self.refuse(SHARED)
        self.inference.widen(holder.kind.site, name, value.kind)
        self._write(holder, name, value)
        if POINTER in value.kind.slots:  # If an older object now leads to this turn's objects, they must stay.
            mark, top = self._at(MARK), self._at(TOP)
            above, below = self.binary("icmp uge", holder.words[0], mark), self.binary("icmp ult", holder.words[0], top)
            self.store(self.select(self.binary("and", above, below), mark, top), WORKSPACE, MARK, f"workspace {MARK}")

    def address(self, pointer: str, cls: type, place: Value) -> str:
        """That of one of the numbers in an array."""
        assert place.kind.cls is int
        return self.offset(pointer, self.binary("mul", self.word(place), literal(np.dtype(cls).itemsize)))

    def number_at(self, pointer: str, cls: type, place: Value, region: str) -> str:
        word = self.load(slot := stored_as(cls), self.address(pointer, cls, place), 0, region)
        if slot in (REAL, WHOLE):
            return word
        widening = "fpext" if cls in FLOATS else "sext" if np.dtype(cls).kind == "i" else "zext"
        return self.convert(widening, word, REAL if cls in FLOATS else WHOLE)

    def end_turn(self) -> None:
        self.store(self._at(MARK), WORKSPACE, TOP, f"workspace {TOP}")
        self.do('fence syncscope("singlethread") seq_cst')  # The same bytes will hold other objects.

    def _write(self, holder: Value, name: str, value: Value) -> None:
        assert isinstance(holder.kind, Reference)
        site = holder.kind.site
        if name in site.fields:
            for at, word in zip(site.layout()[0][name], self.widened(value, site.fields[name]), strict=True):
                self.store(word, holder.words[0], at, f"{name} {at}")

    def _at(self, place: int) -> str:
        return self.load(POINTER, WORKSPACE, place, f"workspace {place}")


def stored_as(cls: type) -> str:
    return {"f4": "float", "f8": REAL}.get(np.dtype(cls).str[1:], f"i{8 * np.dtype(cls).itemsize}")
