"""Translating functions, node by node. A node that has no method here is refused."""

import ast
import builtins
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import EnumType
from functools import lru_cache, partial

from gcl_env.agents.compiler.kinds import NONE, STALE, UNSET, Record, Value, as_tuple, constant, record
from gcl_env.agents.compiler.replacements import CALLS, CLASSES, Dynamic
from gcl_env.agents.compiler.sources import Code, Comprehension, Definition, code_of
from gcl_env.agents.compiler.translation.flow import Branch, Meeting
from gcl_env.agents.compiler.translation.operations import MAY_CHANGE, Named, Operations, Paused, type_name

Consumer = Callable[[Value], object]
_OPERATORS = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv", ast.Mod: "mod",
    ast.Pow: "pow", ast.MatMult: "matmul", ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.LShift: "lshift",
    ast.RShift: "rshift", ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge",
    ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert",
}  # fmt: skip
_ITEMS = "items of the comprehension"
MOST_NESTED = 5


@dataclass
class Frame:
    code: Code
    depth: int
    """Where its variables are among the scopes."""
    callers: tuple[Code, ...]
    end: Meeting
    consumer: Consumer | None
    """Writes what becomes of each item that it yields."""
    loops: list[tuple[Meeting, Meeting]] = field(default_factory=list)
    """Where `break` and `continue` lead."""


