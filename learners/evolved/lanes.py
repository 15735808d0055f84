"""Rows of eight float32 numbers that a kernel treats as one value, so that each operation is one vector instruction.

Numba does not vectorize loops this short. Each function is defined in NumPy, which says what it means and runs when
compiling is off. Nothing is reordered or fused, so every processor gives the same bits. Only `row` and `put_row` touch
memory, and they check no bounds.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from gcl_env.kernels.compiling import inlined

WIDTH = 8


def row(table: Any, index: Any) -> Any:
    """A row of a contiguous float32 table with WIDTH columns."""
    return table[index].copy()


def put_row(table: Any, index: Any, values: Any) -> None:
    table[index] = values


def filled(value: Any) -> Any:
    return np.full(WIDTH, value, np.float32)


def larger(one: Any, other: Any) -> Any:
    return np.maximum(one, other)


def smaller(one: Any, other: Any) -> Any:
    return np.minimum(one, other)


@inlined
def clipped(values: Any, least: float, most: float) -> Any:
    return smaller(larger(values, filled(least)), filled(most))


@inlined
def total(values: Any) -> Any:
    return ((values[0] + values[4]) + (values[2] + values[6])) + ((values[1] + values[5]) + (values[3] + values[7]))


# The same for the compiler.

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _typed(function: Any, result: Any, *kinds: type) -> Any:
    """Declare what `function` gives for arguments of these kinds, and return the decorator for its instructions."""

    def typer(*given: Any) -> Any:
        return result if all(map(isinstance, given, kinds)) else None

    # Numba reads the number of arguments from the signature.
    by_count = lambda a: typer(a), lambda a, b: typer(a, b), lambda a, b, c: typer(a, b, c)
    type_callable(function)(lambda context: by_count[len(kinds) - 1])
    return lower_builtin(function, *kinds)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [index])


@_typed(row, _LANES, types.Array, types.Integer)
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=4)


@_typed(put_row, types.none, types.Array, types.Integer, _Lanes)
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _address(context, builder, signature, values), align=4)
    return context.get_dummy_value()


@_typed(filled, _LANES, types.Number)
def _fill(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    value, lanes = context.cast(builder, values[0], signature.args[0], types.float32), _VECTOR(ir.Undefined)
    for lane in range(WIDTH):
        lanes = builder.insert_element(lanes, value, ir.IntType(32)(lane))
    return lanes


def _binary(function: Any, emit: Any, result: Any = _LANES, second: type = _Lanes) -> None:
    _typed(function, result, _Lanes, second)(lambda context, builder, signature, values: emit(builder, *values))


_binary(operator.add, ir.IRBuilder.fadd)
_binary(operator.sub, ir.IRBuilder.fsub)
_binary(operator.mul, ir.IRBuilder.fmul)
_binary(operator.getitem, ir.IRBuilder.extract_element, types.float32, types.Integer)
_binary(larger, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_binary(smaller, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
