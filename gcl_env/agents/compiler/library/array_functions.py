"""NumPy's functions that learners use most. Python calls the others, and these too with further options."""

import math
import operator

import numpy as np

from gcl_env.agents.compiler.library.arrays import (
    ARRAY_LIKE,
    Array,
    as_array,
    as_operand,
    empty,
    item_size,
    item_type,
    mapped,
    steps_for,
    type_in,
)
from gcl_env.agents.compiler.library.numbers import NUMBER, as_index, rounded
from gcl_env.agents.compiler.library.outside import in_python, run_loop
from gcl_env.agents.compiler.library.primitives import cast, each, refuse, variable
from gcl_env.agents.compiler.library.sequences import checked_index, is_fixed
from gcl_env.agents.compiler.replacements import CALLS, Dynamic, Function, by_kind, known_ahead, replaces
from gcl_env.agents.compiler.sources import CompileError
from gcl_env.agents.compiler.translation.arithmetic import result_type


@known_ahead
def _type_after(function: Function, cls: type) -> type:
    return function(np.ones(1, cls)).dtype.type


def _reduction(original: Function, of_items: Function) -> None:
    """`of_items` reduces an array. Its second argument says whether NumPy goes through that in one piece."""

    @by_kind
    def of_array(array: Array, axis: int | None, keepdims: bool) -> Dynamic:
        if array.ndim == 1 or axis is None:
            if axis is not None:
                checked_index(axis, 1)
            result = of_items(array, True)
            return np.full(each(lambda size: 1, array.shape), result) if keepdims else result
        if array.ndim > 2:
            return in_python(original, array, axis, keepdims=keepdims)
        lanes = array if checked_index(axis, 2) else array.T
        in_one_piece = len(lanes) == 1 or abs(lanes.steps_[1]) < abs(lanes.steps_[0])
        result = empty(len(lanes), _type_after(original, array.type_))
        for number, lane in enumerate(lanes):
            result.set(number, of_items(lane, in_one_piece))
        return (result.reshape(-1, 1) if axis else result.reshape(1, -1)) if keepdims else result

    def reduced(a: Dynamic, axis: int | None = None, *, keepdims: bool = False) -> Dynamic:
        return of_array(as_array((a,) if isinstance(a, NUMBER) else a), axis, keepdims)

    CALLS[original] = reduced


def _sum(array: Array, in_one_piece: bool) -> Dynamic:
    total = cast(0, _type_after(np.sum, array.type_))
    if isinstance(total, np.floating) and in_one_piece and array.size >= 8:  # NumPy adds those up in pairs.
        if array.ndim > 1 and array.steps_ != steps_for(array.shape):
            return in_python(np.sum, array)
        row, result = array if array.ndim == 1 else array.ravel(), full(1, 0, array.type_)
        run_loop(np.add, (result, row, result), row.shape, (0, row.steps_[0] * item_size(row.type_), 0))
        return result.at(0)
    for item in array.items():
        total += item
    return total


def _mean(array: Array, in_one_piece: bool) -> Dynamic:
    return _sum(array, in_one_piece) / array.size


def _variance(array: Array, in_one_piece: bool) -> Dynamic:
    gaps = array - _mean(array, in_one_piece)
    return _mean(gaps * gaps, in_one_piece)


def _product(array: Array, in_one_piece: bool) -> Dynamic:
    total = cast(1, _type_after(np.prod, array.type_))
    for item in array.items():
        total *= item
    return total


def _best(beats: Function, gives_place: bool) -> Function:
    def best_of(array: Array, in_one_piece: bool) -> Dynamic:
        if not array.size:
            raise ValueError("an empty array has no largest or smallest item")
        best, place, has_nan = array.at(0), variable(0), False
        for number in range(array.size):
            item = array.at(number)
            has_nan |= item != item
            best, place = (item, number) if beats(item, best) else (best, place)
        if has_nan:
            best = array.at(place := next(number for number in range(array.size) if math.isnan(array.at(number))))
        return np.int64(place) if gives_place else best

    return best_of


def _count(array: Array, in_one_piece: bool) -> np.int64:
    return np.int64(sum(int(item != 0) for item in array.items()))


for _original, _of_items in {
    np.sum: _sum,
    np.mean: _mean,
    np.var: _variance,
    np.std: lambda array, in_one_piece: np.sqrt(_variance(array, in_one_piece)),
    np.prod: _product,
    np.max: _best(operator.gt, False),
    np.min: _best(operator.lt, False),
    np.argmax: _best(operator.gt, True),
    np.argmin: _best(operator.lt, True),
    np.any: lambda array, in_one_piece: _count(array, in_one_piece) > 0,
    np.all: lambda array, in_one_piece: _count(array, in_one_piece) == array.size,
}.items():
    _reduction(_original, _of_items)


@replaces(np.full)
def full(shape: Dynamic, fill_value: Dynamic, dtype: Dynamic = None) -> Array:
    value = as_operand(fill_value)
    return empty(shape, type_in(value) if dtype is None else dtype).take_(value)


