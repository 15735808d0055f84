"""Translating a method's expressions into ones that mean the same to Numba."""

import ast
import builtins
import inspect
from types import ModuleType
from typing import Any

import numpy as np

from gcl_env.agents.compiler.layout import Field
from gcl_env.agents.compiler.sources import CompileError, is_users_function
from gcl_env.agents.compiler.unit import Unit, parsed
from gcl_env.core.user_code.global_generators import is_generator

MISSING = object()
LOCAL = "_"
"""Ends the name of each of the user's variables, and of none of ours."""
_COMPARISONS = {ast.Eq: "equal", ast.NotEq: "unequal", ast.Is: "equal", ast.IsNot: "unequal"}


class Expressions(ast.NodeTransformer):
    """`self.name` becomes a field of a record, and a global name the value that it has now."""

    def __init__(self, unit: Unit, function: Any, tree: ast.FunctionDef, is_method: bool) -> None:
        self.unit, self.function, self.file = unit, function, function.__code__.co_filename
        self.itself = (tree.args.posonlyargs or tree.args.args).pop(0).arg if is_method else None
        self.locals = bound_in(tree)
        self.flags = {name: f"{name}_is_set{LOCAL}" for name in _perhaps_unset(tree)}
        """The variables that say whether these have a value yet."""
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        self.outside = vars(builtins) | function.__globals__ | {name: cell.cell_contents for name, cell in cells}
        self.line = 0
        """The unit's number for the line of the statement."""

    def call_of(self, function: Any, is_method: bool, node: ast.Call) -> ast.expr:
        raise NotImplementedError

    def refuse(self, node: Any, reason: str) -> CompileError:
        line = self.unit.sources.line(self.file, node.lineno)
        return CompileError(f"{self.unit.layout.kind.__name__} cannot be compiled: {reason}\n{line}")

    def expression(self, text: str, at: ast.AST) -> ast.expr:
        return parsed(text, at)[0].value

    def text(self, node: ast.AST) -> str:
        return f"({ast.unparse(self.visit(node))})"

    def test(self, node: ast.expr) -> ast.expr:
        """An expression of which only the truth matters."""
        if isinstance(node, ast.BoolOp):
            node.values = [self.test(each) for each in node.values]
            return node
        if isinstance(node, ast.Compare | ast.Constant):
            return self.visit(node)
        return self.expression(f"truth({self.text(node)})", node)

    # Memory.

    def is_own(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == self.itself

    def field(self, node: Any) -> Field | None:
        layout = self.unit.layout
        if not self.is_own(node) or isinstance(inspect.getattr_static(layout.kind, node.attr, None), property):
            return None
        if not hasattr(layout.newborn, node.attr):
            raise self.refuse(
                node, f"declare {node.attr} on the class with its first value, as in {node.attr}: int = 0"
            )
        return layout.field(node.attr)

    def memory(self, node: ast.AST) -> tuple[Field, str] | None:
        """For `self.name` and `self.name[link]`: the field, and the code for its record."""
        if isinstance(node, ast.Subscript) and (field := self.field(node.value)) and field.is_per_link:
            if isinstance(node.slice, ast.Tuple) and len(node.slice.elts) == 2:
                link, node.slice = node.slice.elts
                node.value = ast.copy_location(ast.Subscript(node.value, link, ast.Load()), node)
                return None
            return field, f"link_records[slot_of({self.text(node.slice)})]"
        if (field := self.field(node)) and field.is_per_link:
            raise self.refuse(node, f"self.{field.name} is used link by link, as in self.{field.name}[link]")
        return field and (field, "agent")

    def read(self, field: Field, record: str, at: ast.AST) -> ast.expr:
        if field.is_optional:  # The record's code may draw, so it must run only once.
            body = f"return record.{field.key} if record.{field.flag} else None"
            return self.expression(f"{self.unit.add_text(['record'], body, self.file, at)}({record})", at)
        return self.expression(f"{record}.{field.key}{'[:]' if field.shape else ''}", at)

    # Names.

    def known(self, node: ast.AST) -> Any:
        """The value of a name from outside the function, or of an attribute of that."""
        if isinstance(node, ast.Name) and node.id not in self.locals and node.id != self.itself:
            if node.id not in self.outside:
                raise self.refuse(node, f"the name {node.id} is not defined")
            return self.outside[node.id]
        if isinstance(node, ast.Attribute) and (holder := self.known(node.value)) is not MISSING:
            if not hasattr(holder, node.attr):
                raise self.refuse(node, f"{ast.unparse(node.value)} has no attribute {node.attr}")
            return MISSING if isinstance(holder, np.ndarray | list | tuple) else getattr(holder, node.attr)
        return MISSING

    def constant(self, value: Any, node: ast.AST) -> ast.expr:
        home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or ""
        is_random = home.startswith(("random", "numpy.random")) or is_generator(getattr(value, "__self__", value))
        if is_random:  # Numba would put a generator of its own in its place, which follows no seed.
            raise self.refuse(node, "draw from self.rng, which is this agent's own and is seeded by the run")
        if is_users_function(value):
            raise self.refuse(node, f"{ast.unparse(node)} can only be called, or given as key=")
        return self.expression(self.unit.constant(value), node)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id == self.itself:
            raise self.refuse(node, f"{node.id} cannot be passed on: use a method, or pass its attributes")
        if node.id not in self.locals:
            return self.constant(self.known(node), node)
        if node.id in self.flags and isinstance(node.ctx, ast.Load):
            return self.expression(f"if_set({self.flags[node.id]}, {node.id}{LOCAL})", node)
        return ast.copy_location(ast.Name(node.id + LOCAL, node.ctx), node)

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.copy_location(ast.arg(node.arg + LOCAL), node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        if not isinstance(node.ctx, ast.Load):
            raise self.refuse(node, "only the agent's own numbers and arrays can be assigned to")
        if memory := self.memory(node):
            return self.read(*memory, node)
        if self.is_own(node):
            if isinstance(held := inspect.getattr_static(self.unit.layout.kind, node.attr, None), property):
                return self.call_of(held.fget, True, ast.copy_location(ast.Call(node, [], []), node))
            if not isinstance(value := self.unit.layout.constants[node.attr], str | tuple | np.ndarray):
                advice = "Memory may be a number, an array, per_action(...) or per_link(...)"
                raise self.refuse(node, f"self.{node.attr} is a {type(value).__name__}. {advice}")
            return self.constant(value, node)
        if (value := self.known(node)) is not MISSING:
            return self.constant(value, node)
        self.unit.attributes.add(node.attr)
        read = f"{self.text(node.value)}.{node.attr}"
        return self.expression(f"or_none({read})" if node.attr in self.unit.optional else read, node)

    # Operators.

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        if memory := self.memory(node):
            return self.read(*memory, node)
        node.value, node.slice = self.visit(node.value), self.index(node.slice)
        return node

    def index(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.Tuple):
            node.elts = [self.index(each) for each in node.elts]
            return node
        is_plain = isinstance(node, ast.Slice | ast.Constant | ast.UnaryOp | ast.BinOp)
        return self.visit(node) if is_plain else self.expression(f"present({self.text(node)})", node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        function, other = _COMPARISONS.get(type(node.ops[0])), node.comparators[0]
        asks_for_none = isinstance(node.ops[0], ast.Is | ast.IsNot) and getattr(other, "value", 0) is None
        if function is None or len(node.ops) > 1 or asks_for_none:
            return self.generic_visit(node)
        return self.expression(f"{function}({self.text(node.left)}, {self.text(other)})", node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        node.operand = self.test(node.operand) if isinstance(node.op, ast.Not) else self.visit(node.operand)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        """As a value, such as `me.played or 0`. Its first part is worked out twice, unless that could draw."""
        first, *others = node.values
        if any(isinstance(each, ast.Call) for each in ast.walk(first)):
            return self.generic_visit(node)
        rest = others[0] if len(others) == 1 else ast.copy_location(ast.BoolOp(node.op, others), node)
        value, other = self.text(first), self.text(rest)
        if_true, if_false = (f"present({value})", other) if isinstance(node.op, ast.Or) else (other, value)
        return self.expression(f"{if_true} if truth({value}) else {if_false}", node)

    def visit_Dict(self, node: ast.Dict | ast.DictComp) -> ast.AST:
        raise self.refuse(node, "compiled code cannot have a dict. Use a list, per_action(...) or per_link(...)")

    visit_DictComp = visit_Dict

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if isinstance(node.op, ast.Pow):
            return self.expression(f"power({self.text(node.left)}, {self.text(node.right)})", node)
        return self.generic_visit(node)

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        node.test, node.body, node.orelse = self.test(node.test), self.visit(node.body), self.visit(node.orelse)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        node.target, node.iter = self.visit(node.target), self.visit(node.iter)
        node.ifs = [self.test(each) for each in node.ifs]
        return node

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        return self.generic_visit(ast.copy_location(ast.ListComp(node.elt, node.generators), node))


def bound_in(tree: ast.AST) -> set[str]:
    nodes = list(ast.walk(tree))
    stored = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    inner = {node.name for node in nodes[1:] if isinstance(node, ast.FunctionDef)}
    return stored | inner | {node.arg for node in nodes if isinstance(node, ast.arg)}


def _perhaps_unset(function: ast.FunctionDef) -> list[str]:
    """The variables that are first assigned within a loop or a branch, and are bound by assignments alone."""
    sure: set[str] = set()
    unsure: set[str] = set()
    for statement in function.body:
        is_compound = isinstance(statement, ast.If | ast.For | ast.While)
        (unsure if is_compound else sure).update(bound_in(statement) - sure - unsure)
    for node in ast.walk(function):
        if isinstance(node, ast.For | ast.comprehension | ast.NamedExpr):
            unsure -= bound_in(node.target)
        elif isinstance(node, ast.FunctionDef | ast.Lambda):
            unsure -= bound_in(node.args) if node is function else bound_in(node) | {getattr(node, "name", "")}
    return sorted(unsure)
