"""A hint that a kernel will soon need an entry of a large table. It changes no result."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload

from gcl_env.core.kernels.compiling import inlined

_FOR_WRITING, _INTO_NEAREST_CACHE, _AS_DATA = 1, 3, 1


@inlined
def prefetch(table: Any, row: Any, column: Any) -> None:
    """Start to fetch `table[row, column]` from memory, without waiting for it."""
    place = np.intp(row) * table.strides[0] + np.intp(column) * table.strides[1]
    _prefetch_address(np.intp(table.ctypes.data) + place)


def _prefetch_address(address: Any) -> None:
    """Outside kernels it does nothing."""


@overload(_prefetch_address, jit_options={"forceinline": True}, strict=False)
def _in_kernels(address: Any) -> Any:
    return lambda address: _instruction(address)  # type: ignore[call-arg]


@intrinsic
def _instruction(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        hints = map(number, (_FOR_WRITING, _INTO_NEAREST_CACHE, _AS_DATA))
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [builder.inttoptr(arguments[0], pointer), *hints])

    return numba.void(numba.intp), generate
