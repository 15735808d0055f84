"""NumPy's default generator, its older one and that of `random`, with the very numbers that Python gives."""

import ctypes
import math
import random
from collections.abc import Iterable
from enum import Enum
from functools import cache

import llvmlite.binding as llvm
import numpy as np

from gcl_env.agents.compiler.conversion import Bytes
from gcl_env.agents.compiler.kinds import FLOATS, REAL, WHOLE, Number, Reference, Value
from gcl_env.agents.compiler.library.arrays import (
    SEQUENCE,
    Array,
    as_array,
    as_operand,
    common_shape,
    empty,
    item_at,
    spread,
)
from gcl_env.agents.compiler.library.numbers import INTEGER, NUMBER, as_index
from gcl_env.agents.compiler.library.outside import in_python
from gcl_env.agents.compiler.library.primitives import c_function, each, instruction, new, peek, poke, refuse, variable
from gcl_env.agents.compiler.library.turns import Link
from gcl_env.agents.compiler.replacements import Dynamic, Function, by_kind, known_ahead, primitive_by_kind, replaces
from gcl_env.agents.compiler.sources import CompileError
from gcl_env.agents.compiler.translation.objects import SHARED
from gcl_env.agents.compiler.translation.syntax import Syntax

LOW_HALF, TINY = 0xFFFFFFFF, math.ulp(0.0)
_DISTRIBUTIONS = ctypes.CDLL(np.random._generator.__file__)  # NumPy's manual on extending it loads them from here.
_PCG64 = """
define internal i64 @next_64(i8* %rng) {
  %at = bitcast i8* %rng to i128*
  %state = load i128, i128* %at, align 8
  %after = getelementptr i128, i128* %at, i64 1
  %increment = load i128, i128* %after, align 8
  %product = mul i128 %state, 47026247687942121848144207491837523525
  %next = add i128 %product, %increment
  store i128 %next, i128* %at, align 8
  %upper = lshr i128 %next, 64
  %high = trunc i128 %upper to i64
  %low = trunc i128 %next to i64
  %bits = xor i64 %high, %low
  %turn = lshr i64 %high, 58
  %result = call i64 @llvm.fshr.i64(i64 %bits, i64 %bits, i64 %turn)
  ret i64 %result
}
define internal i64 @next_32(i8* %rng) {
  %words = bitcast i8* %rng to i64*
  %at = getelementptr i64, i64* %words, i64 4
  %spare = load i64, i64* %at
  %has_none = icmp eq i64 %spare, 0
  br i1 %has_none, label %draw, label %take
take:
  store i64 0, i64* %at
  %kept = and i64 %spare, 4294967295
  ret i64 %kept
draw:
  %bits = call i64 @next_64(i8* %rng)
  %marked = call i64 @llvm.fshr.i64(i64 1, i64 %bits, i64 32)
  store i64 %marked, i64* %at
  %low = and i64 %bits, 4294967295
  ret i64 %low
}
define internal double @next_double(i8* %rng) {
  %bits = call i64 @next_64(i8* %rng)
  %upper = lshr i64 %bits, 11
  %whole = sitofp i64 %upper to double
  %result = fmul double %whole, 0x3CA0000000000000
  ret double %result
}
declare i64 @llvm.fshr.i64(i64, i64, i64)
"""
"""O'Neill (2014). The words are the state and the increment, each with its low half first, and 32 spare bits."""
_SOURCES = {"next_64": WHOLE, "next_32": WHOLE, "next_double": REAL}


@primitive_by_kind
def drawn(code: Syntax, rng: Value, name: Value, cls: Value, *parameters: Value) -> Value:
    """From one of the three functions above, or from a distribution in NumPy's C API."""
    if isinstance(rng.kind, Reference) and rng.kind.site.is_shared:
        raise code.refuse(SHARED)
    code.declarations |= dict.fromkeys(_SOURCES, "") | {"PCG64": _PCG64}
    source = rng.words[0]
    if name.known not in _SOURCES:
        llvm.add_symbol(name.known, ctypes.cast(_DISTRIBUTIONS[name.known], ctypes.c_void_p).value)
        source = code.on_stack(
            [source, *(f"i8* bitcast ({slot}(i8*)* @{each} to i8*)" for each, slot in _SOURCES.items())]
        )
    word = code.call_c(REAL if cls.known in FLOATS else WHOLE, name.known, [source, *map(code.word, parameters)])
    return Value(Number(cls.known), (word,))


