"""Imitation and attachment rules that users write as NumPy functions, and the society that those see."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from gcl_env.config.errors import InputError, InputTypeError
from gcl_env.coordination.model.state import SocietyState
from gcl_env.kernels.arrays import NONE, Bools, Floats, Ints, read_only
from gcl_env.networks.graph import owners


class Society:
    """One society, as read-only arrays. Agents are numbered from 0 in order of birth, and actions are true ones."""

    def __init__(self, state: SocietyState, rows: Ints) -> None:
        self._state, self._rows = replace(state), rows  # A copy, because the step goes on to change its SocietyState.
        self.generation = state.generation
        self.n_agents = len(rows)

    @read_only
    def behavior(self) -> Ints:
        """Per agent: its behavior. An imitation rule sees the one with which it entered this generation."""
        return self._state.behavior[self._rows]

    @read_only
    def played(self) -> Ints:
        """Per agent: what it played in the last learning round."""
        return self._state.played[self._rows]

    @read_only
    def reward(self) -> Floats:
        """Per agent: the last learning round's payoff, summed over its links."""
        return self._state.reward[self._rows]

    @read_only
    def cumulative_payoff(self) -> Floats:
        """Per agent: E."""
        return self._state.cumulative_payoff[self._rows]

    @read_only
    def is_zealot(self) -> Bools:
        """Per agent: whether it keeps its action whatever a rule returns."""
        fixed = self._state.fixed_action
        return np.zeros(self.n_agents, bool) if fixed is None else fixed[self._rows] != NONE

    @read_only
    def degree(self) -> Ints:
        """Per agent: its number of links."""
        return self._state.offsets[self._rows + 1] - self._state.offsets[self._rows]

    @read_only
    def offsets(self) -> Ints:
        """Where each agent's links begin, and at the end the number of links."""
        return np.append(0, self.degree.cumsum())

    @read_only
    def owner(self) -> Ints:
        """Per link: the agent that it belongs to."""
        return owners(self.offsets)

    @read_only
    def neighbor(self) -> Ints:
        """Per link: the agent at its far end."""
        shift = self._state.offsets[self._rows] - self.offsets[:-1]
        links = np.arange(self.offsets[-1]) + shift[self.owner]
        return self._state.number[self._state.neighbor[links]]

    def neighbors_of(self, agent: int) -> Ints:
        return self.neighbor[self.offsets[agent] : self.offsets[agent + 1]]

    def random_neighbor(self, rng: np.random.Generator) -> Ints:
        """Per agent: a uniform neighbor, or itself if it has none."""
        chosen, linked = np.arange(self.n_agents), self.degree > 0
        chosen[linked] = self.neighbor[self.offsets[:-1][linked] + rng.integers(self.degree[linked])]
        return chosen


class OwnRule:
    """Holds a user's function, and names it when its answer cannot be used."""

    what: ClassVar[str]
    arguments: ClassVar[tuple[str, ...]]

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        try:
            inspect.signature(function).bind(*self.arguments)
        except TypeError:
            raise InputTypeError(f"{self.what} rule {self!r} must take ({', '.join(self.arguments)})") from None

    @classmethod
    def if_callable(cls, value: Any) -> Self | None:
        return cls(value) if callable(value) else None

    @contextmanager
    def blamed(self, state: SocietyState) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise type(error)(f"{self.what} rule {self!r} in generation {state.generation}: {error}") from None

    def __repr__(self) -> str:
        # A default repr holds an address, which would make a study look changed each time it is resumed.
        return getattr(self.function, "__name__", type(self.function).__name__)