@replaces(np.full_like)
def full_like(a: Dynamic, fill_value: Dynamic, dtype: Dynamic = None) -> Array:
    return full((array := as_array(a)).shape, fill_value, array.type_ if dtype is None else dtype)


@replaces(np.array)
def copied(object: Dynamic, dtype: Dynamic = None) -> Array:
    return object.astype(dtype or object.type_) if isinstance(object, Array) else as_array(object, dtype)


@replaces(np.arange)
def numbers(start: Dynamic, stop: Dynamic = None, step: Dynamic = 1, dtype: Dynamic = None) -> Array:
    if isinstance(start + step + (0 if stop is None else stop), float):
        return in_python(np.arange, start, stop, step, dtype=dtype)
    return as_array(range(0, start, step) if stop is None else range(start, stop, step), dtype or int)


@replaces(np.eye, np.identity)
def identity(size: int, *, dtype: Dynamic = None) -> Array:
    fill_diagonal(result := full((size, size), 0, item_type(dtype)), 1)
    return result


@replaces(np.fill_diagonal)
def fill_diagonal(a: Array, val: Dynamic) -> None:
    if a.ndim != 2 or not isinstance(val, NUMBER):
        refuse("compiled code fills the diagonal of a matrix with one number")
    a.view_(a.start_, (min(a.shape),), (sum(a.steps_),)).fill(val)


@replaces(np.flatnonzero)
def places_of(a: Dynamic) -> Array:
    array, count = as_array(a), variable(0)
    result = empty(array.size, int)
    for number in range(array.size):
        result.set(count, number)
        count += int(array.at(number) != 0)
    return result.view_(0, (count,), (1,))


@replaces(np.nonzero)
def nonzero(a: Dynamic) -> tuple[Array, ...]:
    return (places_of(a),) if as_array(a).ndim == 1 else in_python(np.nonzero, a)


@replaces(np.where)
def where(condition: Dynamic, *options: Dynamic) -> Dynamic:
    if not options:
        return nonzero(condition)
    one, other = as_operand(options[0]), as_operand(options[1])
    cls = result_type(operator.mul, type_in(one), type_in(other))
    return mapped(lambda test, a, b: cast(a if test else b, item_type(cls)), cls, as_operand(condition), one, other)


@replaces(np.clip)
def clipped(a: Dynamic, a_min: Dynamic = None, a_max: Dynamic = None) -> Dynamic:
    value = cast(a, item_type(type(a))) if isinstance(a, NUMBER) else copied(a)
    value = value if a_min is None else np.maximum(value, a_min)
    return value if a_max is None else np.minimum(value, a_max)


@replaces(np.round)
def round_all(a: Dynamic, decimals: int = 0) -> Dynamic:
    cls = item_type(type_in(operand := as_operand(a)))
    return mapped(lambda item: rounded(cast(item, cls), decimals), cls, operand)


@replaces(np.isclose)
def are_close(a: Dynamic, b: Dynamic, rtol: float = 1e-5, atol: float = 1e-8) -> Dynamic:
    def is_close(one: Dynamic, other: Dynamic) -> np.bool_:
        return np.bool_((abs(one - other) <= atol + rtol * abs(other) and abs(other) < np.inf) or one == other)

    return mapped(is_close, np.bool_, as_operand(a), as_operand(b) * 1.0)


@replaces(np.bincount)
def counted(x: Dynamic, weights: Dynamic = None, minlength: int = 0) -> Array:
    size = as_index(minlength)
    for item in x:
        if item < 0:
            raise ValueError("bincount takes no negative numbers")
        size = max(size, as_index(item) + 1)
    if weights is not None and len(weights) != len(x):
        raise ValueError("the weights and the list differ in length")
    result = full(size, 0 if weights is None else 0.0)
    for number, item in enumerate(x):
        result[as_index(item)] += 1 if weights is None else weights[number]
    return result


@replaces(np.cumsum)
def running_sums(a: Dynamic) -> Array:
    result = as_array(a).flatten()
    result = as_array(result, _type_after(np.sum, result.type_))
    for number in range(1, result.size):
        result.set(number, result.at(number - 1) + result.at(number))
    return result


@replaces(np.concatenate)
def joined(arrays: Dynamic) -> Array:
    cls, size, inner = None, 0, as_array(arrays[0]).shape[1:]
    for part in arrays:
        if (array := as_array(part)).shape[1:] != inner:
            raise ValueError("the arrays differ in shape")
        cls, size = item_type(cls, array.type_), size + len(array)
    result, size = empty((size, *inner), cls), 0
    for part in arrays:
        result[size : size + len(part)] = part
        size += len(part)
    return result


@replaces(np.argsort)
def order_of(a: Dynamic, *, kind: str | None = None) -> Array:
    """Where there are ties, the order of NumPy's default sort depends on the processor, so NumPy is asked."""
    if (array := as_array(a)).ndim == 1 and not np.any(array != array):
        order = as_array(sorted(range(len(array)), key=array.at), int)
        if kind == "stable" or np.all(array[order[1:]] != array[order[:-1]]):
            return order
    return in_python(np.argsort, array, kind=kind)


@replaces(np.sort)
def in_order(a: Dynamic) -> Array:
    return array[order_of(array, kind="stable")] if (array := as_array(a)).ndim == 1 else in_python(np.sort, a)


