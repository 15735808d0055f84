"""Calls that leave compiled code: to NumPy's own loops, which are fast, and to Python, which is slow.

Both give NumPy's results to the last digit, whichever instructions and libraries it uses on this machine.
"""

import ctypes
from contextlib import suppress

import llvmlite.binding as llvm
import numpy as np

from gcl_env.agents.compiler.conversion import Block, Converter, filled
from gcl_env.agents.compiler.kinds import (
    FLOATS,
    POINTER,
    WHOLE,
    Constant,
    Either,
    Kind,
    Number,
    Record,
    Reference,
    Value,
    as_tuple,
)
from gcl_env.agents.compiler.replacements import Dynamic, known_ahead, primitive, replaces
from gcl_env.agents.compiler.translation.objects import PythonCall
from gcl_env.agents.compiler.translation.syntax import Syntax


class _Ufunc(ctypes.Structure):
    """The start of PyUFuncObject in NumPy's C API."""

    _fields_ = (
        ("head", ctypes.c_byte * object.__basicsize__),
        ("counts", ctypes.c_int * 4),
        ("functions", ctypes.POINTER(ctypes.c_void_p)),
        ("data", ctypes.POINTER(ctypes.c_void_p)),
    )


@known_ahead
def loop_number(ufunc: np.ufunc, types: tuple[type, ...]) -> int | None:
    """Which of its loops has these types, if any has."""
    letters = "".join(np.dtype(cls).char for cls in types)
    with suppress(ValueError):
        number = ufunc.types.index(f"{letters[:-1]}->{letters[-1]}")
        return number if _Ufunc.from_address(id(ufunc)).functions[number] else None
    return None


@primitive
def run_loop(code: Syntax, ufunc: Value, arrays: Value, counts: Value, steps: Value) -> None:
    """The last array takes the results. `counts` and `steps` are what the C API calls dimensions and steps."""
    operands = [
        (each.part("numbers_"), each.part("type_").known, each.part("start_"))
        for each in map(code.usable, arrays.parts.values())
    ]
    number = loop_number(ufunc.known, tuple(cls for _, cls, _ in operands))
    loops, name = _Ufunc.from_address(id(ufunc.known)), f"gcl_{ufunc.known.__name__}_{number}"
    llvm.add_symbol(name, loops.functions[number])
    data = "i8* null"
    if loops.data and loops.data[number]:
        llvm.add_symbol(f"{name}_data", loops.data[number])
        code.declarations[f"{name}_data"], data = f"@{name}_data = external global i8", f"{POINTER} @{name}_data"
    starts = [code.address(numbers.words[0], cls, start) for numbers, cls, start in operands]
    tables = [starts, *([code.word(each) for each in table.parts.values()] for table in (counts, steps))]
    code.call_c("void", name, [*map(code.on_stack, tables), data])


@replaces("call in Python")
@primitive
def in_python(code: Syntax, function: Value, /, *arguments: Value, **named: Value) -> Value:
    """For a function that only returns something. An example shows what kind of thing that is."""

    def of_kinds(*given: Value) -> Value:
        name = getattr(function.known, "__name__", "a function")
        call = PythonCall(name, function.known, list(named), code.line)
        try:
            examples = [_example(each.kind) for each in given]
            with np.errstate(all="ignore"):
                result = call(examples)
        except Exception as error:
            if "read-only" not in str(error):  # The examples are, so that a change to them shows.
                raise code.refuse(f"compiled code cannot call {name}, as an example failed: {error}") from None
            result = None
        if result is None or any(
            np.may_share_memory(result, each) for each in examples if type(result) is type(each) is np.ndarray
        ):
            raise code.refuse(
                f"compiled code cannot call {name}, which returns no new value. Use indexing and assignment, as in "
                "q[::-1] or q[:] = np.clip(q, 0, 1)"
            )
        kind = Converter(code.inference, code.sources).kind((result,), code.path, keeps_integers=False)
        call.arguments = (packed := code.new(PythonCall, {"values": as_tuple(given)})).kind
        call.result = code.inference.reference((code.path, "result"), Block, {"item": kind})
        code.python_calls.append(call)
        answer = code.ask(len(code.python_calls) - 1, code.convert("ptrtoint", packed.words[0], WHOLE))
        return code.read_field(Value(call.result, (code.convert("inttoptr", answer, POINTER),)), "item").part("0")

    return code.split([code.kept(each) for each in [*arguments, *named.values()]], of_kinds)


def _example(kind: Kind) -> Dynamic:
    if isinstance(kind, Constant):
        return kind.value
    if isinstance(kind, Number):
        return kind.cls(0.5 if kind.cls in FLOATS else 2)
    if isinstance(kind, Either):
        return _example(max(kind.choices, key=lambda option: (option.cls in FLOATS, bool(option.slots))))
    assert isinstance(kind, Record | Reference)
    fields = {name: _example(part) for name, part in (kind if isinstance(kind, Record) else kind.site).fields.items()}
    if kind.cls is Block:
        return lambda place: fields["item"]
    if issubclass(kind.cls, tuple):
        return tuple(fields.values())
    return kind.cls.example(fields) if hasattr(kind.cls, "example") else filled(object.__new__(kind.cls), fields)
