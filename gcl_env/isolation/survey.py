"""Finding the data outside its instances that a user's learner can read: what its agents and runs would share."""

import sys
from collections.abc import Callable, Sized
from contextlib import suppress
from functools import cached_property, partial
from importlib import import_module
from importlib.util import find_spec, resolve_name
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from gcl_env.isolation.contents import Skimmed, is_cache, is_installed, is_users_class, is_users_module
from gcl_env.isolation.names import ANY_NAME, Names, uses_in

_CALLED_IN_A_RUN = "reset", "act", "learn", "records", "seat", "play_unwatched", "batched", "envs", "handles_turnover"
_METHODS = FunctionType, classmethod, staticmethod, property


class Place(NamedTuple):
    label: str
    holder: Any
    """The class or function through which the learner reaches it."""
    read: Callable[[], Any]
    name: str = ""


class Survey:
    """Follows a learner's classes and functions to all that they name, as far as the user's own code goes."""

    def __init__(self, learner: Any, keeps_logs: bool = True) -> None:
        self.packages: set[str] = set()
        self.places: list[Place] = []
        self.caches: list[Any] = []
        self.generators: list[Any] = []
        """Those that lie outside the instances."""
        self.classes: list[type] = []
        self.functions: list[FunctionType] = []
        self.attributes = Names()
        self.variables = Names()
        self.lazy: dict[int, Any] = {}
        """The shared objects that have a `cached_property`."""
        self._spaces: list[Any] = []
        self._waiting = Skimmed(learner, self.packages).code
        self._seen: dict[Any, Any] = {}
        self._with_attributes: list[Any] = []
        self._learners: set[type] = set()
        self._called = set(_CALLED_IN_A_RUN)
        self._uncalled: list[tuple[str, Any]] = []
        while self._waiting or self._follow_called():
            code = self._waiting.pop()
            if id(code) not in self._seen:
                self._seen[id(code)] = code
                self._visit(code)
        if self.mentions(ANY_NAME) or not keeps_logs:
            self.attributes.read |= self.attributes.assigned_in
        for holder in self._with_attributes:
            self._note_attributes(holder)
        self.generators += [each for each in self.generators_of(self._spaces) if each not in self.generators]

    def generators_of(self, spaces: list[Any]) -> list[Any]:
        """Those of Gymnasium's spaces, if the learner may sample any. A Dict or Tuple leaves that to its parts."""
        if not (spaces and self.mentions("sample", "np_random")):
            return []
        return list(dict.fromkeys(space.np_random for space in spaces if not isinstance(space, Sized)))

    def only_indexes(self, name: str) -> bool:
        return bool(name) and name not in self.attributes.read_whole and name not in self.variables.read_whole

    def mentions(self, *names: str) -> bool:
        return not (self.attributes.read | self.variables.read).isdisjoint(names)

    def _visit(self, code: Any) -> None:
        if isinstance(code, type):
            if is_users_class(code, self.packages):
                self.classes.append(code)
                if hasattr(code, "act") and not any("__call__" in vars(base) for base in code.__mro__):
                    self._learners.update(code.__mro__)
                    # A library calls the methods that override its own.
                    self._called.update(
                        *(vars(at) for at in code.__mro__ if not is_users_module(at.__module__, self.packages))
                    )
                self._waiting += code.__bases__
                self._follow_attributes(code)
        elif isinstance(code, FunctionType) and is_users_module(code.__globals__.get("__name__", ""), self.packages):
            self._visit_function(code)
        elif not isinstance(code, ModuleType) and hasattr(code, "__wrapped__"):
            self._waiting.append(code.__wrapped__)
            if is_cache(code) and is_users_module(code.__module__, self.packages):
                self.caches.append(code)

    def _visit_function(self, function: FunctionType) -> None:
        uses, title = uses_in(function.__code__), function.__qualname__.rpartition("<locals>.")[2]
        self.functions.append(function)
        self.attributes.take_in(uses.attributes)
        self.variables.take_in(uses.variables)
        self._follow_attributes(function)
        for field in "__defaults__", "__kwdefaults__":
            if getattr(function, field):
                self._note(f"a default argument of {title}", function, partial(getattr, function, field))
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            if uses.variables.reads(name, _inside(cell)):
                self._note(f"the variable {name} that {title} encloses", function, partial(_inside, cell), name)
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
            self._note_globals(vars(module), uses_in(function.__code__).attributes, function)

    def _note_globals(self, namespace: dict[str, Any], names: Names, function: FunctionType) -> None:
        for name in sorted(filter(_is_data, names.read | names.added_to)):
            self._visit_module(namespace.get(name), function)
            if names.reads(name, namespace.get(name)) and (id(namespace), name) not in self._seen:
                self._seen[id(namespace), name] = namespace
                self._note(f"the global variable {name}", function, partial(namespace.get, name), name)

    def _note(self, label: str, holder: Any, read: Callable[[], Any], name: str = "") -> None:
        self.places.append(Place(label, holder, read, name))
        self._follow(read())

    def _follow(self, value: Any) -> None:
        if value is not None:
            contents = Skimmed(value, self.packages)
            self._waiting += contents.code
            self._spaces += contents.spaces
            self.lazy |= {id(each): each for each in contents.lazy}
            self.generators += [each for each in contents.generators if each not in self.generators]

    def _follow_attributes(self, holder: Any) -> None:
        self._with_attributes.append(holder)
        for name, held in list(vars(holder).items()):
            held = held.func if isinstance(held, cached_property) else held
            if holder in self._learners and _is_data(name) and isinstance(held, _METHODS):
                self._uncalled.append((name, held))
            elif _is_data(name) or callable(held):
                self._follow(held)

    def _follow_called(self) -> bool:
        """A learner's method that no code of a run names, such as one that reports on a log, is no part of it."""
        named = self._called | self.attributes.read | self.attributes.added_to
        methods, self._uncalled = self._uncalled, []
        for name, method in methods:
            if ANY_NAME in named or name in named:
                self._follow(method)
            else:
                self._uncalled.append((name, method))
        return bool(self._waiting)

    def _note_attributes(self, holder: Any) -> None:
        """Also those that it has yet to get."""
        held = vars(holder)
        for name in sorted(filter(_is_data, self.attributes.read | held.keys())):
            if not self.attributes.only_logs_to(name, held.get(name)):
                self.places.append(Place(f"{holder.__name__}.{name}", holder, partial(held.get, name), name))


def _is_data(name: str) -> bool:
    """Python keeps notes of its own under names such as `__slotnames__`, `_abc_impl` and `_member_map_`."""
    return not name.startswith(("__", "_abc_")) and not (name.startswith("_") and name.endswith("_"))


def _inside(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # It has not been assigned yet.
        return None
