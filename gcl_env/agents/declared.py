"""Memory that a class for one agent declares, as it behaves when the class is not compiled.

class Wary:
    content: bool = True
    q = per_action(0.0)
    trust = per_link(1.0)
    pool = per_society(list)
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gcl_env.core.errors import InputTypeError, shown
from gcl_env.core.user_code.signatures import annotations_of


class Declared:
    name = ""

    def __set_name__(self, kind: type, name: str) -> None:
        self.name = name

    def __get__(self, agent: object, kind: type | None = None) -> Any:
        try:
            return self if agent is None else agent.__dict__[self.name]
        except KeyError:
            problem = f"an agent gets its {self.name} at birth: give a class for one agent, not an instance"
            raise AttributeError(problem) from None


class PerAction(Declared):
    def __init__(self, start: object, dtype: DTypeLike | None) -> None:
        self.start = np.array(start, dtype or (bool if isinstance(start, bool) else float))
        if start is None or self.start.ndim:
            raise InputTypeError(f"per_action takes the number that each action starts with, not {shown(start)}")

    def new(self, n_actions: int) -> np.ndarray:
        return self.start.repeat(n_actions)

    def __set__(self, agent: object, values: object) -> None:
        self.__get__(agent)[...] = values


class PerLink(Declared):
    def __init__(self, start: object) -> None:
        if not isinstance(start, int | float | PerAction | None):
            raise InputTypeError(f"per_link takes a number, None or per_action(...), not {shown(start)}")
        self.start = start

    def new(self, n_actions: int) -> "LinkValues":
        return LinkValues(self.name, self.start.new(n_actions) if isinstance(self.start, PerAction) else self.start)

    def __set__(self, agent: object, values: object) -> None:
        raise InputTypeError(f"self.{self.name} is set link by link, as in self.{self.name}[link] = ...")


class PerSociety(Declared):
    """The agents all hold one list with the value in it, so that an assignment reaches them all too."""

    def __init__(self, make: Callable[..., object]) -> None:
        if not callable(make):
            raise InputTypeError(f"per_society takes a function that makes the value, as in lambda: {shown(make)}")
        self.make = make

    def __get__(self, agent: object, kind: type | None = None) -> Any:
        return self if agent is None else super().__get__(agent)[0]

    def __set__(self, agent: object, value: object) -> None:
        if value is not self:  # A dataclass assigns the default of each field.
            super().__get__(agent)[0] = value


class LinkValues:
    """One agent's value for each of its links, as `values[link]` or `values[link, action]`."""

    __iter__ = None

    def __init__(self, name: str, start: Any) -> None:
        self.name, self.start, self.are_arrays = name, start, isinstance(start, np.ndarray)
        self.by_id: dict[int, Any] = {}

    def __getitem__(self, link: object) -> Any:
        if type(link) is tuple:
            return self[link[0]][link[1]]
        if (key := _id_of(link)) not in self.by_id:
            self.by_id[key] = self.start.copy() if self.are_arrays else self.start
        return self.by_id[key]

    def __setitem__(self, link: object, value: object) -> None:
        if type(link) is tuple:
            self[link[0]][link[1]] = value
        elif self.are_arrays:
            self[link][...] = value
        else:
            self.by_id[_id_of(link)] = value

    def __repr__(self) -> str:
        return f"LinkValues({self.by_id})"


def per_action(start: object = 0.0, dtype: DTypeLike | None = None) -> Any:
    """Declare an array with an entry for each action. It holds floats, unless `start` is a bool or `dtype` is given."""
    return PerAction(start, dtype)


def per_link(start: Any = 0.0) -> Any:
    """Declare a value for each link, used as `self.name[link]`. `start` is a number, None or `per_action(...)`."""
    return PerLink(start)


def per_society(make: Callable[..., object]) -> Any:
    """Declare something that the agents of a run share, such as a network or a replay buffer, used as `self.name`.

    `make` is called once for each run. It gets whichever it names of `n_actions`, `spec`, `rng`, `seed` and the things
    that the class has declared in this way before. So after `net = per_society(Net)`, you can write
    `optimizer = per_society(lambda net: Adam(net.parameters()))`. Each group of a mixed society gets its own.
    `result.shared` says what the agents shared.
    """
    return PerSociety(make)


def declarations(kind: type) -> dict[str, Any]:
    found = {name: held for base in kind.__mro__[::-1] for name, held in vars(base).items()}
    return {name: held for name, held in found.items() if isinstance(held, Declared)}


def annotations(kind: type) -> dict[str, Any]:
    return {name: held for base in kind.__mro__[::-1] for name, held in annotations_of(base).items()}


def has_constructor(kind: Any) -> bool:
    return kind.__init__ is not object.__init__ or kind.__new__ is not object.__new__


def declared_options(kind: Any) -> list[str]:
    """A class without a constructor takes its annotated attributes as options."""
    if not isinstance(kind, type) or has_constructor(kind):
        return []
    return [name for name in annotations(kind) if name != "rng" and name not in declarations(kind)]


def _id_of(link: Any) -> int:
    try:
        return link.id
    except AttributeError:
        raise InputTypeError(f"memory per link is indexed by one of me.links, not by {shown(link)}") from None
