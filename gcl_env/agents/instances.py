"""Making instances of what a user gave as a learner."""

import random
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from typing import Any

import numpy as np

from gcl_env.agents.declared import PerLink, PerSociety, declarations, declared_options
from gcl_env.agents.sharing import SharingError, end_alike, hold_equal_generators, parts_of
from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.options import Configured
from gcl_env.core.seeds import stream_key
from gcl_env.core.user_code.global_generators import GlobalGenerators, global_states
from gcl_env.core.user_code.signatures import signature
from gcl_env.core.view import Spec, View

OFFERED = "n_actions", "spec", "rng", "seed"
_MODELS = {"torch.nn": "Module", "stable_baselines3.common.base_class": "BaseAlgorithm"}


@dataclass(eq=False)
class Blueprint:
    """A class with its options, or an instance to be copied."""

    name: str
    given: Any
    options: dict[str, Any]

    @property
    def kind(self) -> type:
        return self.given if isinstance(self.given, type) else type(self.given)

    @property
    def shared(self) -> dict[str, PerSociety]:
        named = declarations(self.kind) | self.options
        return {name: held for name, held in named.items() if isinstance(held, PerSociety)}

    def __call__(self) -> Any:
        """A learner for a population. It is made while the global generators follow from the run's seed."""
        if isinstance(self.given, type) and issubclass(self.given, Configured):  # It decides what to keep of them.
            return deepcopy(self.given(**self.options))
        given, options = deepcopy((self.given, self.options))
        if not isinstance(given, type):
            return given
        wanted = [name for name in wanted_by(given, "rng", "seed") if name not in options]
        seeds = {name: random.getrandbits(31) for name in wanted}
        return given(**{name: np.random.default_rng(n) if name == "rng" else n for name, n in seeds.items()}, **options)

    def __deepcopy__(self, copies: dict[int, object]) -> "Blueprint":
        return self


class Births:
    """Makes the agents of some runs. Each is a fresh instance, and the options are passed to it as they are."""

    def __init__(self, blueprint: Blueprint, spec: Spec, seeds: Sequence[int]) -> None:
        self.blueprint, self.spec, self.seeds = blueprint, spec, seeds
        given, is_class = blueprint.given, isinstance(blueprint.given, type)
        self.wanted = [name for name in wanted_by(given, *OFFERED) if name not in blueprint.options] if is_class else []
        self.handed: np.random.Generator | None = None
        """The generator that the last agent was given."""
        self._declared = declarations(blueprint.kind)
        self._options_are_attributes = bool(declared_options(given))
        self._not_copied = {} if is_class else {id(part): part for part in _models_in(given)}
        self._shared = [self._made_for_society(seed) for seed in seeds]

    def agents(self, runs: list[int], numbers: list[int]) -> list[Any]:
        return list(map(self._agent, runs, numbers))

    def founders(self, runs: list[int], numbers: list[int]) -> list[Any]:
        """The same, once it is sure that the first two will not draw the same numbers."""
        before = global_states()
        agents = self.agents(runs[:1], numbers[:1])
        between = global_states()
        agents += self.agents(runs[1:2], numbers[1:2])
        if len(agents) == 2 and end_alike(before, between, global_states()):
            with GlobalGenerators(0, "spare"):  # Or only the first has drawn, as in loading a model for all.
                self._agent(runs[1], numbers[1])
                if end_alike(before, between, global_states()):
                    raise same_numbers(self.blueprint.name)
        self.check_generators(agents)
        return agents + self.agents(runs[2:], numbers[2:])

    def begin_again(self, founders: Iterable[object]) -> None:
        """For another episode, whose links and newborns are new ones."""
        self.seeds = next_seeds(self.seeds)
        for agent, (name, held) in product(founders, self._declared.items()):
            if isinstance(held, PerLink):
                vars(agent)[name] = held.new(self.spec.n_actions)

    def check_generators(self, agents: list[object]) -> None:
        if len(agents) > 1 and hold_equal_generators(*agents[:2]):
            raise same_numbers(self.blueprint.name)

    def ingredients(self, run: int, number: int) -> tuple[dict[str, Any], dict[str, Any]]:
        """What an agent has before its constructor runs, and the constructor's arguments."""
        shared = self._shared[run]
        memory = {name: shared.get(name) or held.new(self.spec.n_actions) for name, held in self._declared.items()}
        arguments = {name: self._offered(name, self.seeds[run], number) for name in self.wanted}
        self.handed = arguments.get("rng")
        options = {name: shared[name][0] if name in shared else v for name, v in self.blueprint.options.items()}
        (memory if self._options_are_attributes else arguments).update(options)
        return memory, arguments

    def _agent(self, run: int, number: int) -> Any:
        given, seed, (memory, arguments) = self.blueprint.given, self.seeds[run], self.ingredients(run, number)
        if isinstance(given, type):
            agent = _constructed(given, arguments, memory)
            needs_rng = self.handed is None and not hasattr(agent, "rng")
        else:
            agent = deepcopy(given, self._not_copied.copy())
            needs_rng = getattr(agent, "rng", None) is None
            if memory:
                vars(agent).update(memory | vars(agent))
        if needs_rng and (hasattr(agent, "__dict__") or hasattr(type(agent), "rng")):
            self.handed = own_generator(seed, number)
            object.__setattr__(agent, "rng", self.handed)  # A frozen dataclass may draw too.
        return agent

    def _made_for_society(self, seed: int) -> dict[str, list[Any]]:
        made: dict[str, list[Any]] = {}
        for name, declared in self.blueprint.shared.items():
            own_seed, wanted = stream_key(seed, f"shared {name}"), wanted_by(declared.make, *OFFERED, *made)
            arguments = {key: made[key][0] if key in made else self._offered(key, own_seed, 0) for key in wanted}
            made[name] = [declared.make(**arguments)]
        return made

    def _offered(self, name: str, seed: int, number: int) -> Any:
        if name == "seed":
            return seed_of_agent(seed, number)
        return own_generator(seed, number) if name == "rng" else self.spec if name == "spec" else self.spec.n_actions


