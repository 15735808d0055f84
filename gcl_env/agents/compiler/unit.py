"""All that one method of a class comes to: functions for Numba, and the values that they name."""

import ast
import hashlib
import inspect
import textwrap
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from gcl_env.agents.compiler import semantics
from gcl_env.agents.compiler.layout import Layout
from gcl_env.agents.compiler.sources import Line, Sources

CONTEXT = ["agent", "where", "link_records"]
"""What each translated function is given first. `where` notes the agent and the line that are being played."""
_INNER = {"boundscheck": True, "forceinline": True, "no_cpython_wrapper": True}


class Unit:
    def __init__(self, layout: Layout, sources: Sources, optional: set[str]) -> None:
        self.layout, self.sources = layout, sources
        self.optional = optional
        """The attributes of `me` and of links in which -1 stands for None."""
        self.attributes: set[str] = set()
        """Those that the code reads of anything but `self`."""
        self.lines: list[Line] = []
        self.names: dict[Any, str] = {}
        """Of the functions that have been translated, or are being so."""
        self._functions: list[tuple[str, ast.FunctionDef]] = []
        self._values: dict[str, Any] = {}

    def constant(self, value: Any) -> str:
        """The name under which the code finds a value, as it is now."""
        self._values[name := f"constant_{len(self._values)}"] = _frozen(value)
        return name

    def line(self, file: str, number: int) -> int:
        if (line := self.sources.line(file, number)) not in self.lines:
            self.lines.append(line)
        return self.lines.index(line)

    def add(self, file: str, function: ast.FunctionDef) -> None:
        self._functions.append((file, ast.fix_missing_locations(function)))

    def add_text(self, parameters: list[str], body: str, file: str, at: ast.AST) -> str:
        name = f"loop_{len(self._functions)}"
        self.add(file, parsed(f"def {name}({', '.join(parameters)}):\n{textwrap.indent(body, '    ')}", at)[0])
        return name

    def fingerprint(self) -> str:
        """Units with the same one may share their machine code."""
        code = [(file, function.lineno, ast.unparse(function)) for file, function in self._functions]
        return repr((code, self.lines, [_identity(value) for value in self._values.values()]))

    def namespace(self) -> dict[str, Any]:
        """Its functions, to be compiled at their first call. They keep the user's file names and lines."""
        namespace = vars(semantics) | self._values
        for file, function in self._functions:
            exec(compile(ast.Module([function], []), file, "exec"), namespace)
            namespace[function.name] = jitted(namespace[function.name], **_INNER)
        return namespace


def jitted(function: Callable[..., Any], **flags: Any) -> Any:
    flags |= {"nogil": True, "no_cfunc_wrapper": True}
    return numba.njit(function, **flags)


def parsed(text: str, at: ast.AST) -> list[Any]:
    """Statements that all count as being in the line of `at`."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        ast.copy_location(node, at)
    return tree.body


def _frozen(value: Any) -> Any:
    if type(value) in (list, tuple):
        return tuple(map(_frozen, value))
    return value.copy() if isinstance(value, np.ndarray) else value


def _identity(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, tuple):
        return id(type(value)), [_identity(each) for each in value]
    # The compiled code keeps its values alive, so no other can get their ids.
    return repr(value) if np.isscalar(value) and not inspect.isclass(value) else id(value)
