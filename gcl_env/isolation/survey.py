"""Finding the data outside its instances that a user's learner can read: what its agents and runs would share."""

import dis
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from importlib import import_module
from importlib.util import find_spec, resolve_name
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from gcl_env.isolation.contents import Skimmed, is_cache, is_installed, is_users_class, is_users_module

_VARIABLES = "LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF"
_ATTRIBUTES = "LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "LOAD_CONST", "IMPORT_FROM"
_ONLY_ADD = "append", "extend", "add"


class Place(NamedTuple):
    label: str
    holder: Any
    """The class or function through which the learner reaches it."""
    read: Callable[[], Any]


class Names(NamedTuple):
    """Nothing can be learned from a list that only ever occurs as in `log.append(...)`, so that is no read."""

    read: set[str]
    added_to: set[str]

    def reads(self, name: str, value: Any) -> bool:
        return name in self.read or (name in self.added_to and type(value) not in (list, set, deque))

    def only_logs_to(self, name: str, value: Any) -> bool:
        return name in self.added_to and not self.reads(name, value)

    def take_in(self, other: "Names") -> None:
        self.read.update(other.read)
        self.added_to.update(other.added_to)


class Uses(NamedTuple):
    """The names in a function's code."""

    variables: Names
    attributes: Names
    imports: set[str]


class Survey:
    """Follows a learner's classes and functions to all that they name, as far as the user's own code goes."""

    def __init__(self, learner: Any) -> None:
        self.packages: set[str] = set()
        self.places: list[Place] = []
        self.caches: list[Any] = []
        self.generators: list[Any] = []
        """Those that lie outside the instances."""
        self.classes: list[type] = []
        self.functions: list[FunctionType] = []
        self.attributes = Names(set(), set())
        self.variables = Names(set(), set())
        self._waiting = Skimmed(learner, self.packages).code
        self._seen: dict[Any, Any] = {}
        self._with_attributes: list[Any] = []
        while self._waiting:
            code = self._waiting.pop()
            if id(code) not in self._seen:
                self._seen[id(code)] = code
                self._visit(code)
        for holder in self._with_attributes:
            self._note_attributes(holder)

    def mentions(self, *names: str) -> bool:
        return not (self.attributes.read | self.variables.read).isdisjoint(names)

    def _visit(self, code: Any) -> None:
        if isinstance(code, type):
            if is_users_class(code, self.packages):
                self.classes.append(code)
                self._waiting += code.__bases__
                self._follow_attributes(code)
        elif isinstance(code, FunctionType) and is_users_module(code.__globals__.get("__name__", ""), self.packages):
            self._visit_function(code)
        elif not isinstance(code, ModuleType) and hasattr(code, "__wrapped__"):
            self._waiting.append(code.__wrapped__)
            if is_cache(code) and is_users_module(code.__module__, self.packages):
                self.caches.append(code)

    def _visit_function(self, function: FunctionType) -> None:
        uses, title = _uses_in(function.__code__), function.__qualname__.rpartition("<locals>.")[2]
        self.functions.append(function)
        self.attributes.take_in(uses.attributes)
        self.variables.take_in(uses.variables)
        self._follow_attributes(function)
        for field in "__defaults__", "__kwdefaults__":
            if getattr(function, field):
                self._note(f"a default argument of {title}", function, partial(getattr, function, field))
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            if uses.variables.reads(name, _inside(cell)):
                self._note(f"the variable {name} that {title} encloses", function, partial(_inside, cell))
                self._visit_module(_inside(cell), function)
        self._note_globals(function.__globals__, uses.variables, function)
        if "globals" in uses.variables.read:
            self._note_globals(function.__globals__, uses.attributes, function)
        for name in sorted(uses.imports):
            with suppress(ImportError, ValueError):  # The function will meet that error itself, if it gets so far.
                self._import(resolve_name(name, function.__globals__.get("__package__")), function)

    def _import(self, name: str, function: FunctionType) -> None:
        """Ahead of the function, since only what exists can be watched, or in torch's case seeded."""
        package = name.partition(".")[0]
        if name not in sys.modules and (found := find_spec(package)):
            origin = found.origin or ""
            if package in ("torch", *self.packages) or (origin.endswith(".py") and not is_installed(origin)):
                import_module(name)
        self._visit_module(sys.modules.get(name), function)

    def _visit_module(self, module: Any, function: FunctionType) -> None:
        is_users = isinstance(module, ModuleType) and is_users_module(module.__name__, self.packages)
        if is_users and (id(module), id(function)) not in self._seen:
            self._seen[id(module), id(function)] = module
            self._note_globals(vars(module), _uses_in(function.__code__).attributes, function)

    def _note_globals(self, namespace: dict[str, Any], names: Names, function: FunctionType) -> None:
        for name in sorted(filter(_is_data, names.read | names.added_to)):
            self._visit_module(namespace.get(name), function)
            if names.reads(name, namespace.get(name)) and (id(namespace), name) not in self._seen:
                self._seen[id(namespace), name] = namespace
                self._note(f"the global variable {name}", function, partial(namespace.get, name))

    def _note(self, label: str, holder: Any, read: Callable[[], Any]) -> None:
        self.places.append(Place(label, holder, read))
        self._follow(read())

    def _follow(self, value: Any) -> None:
        if value is not None:
            contents = Skimmed(value, self.packages)
            self._waiting += contents.code
            self.generators += [each for each in contents.generators if each not in self.generators]

    def _follow_attributes(self, holder: Any) -> None:
        self._with_attributes.append(holder)
        for name, held in list(vars(holder).items()):
            if _is_data(name) or callable(held):
                self._follow(held.func if isinstance(held, cached_property) else held)

    def _note_attributes(self, holder: Any) -> None:
        """Also those that it has yet to get."""
        held = vars(holder)
        for name in sorted(filter(_is_data, self.attributes.read | held.keys())):
            if not self.attributes.only_logs_to(name, held.get(name)):
                self.places.append(Place(f"{holder.__name__}.{name}", holder, partial(held.get, name)))


def _is_data(name: str) -> bool:
    """Python keeps notes of its own under names such as `__slotnames__`, `_abc_impl` and `_member_map_`."""
    return not name.startswith(("__", "_abc_")) and not (name.startswith("_") and name.endswith("_"))


def _inside(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # It has not been assigned yet.
        return None


@lru_cache(10_000)
def _uses_in(code: CodeType) -> Uses:
    """Texts count as attributes, for the sake of `getattr`."""
    uses = Uses(Names(set(), set()), Names(set(), set()), set())
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for place, (step, following) in enumerate(pairwise(steps)):
        if step.opname == "IMPORT_NAME":
            uses.imports.add("." * steps[place - 2].argval + step.argval)  # The dots of a relative import come first.
        elif step.opname in (*_VARIABLES, *_ATTRIBUTES) and isinstance(step.argval, str):
            names = uses.variables if step.opname in _VARIABLES else uses.attributes
            only_adds = following.opname in ("LOAD_ATTR", "LOAD_METHOD") and following.argval in _ONLY_ADD
            (names.added_to if only_adds else names.read).add(step.argval)
    for inner in (_uses_in(each) for each in code.co_consts if isinstance(each, CodeType)):
        uses.variables.take_in(inner.variables)
        uses.attributes.take_in(inner.attributes)
        uses.imports.update(inner.imports)
    return uses
