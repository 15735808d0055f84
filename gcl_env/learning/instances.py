"""Making the instance for one agent of a learner that is written for one agent."""

import inspect
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

from gcl_env.config.seeds import stream_key
from gcl_env.config.user_code.global_generators import in_force
from gcl_env.isolation.copying import copied_generators
from gcl_env.isolation.isolated import Isolation


class Births:
    """Agents share no table that was given as an option or lies on their class, and no stream of random numbers."""

    def __init__(self, isolation: Isolation, spec: Any, seeds: Sequence[int]) -> None:
        self.isolation, self.spec, self.seeds = isolation, spec, seeds
        given = isolation.given
        self.wanted = wanted_by(given, "n_actions", "spec", "rng") if isinstance(given, type) else []
        self.generators = copied_generators((given, isolation.options))
        self.makes_generators = True

    def agent(self, run: int, number: int) -> Any:
        agent, handed = self._build(self.seeds[run], number)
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

        def own_generator(place: int = 0) -> np.random.Generator:
            return np.random.default_rng([stream_key(seed, "learner"), number, place])

        copier, given, options = self.isolation.copier, self.isolation.given, self.isolation.options
        replacements = {id(old): _like(old, own_generator(place)) for place, old in enumerate(self.generators, 1)}
        handed = list(replacements.values())
        if options or not isinstance(given, type):
            given, options = copier.copy((given, options), replacements)
        if not isinstance(given, type):
            if getattr(given, "rng", "absent") is None:
                given.rng = own_generator()
                handed.append(given.rng)
            return given, handed
        offered = {"n_actions": lambda: self.spec.n_actions, "spec": lambda: self.spec, "rng": own_generator}
        wanted = {name: offered[name]() for name in self.wanted}
        handed += [wanted["rng"]] if "rng" in wanted else []
        return copier.construct(given, wanted | options), handed


def _like(old: Any, rng: np.random.Generator) -> Any:
    if isinstance(old, np.random.Generator):
        return rng
    seed = int(rng.integers(2**32))
    return deepcopy(old).manual_seed(seed) if hasattr(old, "manual_seed") else type(old)(seed)


def wanted_by(function: Callable[..., Any], *offered: str) -> list[str]:
    """Those of the offered names that are parameters of the function."""
    parameters = inspect.signature(function).parameters
    return [name for name in offered if name in parameters]
