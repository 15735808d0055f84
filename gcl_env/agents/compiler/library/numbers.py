"""The methods of numbers that are no single instruction, and `math`."""

import math
import operator

import numpy as np

from gcl_env.agents.compiler.kinds import NUMBERS
from gcl_env.agents.compiler.library.primitives import c_function, cast, instruction
from gcl_env.agents.compiler.replacements import CALLS, Dynamic, Function, replaces
from gcl_env.agents.compiler.sources import CompileError
from gcl_env.agents.compiler.translation.arithmetic import result_type

FLOAT, INTEGER = float | np.floating, int | np.integer
NUMBER = FLOAT | INTEGER | np.bool_


@replaces(*NUMBERS)
class NumberMethods:
    def __neg__(self: Dynamic) -> Dynamic:
        return self * -1.0 if isinstance(self, FLOAT) else cast(0 - self, result_type(operator.neg, type(self)))

    def __pos__(self: Dynamic) -> Dynamic:
        return cast(self, result_type(operator.pos, type(self)))

    def __invert__(self: Dynamic) -> Dynamic:
        return self ^ True if isinstance(self, np.bool_) else cast(self ^ -1, result_type(operator.invert, type(self)))

    def __abs__(self: Dynamic) -> Dynamic:
        size = c_function("llvm.fabs.f64", self) if isinstance(self, FLOAT) else max(int(self), -int(self))
        return cast(size, result_type(abs, type(self)))

    def __floordiv__(self, other: Dynamic) -> Dynamic:
        return divided(self, other)[0] if isinstance(other, NUMBER) else NotImplemented

    def __mod__(self, other: Dynamic) -> Dynamic:
        return divided(self, other)[1] if isinstance(other, NUMBER) else NotImplemented

    def __pow__(self, other: Dynamic) -> Dynamic:
        return power(self, other) if isinstance(other, NUMBER) else NotImplemented

    def __lshift__(self: Dynamic, other: int) -> Dynamic:
        return cast(self * 2 ** _shift(other), result_type(operator.lshift, type(self), type(other)))

    def __rshift__(self, other: int) -> Dynamic:
        cls = result_type(operator.rshift, type(self), type(other))
        return cast(instruction("ashr", self, min(_shift(other), 63)), cls)

    def item(self: Dynamic) -> float:
        return float(self) if isinstance(self, FLOAT) else bool(self) if isinstance(self, np.bool_) else int(self)


def _shift(count: int) -> int:
    if count < 0:
        raise ValueError("negative shift count")
    return int(count)


def as_index(number: Dynamic) -> int:
    if isinstance(number, INTEGER):
        return int(number)
    raise TypeError("an integer is needed here")


@replaces(divmod)
def divided(one: Dynamic, other: Dynamic) -> tuple[Dynamic, Dynamic]:
    cls = result_type(operator.floordiv, type(one), type(other))
    if cls is np.float32 or (issubclass(cls, np.generic) and other == 0):
        return np.floor_divide(one, other), np.remainder(one, other)
    if other == 0:
        raise ZeroDivisionError("division by zero")
    if issubclass(cls, float):
        rest = c_function("fmod", one, other)
        whole = (float(one) - rest) / float(other)
    else:
        whole = -int(one) if other == -1 else instruction("sdiv", one, other)
        rest = int(one) - whole * int(other)
    if rest and (rest < 0) != (other < 0):
        whole, rest = whole - 1, rest + other
    if issubclass(cls, float):
        floor = c_function("llvm.floor.f64", whole)
        whole = floor + (whole - floor > 0.5) if whole else math.copysign(0.0, one / other)
        rest = rest or math.copysign(0.0, other)
    return cast(whole, cls), cast(rest, cls)


@replaces(pow)
def power(base: Dynamic, exponent: Dynamic) -> Dynamic:
    cls = result_type(operator.pow, type(base), type(exponent))
    if issubclass(cls, np.floating):
        return cast(c_function("powf" if cls is np.float32 else "pow", base, exponent), cls)
    if cls is float or (cls is int and exponent < 0):
        if base < 0 and exponent % 1:
            raise CompileError("compiled code has no complex numbers")
        return math.pow(base, exponent)
    result, factor, rest = 1, int(base), _shift(exponent)
    while rest:
        result, rest = result * factor if rest & 1 else result, instruction("ashr", rest, 1)
        factor = factor * factor if rest else factor
    return cast(result, cls)


@replaces(round)
def rounded(number: Dynamic, ndigits: int | None = None) -> Dynamic:
    if ndigits is None:
        return int(c_function("llvm.rint.f64", number) if isinstance(number, FLOAT) else number)
    if not 0 <= ndigits <= 15:
        raise CompileError("compiled code rounds to between 0 and 15 digits")
    if isinstance(number, FLOAT):
        scaled = number * (scale := 10.0 ** int(ndigits))
        whole = c_function("llvm.rint.f64", scaled)
        if type(number) is float:  # Python rounds the exact product, and NumPy the rounded one.
            if abs(scaled) >= 2.0**52 and math.isfinite(number):
                raise CompileError("this number is too large for compiled code to round")
            if (error := c_function("llvm.fma.f64", number, scale, -scaled)) and abs(scaled - whole) == 0.5:
                whole = scaled + math.copysign(0.5, error)
        return cast(whole, type(number)) / scale
    return +number


def _conversion(cls: type) -> Function:
    return lambda number: cast(number, cls)


def _checked(name: str) -> Function:
    def function(*numbers: float) -> float:
        result = c_function(name, *numbers)
        if not math.isfinite(result) and all(math.isfinite(number) for number in numbers):
            if result != result or name.startswith(("log", "atanh")) or numbers[0] == 0:
                raise ValueError("math domain error")
            raise OverflowError("math range error")
        return result

    return function


@replaces(math.log)
def logarithm(number: float, base: float | None = None) -> float:
    return _LOG(number) if base is None else _LOG(number) / _LOG(base)


@replaces(math.isclose)
def is_close(a: float, b: float, *, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
    gap = abs(float(a) - float(b))
    return bool(a == b or (math.isfinite(gap) and gap <= max(rel_tol * max(abs(a), abs(b)), abs_tol)))


_LOG = _checked("log")
_IN_C = "exp expm1 log2 log10 log1p pow sin cos tan asin acos atan atan2 sinh cosh tanh atanh erf erfc"
CALLS.update({cls: _conversion(cls) for cls in NUMBERS - {bool}})
CALLS.update({getattr(math, name): _checked(name) for name in _IN_C.split()})
CALLS.update({getattr(math, name): _checked(f"llvm.{name}.f64") for name in ("sqrt", "fabs", "copysign")})
CALLS[math.floor] = lambda number: int(c_function("llvm.floor.f64", number) if isinstance(number, FLOAT) else number)
CALLS[math.ceil] = lambda number: -math.floor(-number)
CALLS[math.isnan] = lambda number: float(number) != float(number)
CALLS[math.isinf] = lambda number: c_function("llvm.fabs.f64", number) == math.inf
CALLS[math.isfinite] = lambda number: c_function("llvm.fabs.f64", number) < math.inf
