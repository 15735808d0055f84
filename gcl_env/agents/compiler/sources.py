"""The decorator, and the source of the functions that it stands for."""

import ast
import linecache
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import NamedTuple, TypeVar

from gcl_env.agents.compiler.replacements import Dynamic
from gcl_env.core.errors import InputError, InputTypeError, shown

Class = TypeVar("Class", bound=type)
Definition = ast.FunctionDef | ast.Lambda
Comprehension = ast.GeneratorExp | ast.ListComp | ast.SetComp | ast.DictComp
_READERS = {"len", "max", "min", "sorted", "enumerate", "reversed", "list"}
_NOT_USERS = {*sys.stdlib_module_names, "gcl_env", "numba", "numpy", "scipy"}


class CompileError(InputError):
    """Code of a compiled class that would not play as it does in Python."""


class Line(NamedTuple):
    file: str
    number: int
    text: str

    def __str__(self) -> str:
        return f'  File "{self.file}", line {self.number}\n    {self.text}'


@dataclass(unsafe_hash=True)
class Code:
    """A function without the values of its outer variables."""

    file: str
    place: tuple[int, int]
    node: Definition = field(compare=False)
    origin: FunctionType = field(compare=False)
    """The function itself, or the one within which it is defined."""

    @cached_property
    def is_library(self) -> bool:
        return not is_users(self.origin)

    @cached_property
    def is_generator(self) -> bool:
        return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in _own_nodes(self.node))

    @cached_property
    def variables(self) -> set[str]:
        return _bound_in(self.node)

    @cached_property
    def changing_variables(self) -> set[str]:
        """Those that may be given a value more than once."""
        nodes = list(_own_nodes(self.node))
        looped = [_bound_in(node) for node in nodes if isinstance(node, ast.For | ast.While)]
        return {name for name, count in Counter(_bindings(nodes)).items() if count > 1}.union(*looped)

    @cached_property
    def only_read(self) -> set[str]:
        """The variables whose values it only tests, indexes, loops over or hands to functions such as `len`."""
        reads: list[ast.AST] = []
        for node in ast.walk(self.node):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in _READERS:
                reads += node.args[:1]
            elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
                reads.append(node.value)
            reads += [getattr(node, part) for part in ("iter", "test", "operand", "left") if hasattr(node, part)]
        inner = [node for node in ast.walk(self.node) if isinstance(node, Definition) and node is not self.node]
        uses = (node for node in ast.walk(self.node) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
        changed = [node.target for node in ast.walk(self.node) if isinstance(node, ast.AugAssign)]
        return self.variables - {getattr(node, "id", "") for node in [*uses, *changed] if node not in reads}.union(
            *map(_free_in, inner)
        )

    @cached_property
    def outer_names(self) -> list[str]:
        return sorted(_free_in(self.node))


@lru_cache(4096)
def code_of(file: str, node: Definition, origin: FunctionType) -> Code:
    return Code(file, (node.lineno, node.col_offset), node, origin)


class Sources(dict[str, str]):
    """Files by name, as they were when first read, since a later edit is not what Python has loaded."""

    def __init__(self, earlier: "Sources | None" = None) -> None:
        super().__init__(earlier or {})
        self.files: dict[tuple[object, ...], str] = {} if earlier is None else earlier.files

    def file_of(self, code: CodeType) -> str:
        """It is noted for later, since cloudpickle sends code to workers without the name of its file."""
        key = code.co_qualname, code.co_firstlineno, code.co_code, code.co_linetable
        if code.co_filename != "<dynamic-code>":
            self.files[key] = code.co_filename
        return self.files.get(key, code.co_filename)

    def __missing__(self, file: str) -> str:
        if Path(file).is_file():
            self[file] = decode_source(Path(file).read_bytes())
        elif file == "<string>" and "-c" in sys.orig_argv[:-1]:
            self[file] = sys.orig_argv[sys.orig_argv.index("-c") + 1]
        else:
            self[file] = "".join(linecache.getlines(file))  # Notebooks keep their cells here.
        return self[file]

    def code(self, function: FunctionType) -> Code | None:
        file = self.file_of(function.__code__)
        node = _definition(self[file], function.__code__)
        return code_of(file, node, function) if node else None

    def line(self, file: str, number: int) -> Line:
        return Line(file, number, "".join(self[file].split("\n")[number - 1 : number]).strip())


def compiled(kind: Class) -> Class:
    """Play this class for one agent as machine code. The class itself stays as it is, and gives the same runs."""
    if not isinstance(kind, type) or not isinstance(act := getattr(kind, "act", None), FunctionType):
        raise InputTypeError(f"compiled takes a class with a method act(self, me), not {shown(kind)}")
    sources = Sources()
    if sources.code(act):
        kind.__compiled__ = sources  # type: ignore[attr-defined]
    else:
        warnings.warn(
            f"{kind.__name__} will run as a plain class, since Python has kept no source of it. "
            "To have it compiled, define it in a file or a notebook",
            stacklevel=2,
        )
    return kind


def sources_of(given: object) -> Sources | None:
    """None unless it is a compiled class or an instance of one. A subclass needs the decorator anew."""
    return vars(given if isinstance(given, type) else type(given)).get("__compiled__")


def package_of(value: object) -> str:
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "builtins")
    return str(home).partition(".")[0]


def is_users(value: object) -> bool:
    """Whether a function, class or module is the user's, and so is translated from its source."""
    parts = value.__mro__ if isinstance(value, type) else [value] * isinstance(value, FunctionType | ModuleType)
    return any(package_of(part) not in _NOT_USERS for part in parts)


def outer_values(function: FunctionType) -> dict[str, object]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells if cell != type(cell)()}


@lru_cache(32)
def _definitions(source: str) -> list[Definition]:
    try:
        return [node for node in ast.walk(ast.parse(source)) if isinstance(node, Definition)]
    except SyntaxError:  # The file is being edited.
        return []


@lru_cache(2048)
def _definition(source: str, code: CodeType) -> Definition | None:
    """Of the lambdas in one line, it is the innermost whose body has one of the code's instructions."""
    spans: Dynamic = [span for span in code.co_positions() if span[3]]
    for node in reversed(_definitions(source)):
        first = (getattr(node, "decorator_list", None) or [node])[0]
        if (getattr(node, "name", "<lambda>"), first.lineno) == (code.co_name, code.co_firstlineno):
            if isinstance(node, ast.FunctionDef):
                return node
            start, end = (node.body.lineno, node.body.col_offset), (node.body.end_lineno, node.body.end_col_offset)
            if any(start <= span[::2] and span[1::2] <= end for span in spans):
                return node
    return None


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """Those within it, but not within an inner function or comprehension."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, Definition | Comprehension):
            yield from _own_nodes(child)


def _bindings(nodes: Iterable[Dynamic]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.arg | ast.FunctionDef):
            yield node.arg if isinstance(node, ast.arg) else node.name


def _bound_in(function: ast.AST) -> set[str]:
    return set(_bindings(_own_nodes(function)))


def _free_in(function: Definition | Comprehension) -> set[str]:
    nodes = list(_own_nodes(function))
    inner = [_free_in(node) for node in nodes if isinstance(node, Definition | Comprehension)]
    # These are worked out before the inner function's own names hide any.
    early = [function.generators[0].iter] if isinstance(function, Comprehension) else function.args.defaults
    names = {node.id for node in nodes if isinstance(node, ast.Name)}.union(*inner) - _bound_in(function)
    return names | {node.id for part in early for node in ast.walk(part) if isinstance(node, ast.Name)}
