"""Making the instance for one agent of a learner that is written for one agent."""

import inspect
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import lru_cache
from typing import Any

import numpy as np

from gcl_env.config.seeds import stream_key
from gcl_env.config.user_code.global_generators import in_force
from gcl_env.isolation.copying import copied_generators
from gcl_env.isolation.isolated import Isolation
from gcl_env.learning.declared import declarations, declared_options, expects_rng, has_constructor


class Births:
    """Agents share no table that was given as an option or lies on their class, and no stream of random numbers."""

    def __init__(self, isolation: Isolation, spec: Any, seeds: Sequence[int]) -> None:
        self.isolation, self.spec, self.seeds = isolation, spec, seeds
        given = isolation.given
        takes_arguments = isinstance(given, type) and has_constructor(given)
        self.wanted = wanted_by(given, "n_actions", "spec", "rng") if takes_arguments else []
        self.generators = copied_generators((given, isolation.options))
        self.makes_generators = True
        self.declared = declarations(given if isinstance(given, type) else type(given)).items()
        self.options_are_attributes = bool(declared_options(given))
        self.expects_rng = expects_rng(isolation.watch.survey.functions)
        self.handed: list[Any] = []
        """The generators that the last agent was given."""

    def agent(self, run: int, number: int) -> Any:
        agent, handed = self._build(self.seeds[run], number)
        self.handed = handed
        if self.makes_generators:
            made = self._made_by(agent, handed)
            self.makes_generators = bool(made)  # Searching every agent would be slow.
            if handed:
                self.isolation.copier.reseed_loose(made, lambda seed: self._made_by(*self._build(seed, 0)))
            else:
                in_force().reseed(made)
        return agent

    def _made_by(self, agent: Any, handed: list[Any]) -> list[Any]:
        return [each for each in self.isolation.copier.generators_in(agent) if each not in handed]

    def _build(self, seed: int, number: int) -> tuple[Any, list[Any]]:
        """An agent, and the generators that it was handed."""
        copier, given, options = self.isolation.copier, self.isolation.given, self.isolation.options
        fresh = {id(old): _like(old, own_generator(seed, number, at)) for at, old in enumerate(self.generators, 1)}
        handed, memory = list(fresh.values()), {name: held.new(self.spec.n_actions) for name, held in self.declared}
        if options or not isinstance(given, type):
            given, options = copier.copy((given, options), fresh)
        if isinstance(given, type):
            wanted = {name: self._offered(name, seed, number) for name in self.wanted}
            handed += [wanted["rng"]] if "rng" in wanted else []
            options, memory = ({}, memory | options) if self.options_are_attributes else (options, memory)
            agent = copier.construct(given, wanted | options, memory)
            needs_rng = self.expects_rng and "rng" not in wanted and not hasattr(agent, "rng")
        else:
            agent, needs_rng = given, getattr(given, "rng", None if self.expects_rng else "absent") is None
            if memory:
                vars(agent).update(memory | vars(agent))
        if needs_rng and (hasattr(agent, "__dict__") or hasattr(type(agent), "rng")):
            agent.rng = own_generator(seed, number)
            handed.append(agent.rng)
        return agent, handed

    def _offered(self, name: str, seed: int, number: int) -> Any:
        return own_generator(seed, number) if name == "rng" else self.spec if name == "spec" else self.spec.n_actions


def own_generator(seed: int, number: int, place: int = 0) -> np.random.Generator:
    """`default_rng([key, number, place])`. NumPy is slow to split that list into words, so it gets the words."""
    return np.random.Generator(np.random.PCG64(np.array([*_words_of_key(seed), number, place], np.uint32)))


@lru_cache(1024)
def _words_of_key(seed: int) -> tuple[int, ...]:
    high, low = divmod(stream_key(seed, "learner"), 2**32)
    return (low, high) if high else (low,)


def _like(old: Any, rng: np.random.Generator) -> Any:
    if isinstance(old, np.random.Generator):
        return rng
    seed = int(rng.integers(2**32))
    return deepcopy(old).manual_seed(seed) if hasattr(old, "manual_seed") else type(old)(seed)


def wanted_by(function: Callable[..., Any], *offered: str) -> list[str]:
    """Those of the offered names that are parameters of the function."""
    parameters = inspect.signature(function).parameters
    return [name for name in offered if name in parameters]
