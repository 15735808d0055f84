"""Making objects on the heap, reading and writing their fields, and asking Python for help."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from gcl_env.agents.compiler.conversion import SIZE_SHIFT, STRIDE_SHIFT, Bytes
from gcl_env.agents.compiler.heap import ANSWER, CHANGED, LIMIT, START, TOP
from gcl_env.agents.compiler.kinds import FLOATS, POINTER, REAL, UNSET, WHOLE, Reference, Value
from gcl_env.agents.compiler.replacements import Function
from gcl_env.agents.compiler.sources import Line
from gcl_env.agents.compiler.translation.arithmetic import Arithmetic
from gcl_env.agents.compiler.translation.assembly import bare, literal

WORKSPACE, ASK = "i8* %workspace", "void(i8*,i64,i64)* %ask"
SHARED = "all agents share what this would change. Make it in __init__, so that each has its own, or use self.rng"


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
    changes_pointers = False
    """Whether the loop that is being translated may leave new objects in older ones."""

    def ask(self, request: int, word: str) -> str:
        """Python's answer to the number of a call, or to -1 less the memory to be refilled. Its errors it keeps."""
        self.store(literal(0), WORKSPACE, ANSWER, "answer")
        self.do(f"call void {bare(ASK)}({WORKSPACE}, {literal(request)}, {word})")
        answer = self.load(WHOLE, WORKSPACE, ANSWER, "answer")
        self.require(self.binary("icmp ne", answer, literal(0)), KeyboardInterrupt, "")
        return answer

    def allocate(self, kind: Reference, count: str) -> Value:
        """Room for so many items. Pointers begin as null, since the collector follows them all."""
        _, stride, n_pointers = kind.site.layout()
        self.require(self.binary("icmp ult", count, literal(2**31 // stride)), MemoryError, "this size is impossible")
        n_words = self.binary("mul", count, literal(stride))
        n_bytes = self.binary("add", self.binary("mul", n_words, literal(8)), literal(8))
        fits = self.binary("icmp ule", self.offset(self._at(TOP), n_bytes), self._at(LIMIT))
        self.unless(fits, lambda: self.ask(-1 - START, n_bytes))
        top = self._at(TOP)
        self.store(self.offset(top, n_bytes), WORKSPACE, TOP, f"workspace {TOP}")
        size = self.binary("shl", n_words, literal(SIZE_SHIFT))
        self.store(self.binary("or", size, literal(stride << STRIDE_SHIFT | n_pointers)), top, 0, "header")
        pointer = self.offset(top, literal(8))
        if n_pointers:
            self.call_c("void", "llvm.memset.p0i8.i64", [pointer, "i8 0", self.binary("sub", n_bytes, "i64 8"), "i1 0"])
        return Value(kind, (pointer,))

    def new(self, cls: type, fields: dict[str, Value]) -> Value:
        kind = self.inference.reference(self.path, cls, {name: value.kind for name, value in fields.items()})
        made = self.allocate(kind, literal(1))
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
        site = holder.kind.site
        for place, slot in zip(site.layout()[0][name], site.fields[name].slots, strict=True):
            if slot == POINTER and POINTER in value.kind.slots:
                above = self.binary("icmp ugt", holder.words[0], self._at(START))
                is_new = self.binary("and", above, self.binary("icmp ule", holder.words[0], self._at(TOP)))
                self.unless(is_new, partial(self._note_change, self.offset(holder.words[0], literal(8 * place))))

    def _note_change(self, pointer: str) -> None:
        self.changes_pointers = True
        note = self.allocate(self.inference.reference("numbers", Bytes, {}), literal(2)).words[0]
        self.store(pointer, note, 0, "note")
        self.store(self._at(CHANGED), note, 1, "note")
        self.store(note, WORKSPACE, CHANGED, f"workspace {CHANGED}")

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