@by_kind
def _many(draw: Function, cls: type, size: Dynamic, *given: Dynamic) -> Dynamic:
    """One draw, or an array of them if there is a size or a parameter is an array."""
    parameters = each(as_operand, given)
    if size is None and not common_shape(parameters):
        return draw(*parameters)
    result = empty(common_shape(parameters) if size is None else size, cls)
    sources = each(lambda parameter: spread(parameter, result.shape), parameters)
    for number in range(result.size):
        result.set(number, draw(*each(lambda source: item_at(source, number), sources)))  # noqa: B023
    return result


def _at_least(number: float, least: float = 0.0) -> float:
    if not number >= least:
        raise ValueError("a parameter of the distribution is out of range")
    return float(number)


def _scaled(draw: float, start: float, scale: float) -> float:
    return (
        c_function("llvm.fma.f64", _at_least(scale), draw, start) if _FUSES else float(start) + _at_least(scale) * draw
    )


def _layers() -> np.ndarray:
    """The widths of the ziggurat's layers, as NumPy has them, and then sizes that surely lie within the curve."""
    rng, widths = np.random.default_rng(0), np.zeros(256)
    for layer in range(256):  # A state of 0 is followed by the increment, and a small one is its own output.
        rng.bit_generator.state = dict(rng.bit_generator.state) | {"state": {"state": 0, "inc": 1 << 9 | layer}}
        widths[layer] = rng.standard_normal()
    within = np.roll(widths, 1) / widths * (2**52 * 0.999)
    within[1] = 0
    return np.concatenate([widths, within])


def _fuses() -> bool:
    """Whether NumPy rounds a product and a sum only once, as it does on some processors."""
    return bool(
        np.any(
            np.random.default_rng(0).uniform(0.1, 0.8, 99) != 0.1 + (0.8 - 0.1) * np.random.default_rng(0).random(99)
        )
    )


_LAYERS: Dynamic = _layers()
_FUSES = _fuses()


@known_ahead
@cache
def _with_state_after(name: str) -> Function:
    def function(rng: object, *given: object, **named: object) -> tuple[object, object]:
        return getattr(rng, name)(*given, **named), rng

    function.__name__ = name
    return function


class Source:
    """What follows from `fraction`, `bits` and `below` in the same way for all generators."""

    fraction: Function
    bits: Function
    below: Function
    become: Function

    def missing_(self, name: str) -> Function:
        def method(*given: object, **named: object) -> object:
            result, after = in_python(_with_state_after(name), self, *given, **named)
            self.become(after)
            return result

        return method

    def masked(self, count: int) -> int:
        mask = count - 1
        for shift in 1, 2, 4, 8, 16:
            mask |= mask >> shift
        if not 0 < count <= 2**32:
            raise ValueError("compiled code draws from between 1 and 2**32 numbers here")
        while count > 1:
            if (number := self.bits() & mask) < count:
                return number
        return 0

    def shuffle(self, x: Dynamic) -> None:
        if isinstance(x, Array) and x.ndim > 1:
            refuse("compiled code shuffles only rows of single numbers")
        for place in range(len(x) - 1, 0, -1):
            other = self.for_shuffle(place + 1)
            x[place], x[other] = x[other], x[place]

    for_shuffle = masked

    def random(self, size: Dynamic = None) -> Dynamic:
        return _many(self.fraction, float, size)

    def uniform(self, low: Dynamic = 0.0, high: Dynamic = 1.0, size: Dynamic = None) -> Dynamic:
        return _many(lambda a, b: _scaled(self.fraction(), a, float(b) - float(a)), float, size, low, high)


