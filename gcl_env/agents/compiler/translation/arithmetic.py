"""Operators on single numbers. Python and NumPy themselves say what type each result has."""

import operator

import numpy as np

from gcl_env.agents.compiler.kinds import FLOATS, REAL, WHOLE, Constant, Number, Value
from gcl_env.agents.compiler.replacements import Function, known_ahead
from gcl_env.agents.compiler.sources import CompileError
from gcl_env.agents.compiler.translation.assembly import literal
from gcl_env.agents.compiler.translation.flow import Flow

_COMPARISONS = {"eq": "oeq", "ne": "une", "lt": "olt", "le": "ole", "gt": "ogt", "ge": "oge"}
INSTRUCTIONS = {*_COMPARISONS, "add", "sub", "mul", "truediv", "and", "or", "xor"}
TOO_LARGE = "an integer has outgrown its type, which in compiled code has 64 bits at most. Bound it, or use a float"


@known_ahead
def result_type(operation: Function, *types: type) -> type:
    return type(operation(*(cls(1) for cls in types)))


class Arithmetic(Flow):
    def word(self, number: Value) -> str:
        if not isinstance(kind := number.kind, Constant):
            return number.words[0]
        return literal(kind.value, REAL if kind.cls in FLOATS else WHOLE)

    def as_bool(self, condition: str, cls: type = bool) -> Value:
        return Value(Number(cls), (self.convert("zext", condition, WHOLE),))

    def cast(self, number: Value, cls: type) -> Value:
        word, is_float = self.word(number), number.kind.cls in FLOATS
        if number.kind.cls is cls:
            return number
        if cls in (bool, np.bool_):
            zero = literal(0, REAL if is_float else WHOLE)
            return self.as_bool(self.binary("fcmp une" if is_float else "icmp ne", word, zero), cls)
        if cls in FLOATS:
            word = word if is_float else self.convert("sitofp", word, REAL)
            word = self.convert("fpext", self.convert("fptrunc", word, "float"), REAL) if cls is np.float32 else word
            return Value(Number(cls), (word,))
        if is_float:
            fits = self.binary("fcmp olt", self.call_c(REAL, "llvm.fabs.f64", [word]), literal(2.0**63, REAL))
            self.require(fits, OverflowError, "NaN, infinity or a float past 64 bits cannot become an integer")
            word = self.convert("fptosi", word, WHOLE)
        if cls not in (int, np.int64):
            self._require_within(word, np.iinfo(cls).min, np.iinfo(cls).max, TOO_LARGE)
        return Value(Number(cls), (word,))

    def calculate(self, name: str, one: Value, other: Value) -> Value:
        types = one.kind.cls, other.kind.cls
        try:
            cls = result_type(getattr(operator, f"__{name}__"), *types)
        except TypeError as error:
            raise self.fail(TypeError, str(error)) from None
        if cls not in FLOATS and not FLOATS.intersection(types):
            words = self.word(one), self.word(other)
            if name in _COMPARISONS:
                return self.as_bool(self.binary(f"icmp {'s' * (name not in ('eq', 'ne'))}{name}", *words), cls)
            if name in ("and", "or", "xor"):
                return Value(Number(cls), (self.binary(name, *words),))
            both = self.call_c("{i64,i1}", f"llvm.s{name}.with.overflow.i64", words)
            self.require(
                self.binary("xor", self.emit("i1", f"extractvalue {both}, 1"), "i1 1"), CompileError, TOO_LARGE
            )
            return self.cast(Value(Number(int), (self.emit(WHOLE, f"extractvalue {both}, 0"),)), cls)
        if cls is bool or (name == "truediv" and types == (int, int)):  # Python does these without rounding first.
            for whole in (each for each in (one, other) if each.kind.cls is int):
                self._require_within(self.word(whole), -(2**53), 2**53, "this integer is too large to meet a float")
        working = np.float32 if result_type(operator.truediv, *types) is np.float32 else float
        left, right = (self.word(self.cast(each, working)) for each in (one, other))
        if name in _COMPARISONS:
            return self.as_bool(self.binary(f"fcmp {_COMPARISONS[name]}", left, right), cls)
        if name == "truediv" and cls is float:
            self.require(self.binary("fcmp une", right, literal(0, REAL)), ZeroDivisionError, "division by zero")
        return self.cast(Value(Number(float), (self.binary(f"f{name.removeprefix('true')}", left, right),)), cls)

    def _require_within(self, word: str, least: int, most: int, message: str) -> None:
        above = self.binary("sub", word, literal(least))
        self.require(self.binary("icmp ule", above, literal(most - least)), CompileError, message)
