"""NumPy's arrays: making them, indexing them, and operators on them."""

import operator
from collections.abc import Iterator
from types import EllipsisType
from typing import Self

import numpy as np

from gcl_env.agents.compiler.conversion import Bytes
from gcl_env.agents.compiler.kinds import NUMBERS
from gcl_env.agents.compiler.library.numbers import NUMBER, as_index
from gcl_env.agents.compiler.library.outside import in_python, loop_number, run_loop
from gcl_env.agents.compiler.library.primitives import (
    each,
    instruction,
    is_constant,
    new,
    peek,
    poke,
    raw_words,
    refuse,
)
from gcl_env.agents.compiler.library.sequences import Sequence, Slice, checked_index, is_fixed
from gcl_env.agents.compiler.replacements import Dynamic, Function, by_kind, known_ahead, replaces
from gcl_env.agents.compiler.sources import CompileError
from gcl_env.agents.compiler.translation.arithmetic import result_type

Shape = tuple[int, ...]
NO_AXES: Shape = ()
SEQUENCE = Sequence | tuple
ARRAY_LIKE = SEQUENCE | np.ndarray


@known_ahead
def item_type(*types: Dynamic) -> type:
    """NumPy's type that holds all of these. None is left out, and is float if it stands alone."""
    cls = np.result_type(*[each for each in types if each is not None] or [float]).type
    if cls not in NUMBERS:
        raise CompileError(f"compiled code has no arrays of {cls.__name__}")
    return cls


@known_ahead
def item_size(cls: type) -> int:
    return np.dtype(cls).itemsize


