"""Traits: numbers that each agent carries, such as a tag, a reputation or a parameter of its learner."""

import keyword
from collections.abc import ItemsView, Iterator, Mapping
from numbers import Real
from typing import Any, Generic, TypeVar

import numpy as np

from gcl_env.core.errors import InputError, InputTypeError, shown, some_of
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.notation import parse_call, parse_value
from gcl_env.core.options import Configured, option

MAX_TRAITS, MAX_VALUES, LARGEST = 100, 100_000, 1e15
"""Whole numbers up to the last are exact as floats, in which the state holds all traits."""

TAKEN = {
    *("condition", "run", "generation", "agent", "node", "label", "parent", "group", "role", "degree", "games"),
    *("played", "behavior", "reward", "born", "died", "cumulative_payoff", "keys", "values", "items", "get"),
}
"""The columns of `record="agents"` and of a snapshot's nodes, and the methods of `TraitValues`."""

FORMS = "a dict such as {'tag': Trait([0, 1], public=True)} or {'tag': {'values': [0, 1], 'public': True}}"
Value = TypeVar("Value")


def _numbers(given: Any, what: str) -> list[float]:
    listed = given.tolist() if isinstance(given, np.ndarray) else given
    if not isinstance(listed, list | tuple | range) or not 1 <= len(listed) <= MAX_VALUES:
        raise InputTypeError(f"{what} must be a list of 1 to {MAX_VALUES:,} numbers, not {shown(given)}")
    for value in listed:
        if not isinstance(value, Real) or not abs(float(value)) <= LARGEST:
            raise InputError(f"{what} must be numbers within ±{LARGEST:g}, not {shown(value)}")
    return (np.array(listed) + 0).tolist()  # Truth values become 0 and 1.


def _bounds(given: Any) -> list[float]:
    bounds = [float(end) for end in _numbers(given, "between")]
    if len(bounds) != 2 or bounds[0] >= bounds[1]:
        raise InputError(f"between must be the lowest value and a higher one, not {shown(given)}")
    return bounds


class Trait(Configured):
    """A number that each agent carries. Founders draw it uniformly from `values`, or from `between` two bounds."""

    values: list[float] | None = option(
        None, "the values that founders and mutants draw from", read=lambda given: _numbers(given, "values"),
        accepts="a list of numbers",
    )  # fmt: skip
    between: list[float] | None = option(None, "the bounds of a continuous trait", read=_bounds, accepts="two numbers")
    step: float | None = option(None, "standard deviation of a mutation within them; by default a new draw", gt=0)
    public: bool = option(False, "whether neighbors see it")
    heritable: bool = option(True, "whether it is passed on; if not, newborns draw it anew and a game may change it")

    def __init__(self, values: Any = None, **given: Any) -> None:
        super().__init__(values=values, **given)

    def check(self) -> None:
        if (self.values is None) == (self.between is None):
            raise InputError("a trait needs either a list of values or between=(low, high)")
        if self.step and not (self.between and self.heritable):
            raise InputError("step is the size of a mutation, so it needs a heritable trait with between=(low, high)")
        self._values = np.array(self.values or [], float)

    @property
    def dtype(self) -> type:
        return np.int64 if self.values and isinstance(self.values[0], int) else np.float64

    @property
    def bounds(self) -> tuple[float, float]:
        """A game may give a trait values that no founder had."""
        listed = self.between or (self.values if self.heritable and self.values else [-np.inf, np.inf])
        return min(listed), max(listed)

    def drawn(self, draws: Floats) -> Floats:
        """Values for founders, from uniform numbers in [0, 1)."""
        if self.between:
            return self.between[0] + draws * (self.between[1] - self.between[0])
        return self._values.take((draws * len(self._values)).astype(int), mode="clip")

    @property
    def steps_within(self) -> tuple[float, float] | None:
        return self.bounds if self.step else None

    def mutations(self, draws: Floats) -> Floats:
        """Gaussian steps if it has a `step`, and otherwise new values."""
        if not self.step:
            return self.drawn(draws)
        from scipy.special import ndtri

        return self.step * ndtri(np.clip(draws, 2.0**-53, 1 - 2.0**-53))


class TraitValues(Mapping[str, Value], Generic[Value]):
    """Values by trait, to be read as `traits.tag` or `traits["tag"]`."""

    def __init__(self, values: Mapping[str, Value]) -> None:
        vars(self).update(values)

    def __getitem__(self, name: str) -> Value:
        if name not in vars(self):
            self.__getattr__(name)
        return vars(self)[name]

    def __getattr__(self, name: str) -> Value:
        raise _NoSuchTrait(
            f"there is no trait {name!r} here, but only {some_of(list(self)) or 'none'}: declare it with traits=. "
            "Neighbors show only those that are public, and in well_mixed only with sees_partner=True"
        )

    def __setattr__(self, name: str, value: Any) -> None:
        raise InputError(f"traits belong to the world: only a game may change {name}, and only if it is not heritable")

    __setitem__ = __setattr__

    def items(self) -> ItemsView[str, Value]:
        return vars(self).items()

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def __repr__(self) -> str:
        return repr(vars(self))


class _NoSuchTrait(InputError, AttributeError, KeyError):
    __str__ = InputError.__str__


class Traits(TraitValues[Trait]):
    """The declarations, in the order of the state's columns. The repr is the text that builds them again."""

    def __repr__(self) -> str:
        defaults = {key: declared.default for key, declared in Trait.options.items()}
        given = {name: trait.settings().items() for name, trait in self.items()}
        return repr({name: {key: held for key, held in each if held != defaults[key]} for name, each in given.items()})


NO_TRAITS = Traits({})


def by_trait(declared: Traits, table: Floats | None) -> dict[str, Any]:
    """A new array for each trait, from rows of the state's table. A method would be hidden by a trait of its name."""
    columns = zip(declared.items(), () if table is None else table.T, strict=False)
    return {name: held.astype(trait.dtype) for (name, trait), held in columns}


def checked_traits(given: Any) -> Traits | None:
    given = parse_value(given) if isinstance(given, str) else given
    if not isinstance(given, Mapping) or len(given) > MAX_TRAITS:
        raise InputTypeError(f"traits must be {FORMS}, with at most {MAX_TRAITS} entries, not {shown(given)}")
    return Traits({name: _checked_trait(name, declared) for name, declared in given.items()}) or None


def _checked_trait(name: Any, given: Any) -> Trait:
    if not (isinstance(name, str) and name.isidentifier()) or name.startswith("_") or keyword.iskeyword(name):
        raise InputError(f"a trait's name must be a word such as boldness, not {shown(name)}")
    if name in TAKEN:
        raise InputError(f"the name {name} already has a meaning for agents: call the trait something else")
    if isinstance(given, str) and parse_call(given)[0].lower() == Trait.name:
        given = parse_call(given)[1]
    if not isinstance(given, Trait | Mapping):
        raise InputTypeError(f"the trait {name} is declared as {shown(given)}, but traits must be {FORMS}")
    try:
        return given if isinstance(given, Trait) else Trait(**{str(key): held for key, held in given.items()})
    except InputError as error:
        raise type(error)(f"the trait {name}: {error}") from None