def seed_of_agent(seed: int, number: int) -> int:
    return stream_key(seed, f"agent {number}") >> 33  # Every library takes 31 bits.


def instance_numbers(view: View) -> Ints:
    """What tells apart the instances of a run. Where an agent keeps its learner for life, that is its number."""
    return getattr(view, "instance_number", view.number)


def next_seeds(seeds: Sequence[int]) -> list[int]:
    return [stream_key(seed, "next episode") for seed in seeds]


def same_numbers(name: str) -> SharingError:
    return SharingError(
        f"the agents of {name} would all start from one seed, and so draw the same numbers. Give the class, or "
        "functools.partial(Class, ...) without a seed, and let its constructor take rng or seed: the run then gives "
        "each agent its own. To repeat or vary an experiment, give the seed to run"
    )


def _constructed(kind: Any, arguments: dict[str, object], memory: dict[str, object]) -> object:
    """An instance that has its declared memory before `__init__` runs."""
    if not memory:
        return kind(**arguments)
    made = kind.__new__(kind, **arguments)
    vars(made).update(memory)
    made.__init__(**arguments)
    return made


def is_read_only(value: object) -> bool:
    return isinstance(value, np.ndarray) and not value.flags.writeable


def _models_in(instance: object) -> Iterator[object]:
    """What the copies of an instance share, and so must leave as it is."""
    kinds = tuple(getattr(sys.modules.get(home), name, ()) for home, name in _MODELS.items())
    for part in islice(parts_of(instance), 1, None):
        if isinstance(part, kinds) or is_read_only(part):
            yield part
            yield from getattr(part, "parameters", tuple)()  # An optimizer must go on training these very ones.


def own_generator(seed: int, number: int) -> np.random.Generator:
    """NumPy is slow to split a list of long seeds into words, so it gets the words."""
    return np.random.Generator(
        np.random.PCG64(np.array([*_words_of_key(seed), *divmod(number, 2**32)[::-1]], np.uint32))
    )


@lru_cache(1024)
def _words_of_key(seed: int) -> tuple[int, ...]:
    high, low = divmod(stream_key(seed, "learner"), 2**32)
    return (low, high) if high else (low,)


def wanted_by(function: Callable[..., object], *offered: str) -> list[str]:
    """Those of the offered names that are parameters of the function."""
    try:
        parameters = signature(function).parameters
    except ValueError:  # Some built-in types, such as dict, have no signature.
        return []
    return [name for name in offered if name in parameters]
