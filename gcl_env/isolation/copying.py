"""Copies of a user's learner that share nothing: neither the data on its class nor a stream of random numbers."""

import inspect
import pickle
from collections.abc import Callable, Sized
from copy import deepcopy
from typing import Any

from gcl_env.config.options import Configured
from gcl_env.config.user_code.global_generators import (
    GlobalGenerators,
    global_generators,
    in_force,
    is_generator,
    same_state,
    state_of,
)
from gcl_env.isolation.contents import Skimmed, is_transparent
from gcl_env.isolation.survey import Survey

MAX_OBJECT_BYTES, MAX_ARRAY_BYTES = 10_000, 250_000
"""Larger data on a class is taken for a constant: it is shared, and a change to it is refused."""

Copies = Callable[[], dict[str, Any]]


class Copier:
    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.seeds_globally = survey.mentions("seed", "manual_seed")
        self._shared = {id(value): value for value in (place.read() for place in survey.places)}
        self._class_data = {kind: self._copies(_class_data(kind, survey)) for kind in survey.classes}
        self._defaults: dict[type, Copies | None] = {}
        self._loose: dict[int, list[bool]] = {}

    def copy(self, value: Any, replacements: dict[int, Any] | None = None) -> Any:
        """A deep copy, in which each object also has its own copy of the data on its class."""
        copies = dict(replacements or {})
        copied = deepcopy(value, copies)
        for each in copies.values():
            self._endow(each)
        return copied

    def construct(self, kind: Any, options: dict[str, Any], attributes: dict[str, Any] | None = None) -> Any:
        """An instance that has `attributes`, and its own copy of its class's data and defaults, before `__init__`."""
        if kind not in self._defaults:
            parameters = inspect.signature(kind).parameters.values()
            named = [each for each in parameters if each.kind is not each.POSITIONAL_ONLY]
            self._defaults[kind] = self._copies({each.name: each.default for each in named})
        if defaults := self._defaults[kind]:
            options = defaults() | options
        if not (attributes or self._class_data.get(kind)):
            return kind(**options)
        made = kind.__new__(kind, **options)
        if attributes:
            vars(made).update(attributes)
        self._endow(made)
        made.__init__(**options)
        return made

    def held_by(self, made: Any, passes_over: Callable[[Any], bool] | None = None) -> list[Any]:
        """The generators in an instance, apart from those that are shared and so are seeded as global ones."""
        # A large table that it merely refers to need not be searched for each agent.
        state = object.__getstate__(made) if type(made) in self.survey.classes and not isinstance(made, Sized) else None
        own = [each for each in state.values() if id(each) not in self._shared] if type(state) is dict else made
        held = Skimmed(own, self.survey.packages, passes_over).generators
        return [each for each in held if each not in self.survey.generators]

    def generators_in(self, made: Any, passes_over: Callable[[Any], bool] | None = None) -> list[Any]:
        """Its own, and the global ones if its code may have seeded them."""
        return self.held_by(made, passes_over) + (global_generators() if self.seeds_globally else [])

    def reseed_loose(self, generators: list[Any], twin: Callable[[int], list[Any]]) -> None:
        """Reseed those that do not follow from the seed, such as `default_rng(0)` and `default_rng()`.

        To tell which they are, `twin` gives the same generators of another instance that is made from a seed.
        """
        if generators and len(generators) not in self._loose:
            one, again, other = (self._states(twin, seed) for seed in (1, 1, 2))
            loose = [not same_state(a, b) or same_state(a, c) for a, b, c in zip(one, again, other, strict=False)]
            self._loose[len(generators)] = loose if len(one) == len(generators) else [True] * len(generators)
        marks = self._loose.get(len(generators), [])
        in_force().reseed(each for each, is_loose in zip(generators, marks, strict=False) if is_loose)

    def _states(self, twin: Callable[[int], list[Any]], seed: int) -> list[Any]:
        with GlobalGenerators(seed, "twin", self.survey.generators):
            return [state_of(each) for each in twin(seed)]

    def _endow(self, made: Any) -> None:
        if (copies := self._class_data.get(type(made))) and hasattr(made, "__dict__"):
            vars(made).update(copies() | vars(made))

    def _copies(self, values: dict[str, Any]) -> Copies | None:
        """A way to copy the values that can change and are small. They go together, as one may hold another."""
        chosen = {name: value for name, value in values.items() if self._is_worth_copying(value)}
        contents = Skimmed(chosen, self.survey.packages)

        def copies() -> dict[str, Any]:
            if contents.is_plain:
                return pickle.loads(pickle.dumps(chosen))  # Many times as fast as deepcopy.
            copied = deepcopy(chosen)
            in_force().reseed(self.held_by(copied) if contents.generators else [])
            return copied

        return copies if chosen else None

    def _is_worth_copying(self, value: Any) -> bool:
        contents = Skimmed(value, self.survey.packages)
        is_small = contents.object_bytes <= MAX_OBJECT_BYTES and contents.array_bytes <= MAX_ARRAY_BYTES
        try:
            return is_small and is_transparent(value, self.survey.packages) and deepcopy(value) is not value
        except Exception:  # Libraries refuse a copy in many ways. The value then stays shared, and is watched.
            return False


def copied_generators(value: Any) -> list[Any]:
    """The generators that a deep copy of the value would copy."""
    copied: dict[int, Any] = {}
    deepcopy(value, copied)
    return list(filter(is_generator, copied.get(id(copied), [])))  # Where deepcopy keeps all that it has copied.


def _class_data(kind: type, survey: Survey) -> dict[str, Any]:
    names = [name for base in kind.__mro__ if base in survey.classes for name in vars(base)]
    declared = {"options", *kind.options} if issubclass(kind, Configured) else set()
    data = {name: inspect.getattr_static(kind, name) for name in names if not name.startswith("__")}
    declared |= {name for name, held in data.items() if survey.attributes.only_logs_to(name, held)}
    return {name: held for name, held in data.items() if name not in declared and not hasattr(type(held), "__get__")}