class NumPySource(Source):
    without_replacement: Function
    standard: Function

    def between(self, low: Dynamic, high: Dynamic, size: Dynamic) -> Dynamic:
        bounds = (0, low) if high is None else (low, high)
        return _many(lambda a, b: int(a) + self.below(int(b) - int(a)), int, size, *bounds)

    def standard_normal(self, size: Dynamic = None) -> Dynamic:
        return _many(self.standard, float, size)

    def normal(self, loc: Dynamic = 0.0, scale: Dynamic = 1.0, size: Dynamic = None) -> Dynamic:
        return _many(lambda a, b: _scaled(self.standard(), a, b), float, size, loc, scale)

    def permutation(self, x: Dynamic) -> Dynamic:
        self.shuffle(items := np.arange(x) if isinstance(x, INTEGER) else np.array(x))
        return items

    def choice(self, a: Dynamic, size: Dynamic = None, replace: bool = True, p: Dynamic = None) -> Dynamic:
        count = as_index(a) if isinstance(a, NUMBER) else len(a)
        if not replace and (p is not None or size is None):
            return self.missing_("choice")(a, size, False, p)
        if not replace:
            if not 0 <= size <= count:
                raise ValueError("the sample cannot be larger than the population")
            places = self.without_replacement(count, as_index(size))
        elif p is None:
            places = self.between(count, None, size)
        else:
            places = self.weighted(count, as_array(p, None if isinstance(p, Array) else float), size)
        if isinstance(a, NUMBER):
            return places
        if size is None and isinstance(a[0], str | Enum | Link):
            return a[places]
        return as_array(a)[places]

    def weighted(self, count: int, chances: Array, size: Dynamic) -> Dynamic:
        sums, total, is_valid = empty(chances.shape), variable(0.0), chances.shape == (count,)
        for number in range(chances.size):
            total, is_valid = total + float(chances.at(number)), is_valid & bool(chances.at(number) >= 0)
            sums.set(number, total)
        if not (is_valid and abs(total - 1) <= (2.0**-11.5 if chances.type_ is np.float32 else 2.0**-26)):
            raise ValueError("p must hold a probability for each choice, and they must add up to 1")

        def draw() -> int:
            fraction = self.fraction()
            return sum(int(running / total <= fraction) for running in sums.items())

        return _many(draw, int, size)


