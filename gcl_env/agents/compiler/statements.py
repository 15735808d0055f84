"""Translating whole functions, statement by statement."""

import ast
from itertools import count
from typing import Any

from gcl_env.agents.compiler.calls import Calls
from gcl_env.agents.compiler.expressions import LOCAL
from gcl_env.agents.compiler.layout import Field
from gcl_env.agents.compiler.semantics import storing
from gcl_env.agents.compiler.sources import CompileError
from gcl_env.agents.compiler.unit import CONTEXT, Unit, parsed

_UNSUPPORTED = {
    ast.Global: "global", ast.Nonlocal: "nonlocal", ast.Import: "an import", ast.ImportFrom: "an import",
    ast.Try: "try", ast.With: "with", ast.Delete: "del", ast.ClassDef: "a class", ast.Match: "match",
}  # fmt: skip


def translate(unit: Unit, function: Any, is_method: bool = True, chooses: bool = False) -> str:
    """Add a function to the unit, with all that it calls, and return its name there. `chooses` is for `act`."""
    if (key := (function, chooses)) not in unit.names:
        name = unit.names[key] = f"{function.__name__}_{len(unit.names)}"
        if (tree := unit.sources.definition(function)) is None:
            raise CompileError(
                f"{unit.layout.kind.__name__} cannot be compiled: the source of {function.__qualname__} is missing, "
                "or has changed since it was loaded. Define it with def, in a file or a notebook"
            )
        Statements(unit, function, tree, is_method).add(tree, name, chooses)
    return unit.names[key]


class Statements(Calls):
    def add(self, tree: ast.FunctionDef, name: str, chooses: bool) -> None:
        self.chooses, self.temporaries, given = chooses, count(), tree.args
        if given.vararg or given.kwarg:
            raise self.refuse(tree, "a function must name each of its parameters")
        parameters = [each.arg + LOCAL for each in [*given.posonlyargs, *given.args, *given.kwonlyargs]]
        (translated,) = parsed(f"def {name}({', '.join([*CONTEXT, *parameters])}): pass", tree)
        ending = parsed("raise ValueError('act() ended without returning an action')", tree) * chooses
        unset = [each for flag in self.flags.values() for each in parsed(f"{flag} = False", tree)]
        translated.body = unset + self.block(tree.body) + ending
        self.unit.add(self.file, translated)

    def translated(self, function: Any, is_method: bool) -> str:
        return translate(self.unit, function, is_method)

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        """Each statement first notes its line, since Numba's errors at run time do not have one."""
        translated = []
        for statement in statements:
            if type(statement) in _UNSUPPORTED:
                raise self.refuse(statement, f"compiled code cannot have {_UNSUPPORTED[type(statement)]}")
            self.line = self.unit.line(self.file, statement.lineno)
            translated += parsed(f"where.line = {self.line}", statement)
            made = self.visit(statement)
            translated += made if isinstance(made, list) else [made]
        return translated

    def visit_If(self, node: ast.If | ast.While) -> ast.stmt:
        node.test, node.body, node.orelse = self.test(node.test), self.block(node.body), self.block(node.orelse)
        return node

    visit_While = visit_If

    def visit_For(self, node: ast.For) -> ast.stmt:
        node.target, node.iter = self.visit(node.target), self.visit(node.iter)
        node.body, node.orelse = self.block(node.body), self.block(node.orelse)
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        node.test, node.msg = self.test(node.test), node.msg and self.visit(node.msg)
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        outer, self.chooses = self.chooses, False
        node.name, node.args, node.returns = node.name + LOCAL, self.visit(node.args), None
        node.body, self.chooses = self.block(node.body), outer
        return node

    def visit_Return(self, node: ast.Return) -> Any:
        if not self.chooses:
            return self.generic_visit(node)
        if isinstance(value := node.value, ast.IfExp):  # One branch may have a second part, and the other none.
            branches: Any = ([ast.copy_location(ast.Return(each), node)] for each in (value.body, value.orelse))
            return self.visit_If(ast.copy_location(ast.If(value.test, *branches), node))
        return parsed(f"return as_choice({self.text(value or ast.Constant(None))})", node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> list[ast.stmt]:
        return self.visit_Assign(ast.copy_location(ast.Assign([node.target], node.value), node)) if node.value else []

    def visit_Assign(self, node: ast.Assign) -> list[ast.stmt]:
        value, first = self._kept(self.text(node.value), node)
        return first + [statement for target in node.targets for statement in self._assigned(target, value)]

    def visit_AugAssign(self, node: ast.AugAssign) -> Any:
        if not (memory := self.memory(node.target)):
            name = getattr(node.target, "id", "")
            check = parsed(f"if_set({self.flags[name]}, 0)", node) if name in self.flags else []
            return [*check, self.generic_visit(node)]
        field, (record, statements) = memory[0], self._kept(memory[1], node)
        value, reading = self._kept(ast.unparse(self.read(field, record, node)), node)
        (change,) = parsed(f"{value} += {self.text(node.value)}", node)
        change.op = node.op
        return [*statements, *reading, change, *([] if field.shape else self._stored(field, record, value, node))]

    def _kept(self, code: str, at: ast.AST) -> tuple[str, list[ast.stmt]]:
        name = f"kept_{next(self.temporaries)}"
        return name, parsed(f"{name} = {code}", at)

    def _assigned(self, target: ast.expr, value: str) -> list[ast.stmt]:
        if isinstance(target, ast.Tuple | ast.List):
            parts = {f"kept_{next(self.temporaries)}": each for each in target.elts}
            unpacking = parsed(f"{', '.join(parts)}, = {value}", target)
            return unpacking + [statement for name, each in parts.items() for statement in self._assigned(each, name)]
        if isinstance(target, ast.Subscript) and ast.unparse(target.slice) == ":":
            return parsed(f"overwrite({self.text(target.value)}, {value})", target)
        if not (memory := self.memory(target)):
            flag = self.flags.get(target.id) if isinstance(target, ast.Name) else None
            return parsed(f"{self.text(target)} = {value}" + (f"\n{flag} = True" if flag else ""), target)
        record, statements = self._kept(memory[1], target)
        return statements + self._stored(memory[0], record, value, target)

    def _stored(self, field: Field, record: str, value: str, at: ast.AST) -> list[ast.stmt]:
        if field.shape and not field.is_declared:  # Python would give the name to another array, where we must copy.
            raise self.refuse(at, f"write self.{field.name}[:] = ..., or declare {field.name} with per_action")
        if field.shape:
            return parsed(f"overwrite({record}.{field.key}[:], {value})", at)
        example = "= per_link(0.0)" if field.is_per_link else f": float = 0.0 or {field.name}: int | None = None"
        advice = f"Declare what it holds on the class, as in {field.name}{' ' * field.is_per_link}{example}"
        check = self.unit.constant(storing(field.name, field.kind, field.is_optional, advice))
        flag = f"\n{record}.{field.flag} = {value} is not None" * field.is_optional
        return parsed(f"{record}.{field.key} = {check}({value}){flag}", at)