@replaces(np.unique)
def distinct(ar: Dynamic, *, return_counts: bool = False) -> Dynamic:
    if np.any((items := np.sort(as_array(ar).ravel())) != items):
        raise CompileError("compiled code cannot tell NaNs apart")
    starts = as_array([place for place in range(len(items)) if not place or items[place] != items[place - 1]], int)
    return (items[starts], np.append(starts, len(items))[1:] - starts) if return_counts else items[starts]


@replaces(np.searchsorted)
def place_among(a: Dynamic, v: Dynamic, side: str = "left") -> Dynamic:
    if not isinstance(v, NUMBER):
        return in_python(np.searchsorted, a, v, side)
    items, low, high = as_array(a), 0, len(a)
    while low < high:
        item = items[middle := low + high >> 1].item()
        is_after = (item < float(v) if side == "left" else item <= float(v)) or (
            v != v and (item == item or side != "left")
        )
        low, high = (middle + 1, high) if is_after else (low, middle)
    return np.int64(low)


@replaces(np.linalg.norm)
def norm(x: Dynamic) -> Dynamic:
    items = (as_array(x) * 1.0).ravel()
    return np.sqrt(items @ items)


@replaces("scipy.softmax")
def softmax(x: Dynamic) -> Dynamic:
    weights = np.exp(as_array(x) - np.max(x))
    return weights / weights.sum()


@replaces(np.add.at)
def add_at(a: Array, indices: Dynamic, b: float) -> None:
    if is_fixed(indices) or isinstance(b, ARRAY_LIKE) or as_array(indices).type_ is np.bool_:
        refuse("compiled code adds one number at a list of places")
    for place in indices:
        a[place] += b


@by_kind
def _product_of_matrices(one: Array, other: Array) -> Dynamic:
    if one.ndim > 2 or other.ndim > 2:
        return in_python(np.matmul, one, other)
    if one.shape[-1] != other.shape[0]:
        raise ValueError("the shapes do not fit a product of matrices")
    cls = item_type(one.type_, other.type_)
    left, right = as_array(one, cls), as_array(other, cls)
    left, right = left if one.ndim == 2 else left[None, :], right if other.ndim == 2 else right[:, None]
    result = empty((len(left), right.shape[1]), cls)
    steps = each(lambda step: step * item_size(cls), (0, 0, 0, *left.steps_, *right.steps_, *result.steps_))
    run_loop(np.matmul, (left, right, result), (1, *left.shape, right.shape[1]), steps)
    shape = one.shape[:-1] + other.shape[1:]
    return result.reshape(shape) if shape else result.at(0)


@replaces(np.dot)
def dot(a: Dynamic, b: Dynamic) -> Dynamic:
    if not (isinstance(a, ARRAY_LIKE) and isinstance(b, ARRAY_LIKE)):
        return np.multiply(a, b)
    one, other = _for_blas(as_array(a)), _for_blas(as_array(b))
    return np.matmul(one, other) if max(one.ndim, other.ndim) < 3 else in_python(np.dot, a, b)


@by_kind
def _for_blas(array: Array) -> Array:
    """`dot` copies what BLAS cannot read, where `matmul` adds it up in another order."""
    is_in_one_piece = array.steps_ == steps_for(array.shape) or array.T.steps_ == steps_for(array.T.shape)
    return array if is_in_one_piece or (array.ndim == 1 and array.steps_[0] > 0) else array.copy()


CALLS[np.matmul] = lambda one, other: _product_of_matrices(as_array(one), as_array(other))
CALLS[np.zeros] = lambda shape, dtype=None: full(shape, 0, item_type(dtype))
CALLS[np.ones] = lambda shape, dtype=None: full(shape, 1, item_type(dtype))
CALLS[np.zeros_like] = lambda a, dtype=None: full_like(a, 0, dtype)
CALLS[np.ones_like] = lambda a, dtype=None: full_like(a, 1, dtype)
CALLS[np.count_nonzero] = lambda a: _count(as_array(a), True)
CALLS[np.outer] = lambda a, b: as_array(a).ravel()[:, None] * as_array(b).ravel()
CALLS[np.append] = lambda arr, values: joined((as_array(arr).ravel(), as_array((values,)).ravel()))
CALLS[np.argwhere] = lambda a: places_of(a)[:, None] if as_array(a).ndim == 1 else in_python(np.argwhere, a)
CALLS[np.transpose] = lambda a: as_array(a).T
CALLS[np.ravel] = lambda a: as_array(a).ravel()
CALLS[np.reshape] = lambda a, shape: as_array(a).reshape(shape)
CALLS[np.copy] = CALLS[np.array]
CALLS[np.amax], CALLS[np.amin] = CALLS[np.max], CALLS[np.min]


_METHODS = "sum mean var std prod max min argmax argmin any all nonzero clip round cumsum argsort dot transpose"


def _as_method(function: Function) -> Function:
    return lambda array, *given, **named: function(array, *given, **named)


for _name in _METHODS.split():
    setattr(Array, _name, _as_method(getattr(np, _name)))