@replaces(np.random.Generator)
class Generator(NumPySource):
    low_: np.int64
    high_: np.int64
    step_low_: np.int64
    step_high_: np.int64
    spare_: np.int64

    @staticmethod
    def of(rng: np.random.Generator) -> dict[str, object]:
        if type(rng.bit_generator) is not np.random.PCG64:
            raise CompileError("compiled code has only NumPy's default generator")
        state: Dynamic = rng.bit_generator.state
        spare = state["has_uint32"] and 1 << 32 | state["uinteger"]
        words = (state["state"]["state"] | state["state"]["inc"] << 128 | spare << 256).to_bytes(40, "little")
        return dict(zip(Generator.__annotations__, np.frombuffer(words, "<i8"), strict=True))

    def plain(self) -> np.random.Generator:
        low, high, step_low, step_high, spare = (int(word) % 2**64 for word in vars(self).values())
        rng, state = np.random.default_rng(0), {"state": high << 64 | low, "inc": step_high << 64 | step_low}
        spares = {"has_uint32": spare >> 32, "uinteger": spare & LOW_HALF}
        rng.bit_generator.state = {"bit_generator": "PCG64", "state": state, **spares}
        return rng

    example = staticmethod(lambda fields: np.random.default_rng(0))

    def become(self, other: "Generator") -> None:
        self.low_, self.high_, self.spare_ = other.low_, other.high_, other.spare_

    def seed_(self, pool: list[int]) -> "Generator":
        """Begin as `default_rng` does from four numbers of 32 bits, by the hash of NumPy's SeedSequence."""

        salt = [0x43B0D7E5]

        def folded(word: int) -> int:
            return word & LOW_HALF ^ (word & LOW_HALF) >> 16

        def hashed(word: int, factor: int) -> int:
            word, salt[0] = word ^ salt[0], instruction("mul", salt[0], factor) & LOW_HALF
            return folded(instruction("mul", word, salt[0]))

        pool = [hashed(word, 0x931E8875) for word in pool]
        for source in range(4):
            for place in range(4):
                if place != source:
                    other = instruction("mul", 0x4973F715, hashed(pool[source], 0x931E8875))
                    pool[place] = folded(instruction("sub", instruction("mul", 0xCA01F9DD, pool[place]), other))
        salt[0], seed = 0x8B51F9DD, [0, 0, 0, 0]
        for place in range(8):
            seed[place >> 1] |= instruction("shl", hashed(pool[place & 3], 0x58F38DED), 32 * (place & 1))
        step_high = instruction("shl", seed[2], 1) | instruction("lshr", seed[3], 63)
        low = instruction("add", seed[1], step_low := instruction("shl", seed[3], 1) | 1)
        carry = instruction("lshr", seed[1] & step_low | (seed[1] | step_low) & ~low, 63)
        self.low_, self.high_ = (
            np.int64(low),
            np.int64(instruction("add", instruction("add", seed[0], step_high), carry)),
        )
        self.step_low_, self.step_high_, self.spare_ = np.int64(step_low), np.int64(step_high), np.int64(0)
        drawn(self, "next_64", int)
        return self

    def fraction(self) -> float:
        return drawn(self, "next_double", float)

    def bits(self) -> int:
        return drawn(self, "next_32", int)

    def standard(self) -> float:
        """The first test of the ziggurat (Marsaglia and Tsang, 2000). NumPy itself does the few draws that fail it."""
        low, high, bits = self.low_, self.high_, drawn(self, "next_64", int)
        layer, size = bits & 255, bits >> 9 & 2**52 - 1
        if size < _LAYERS.at(256 + layer):
            return float(_LAYERS.at(layer)) * (size - 2 * size * (bits >> 8 & 1))
        self.low_, self.high_ = low, high
        return drawn(self, "random_standard_normal", float)

    def standard_gamma_(self, shape: float) -> float:
        """Marsaglia and Tsang's method (2000)."""
        if not shape > 1 or _FUSES:
            return drawn(self, "random_standard_gamma", float, shape)
        mode = shape - 1 / 3
        scale = 1 / math.sqrt(9 * mode)
        while True:
            x = self.standard()
            if (v := 1 + scale * x) > 0:
                v, u = v * v * v, self.fraction()
                if u < 1 - 0.0331 * (x * x) * (x * x):
                    return mode * v
                if c_function("log", u) < 0.5 * x * x + mode * (1 - v + c_function("log", v)):
                    return mode * v

    def beta_(self, a: float, b: float) -> float:
        if _at_least(a, TINY) <= 1 and _at_least(b, TINY) <= 1:
            return drawn(self, "random_beta", float, float(a), float(b))
        first = self.standard_gamma_(float(a))
        return first / (first + self.standard_gamma_(_at_least(b, TINY)))

    def below(self, count: int) -> int:
        """Lemire's method (2019)."""
        if count < 1:
            raise ValueError("there is nothing to draw from")
        if count >= 2**31:
            return drawn(self, "random_bounded_uint64", int, 0, count - 1, 0, 0)
        while count > 1:
            scaled = self.bits() * count
            if scaled & LOW_HALF >= count or scaled & LOW_HALF >= instruction("urem", 2**32, count):
                return scaled >> 32
        return 0

    def integers(self, low: Dynamic, high: Dynamic = None, size: Dynamic = None, *, endpoint: bool = False) -> Dynamic:
        result = self.between(low + endpoint, None, size) if high is None else self.between(low, high + endpoint, size)
        return np.int64(result) if isinstance(result, int) else result

    def without_replacement(self, count: int, size: int) -> Dynamic:
        """Floyd's method (Bentley and Floyd, 1987), and then a shuffle."""
        if count > 10_000 and size > count // 50:
            raise CompileError("compiled code cannot draw so large a sample without replacement")
        places, taken = empty(size, int), set()
        for number, last in enumerate(range(count - size, count)):
            place = self.below(last + 1)
            taken.add(place := last if place in taken else place)
            places.set(number, place)
        for place in range(size - 1, 0, -1):
            other = self.below(place + 1)
            places[place], places[other] = places[other], places[place]
        return places

    def beta(self, a: Dynamic, b: Dynamic, size: Dynamic = None) -> Dynamic:
        return _many(self.beta_, float, size, a, b)

    def gamma(self, shape: Dynamic, scale: Dynamic = 1.0, size: Dynamic = None) -> Dynamic:
        return _many(lambda a, b: _at_least(b) * self.standard_gamma_(_at_least(a)), float, size, shape, scale)

    def gumbel(self, loc: Dynamic = 0.0, scale: Dynamic = 1.0, size: Dynamic = None) -> Dynamic:
        return _many(lambda a, b: drawn(self, "random_gumbel", float, float(a), _at_least(b)), float, size, loc, scale)

    def exponential(self, scale: Dynamic = 1.0, size: Dynamic = None) -> Dynamic:
        return _many(lambda a: drawn(self, "random_exponential", float, _at_least(a)), float, size, scale)

    def binomial(self, n: Dynamic, p: Dynamic, size: Dynamic = None) -> Dynamic:
        def draw(n: int, p: float) -> int:
            _at_least(min(n, p, 1 - p))
            return drawn(
                self, "random_binomial", int, float(p), as_index(n), np.zeros(20).numbers_
            )  # Room for its notes.

        return _many(draw, int, size, n, p)

    def dirichlet(self, alpha: Dynamic) -> Dynamic:
        if np.max(alpha) < 0.1:  # NumPy has another method for those.
            return self.missing_("dirichlet")(alpha)
        parts = self.gamma(alpha)
        return parts * (1 / np.cumsum(parts)[-1])


