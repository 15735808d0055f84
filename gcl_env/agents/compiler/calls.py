"""Translating calls: of methods and the user's functions, of a generator, and of built-in functions."""

import ast
import builtins
import inspect
import math
from typing import Any

import numpy as np

from gcl_env.agents.compiler import draws, loops
from gcl_env.agents.compiler.expressions import LOCAL, MISSING, Expressions, bound_in
from gcl_env.agents.compiler.sources import is_users_function
from gcl_env.agents.compiler.unit import CONTEXT

_REWRITTEN = {bool: "truth({})", reversed: "{}[::-1]", list: "[each for each in {}]"}
_PARTIAL = {math.log, math.log2, math.log10, math.log1p, math.sqrt, math.exp, math.asin, math.acos, math.atanh}
_LOOPS = {getattr(builtins, name): name for name in loops.OPTIONS}


class Calls(Expressions):
    def translated(self, function: Any, is_method: bool) -> str:
        """The name of another function's translation."""
        raise NotImplementedError

    def visit_Call(self, node: ast.Call) -> ast.AST:
        called: Any = node.func
        known = self.known(called)
        if (method := self._method(called)) is not None:
            is_static = isinstance(method, staticmethod)
            return self.call_of(method.__func__ if is_static else method, not is_static, node)
        if is_users_function(known):
            return self.call_of(getattr(known, "py_func", known), False, node)
        if known is MISSING and isinstance(called, ast.Attribute) and hasattr(np.random.Generator, called.attr):
            if called.attr not in draws.METHODS:
                raise self.refuse(node, f"a compiled generator has only {', '.join(draws.METHODS)}")
            node.func = self.expression(self.unit.constant(draws.METHODS[called.attr]), node)
            node.args = [self.visit(each) for each in [called.value, *node.args]]
            node.keywords = [self.visit(each) for each in node.keywords]
            return node
        if inspect.isclass(known) and known in _REWRITTEN and len(node.args) == 1:
            return self.expression(_REWRITTEN[known].format(self.text(node.args[0])), node)
        if inspect.isbuiltin(known) and known in _PARTIAL and len(node.args) == 1:
            number = f"present({self.text(node.args[0])})"
            return self.expression(f"within_domain({self.unit.constant(known)}, {number})", node)
        if inspect.isbuiltin(known) and known in _LOOPS and node.args and (loop := self._loop(_LOOPS[known], node)):
            return loop
        return self.generic_visit(node)

    def call_of(self, function: Any, is_method: bool, node: ast.Call) -> ast.expr:
        named = {each.arg: each.value for each in node.keywords if each.arg}
        try:
            signature = inspect.signature(function)
            given = signature.bind(*[None] * is_method, *node.args, **named).arguments
        except TypeError as error:
            raise self.refuse(node, f"{function.__name__}(): {error}") from None
        arguments = [*CONTEXT, *map(self.text, node.args), *(f"{key}{LOCAL}={self.text(named[key])}" for key in named)]
        for key, parameter in signature.parameters.items():
            if key not in given:
                arguments.append(f"{key}{LOCAL}={self.unit.constant(parameter.default)}")
        name = self.translated(function, is_method)
        return self.expression(f"back_in(where, {self.line}, {name}({', '.join(arguments)}))", node)

    def _method(self, called: ast.expr) -> Any:
        """For `self.name` and `super().name`, the function of that name."""
        if not isinstance(called, ast.Attribute):
            return None
        bases: Any = self.unit.layout.kind.__mro__
        if isinstance(called.value, ast.Call) and self.known(called.value.func) is super:
            bases = bases[bases.index(self.outside["__class__"]) + 1 :]
        elif not self.is_own(called) or called.attr in getattr(self.unit.layout.newborn, "__dict__", ()):
            return None
        found = next((vars(base)[called.attr] for base in bases if called.attr in vars(base)), None)
        if not (inspect.isfunction(found) or isinstance(found, staticmethod)):
            raise self.refuse(called, f"{called.attr} is no plain or static method of the class")
        return found

    def _loop(self, function: str, node: ast.Call) -> ast.expr | None:
        items: Any = node.args[0]
        options = {each.arg or "": each.value for each in node.keywords}
        if function in ("sum", "next"):
            options |= dict(zip(loops.OPTIONS[function], node.args[1:], strict=False))
        elif len(node.args) > 1:
            if not options:
                return None
            items = ast.copy_location(ast.Tuple(node.args, ast.Load()), node)
        if not options.keys() <= set(loops.OPTIONS[function]):
            return None
        key = options.pop("key", None)
        options = {name: self.visit(value) for name, value in options.items()}
        if isinstance(items, ast.GeneratorExp) and (len(items.generators) == 1 or function not in ("max", "min")):
            items = self.visit(items)
        else:
            items = self.expression(f"[each for each in {self.text(items)}]", node)
        inside = [items.elt, *(part for each in items.generators for part in [each.target, *each.ifs])]
        inside += [each.iter for each in items.generators[1:]]
        context = _free_in(ast.Tuple(inside))
        if key is not None:
            if not isinstance(key, ast.Lambda):
                self.locals.add("keyed_item")
                key = self.expression(f"lambda keyed_item: {ast.unparse(key)}(keyed_item)", node)
            body, parameter = self.visit(key.body), f"{key.args.args[0].arg}{LOCAL}"  # type: ignore[attr-defined]
            context |= _free_in(body) - {parameter}
            for name in ast.walk(body):
                if isinstance(name, ast.Name) and name.id == parameter:
                    name.id = "item"
            options["key"] = body
        parameters, code, arguments = loops.as_loop(function, items, options, [*CONTEXT, *sorted(context)])
        return self.expression(f"{self.unit.add_text(parameters, code, self.file, node)}({', '.join(arguments)})", node)


def _free_in(tree: ast.AST) -> set[str]:
    """The user's variables that an expression takes from its function."""
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id.endswith(LOCAL)} - bound_in(
        tree
    )
