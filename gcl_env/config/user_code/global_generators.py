"""Seeding the generators that users' code reaches without being handed them: `random`, `np.random`, Numba's, torch's.

with GlobalGenerators(seed, "imitation"):
    users_function()
"""

import random
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pkgutil import resolve_name
from typing import Any, Self, TypeVar

import numpy as np

from gcl_env.config.seeds import stream_key
from gcl_env.config.user_code.jitted_generators import JITTED, JittedGenerator
from gcl_env.config.user_code.other_threads import other_threads_diverted

USERS_CODE = threading.RLock()
"""A process has one set of global generators, so its threads take turns at running users' code."""

BEHIND_MODULES = {name: resolve_name(name) for name in ("random:choice.__self__", "numpy.random:choice.__self__")}
"""The generators whose methods the functions of `random` and `np.random` are, by a name that finds them."""

_THREAD = threading.local()
Output = TypeVar("Output")


class GlobalGenerators:
    """Within `with`, the global generators give one named stream of a seed. Afterwards they are as they were.

    Entering again goes on where the stream was left, and blocks may nest. `others` are further generators to be
    treated alike. Torch's is that of the CPU, if torch has been imported.
    """

    def __init__(self, seed: int, stream: str, others: Sequence[Any] = ()) -> None:
        self.seed, self.stream = seed, stream
        self._key, self._reseeded = stream_key(seed, stream), 0
        self.others = [each for each in others if each not in BEHIND_MODULES.values()]
        self._first: list[Any] = []
        self._last: list[Any] = []
        self._undoing: list[ExitStack] = []

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            undo.enter_context(USERS_CODE)
            outer = in_force()
            if outer is None:
                undo.enter_context(other_threads_diverted())
            if outer is not self:
                generators = [*self.others, *global_generators()]
                undo.callback(self._leave, outer, generators, [state_of(each) for each in generators])
                self._take_over(generators)
            self._undoing.append(undo.pop_all())
        return self

    def __exit__(self, *error: object) -> None:
        self._undoing.pop().close()

    def _take_over(self, generators: list[Any]) -> None:
        for place, generator in enumerate(generators):
            if place < len(self._last):
                _restore(generator, self._last[place])
            else:
                _seed(generator, stream_key(self._key, f"global {place - len(self.others)}"))
        self._first += map(state_of, generators[len(self._first) :])
        _THREAD.generators = self

    def _leave(self, outer: Any, generators: list[Any], states: list[Any]) -> None:
        _THREAD.generators, self._last = outer, [state_of(each) for each in generators]
        for generator, state in zip(generators, states, strict=True):
            _restore(generator, state)

    def reseed(self, generators: Iterable[Any]) -> None:
        """Give each of these generators a new stream that follows from this one."""
        for generator in generators:
            self._reseeded += 1
            _seed(generator, stream_key(self._key, f"reseeded {self._reseeded}"))

    @property
    def were_used(self) -> bool:
        """Whether anything was drawn or reseeded in the blocks that have ended."""
        return self._reseeded > 0 or not all(map(same_state, self._first, self._last))


def in_force() -> Any:
    """The `GlobalGenerators` of the innermost block that this thread is in, or None."""
    return getattr(_THREAD, "generators", None)


def global_generators() -> list[Any]:
    of_torch = getattr(sys.modules.get("torch"), "default_generator", None)
    return [random, np.random, *JITTED] + ([] if of_torch is None else [of_torch])


def is_generator(value: Any) -> bool:
    of_torch = getattr(sys.modules.get("torch"), "Generator", ())
    kinds = np.random.Generator, np.random.RandomState, random.Random, of_torch
    return isinstance(value, kinds) and not isinstance(value, random.SystemRandom)


def state_of(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    if generator is np.random or isinstance(generator, np.random.RandomState):
        state = generator.get_state(legacy=False)
        if state["bit_generator"] == "MT19937":
            state["state"]["key"] = state["state"]["key"].tolist()  # NumPy takes a list back many times as fast.
        return state
    return generator.getstate() if hasattr(generator, "getstate") else generator.get_state()


def same_state(one: Any, other: Any) -> bool:
    if isinstance(one, dict):
        return one.keys() == other.keys() and all(same_state(one[key], other[key]) for key in one)
    return bool(np.array_equal(one, other) if hasattr(one, "shape") else one == other)


def was_drawn_from(generator: Any) -> bool:
    """Whether it has moved on since it was made or seeded."""
    if isinstance(generator, JittedGenerator):
        return generator.was_drawn_from
    state = state_of(generator)
    if isinstance(generator, np.random.Generator):
        bits: Any = generator.bit_generator
        return bits.seed_seq is None or not same_state(state, type(bits)(bits.seed_seq).state)
    if hasattr(generator, "initial_seed"):
        return not same_state(state, state_of(type(generator)(generator.device).manual_seed(generator.initial_seed())))
    # Until its first draw, a Mersenne Twister's first word is 2**31, or the number that NumPy seeded it with.
    if isinstance(state, tuple):
        return state[1][0] != 2**31
    first = state["state"].get("key", [2**31])[0]
    return first != 2**31 and not same_state(state, state_of(np.random.RandomState(first)))


def _restore(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    elif hasattr(generator, "setstate"):
        generator.setstate(state)
    else:
        generator.set_state(state)


def _seed(generator: Any, key: int) -> None:
    if isinstance(generator, np.random.Generator):
        _restore(generator, type(generator.bit_generator)(key).state)
    elif generator is np.random or isinstance(generator, np.random.RandomState):
        generator.seed(divmod(key, 2**32))
    elif hasattr(generator, "manual_seed"):
        generator.manual_seed(key)
    else:
        generator.seed(key)


class SeededIfNeeded:
    """For calls that are too short to pay for seeding. Once one has drawn, it is made again, and all are seeded."""

    def __init__(self, stream: str) -> None:
        self.stream, self.draws = stream, False

    def __call__(self, seed: int, call: Callable[[], Output]) -> Output:
        with USERS_CODE:
            if not self.draws:
                generators = global_generators()
                before = [state_of(each) for each in generators]
                output = call()
                if all(map(same_state, before, map(state_of, generators))):
                    return output
                for generator, state in zip(generators, before, strict=True):
                    _restore(generator, state)
                self.draws = True
            with GlobalGenerators(seed, self.stream):
                return call()