@replaces(np.random.default_rng)
def default_rng(seed: Dynamic) -> Generator:
    if isinstance(seed, Generator):
        return seed
    if not isinstance(seed, INTEGER):
        refuse("compiled code seeds a generator only with an integer")
    _at_least(seed)
    zero, number = variable(np.int64(0)), int(seed)
    rng = new(Generator, low_=zero, high_=zero, step_low_=zero, step_high_=zero, spare_=zero)
    return rng.seed_([number & LOW_HALF, number >> 32, 0, 0])


class Twister(Source):
    """The Mersenne Twister (Matsumoto and Nishimura, 1998). It makes normal numbers in pairs, and keeps the second."""

    words_: Dynamic
    place_: np.int64
    normal_: float

    def become(self, other: "Twister") -> None:
        self.words_, self.place_, self.normal_ = other.words_, other.place_, other.normal_

    def word(self, place: int) -> int:
        return int(peek(self.words_, np.int64, place))

    def bits(self) -> int:
        if self.place_ >= 624:
            self.place_ = np.int64(0)
            for place in range(624):
                mixed = self.word(place) & 0x80000000 | self.word(instruction("urem", place + 1, 624)) & 0x7FFFFFFF
                word = self.word(instruction("urem", place + 397, 624)) ^ mixed >> 1 ^ (mixed & 1) * 0x9908B0DF
                poke(self.words_, np.int64, place, word)
        word = self.word(int(self.place_))
        self.place_ += 1
        word ^= word >> 11
        word ^= word * 2**7 & 0x9D2C5680
        word ^= word * 2**15 & 0xEFC60000
        return word ^ word >> 18

    def fraction(self) -> float:
        return ((self.bits() >> 5) * 2**26 + (self.bits() >> 6)) * 2.0**-53


def _twister(words: Iterable[int], place: int, normal: float | None) -> dict[str, object]:
    return {
        "words_": Bytes(np.array(words, np.int64)),
        "place_": np.int64(place),
        "normal_": math.nan if normal is None else normal,
    }