class Syntax(Operations):
    frame: Frame = None  # type: ignore[assignment]

    def visit(self, node: Dynamic) -> Value:
        if not (method := getattr(self, f"visit_{type(node).__name__}", None)):
            raise self.refuse(f"compiled code cannot have {ast.unparse(node).split()[0].rstrip(':')}")
        outer, self.path = self.path, self.inference.number((self.path, node))
        try:
            return method(node) or NONE
        finally:
            self.path = outer

    def run(self, body: list[ast.stmt] | ast.expr) -> Value:
        if not isinstance(body, list):
            return self.visit(body)
        for statement in body:
            if not self.in_library:
                self.last_line = self.line = self.sources.line(self.frame.code.file, statement.lineno)
            self.visit(statement)
        return NONE

    @property
    def in_library(self) -> bool:
        return self.frame.code.is_library

    @property
    def scope(self) -> Named:
        return self.scopes[self.frame.depth]

    # Functions and generators.

    def inline(self, code: Code, closure: Named, arguments: Sequence[Value], named: Named) -> Value:
        taken = code.node.args
        names = [each.arg for each in [*taken.posonlyargs, *taken.args]]
        given, by_name = dict(zip(names, arguments, strict=False)), [*names, *(each.arg for each in taken.kwonlyargs)]
        rest = {name: value for name, value in named.items() if name not in by_name or name in given}
        given |= {name: value for name, value in named.items() if name not in rest}
        is_too_much = (len(arguments) > len(names) and not taken.vararg) or (rest and not taken.kwarg)
        if is_too_much or any(name not in given and name not in closure for name in by_name):
            raise self.refuse(f"{getattr(code.node, 'name', 'lambda')}() takes {', '.join(by_name)} in compiled code")
        if not code.is_library:
            given |= {name: self.kept(given[name], in_variable=True) for name in given if name not in code.only_read}
        given |= {taken.vararg.arg: as_tuple(arguments[len(names) :])} if taken.vararg else {}
        given |= {taken.kwarg.arg: record(Keywords, rest)} if taken.kwarg else {}
        return record(Paused(code), closure | given) if code.is_generator else self._enter(code, closure | given, None)

    def _enter(self, code: Code, variables: Named, consumer: Consumer | None) -> Value:
        callers = (*self.frame.callers, self.frame.code) if self.frame else ()
        if callers.count(code) > (MOST_NESTED if code.is_library else 1):
            raise self.refuse("a compiled function cannot keep calling itself. Use a loop")
        frame = Frame(code, len(self.scopes), callers, Meeting(self), consumer)
        are_unset = not code.is_library and _ITEMS not in variables
        self.scopes.append(dict.fromkeys(sorted(code.variables) if are_unset else (), UNSET) | variables)
        with self._in(frame), self.within(code):
            frame.end.after(partial(self.run, code.node.body))
        return frame.end.resume()

    @contextmanager
    def _in(self, frame: Frame) -> Iterator[None]:
        outer, self.frame = (self.frame, self.line), frame
        try:
            yield
        finally:
            self.frame, self.line = outer

    def iterate(self, items: Value, body: Consumer) -> Value:
        """The body is written into the generator, in place of each `yield`."""
        frame, line = self.frame, self.line

        def consume(item: Value) -> None:
            with self._in(frame):
                self.line = line
                body(item)

        def of_one(items: Value) -> None:
            if isinstance(cls := items.kind.cls, Paused):
                self._enter(cls.code, items.parts, consume)
            elif isinstance(items.kind, Record) and isinstance(cls, type) and issubclass(cls, tuple):
                for name, item in items.parts.items():
                    with self.within(name):
                        body(item)
            elif not items.words and cls not in CLASSES and isinstance(getattr(items.kind, "value", 0), str | EnumType):
                of_one(constant(tuple(items.known)))
            else:
                self.iterate(self.method(items, "__iter__"), body)

        return self.split([items], of_one)

    def visit_Lambda(self, node: Definition) -> Value:
        """A function holds the values of its outer variables. `_bind` sees to it that they cannot go out of date."""
        code = code_of(self.frame.code.file, node, self.frame.code.origin)
        outer = {name: self.scope[name] for name in code.outer_names if name in self.scope}
        outer = {name: STALE if value is UNSET or _is_generator(value) else value for name, value in outer.items()}
        given = node.args
        defaults = [
            *zip(given.args[::-1], given.defaults[::-1], strict=False),
            *zip(given.kwonlyargs, given.kw_defaults, strict=True),
        ]
        outer |= {each.arg: self.kept(self.visit(default)) for each, default in defaults if default}
        if not self.in_library and (outer.keys() - code.variables) & self.frame.code.changing_variables:
            outer[MAY_CHANGE] = NONE
        return record(code, outer)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        if node.decorator_list:
            raise self.refuse("an inner function cannot have a decorator in compiled code")
        self._bind(node.name, self.visit_Lambda(node))

    def visit_GeneratorExp(self, node: Comprehension) -> Value:
        items = self.visit(node.generators[0].iter)
        function = self.visit_Lambda(_as_generator(node))
        for inner in ast.walk(node):
            if isinstance(inner, ast.NamedExpr):  # In Python this name would outlive the comprehension.
                self.scope[inner.target.id] = STALE
        return record(Paused(function.kind.cls), function.parts | {_ITEMS: items})

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.DictComp) -> Value:
        cls = {ast.ListComp: list, ast.SetComp: set, ast.DictComp: dict}[type(node)]
        return self.call(constant(cls), self.visit_GeneratorExp(node))

    visit_SetComp = visit_DictComp = visit_ListComp

    def visit_Yield(self, node: ast.Yield) -> None:
        assert self.frame.consumer
        self.frame.consumer(self.visit(node.value) if node.value else NONE)

    def visit_YieldFrom(self, node: ast.YieldFrom) -> None:
        assert self.frame.consumer
        self.iterate(self.visit(node.value), self.frame.consumer)

    def visit_Return(self, node: ast.Return) -> None:
        raise self.frame.end.jump(self.visit(node.value) if node.value else NONE)

    def visit_Call(self, node: ast.Call) -> Value:
        function, named = self.visit(node.func), Named()
        if function.is_constant(zip) and [type(each) for each in node.args] == [ast.Starred]:
            return self.call(constant(CALLS["zip(*rows)"]), self.visit(node.args[0].value))  # type: ignore[attr-defined]
        arguments = self._spread(node.args)
        for each in node.keywords:
            value = self.visit(each.value)
            if not each.arg and value.kind.cls is not Keywords:
                raise self.refuse("compiled code cannot have ** in a call")
            named |= {each.arg: value} if each.arg else value.parts
        return self.call(function, *arguments, **named)

    def _spread(self, nodes: list[ast.expr]) -> list[Value]:
        values: list[Value] = []
        for node in nodes:
            value = self.visit(node.value if isinstance(node, ast.Starred) else node)
            if isinstance(node, ast.Starred) and not _is_tuple(value):
                raise self.refuse(f"only a tuple of a fixed length can follow this *, not a {type_name(value)}")
            values += value.parts.values() if isinstance(node, ast.Starred) else [value]
        return values

    # Names and assignments.

    def visit_Name(self, node: ast.Name) -> Value:
        name, code = node.id, self.frame.code
        if name not in self.scope and name not in code.variables:
            for namespace in code.origin.__globals__, vars(builtins):
                if name in namespace:
                    return self.constant(namespace[name])
            raise self.refuse(f"the name {name} is not defined")

        def checked(value: Value) -> Value:
            if value.kind.key == UNSET.kind.key:
                assert not code.is_library, name
                raise self.fail(UnboundLocalError, f"{name} is read before it has been given a value")
            if value.kind.key == STALE.kind.key:
                raise self.refuse(
                    f"compiled code cannot use {name} here. A generator can be used only once, and an inner function "
                    "or comprehension can neither share a variable that changes later nor call itself"
                )
            return value

        value = self.scope.get(name, UNSET)
        if not code.is_library and _is_generator(value):
            self.scope[name] = STALE
        is_sure = UNSET.kind.key not in value.kind.options and STALE.kind.key not in value.kind.options
        return value if is_sure else self.split([value], checked)

    def _bind(self, name: str, value: Value) -> None:
        if not self.in_library:
            value = value if name in self.frame.code.only_read else self.kept(value, in_variable=True)
            for other, held in self.scope.items():
                if any(
                    name in getattr(each, "fields", ()) and not isinstance(each.cls, type)
                    for each in held.kind.options.values()
                ):
                    self.scope[other] = STALE
        self.scope[name] = value

    def assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self._bind(target.id, value)
        elif isinstance(target, ast.Attribute):
            self.set_attribute(self.visit(target.value), self._mangled(target.attr), value)
        elif isinstance(target, ast.Subscript):
            self.method(self.visit(target.value), "__setitem__", self.visit(target.slice), value)
        elif isinstance(target, ast.Tuple | ast.List) and ast.Starred not in map(type, target.elts):
            places = constant(tuple(range(len(target.elts))))
            is_ready = _is_tuple(value) and len(value.parts) == len(target.elts)
            items = value if is_ready else self.call(constant(CALLS["unpacking"]), value, places)
            for each, item in zip(target.elts, items.parts.values(), strict=True):
                self.assign(each, item)
        else:
            raise self.refuse("compiled code cannot assign to a starred name")

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        value = self.kept(value) if len(node.targets) > 1 else value
        for target in node.targets:
            self.assign(target, value)

    def visit_AnnAssign(self, node: ast.AnnAssign | ast.NamedExpr) -> Value:
        if node.value:
            self.assign(node.target, value := self.kept(self.visit(node.value), isinstance(node, ast.AnnAssign)))
        return value if node.value else NONE

    visit_NamedExpr = visit_AnnAssign

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        def changed(old: Value) -> Value:
            return self.operate(_OPERATORS[type(node.op)], old, self.visit(node.value), in_place=True)

        if isinstance(target := node.target, ast.Name):
            self._bind(target.id, changed(self.visit(target)))
        elif isinstance(target, ast.Attribute):
            holder, name = self.visit(target.value), self._mangled(target.attr)
            self.set_attribute(holder, name, changed(self.attribute(holder, name)))
        else:
            holder, index = self.visit(target.value), self.visit(target.slice)
            self.method(holder, "__setitem__", index, changed(self.method(holder, "__getitem__", index)))

    def visit_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if not isinstance(target, ast.Subscript):
                raise self.refuse("compiled code can only delete items")
            self.method(self.visit(target.value), "__delitem__", self.visit(target.slice))

    def visit_Attribute(self, node: ast.Attribute) -> Value:
        if isinstance(node.value, ast.Call) and ast.unparse(node.value.func) == "super":
            given = self._spread(node.value.args)
            start, itself = given or (self.scope["__class__"], self.scope[self.frame.code.node.args.args[0].arg])
            bases = itself.kind.cls.__mro__
            later = [base for base in bases[bases.index(start.known) + 1 : -1] if node.attr in vars(base)]
            return self.bound(vars(later[0])[node.attr], itself) if later else constant(CALLS[object.__init__])
        return self.attribute(self.visit(node.value), self._mangled(node.attr))

    def _mangled(self, name: str) -> str:
        owners = self.frame.code.origin.__qualname__.split(".")[-2:-1]
        return f"_{owners[0].lstrip('_')}{name}" if owners and name[:2] == "__" != name[-2:] else name

    # Branches and loops.

    def test(self, node: ast.expr) -> Value:
        if isinstance(node, ast.BoolOp):
            return self._in_turn(node, [partial(self.test, each) for each in node.values])
        return self.truth(self.visit(node))

    def visit_If(self, node: ast.If | ast.IfExp) -> Value:
        def both(narrowed: Value | None = None) -> Value:
            self.scope.update({name: narrowed} if narrowed else {})
            return self.choose(self.test(node.test), partial(self.run, node.body), partial(self.run, node.orelse))

        # The library asks what a variable is in order to treat each case apart.
        name = _asked_about(node.test) if self.in_library else ""
        return self.split([self.scope[name]], both) if name in self.scope else both()

    visit_IfExp = visit_If

    def visit_BoolOp(self, node: ast.BoolOp) -> Value:
        return self._in_turn(node, [partial(self.visit, each) for each in node.values])

    def _in_turn(self, node: ast.BoolOp | ast.Compare, parts: Sequence[Callable[[], Value]]) -> Value:
        """`or` gives the first part that is true. `and` and a chain of comparisons give the first that is false."""
        if len(parts) == 1:
            return parts[0]()

        def leave(first: Value) -> None:
            raise done.jump(first)

        def decide(first: Value) -> Value:
            ways: list[Branch] = [partial(leave, first), lambda: None]
            return self.choose(self.truth(first), *(ways if isinstance(getattr(node, "op", 0), ast.Or) else ways[::-1]))

        done = Meeting(self)
        return done.after(lambda: self.split([parts[0]()], decide) and self._in_turn(node, parts[1:])).resume()

    def visit_Compare(self, node: ast.Compare) -> Value:
        operands = [self.visit(node.left)]

        def compare(operation: ast.cmpop, right: ast.expr) -> Value:
            operands.append(self.visit(right))
            one, other = operands[-2:]
            if type(operation) in _OPERATORS:
                return self.operate(_OPERATORS[type(operation)], one, other)
            is_identity = isinstance(operation, ast.Is | ast.IsNot)
            found = self.identity(one, other) if is_identity else self.call(constant(CALLS["in"]), other, one)
            return self.negation(found) if isinstance(operation, ast.IsNot | ast.NotIn) else self.truth(found)

        return self._in_turn(node, [partial(compare, *pair) for pair in zip(node.ops, node.comparators, strict=True)])

    def visit_While(self, node: ast.While) -> None:
        end, ran_out = Meeting(self), Meeting(self)

        def leave() -> None:
            raise ran_out.jump()

        self.loop(lambda: self.choose(self.test(node.test), partial(self._round, node, end), leave))
        end.after(lambda: ran_out.resume() and self.run(node.orelse)).resume()

    def visit_For(self, node: ast.For) -> None:
        def body(item: Value) -> None:
            self.assign(node.target, item)
            self._round(node, end)

        items, end = self.visit(node.iter), Meeting(self)
        end.after(lambda: self.iterate(items, body) and self.run(node.orelse)).resume()

    def _round(self, node: ast.For | ast.While, end: Meeting) -> None:
        self.frame.loops.append((end, again := Meeting(self)))
        again.after(partial(self.run, node.body))
        self.frame.loops.pop()
        again.resume()

    def visit_Break(self, node: ast.Break | ast.Continue) -> None:
        raise self.frame.loops[-1][isinstance(node, ast.Continue)].jump()

    visit_Continue = visit_Break

    def visit_Raise(self, node: ast.Raise) -> None:
        called = node.exc if isinstance(node.exc, ast.Call) else ast.Call(node.exc or ast.Name("RuntimeError"), [], [])
        raise self.fail(self.visit(called.func).known, _message(called.args))

    def visit_Assert(self, node: ast.Assert) -> None:
        def fail() -> None:
            raise self.fail(AssertionError, _message([node.msg] if node.msg else []))

        self.choose(self.test(node.test), lambda: None, fail)

    # Other expressions.

    def visit_Pass(self, node: ast.Pass) -> None:
        pass

    def visit_Expr(self, node: ast.Expr) -> None:
        self.visit(node.value)

    def visit_Constant(self, node: ast.Constant) -> Value:
        return self.constant(node.value)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Value:
        parts = [self.visit(each.value if isinstance(each, ast.FormattedValue) else each) for each in node.values]
        if any(getattr(each, "format_spec", None) or getattr(each, "conversion", -1) != -1 for each in node.values):
            raise self.refuse("compiled code cannot format text")
        return self.call(constant(("{}" * len(parts)).format), *parts)

    def visit_BinOp(self, node: ast.BinOp) -> Value:
        return self.operate(_OPERATORS[type(node.op)], self.visit(node.left), self.visit(node.right))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Value:
        if isinstance(node.op, ast.Not):
            return self.negation(self.test(node.operand))
        return self.method(self.visit(node.operand), f"__{_OPERATORS[type(node.op)]}__")

    def visit_Subscript(self, node: ast.Subscript) -> Value:
        return self.method(self.visit(node.value), "__getitem__", self.visit(node.slice))

    def visit_Slice(self, node: ast.Slice) -> Value:
        parts = {"start": node.lower, "stop": node.upper, "step": node.step}
        return record(CLASSES[slice], {name: self.visit(part) if part else NONE for name, part in parts.items()})

    def visit_Tuple(self, node: ast.Tuple) -> Value:
        items = self._spread(node.elts)
        return as_tuple(items if self.in_library else [self.kept(item) for item in items])

    def visit_List(self, node: ast.List) -> Value:
        made = self.call(constant(list))
        for each in node.elts:
            method, item = ("extend", each.value) if isinstance(each, ast.Starred) else ("append", each)
            self.method(made, method, self.visit(item))
        return made

    def visit_Set(self, node: ast.Set) -> Value:
        return self.call(constant(CALLS["set display"]), as_tuple(self._spread(node.elts)))

    def visit_Dict(self, node: ast.Dict) -> Value:
        made = self.call(constant(dict))
        for key, value in zip(node.keys, node.values, strict=True):
            self.method(made, *(("__setitem__", self.visit(key)) if key else ("update",)), self.visit(value))
        return made


