"""The other two forms of a learner, each made to look like a learner for a population."""

import inspect
from collections.abc import Callable, Sequence
from copy import deepcopy
from random import Random
from typing import Any

import numpy as np

from gcl_env.errors import InputError
from gcl_env.seeds import stream_key


class PerAgent:
    """One instance of a plain class for each agent, built at its birth.

    The class has `act(me)` and, if it learns, `learn(me)`, where `me` is that agent's own part of the view.
    Its constructor gets whichever of `n_actions`, `spec` and `rng` it names. Given an instance, each agent gets a copy.
    """

    def __init__(self, given: Any, options: dict[str, Any]) -> None:
        self.given, self.options = given, options
        self.wanted = wanted_by(given, "n_actions", "spec", "rng") if isinstance(given, type) else []
        self.generators = _generators_in((given, options))
        envs = getattr(given, "envs", None)  # RL code also keeps env objects under this name.
        if isinstance(envs, list | tuple) and {type(env) for env in envs} == {str}:
            self.envs = envs

    def reset(self, spec: Any, seeds: Sequence[int]) -> None:
        self.spec, self.seeds = spec, seeds
        self.agents: list[Any] = []
        self._seen: tuple[Any, list[Any]] = None, []

    def act(self, view: Any) -> list[Any]:
        born = slice(len(self.agents), None)
        self.agents += map(self._build, view.run[born].tolist(), view.number[born].tolist())
        self._asked = self._parts(view)
        try:
            return [agent.act(me) if me.acts else 0 for agent, me in zip(self.agents, self._asked, strict=True)]
        except AttributeError as error:
            if isinstance(error.obj, type(self._asked[0])):
                error.add_note("A class without reset(spec, seeds) is a learner for one agent, and sees only its part.")
            raise

    def learn(self, view: Any) -> None:
        if self.agents and hasattr(self.agents[0], "learn"):
            # Newborns are left out: they have done nothing to learn from.
            for agent, before, me in zip(self.agents, self._asked, self._parts(view), strict=False):
                if before.acts:
                    agent.learn(me)

    def _parts(self, view: Any) -> list[Any]:
        if self._seen[0] is not view:
            self._seen = view, view.for_agents()
        return self._seen[1]

    def _build(self, run: int, number: int) -> Any:
        def own_generator(place: int = 0) -> np.random.Generator:
            return np.random.default_rng([stream_key(self.seeds[run], "learner"), number, place])

        # Agents share no table that was given as an option, and no copies of one generator.
        replacements = {id(old): _like(old, own_generator(place)) for place, old in enumerate(self.generators, 1)}
        given, options = deepcopy((self.given, self.options), replacements)
        if not isinstance(given, type):
            if getattr(given, "rng", "absent") is None:
                given.rng = own_generator()
            return given
        offered = {"n_actions": lambda: self.spec.n_actions, "spec": lambda: self.spec, "rng": own_generator}
        return given(**{name: offered[name]() for name in self.wanted} | options)


def _generators_in(value: Any) -> list[Any]:
    copied: dict[int, Any] = {}
    deepcopy(value, copied)
    originals = copied.get(id(copied), [])  # Where deepcopy keeps all that it has copied.
    return [held for held in originals if isinstance(held, np.random.Generator | np.random.RandomState | Random)]


def _like(old: Any, rng: np.random.Generator) -> Any:
    return rng if isinstance(old, np.random.Generator) else type(old)(int(rng.integers(2**32)))


class Frozen:
    """A function from a matrix of observations, one row for each agent, to their actions. It never learns.

    If it names a parameter `rng`, it gets a generator seeded by the run.
    """

    def __init__(self, policy: Callable[..., Any]) -> None:
        self.given = policy
        self.wanted = wanted_by(policy, "rng")

    def reset(self, spec: Any, seeds: Sequence[int]) -> None:
        rng = np.random.default_rng([stream_key(seed, "learner") for seed in seeds])
        self.policy = deepcopy(self.given)  # A network with a memory must begin each run without one.
        self.extras = dict.fromkeys(self.wanted, rng)

    def act(self, view: Any) -> Any:
        actions = self.policy(view.observations.copy(), **self.extras)  # Torch wants arrays it may write to.
        if isinstance(actions, int | np.integer):
            raise InputError(
                f"a frozen policy gets all {view.n_agents} observations as the rows of one matrix, "
                f"and must return an action for each, not the single action {actions}"
            )
        return actions

    def learn(self, view: Any) -> None:
        pass


def wanted_by(function: Callable[..., Any], *offered: str) -> list[str]:
    """Those of the offered names that are parameters of the function."""
    parameters = inspect.signature(function).parameters
    return [name for name in offered if name in parameters]