@replaces(np.random.RandomState)
class RandomState(Twister, NumPySource):
    @staticmethod
    def of(rng: np.random.RandomState) -> dict[str, object]:
        _, words, place, has_normal, normal = rng.get_state()
        return _twister(words, place, normal if has_normal else None)

    def plain(self) -> np.random.RandomState:
        rng, has_normal = np.random.RandomState(0), not math.isnan(self.normal_)
        rng.set_state(("MT19937", self.words_, self.place_, has_normal, self.normal_ if has_normal else 0.0))
        return rng

    example = staticmethod(lambda fields: np.random.RandomState(0))
    below, random_sample = Source.masked, Source.random

    def standard(self) -> float:
        """Marsaglia's polar method."""
        normal, self.normal_ = self.normal_, math.nan
        while math.isnan(normal):
            x, y = 2.0 * self.fraction() - 1.0, 2.0 * self.fraction() - 1.0
            if 0 < (square := x * x + y * y) < 1:
                factor = math.sqrt(-2.0 * math.log(square) / square)
                normal, self.normal_ = factor * y, factor * x
        return normal

    def without_replacement(self, count: int, size: int) -> Dynamic:
        return self.permutation(count)[:size]

    def rand(self, *shape: int) -> Dynamic:
        return self.random(shape or None)

    def randn(self, *shape: int) -> Dynamic:
        return self.standard_normal(shape or None)

    def randint(self, low: Dynamic, high: Dynamic = None, size: Dynamic = None) -> Dynamic:
        return self.between(low, high, size)


@replaces(random.Random)
class Random(Twister):
    @staticmethod
    def of(rng: random.Random) -> dict[str, object]:
        _, (*words, place), normal = rng.getstate()
        return _twister(words, place, normal)

    def plain(self) -> random.Random:
        rng = random.Random(0)
        rng.setstate((3, (*self.words_.tolist(), int(self.place_)), None if math.isnan(self.normal_) else self.normal_))
        return rng

    example = staticmethod(lambda fields: random.Random(0))

    def below(self, count: int) -> int:
        if not 0 < count < 2**32:
            raise ValueError("compiled code draws from between 1 and 2**32 numbers here")
        unused = 31
        while count >> 32 - unused:
            unused -= 1
        while True:
            if (number := self.bits() >> unused) < count:
                return number

    for_shuffle = below

    def uniform(self, a: float, b: float) -> float:
        return a + (b - a) * self.fraction()

    def randrange(self, start: int, stop: int | None = None, step: int = 1) -> int:
        return self.choice(range(start) if stop is None else range(start, stop, step))

    def randint(self, a: int, b: int) -> int:
        return self.randrange(a, b + 1)

    def choice(self, seq: Dynamic) -> Dynamic:
        return seq[self.below(len(seq))]

    def choices(self, population: Dynamic, weights: Dynamic = None, *, k: int = 1) -> list[Dynamic]:
        if weights is None:
            return [population[int(self.fraction() * len(population))] for _ in range(k)]
        sums, total = [], 0
        for weight in weights:
            sums.append(total := total + weight)
        if len(sums) != len(population) or not 0 < total < math.inf:
            raise ValueError("there must be a weight for each item, and their total must be above zero")
        result = []
        for _ in range(k):
            wanted, low, high = self.fraction() * (total + 0.0), 0, len(sums) - 1
            while low < high:
                low, high = (low, middle) if wanted < sums[middle := low + high >> 1] else (middle + 1, high)
            result.append(population[low])
        return result

    def sample(self, population: Dynamic, k: int) -> list[Dynamic]:
        count = len(population)
        if not (isinstance(population, SEQUENCE) and 0 <= k <= count):
            raise ValueError("the population must be a sequence that is at least as large as the sample")
        result, taken = [], set()
        if count <= 21 + (4 ** math.ceil(math.log(k * 3, 4)) if k > 5 else 0):  # Python's own choice of method.
            pool = list(population)
            for rest in range(count, count - k, -1):
                result.append(pool[place := self.below(rest)])
                pool[place] = pool[rest - 1]
        while len(result) < k:
            if (place := self.below(count)) not in taken:
                taken.add(place)
                result.append(population[place])
        return result

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        normal, self.normal_ = self.normal_, math.nan
        if math.isnan(normal):
            angle, radius = self.fraction() * math.tau, math.sqrt(-2.0 * math.log(1.0 - self.fraction()))
            normal, self.normal_ = math.cos(angle) * radius, math.sin(angle) * radius
        return mu + normal * sigma
