"""A user's learner, wrapped so that the global generators follow from the run's seed, whoever drives the loop."""

import random
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from gcl_env.agents.protocol import Hooks, Learner
from gcl_env.agents.sharing import SharingError, end_alike, generators_in, hold_equal_generators
from gcl_env.agents.turnover import check_turnover
from gcl_env.core.engine import Engine
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.compiling import kernel
from gcl_env.core.seeds import stream_key
from gcl_env.core.user_code.global_generators import GlobalGenerators, global_states, in_force
from gcl_env.core.user_code.ownership import is_ours
from gcl_env.core.view import Spec, View

_STREAM = "learner"


class Seeded:
    """Stands in for the learner, whose attributes it passes on.

    One that `is_random`, such as a network with its first weights, is made only at `reset`, which brings the seed.
    """

    __slots__ = ("_generators", "_has_turnover", "_learner", "_make")

    def __init__(self, make: Callable[[], Learner], is_random: bool) -> None:
        self._make = make
        self._learner: Any = None if is_random else make()
        self._generators: GlobalGenerators | None = None
        self._has_turnover = False

    def seat(self, engine: Engine) -> None:
        if seat := Hooks(self._learner).seat:
            seat(engine)

    def reset(self, spec: Spec, seeds: Sequence[int]) -> None:
        key = stream_key(0, ",".join(map(str, seeds)))
        if (outer := in_force()) and (outer.seed, outer.stream) == (key, _STREAM):
            self._generators = outer  # The members of a mixed society must not repeat each other's draws.
        else:
            self._generators = GlobalGenerators(key, _STREAM, _generators_of(spec))
            _seed_numba(key >> 32)
        with self._generators:
            before = global_states()
            if self._learner is None:
                self._learner = self._make()
            self._has_turnover = getattr(spec, "has_turnover", False)
            self._learner.reset(spec, seeds)
            if self._has_turnover:
                check_turnover(self._learner)
            self._check_generators(spec, seeds, before)

    def act(self, view: View) -> Any:
        with self.seeding():
            return self._made().act(view)

    def learn(self, view: View) -> None:
        try:
            with self.seeding():
                self._made().learn(view)
        except (ValueError, RuntimeError, IndexError) as error:
            if not is_ours(type(self._learner)) and len(getattr(view, "acted_row", view.run)) != view.n_agents:
                error.add_note("Agents have been born or died since act. view.acted_reward has the rows that act saw.")
            raise
        if self._has_turnover:
            check_turnover(self._learner)

    def seeding(self) -> AbstractContextManager[object]:
        return nullcontext() if self._generators is None or self._generators is in_force() else self._generators

    def drew_for_all_runs(self) -> bool:
        """Whether it has drawn from a generator that the runs of its batch had in common."""
        return self._generators is not None and self._generators.were_used

    def _check_generators(self, spec: Spec, seeds: Sequence[int], before: list[Any]) -> None:
        """The first learner that has randomness is compared with a spare one, which gets another seed."""
        make, learner = self._make, self._learner
        if vars(make).get("is_checked") or Hooks(learner).seat:  # A mixed society's members check themselves.
            return
        between = global_states()
        if generators_in(learner) or between != before:
            with GlobalGenerators(other := stream_key(seeds[0], "spare") >> 32, "spare", _generators_of(spec)):
                (spare := make()).reset(spec, [other])
                if hold_equal_generators(learner, spare) or end_alike(before, between, global_states()):
                    raise SharingError(
                        f"{type(learner).__name__} has a generator that is in the same state in every run, so its runs "
                        "would all draw the same numbers. Make it in reset, as np.random.default_rng(seeds[0]), or "
                        "give the class and leave out seed=, which the run then fills in"
                    )
        vars(make)["is_checked"] = True

    def _made(self) -> Any:
        if self._learner is None:
            raise _NotMade("this learner's constructor draws, so it is made only at reset: call reset(spec, seeds)")
        return self._learner

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self if self._learner is None else self._learner)

    def __getattr__(self, name: str) -> Any:
        if name in Seeded.__slots__ or name == "__deepcopy__":
            raise AttributeError(name)
        return getattr(self._made(), name)

    def __setattr__(self, name: str, value: object) -> None:
        if name in Seeded.__slots__:
            object.__setattr__(self, name, value)
        else:
            setattr(self._made(), name, value)

    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        return _restored, tuple(getattr(self, name) for name in Seeded.__slots__)

    def __repr__(self) -> str:
        return repr(self._learner or self._make)


class _NotMade(InputError, AttributeError):
    pass


def unwrapped(learner: object) -> Any:
    """The user's own object, or what will make it."""
    if isinstance(learner, Seeded):
        return learner._make if learner._learner is None else learner._learner
    return learner


def _generators_of(spec: Spec) -> list[np.random.Generator]:
    return [spec.action_space.np_random] if hasattr(spec, "action_space") else []


def _restored(*values: object) -> Seeded:
    made = object.__new__(Seeded)
    for name, value in zip(Seeded.__slots__, values, strict=True):
        setattr(made, name, value)
    return made


@kernel
def _seed_numba(key: int) -> None:
    """Compiled code has global generators of its own, which can be seeded but not saved."""
    random.seed(key)
    np.random.seed(key ^ 1)
