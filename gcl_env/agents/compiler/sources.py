"""The decorator, and the source of the functions that it stands for."""

import ast
import linecache
import sys
import warnings
from copy import deepcopy
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple, TypeVar

from gcl_env.core.errors import InputError, InputTypeError, shown

Kind = TypeVar("Kind", bound=type)
_LEFT_TO_NUMBA = {*sys.stdlib_module_names, "gcl_env", "numba", "numpy"}


class CompileError(InputError):
    """Code of a compiled class that has no translation."""


class Line(NamedTuple):
    file: str
    number: int
    text: str

    def __str__(self) -> str:
        return f'  File "{self.file}", line {self.number}\n    {self.text}'


class Sources(dict[str, str]):
    """Files by name, as they were when first read, since a later edit is not what Python has loaded."""

    def __missing__(self, file: str) -> str:
        if Path(file).is_file():
            self[file] = decode_source(Path(file).read_bytes())
        elif file == "<string>" and "-c" in sys.orig_argv[:-1]:
            self[file] = sys.orig_argv[sys.orig_argv.index("-c") + 1]
        else:
            self[file] = "".join(linecache.getlines(file))  # Notebooks keep their cells here.
        return self[file]

    def definition(self, function: Any) -> ast.FunctionDef | None:
        """A tree of its own, which the caller may change."""
        code = function.__code__
        found = _definitions(self[code.co_filename]).get((code.co_name, code.co_firstlineno))
        return deepcopy(found)

    def line(self, file: str, number: int) -> Line:
        return Line(file, number, "".join(self[file].split("\n")[number - 1 : number]).strip())


def compiled(kind: Kind) -> Kind:
    """Play this class for one agent as a kernel. The class itself stays as it is, and gives the same runs."""
    if not isinstance(kind, type) or not hasattr(getattr(kind, "act", None), "__code__"):
        raise InputTypeError(f"compiled takes a class with a method act(self, me), not {shown(kind)}")
    sources = Sources()
    if sources.definition(kind.act):  # type: ignore[attr-defined]
        kind.__compiled__ = sources  # type: ignore[attr-defined]
    else:
        warnings.warn(
            f"{kind.__name__} will run as a plain class, since Python has kept no source of it. "
            "To have it compiled, define it in a file or a notebook",
            stacklevel=2,
        )
    return kind


def sources_of(given: Any) -> Sources | None:
    """None unless it is a compiled class or an instance of one. A subclass needs the decorator anew."""
    return vars(given if isinstance(given, type) else type(given)).get("__compiled__")


def is_users_function(value: object) -> bool:
    """Whether a function that compiled code calls is translated from its source too."""
    value = getattr(value, "py_func", value)
    return isinstance(value, FunctionType) and str(value.__module__).partition(".")[0] not in _LEFT_TO_NUMBA


@lru_cache(32)
def _definitions(source: str) -> dict[tuple[str, int], ast.FunctionDef]:
    try:
        nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    except SyntaxError:  # The file is being edited.
        return {}
    return {(node.name, (node.decorator_list[0] if node.decorator_list else node).lineno): node for node in nodes}
