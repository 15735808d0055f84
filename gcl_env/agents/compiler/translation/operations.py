"""Attributes, operators and calls, by the rules of Python's data model."""

import dataclasses
import inspect
import operator
import random
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum
from functools import cache, partial
from types import FunctionType, GeneratorType, MethodType, UnionType
from typing import NamedTuple, NoReturn

import numpy as np

from gcl_env.agents.compiler.conversion import Method, closure_of
from gcl_env.agents.compiler.kinds import (
    FALSE,
    NUMBERS,
    TRUE,
    UNSET,
    Constant,
    Record,
    Reference,
    Value,
    as_tuple,
    constant,
    record,
)
from gcl_env.agents.compiler.replacements import BY_KIND, CALLS, CLASSES, KNOWN_AHEAD, Dynamic, Primitive
from gcl_env.agents.compiler.sources import Code, CompileError, Sources, is_users, package_of
from gcl_env.agents.compiler.translation.arithmetic import INSTRUCTIONS, TOO_LARGE
from gcl_env.agents.compiler.translation.flow import Branch
from gcl_env.agents.compiler.translation.objects import SHARED, Objects
from gcl_env.agents.declared import PerAction

Named = dict[str, Value]
GLOBAL_GENERATORS = {"random": random.random.__self__, "numpy": np.random.rand.__self__}  # type: ignore[attr-defined]
MAY_CHANGE = "its outer variables may change"
_MIRRORED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
_WITHOUT_EFFECT = {"__getitem__", "__len__", "__contains__", "__neg__"}
_OF_NUMBERS_ALONE = {"math", "numpy", "scipy", "statistics"}
"""Packages whose functions have no effect but their result, so that Python may call them for compiled code."""


class Paused(NamedTuple):
    """The class of a generator that has not begun. Its fields are the function's variables."""

    code: Code