class Keywords:
    """The class of a function's `**` parameter, which can only be passed on."""


def _is_tuple(value: Value) -> bool:
    return isinstance(cls := value.kind.cls, type) and issubclass(cls, tuple)


def _is_generator(value: Value) -> bool:
    return any(isinstance(option.cls, Paused) for option in value.kind.options.values())


def _message(nodes: list[ast.expr]) -> str:
    return ", ".join(str(node.value) if isinstance(node, ast.Constant) else ast.unparse(node) for node in nodes)


@lru_cache(4096)
def _asked_about(test: ast.expr) -> str:
    """The variable in a test that begins with `isinstance(variable, ...)` or `variable is`."""
    found = re.match(r"(?:not )?(?:isinstance\((\w+),|(\w+) is )", ast.unparse(test))
    return found[1] or found[2] if found else ""


@lru_cache(4096)
def _as_generator(node: Comprehension) -> ast.FunctionDef:
    item = ast.Tuple([node.key, node.value], ast.Load()) if isinstance(node, ast.DictComp) else node.elt
    body: ast.stmt = ast.Expr(ast.Yield(item))
    for each in node.generators[::-1]:
        for test in each.ifs[::-1]:
            body = ast.If(test, [body], [])
        body = ast.For(
            each.target, ast.Name(_ITEMS, ast.Load()) if each is node.generators[0] else each.iter, [body], []
        )
    function: Dynamic = ast.parse("def comprehension(): pass").body[0]
    function.body = [body]
    return ast.fix_missing_locations(ast.copy_location(function, node))
