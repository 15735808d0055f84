"""A hint that a kernel will soon need an entry of a large table. It changes no result."""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic, overload

from gcl_env.kernels.compiling import AS_HELPER

_FOR_WRITING, _INTO_NEAREST_CACHE, _AS_DATA = 1, 3, 1


def prefetch(table: Any, row: Any, column: Any) -> None:
    """Start to fetch `table[row, column]` from memory, without waiting for it."""


@overload(prefetch, jit_options=AS_HELPER)
def _in_kernels(table: Any, row: Any, column: Any) -> Any:
    def fetch(table: Any, row: Any, column: Any) -> None:
        place = numba.intp(row) * table.strides[0] + numba.intp(column) * table.strides[1]
        _prefetch_address(numba.intp(table.ctypes.data) + place)  # type: ignore[call-arg]

    return fetch


@intrinsic
def _prefetch_address(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        hints = map(number, (_FOR_WRITING, _INTO_NEAREST_CACHE, _AS_DATA))
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [builder.inttoptr(arguments[0], pointer), *hints])

    return numba.void(numba.intp), generate