class Operations(Objects):
    sources: Sources
    attributes: dict[tuple[int, str], tuple[object, object]]
    """Those of constants, read once so that they are the same objects in every round."""

    @property
    def in_library(self) -> bool:
        raise NotImplementedError

    def shared_object(self, value: object) -> Value:
        """The copy that compiled code has of an object that is no agent's own."""
        raise NotImplementedError

    def inline(self, code: Code, closure: Named, arguments: Sequence[Value], named: Named) -> Value:
        raise NotImplementedError

    def constant(self, value: object) -> Value:
        if type(value) is int and not -(2**63) <= value < 2**63:
            raise self.refuse(TOO_LARGE)
        return constant(value)

    def usable(self, value: Value) -> Value:
        """A constant as something with methods in the library, if it has any."""
        if not isinstance(kind := value.kind, Constant) or kind.cls in NUMBERS:
            return value
        if isinstance(kind.value, Enum) and isinstance(kind.value, int):
            return constant(int(kind.value))
        return self.shared_object(kind.value) if kind.cls in CLASSES else value

    def kept(self, value: Value, in_variable: bool = False) -> Value:
        """A value as it can be used again later."""
        classes = [option.cls for option in value.kind.options.values()]
        if not in_variable and any(isinstance(cls, Paused) for cls in classes):
            raise self.refuse("a generator cannot be stored. Make a list of it")
        if not in_variable and any(MAY_CHANGE in getattr(each, "fields", ()) for each in value.kind.options.values()):
            raise self.refuse(
                "this function cannot be stored, as a variable that it uses changes. Pass that as a default"
            )
        if any(hasattr(cls, "__kept__") for cls in classes):
            return self.split([value], lambda one: self.special(one, "__kept__") or one)
        return value

    # Attributes.

    def attribute(self, holder: Value, name: str, missing: Branch | None = None) -> Value:
        def of_one(holder: Value) -> Value | None:
            holder = holder if isinstance(getattr(holder.kind, "value", None), Enum) else self.usable(holder)
            kind, found = holder.kind, self._on_class(holder, name)
            if python_type(holder) in CLASSES and not (self.in_library or hasattr(python_type(holder), name)):
                return missing() if missing else self._lacks(holder, name)
            if isinstance(found, property):
                return self.call(constant(found.fget), holder)
            if isinstance(kind, Constant) and kind.cls not in NUMBERS and hasattr(kind.value, name):
                held = self.attributes.setdefault((id(kind.value), name), (kind.value, getattr(kind.value, name)))
                return self.constant(held[1])
            own = holder.part(name) if isinstance(kind, Record) and name in kind.fields else UNSET
            own = self.read_field(holder, name) if isinstance(kind, Reference) else own
            if UNSET.kind.key not in own.kind.options:
                return own
            return self.split([own], lambda one: inherited(holder, found) if one.kind.key == UNSET.kind.key else one)

        def inherited(holder: Value, found: object) -> Value | None:
            if found is not UNSET:
                return self.bound(found, holder)
            if missing:
                return missing()
            if fallback := self.special(
                holder, "__getattr__" if is_users(holder.kind.cls) else "missing_", constant(name)
            ):
                return fallback
            return self._lacks(holder, name)

        return self.split([holder], of_one)

    def _lacks(self, holder: Value, name: str, error: type[Exception] = AttributeError) -> NoReturn:
        if hasattr(python_type(holder), name):
            raise self.refuse(f"compiled code does not have {type_name(holder)}.{name}")
        raise self.fail(error, f"{type_name(holder)!r} object has no attribute {name!r}")

    def bound(self, found: object, holder: Value) -> Value:
        """An attribute of a class, as an instance sees it."""
        if isinstance(found, property):
            return self.call(constant(found.fget), holder)
        if isinstance(found, staticmethod):
            return constant(found.__func__)
        if isinstance(found, classmethod):
            found, holder = found.__func__, constant(holder.kind.cls)
        if isinstance(found, FunctionType | Primitive):
            return record(Method, {"function": constant(found), "itself": holder})
        if hasattr(type(found), "__get__"):
            raise self.refuse(f"compiled code cannot use a {type(found).__name__}")
        return self.constant(found)

    def set_attribute(self, holder: Value, name: str, value: Value) -> None:
        def of_one(holder: Value) -> None:
            found, cls = self._on_class(holder, name), holder.kind.cls
            if not isinstance(holder.kind, Reference) or (hasattr(cls, "original_") and not self.in_library):
                raise self.refuse(SHARED if isinstance(holder.kind, Constant) else f"{name} cannot be assigned to")
            if isinstance(found, PerAction):
                self.method(self.attribute(holder, name), "__setitem__", constant(...), value)
            elif isinstance(found, property) and found.fset:
                self.call(constant(found.fset), holder, value)
            elif (hasattr(found, "__set__") and found is not UNSET) or isinstance(cls.__setattr__, FunctionType):
                raise self.refuse(f"{name} cannot be assigned to as a whole")
            else:
                self.write_field(holder, name, self.kept(value))

        self.split([holder], of_one)

    def _on_class(self, holder: Value, name: str) -> object:
        """What its class has under this name, in the user's code or the library's."""
        cls = holder.kind.cls
        for base in cls.__mro__ if isinstance(cls, type) else ():
            if base in CLASSES and base in (cls, tuple):
                return inspect.getattr_static(CLASSES[base], name) if _defines(CLASSES[base], name) else UNSET
            if name in vars(base) and (is_users(base) or package_of(base) == "gcl_env"):
                return UNSET if inspect.ismemberdescriptor(vars(base)[name]) else vars(base)[name]
        return UNSET

    # Operators.

    def special(self, holder: Value, name: str, *arguments: Value) -> Value | None:
        """The result of a method such as `__add__`, or None if the class has none."""
        found = self._on_class(holder, name)
        if name == "__eq__" and hasattr(holder.kind.cls, "__dataclass_fields__") and isinstance(found, FunctionType):
            found = found if self.sources.code(found) else CALLS["== of dataclasses"]
        return None if found is UNSET else self.call(constant(found), holder, *arguments)

    def method(self, holder: Value, name: str, *arguments: Value) -> Value:
        """The same for one that it must have."""

        def of_one(holder: Value) -> Value:
            if name in _WITHOUT_EFFECT:
                known = getattr(holder.kind, "value", None)
                can_tell = hasattr(known, name) and not isinstance(known, defaultdict) and not is_users(type(known))
                if can_tell and (result := self._ahead(getattr(known, name), arguments, {})):
                    return result
            if result := self.special(self.usable(holder), name, *arguments):
                return result
            self._lacks(holder, name, TypeError)

        return self.split([holder], of_one)

    def operate(self, name: str, one: Value, other: Value, in_place: bool = False) -> Value:
        """`name` is that of the operator's special method, such as "add"."""

        def of_two(one: Value, other: Value) -> Value:
            if (
                not one.words
                and not other.words
                and (result := self._ahead(getattr(operator, f"__{name}__"), [one, other], {}))
            ):
                return result
            one, other = self.usable(one), self.usable(other)
            if name in INSTRUCTIONS and one.kind.cls in NUMBERS and other.kind.cls in NUMBERS:
                return self.calculate(name, one, other)
            tries = [(one, f"i{name}", other)] * in_place + [
                (one, name, other),
                (other, _MIRRORED.get(name, f"r{name}"), one),
            ]
            for holder, method, argument in tries:
                result = self.special(holder, f"__{method}__", argument)
                if result and not result.is_constant(NotImplemented):
                    return result
            if name == "ne":
                return self.negation(of_equality(one, other))
            if name == "eq":
                return self.identity(one, other)
            problem = f"unsupported operand types for {name}: {type_name(one)!r} and {type_name(other)!r}"
            raise (
                self.fail(TypeError, problem)
                if one.is_constant(None) or other.is_constant(None)
                else self.refuse(problem)
            )

        of_equality = partial(self.operate, "eq")
        return self.split([one, other], of_two)

    def identity(self, one: Value, other: Value) -> Value:
        def of_two(one: Value, other: Value) -> Value:
            if one.kind.cls is other.kind.cls is bool:
                return self.operate("eq", one, other)
            if python_type(one) is not python_type(other):
                return FALSE
            if isinstance(one.kind, Constant) and isinstance(other.kind, Constant) and one.kind.cls not in NUMBERS:
                return constant(one.kind.key == other.kind.key)
            if isinstance(one.kind, Reference) and isinstance(other.kind, Reference):
                return self.as_bool(self.binary("icmp eq", one.words[0], other.words[0]))
            if result := self.special(one, "__is__", other):
                return result
            raise self.refuse(f"compiled code cannot tell whether one {type_name(one)} is another. Compare with ==")

        return self.split([one, other], of_two)

    def truth(self, value: Value) -> Value:
        def of_one(value: Value) -> Value:
            if isinstance(value.kind, Constant) and value.kind.cls is not np.ndarray:
                return constant(bool(value.known))
            if (value := self.usable(value)).kind.cls in NUMBERS:
                return self.cast(value, bool)
            return self.truth(self.special(value, "__bool__") or self.special(value, "__len__") or TRUE)

        return self.split([value], of_one)

    def negation(self, value: Value) -> Value:
        return self.operate("xor", self.truth(value), TRUE)

    # Calls.

    def call(self, function: Value, /, *arguments: Value, **named: Value) -> Value:
        def of_one(function: Value) -> Value:
            if isinstance(kind := function.kind, Constant):
                return self._call_known(kind.value, arguments, named)
            if kind.cls is Method:
                return self.call(function.part("function"), function.part("itself"), *arguments, **named)
            if isinstance(kind.cls, Code):
                return self.inline(kind.cls, function.parts, arguments, named)
            return self.method(function, "__call__", *arguments)

        return self.split([function], of_one)

    def _call_known(self, function: Dynamic, arguments: Sequence[Value], named: Named) -> Value:
        function, owner = getattr(function, "py_func", function), getattr(function, "__self__", None)
        if isinstance(function, Primitive):
            with self.within(function):
                write = partial(function.write, self, **named)
                return self.split(arguments, write) if function.splits else write(*arguments) or constant(None)
        if package_of(function) == "_operator" and len(arguments) == 2 and function.__name__.strip("_") in INSTRUCTIONS:
            return self.operate(function.__name__.strip("_"), arguments[0], arguments[1])
        if function in KNOWN_AHEAD or isinstance(owner, str) or function in (str, issubclass):
            return self.split(arguments, lambda *each: self._must_be_known(function, each, named))
        if isinstance(function, MethodType) and is_users(function.__func__):
            return self.call(constant(function.__func__), constant(owner), *arguments, **named)
        if type(owner) in CLASSES:
            return self.call(self.attribute(constant(owner), function.__name__), *arguments, **named)
        is_pure = np.ufunc in (type(function), type(owner)) or package_of(function) in _OF_NUMBERS_ALONE
        is_pure &= "random" not in str(getattr(function, "__module__", ""))
        if (is_pure or (function in CALLS and package_of(function) == "builtins")) and (
            result := self._ahead(function, arguments, named)
        ):
            return result
        name = getattr(function, "__name__", type(function).__name__)
        replacement = CALLS.get(function) or CALLS.get(f"{package_of(function)}.{name}")
        if replacement and _accepts(replacement, arguments, named):
            return self.call(constant(replacement), *arguments, **named)
        if isinstance(function, np.ufunc) and not named and len(arguments) == function.nin and function.nout == 1:
            return self.call(constant(CALLS["ufunc"]), constant(function), *arguments)
        if is_pure:
            return self.call(constant(CALLS["call in Python"]), constant(function), *arguments, **named)
        if isinstance(function, type) and is_users(function):
            return self._instance(function, arguments, named)
        is_ours = str(getattr(function, "__module__", "")).startswith("gcl_env.agents.compiler")
        if isinstance(function, FunctionType) and (is_ours or is_users(function)):
            if not (code := self.sources.code(function)):
                raise self.refuse(
                    f"Python has no source of {function.__qualname__}, or it has changed since it was loaded"
                )
            closure = {name: constant(value) for name, value in closure_of(function, code).items()}
            if function in BY_KIND:
                return self.split(arguments, lambda *each: self.inline(code, closure, each, named))
            return self.inline(code, closure, arguments, named)
        if is_users(type(function)):
            return self.method(constant(function), "__call__", *arguments)
        raise self.refuse(f"compiled code cannot call {name}{' with these arguments' * (function in CALLS)}")

    def _must_be_known(self, function: Dynamic, arguments: Sequence[Value], named: Named) -> Value:
        if result := self._ahead(function, arguments, named, with_any_constants=True):
            return result
        raise self.refuse(f"compiled code can call {function.__name__} only on values that never change")

    def _ahead(
        self, function: Dynamic, arguments: Sequence[Value], named: Named, with_any_constants: bool = False
    ) -> Value | None:
        """The result, if it can be worked out now and nothing can change it."""
        try:
            known, options = [each.known for each in arguments], {name: each.known for name, each in named.items()}
        except LookupError:
            return None
        if not (with_any_constants or _is_fixed((*known, *options.values()))):
            return None
        try:
            with np.errstate(all="ignore"):
                result = function(*known, **options)
        except Exception as error:
            raise (
                self.refuse(str(error)) if type(error) is CompileError else self.fail(type(error), str(error))
            ) from None
        return self.constant(result) if _is_fixed(result) or function in KNOWN_AHEAD else None

    def _instance(self, cls: Dynamic, arguments: Sequence[Value], named: Named) -> Value:
        if issubclass(cls, Enum):
            return self.call(constant(CALLS["enum member"]), constant(tuple(cls)), *arguments)
        if issubclass(cls, tuple):
            given = self._by_name(cls, arguments, named)
            return as_tuple([given.get(name) or constant(cls._field_defaults[name]) for name in cls._fields], cls)
        if cls.__new__ is not object.__new__:
            raise self.refuse(f"compiled code cannot make a {cls.__name__}")
        with self.within(cls):
            self.initialize(made := self.new(cls, {}), arguments, named)
        return made

    def initialize(self, made: Value, arguments: Sequence[Value], named: Named) -> None:
        cls = made.kind.cls
        if not hasattr(cls, "__dataclass_fields__") or self.sources.code(cls.__init__):
            self.call(constant(cls.__init__), made, *arguments, **named)
            return
        given = self._by_name(cls, arguments, named)  # A dataclass's constructor has no source.
        for each in dataclasses.fields(cls):
            with self.within(each.name):
                if each.name in given:
                    self.write_field(made, each.name, given[each.name])
                elif each.default_factory is not dataclasses.MISSING:
                    self.write_field(made, each.name, self.call(constant(each.default_factory)))
                elif each.init:
                    self.write_field(made, each.name, constant(each.default))
        self.special(made, "__post_init__")

    def _by_name(self, cls: type, arguments: Sequence[Value], named: Named) -> Named:
        if not _accepts(cls, arguments, named):
            raise self.refuse(f"{cls.__name__} does not take these arguments")
        return {name: self.kept(value) for name, value in _signature(cls).bind(*arguments, **named).arguments.items()}


def python_type(value: Value) -> Dynamic:
    cls = value.kind.cls
    return (
        getattr(cls, "original_", cls)
        if isinstance(cls, type)
        else GeneratorType
        if isinstance(cls, Paused)
        else FunctionType
    )


def type_name(value: Value) -> str:
    return python_type(value).__name__


def _defines(cls: type, name: str) -> bool:
    return any(name in vars(base) for base in cls.__mro__[:-1])


def _is_fixed(value: object) -> bool:
    if type(value) is tuple:
        return all(map(_is_fixed, value))
    return type(value) in NUMBERS or isinstance(value, str | type | np.dtype | Enum | UnionType | None)


def _accepts(function: Dynamic, arguments: Sequence[Value], named: Named) -> bool:
    with suppress(TypeError):
        return bool(_signature(function).bind(*arguments, **named)) or True
    return False


_signature = cache(inspect.signature)