@replaces(np.ndarray)
class Array:
    """`start_` and `steps_` count items. The functions that are methods too are added where they are defined."""

    is_record, told_apart_by = True, ("numbers_", "type_", "shape")
    numbers_: Dynamic
    type_: type
    start_: int
    shape: Shape
    steps_: Shape
    is_writable: bool

    @staticmethod
    def of(array: np.ndarray) -> dict[str, object]:
        whole = array.base
        if not (type(whole) is np.ndarray and whole.flags.forc and whole.dtype == array.dtype):
            whole = array = array if array.flags.forc else array.copy()
        start = 0 if whole is array else (array.ctypes.data - whole.ctypes.data) // array.itemsize
        return {
            "numbers_": Bytes(whole),
            "type_": item_type(array.dtype),
            "start_": start,
            "shape": array.shape,
            "steps_": tuple(stride // array.itemsize for stride in array.strides),
            "is_writable": array.flags.writeable,
        }

    def plain(self) -> np.ndarray:
        size = item_size(self.type_)
        strides = [step * size for step in self.steps_]
        return np.ndarray(self.shape, self.type_, self.numbers_, self.start_ * size * all(self.shape), strides)

    @staticmethod
    def example(fields: dict[str, Dynamic]) -> np.ndarray:
        numbers = np.random.default_rng(0).random(fields["shape"])
        array = (numbers / numbers.sum()).astype(fields["type_"])
        array.setflags(write=False)
        return array

    @property
    def size(self) -> int:
        return size_of(self.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype[Dynamic]:
        return np.dtype(self.type_)

    @property
    def T(self) -> "Array":
        return self.view_(self.start_, self.shape[::-1], self.steps_[::-1])

    def view_(self, start: int, shape: Shape, steps: Shape) -> "Array":
        numbers, writable = self.numbers_, self.is_writable
        return new(
            Array, numbers_=numbers, type_=self.type_, start_=start, shape=shape, steps_=steps, is_writable=writable
        )

    def place(self, number: int) -> int:
        """Where an item lies, counting row by row."""
        if len(self.shape) == 1:
            return self.start_ + number * self.steps_[0]
        if self.steps_ == steps_for(self.shape):
            return self.start_ + number
        place = self.start_
        for axis in axes(self.shape)[::-1]:
            place += instruction("urem", number, self.shape[axis]) * self.steps_[axis]
            number = instruction("udiv", number, self.shape[axis])
        return place

    def at(self, number: int) -> Dynamic:
        return peek(self.numbers_, self.type_, self.place(number))

    def set(self, number: int, value: object) -> None:
        poke(self.numbers_, self.type_, self.place(number), value)

    def items(self) -> Iterator[Dynamic]:
        for number in range(self.size):
            yield self.at(number)

    def spread(self, shape: Shape) -> "Array":
        """It, broadcast."""
        if (extra := len(shape) - len(self.shape)) < 0:
            raise ValueError("the shapes cannot be broadcast")
        steps = each(_spread_step, self.shape, self.steps_, shape[extra:])
        return self.view_(self.start_, shape, each(lambda size: 0, shape[:extra]) + steps)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Dynamic]:
        for number in range(self.shape[0]):
            yield self[number]

    def __bool__(self) -> bool:
        return bool(self.item())

    def __contains__(self, wanted: object) -> bool:
        return bool(np.any(self == wanted))

    def missing_(self, name: str) -> Function:
        return lambda *given, **named: in_python(getattr(np.ndarray, name), self, *given, **named)

    def item(self) -> float:
        if self.size != 1:
            raise ValueError("only an array with one item has a single value. Use any() or all()")
        return self.at(0).item()

    def selected(self, index: Dynamic) -> "Array":
        """The view that integers and slices select."""
        if isinstance(index, EllipsisType):
            return self
        start, axis = self.start_, 0
        shape, steps = NO_AXES, NO_AXES
        for part in index if is_fixed(index) else (index,):
            if is_fixed(index) and is_constant(part) and part is None:
                shape, steps = (*shape, 1), (*steps, 0)
                continue
            if isinstance(part, Slice):
                places = part.among(self.shape[axis])
                start += places.start * self.steps_[axis]
                shape, steps = (*shape, len(places)), (*steps, places.step * self.steps_[axis])
            elif isinstance(part, bool | np.bool_ | ARRAY_LIKE):
                refuse("compiled code takes an array only as the last index, after integers, and no single bool")
            else:
                start += checked_index(part, self.shape[axis]) * self.steps_[axis]
            axis += 1
        return self.view_(start, shape + self.shape[axis:], steps + self.steps_[axis:])

    def __getitem__(self, index: Dynamic) -> Dynamic:
        if is_fixed(index) and any(isinstance(part, ARRAY_LIKE) for part in index):
            return (
                self[index[:-1]][index[-1]] if _are_integers(index[:-1]) else in_python(operator.getitem, self, index)
            )
        if isinstance(index, ARRAY_LIKE) and not is_fixed(index):
            source, rows = self._rows(index)
            result = empty(rows.shape + source.shape[1:], self.type_)
            for number in range(len(rows)):
                result[number] = source[rows.at(number)]
            return result
        view = self.selected(index)
        return view if view.shape else peek(self.numbers_, self.type_, view.start_)

    def __setitem__(self, index: Dynamic, value: Dynamic) -> None:
        if not self.is_writable:
            raise CompileError("this array is read-only, or all agents share it. Make it in __init__, or copy it")
        if is_fixed(index) and isinstance(index[-1], ARRAY_LIKE) and _are_integers(index[:-1]):
            self[index[:-1]][index[-1]] = value
        elif isinstance(index, ARRAY_LIKE) and not is_fixed(index):
            target, rows = self._rows(index)
            values = (
                as_array(value).copy().spread(rows.shape + target.shape[1:]) if isinstance(value, ARRAY_LIKE) else None
            )
            for number in range(len(rows)):
                target[rows.at(number)] = value if values is None else values[number]
        elif isinstance(value, ARRAY_LIKE):
            source = as_array(value)
            self.selected(index).take_(source.copy() if source.numbers_ is self.numbers_ else source)
        else:
            self.selected(index).take_(value)

    def _rows(self, index: Dynamic) -> tuple["Array", "Array"]:
        """An array, and the rows of it that an array of places or of bools selects."""
        if isinstance(index, tuple):
            refuse("an array's index must be a tuple of a fixed length, as in (a, b)")
        places = as_array(index)
        if places.type_ is np.bool_:
            if places.shape != self.shape[: places.ndim]:
                raise IndexError("the mask does not have the array's shape")
            return self if places.ndim == 1 else self.reshape((-1, *self.shape[places.ndim :])), np.flatnonzero(places)
        return self, places if places.ndim == 1 else refuse("compiled code takes no table of places as an index")

    def take_(self, source: Dynamic) -> Self:
        """Overwrite all items with ones that lie elsewhere."""
        source = spread(source, self.shape)
        for number in range(self.size):
            self.set(number, item_at(source, number))
        return self

    def fill(self, value: float) -> None:
        self[...] = value

    def astype(self, dtype: Dynamic) -> "Array":
        return empty(common_shape((self,)), dtype).take_(self)

    def copy(self) -> "Array":
        return empty(self.shape, self.type_).take_(self)

    def sort(self) -> None:
        self[...] = np.sort(self)

    def reshape(self, *given: Dynamic) -> "Array":
        asked = given[0] if is_fixed(given[0]) else given
        shape = each(lambda size: self.size // -size_of(asked) if size == -1 else as_index(size), asked)
        if size_of(shape) != self.size or min((*shape, 0)) < 0:
            raise ValueError("the array does not fit this shape")
        if self.steps_ != steps_for(self.shape):
            raise CompileError("compiled code cannot reshape this view. Copy it first")
        return self.view_(self.start_, shape, steps_for(shape))

    def flatten(self) -> "Array":
        return self.copy().reshape(-1)

    def ravel(self) -> "Array":
        return self.reshape(-1) if self.steps_ == steps_for(self.shape) else self.flatten()

    def tolist(self) -> list[Dynamic]:
        return [row.tolist() if self.ndim > 1 else row.item() for row in self]


def axes(shape: Shape) -> Shape:
    return shape.places()


def size_of(shape: Shape) -> int:
    total = 1
    for size in shape:
        total *= size
    return total


def steps_for(shape: Shape) -> Shape:
    return each(lambda axis: size_of(shape[axis + 1 :]), axes(shape))


def _are_integers(index: tuple[object, ...]) -> bool:
    return not any(isinstance(part, ARRAY_LIKE | Slice) for part in index)


def _spread_step(size: int, step: int, wanted: int) -> int:
    if size != wanted and size != 1:
        raise ValueError("the shapes cannot be broadcast")
    return step if size == wanted else 0


def spread(operand: Dynamic, shape: Shape) -> Dynamic:
    return operand.spread(shape) if isinstance(operand, Array) else operand


def item_at(operand: Dynamic, number: int) -> Dynamic:
    return operand.at(number) if isinstance(operand, Array) else operand


def type_in(operand: Dynamic) -> type:
    return operand.type_ if isinstance(operand, Array) else type(operand)


@replaces(np.empty)
def empty(shape: Dynamic, dtype: Dynamic = None) -> Array:
    if isinstance(shape, SEQUENCE) and not is_fixed(shape):
        refuse("a shape must be a tuple of a fixed length")
    sizes, cls = each(as_index, shape if is_fixed(shape) else (shape,)), item_type(dtype)
    if min((*sizes, 0)) < 0:
        raise ValueError("a size cannot be negative")
    return _allocated(sizes, cls)


@by_kind
def _allocated(shape: Shape, cls: type) -> Array:
    numbers = raw_words(size_of(shape) if item_size(cls) == 8 else size_of(shape) * item_size(cls) + 7 >> 3)
    return new(Array, numbers_=numbers, type_=cls, start_=0, shape=shape, steps_=steps_for(shape), is_writable=True)


@replaces(np.asarray)
def as_array(given: Dynamic, dtype: Dynamic = None) -> Array:
    if isinstance(given, Array):
        return given if dtype is None or item_type(dtype) is given.type_ else empty(given.shape, dtype).take_(given)
    if not isinstance(given, SEQUENCE):
        refuse("compiled code makes arrays only of arrays, lists and tuples")
    cls, inner = None, NO_AXES
    for item in given:
        if isinstance(item, ARRAY_LIKE):
            row = as_array(item)
            cls, inner = item_type(cls, row.type_), row.shape
        elif isinstance(item, NUMBER):
            cls = item_type(cls, type(item))
        else:
            refuse("compiled code makes arrays only of numbers. To draw other things, draw their places")
    return _stacked(given, inner, item_type(cls if dtype is None else dtype))


@by_kind
def _stacked(given: Dynamic, inner: Shape, cls: Dynamic) -> Array:
    result = empty((len(given), *inner), cls)
    for number, item in enumerate(given):
        if shape_of(as_operand(item)) != inner:
            raise ValueError("the rows differ in length")
        result[number] = item
    return result


def as_operand(given: Dynamic) -> Dynamic:
    return as_array(given) if isinstance(given, SEQUENCE) else given


def shape_of(operand: Dynamic) -> Shape:
    return operand.shape if isinstance(operand, Array) else ()


def common_shape(operands: tuple[Dynamic, ...]) -> Shape:
    shape = NO_AXES
    for operand in operands:
        if isinstance(operand, Array):
            if operand.ndim > 1 and min(operand.shape) > 1 and abs(operand.steps_[0]) < abs(operand.steps_[-1]):
                # NumPy would lay the result out by columns too, and later add it up in another order.
                raise CompileError("compiled code cannot calculate with a transposed array. Use .T.copy()")
            longer, shorter = (shape, operand.shape) if len(shape) > operand.ndim else (operand.shape, shape)
            extra = len(longer) - len(shorter)
            shape = longer[:extra] + each(lambda one, other: other if one == 1 else one, longer[extra:], shorter)
    return shape


@by_kind
def mapped(function: Function, cls: type, *operands: Dynamic) -> Dynamic:
    """The function's result for each item of the operands, once they are broadcast."""
    if not (shape := common_shape(operands)):
        return function(*operands)
    result, sources = empty(shape, cls), each(lambda operand: spread(operand, shape), operands)
    for number in range(result.size):
        result.set(number, function(*each(lambda source: item_at(source, number), sources)))  # noqa: B023
    return result


@known_ahead
def _loop_types(ufunc: np.ufunc, *types: type) -> tuple[type, ...]:
    weak = [cls if cls in (int, float) else np.dtype(cls) for cls in types]
    return tuple(dtype.type for dtype in ufunc.resolve_dtypes((*weak, None)))


@replaces("ufunc")
def applied(ufunc: np.ufunc, *given: Dynamic) -> Dynamic:
    return _applied(ufunc, *each(as_operand, given))


@by_kind
def _applied(ufunc: np.ufunc, *operands: Dynamic) -> Dynamic:
    types, shape = _loop_types(ufunc, *each(type_in, operands)), common_shape(operands)
    if loop_number(ufunc, types) is None or ufunc.signature:
        return in_python(ufunc, *operands)
    if ufunc is np.power and issubclass(types[1], np.integer) and np.any(operands[1] < 0):
        raise ValueError("integers to negative integer powers are not allowed")

    def in_a_row(operand: Dynamic, cls: type) -> Array:
        if not isinstance(operand, Array):
            return (single := empty(1, cls).take_(operand)).view_(0, single.shape, (0,))
        if len(shape) == 1:
            return as_array(operand, cls).spread(shape)
        return empty(shape, cls).take_(operand).reshape(-1)

    result = empty(shape or 1, types[-1])
    rows = (*each(in_a_row, operands, types[:-1]), result.reshape(-1))
    run_loop(ufunc, rows, (result.size,), each(lambda row: row.steps_[0] * item_size(row.type_), rows))
    return result if shape else result.at(0)


@by_kind
def _operated(function: Function, one: Dynamic, other: Dynamic) -> Array:
    return mapped(function, result_type(function, type_in(one), type_in(other)), one, other)


@by_kind
def _power(base: Dynamic, exponent: Dynamic) -> Array:
    if type(exponent) in (int, float) and issubclass(type_in(base), np.floating) and exponent in (2, 0.5, -1):
        return base * base if exponent == 2 else np.sqrt(base) if exponent == 0.5 else 1 / base  # As NumPy does.
    return np.power(base, exponent)


def _add_operator(name: str, function: Function, has_own_loop: bool) -> None:
    def forward(one: Dynamic, other: Dynamic) -> Dynamic:
        if not (isinstance(other, NUMBER | ARRAY_LIKE) and isinstance(one, NUMBER | ARRAY_LIKE)):
            return refuse("an array can only be combined with numbers") if name in ("eq", "ne") else NotImplemented
        one, other = as_operand(one), as_operand(other)
        return _operated(function, one, other) if has_own_loop else function(one, other)

    def in_place(one: Array, other: Dynamic) -> Array:
        if (result := forward(one, other)) is NotImplemented:
            return result
        if not np.can_cast(result.type_, one.type_, "same_kind"):
            raise TypeError("the result does not fit the array's type")
        one[...] = result
        return one

    setattr(Array, f"__{name}__", forward)
    setattr(Array, f"__r{name}__", lambda one, other: forward(other, one))
    setattr(Array, f"__i{name}__", in_place)


for _name in "add", "sub", "mul", "truediv", "and", "or", "xor", "eq", "ne", "lt", "le", "gt", "ge":
    _add_operator(_name, getattr(operator, f"__{_name}__"), True)
for _name, _function in {"floordiv": np.floor_divide, "mod": np.remainder, "pow": _power, "matmul": np.matmul}.items():
    _add_operator(_name, _function, False)
Array.__neg__ = lambda array: mapped(lambda item: -item, array.type_, array)
Array.__invert__ = lambda array: np.invert(array)
Array.__abs__ = lambda array: np.abs(array)
