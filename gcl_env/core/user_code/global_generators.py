"""Seeding the generators that users' code reaches without being handed them: `random`, `np.random` and torch's.

with GlobalGenerators(seed, "imitation"):
    users_function()
"""

import random
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, Self, TypeVar

import numpy as np

from gcl_env.core.seeds import stream_key

USERS_CODE = threading.RLock()
"""A process has one set of global generators, so its threads take turns at running users' code."""

_THREAD = threading.local()
Output = TypeVar("Output")


class GlobalGenerators:
    """Within `with`, the global generators give one named stream of a seed. Afterwards they are as they were.

    Entering again goes on where the stream was left, and blocks may nest. `others` are further generators to be
    treated alike. Torch's is that of the CPU, if torch has been imported.
    """

    def __init__(self, seed: int, stream: str, others: Sequence[np.random.Generator] = ()) -> None:
        self.seed, self.stream, self._others = seed, stream, others
        self._first: list[Any] = []
        self._last: list[Any] = []
        self._undoing: list[ExitStack] = []

    def __enter__(self) -> Self:
        with ExitStack() as undo:
            undo.enter_context(USERS_CODE)
            if (outer := in_force()) is not self:
                generators = [*self._others, *_global_generators()]
                undo.callback(self._leave, outer, generators, [state_of(each) for each in generators])
                self._take_over(generators)
            self._undoing.append(undo.pop_all())
        return self

    def __exit__(self, *error: object) -> None:
        self._undoing.pop().close()

    @property
    def were_used(self) -> bool:
        """Whether anything was drawn in the blocks that have ended."""
        return self._first != self._last

    def _take_over(self, generators: list[Any]) -> None:
        key = stream_key(self.seed, self.stream)
        for place, generator in enumerate(generators):
            if place < len(self._last):
                _restore(generator, self._last[place])
            else:
                _seed(generator, stream_key(key, f"global {place - len(self._others)}"))
                self._first.append(state_of(generator))
        _THREAD.generators = self

    def _leave(self, outer: "GlobalGenerators | None", generators: list[Any], states: list[Any]) -> None:
        _THREAD.generators, self._last = outer, [state_of(each) for each in generators]
        for generator, state in zip(generators, states, strict=True):
            _restore(generator, state)


class SeededIfNeeded:
    """For calls that are too short to pay for seeding. Once any has drawn, they are made again with seeds."""

    def __init__(self, stream: str) -> None:
        self.stream, self.draws = stream, False

    def __call__(self, calls: Sequence[tuple[int, Callable[[], Output]]]) -> list[Output]:
        """Each call comes with its seed."""
        with USERS_CODE:
            if not self.draws:
                before, outputs = global_states(), [call() for _, call in calls]
                if global_states()[: len(before)] == before:
                    return outputs
                for generator, state in zip(_global_generators(), before, strict=False):
                    _restore(generator, state)
                self.draws = True
            outputs = []
            for seed, call in calls:
                with GlobalGenerators(seed, self.stream):
                    outputs.append(call())
            return outputs


def in_force() -> GlobalGenerators | None:
    """Those of the innermost block that this thread is in."""
    return getattr(_THREAD, "generators", None)


def global_states() -> list[Any]:
    return [state_of(each) for each in _global_generators()]


def is_generator(value: object) -> bool:
    of_torch = getattr(sys.modules.get("torch"), "Generator", ())
    kinds = np.random.Generator, np.random.RandomState, random.Random, of_torch
    return isinstance(value, kinds) and not isinstance(value, random.SystemRandom)


def state_of(generator: Any) -> Any:
    """As plain data, which `==` can compare."""
    if isinstance(generator, np.random.Generator):
        return _without_arrays(generator.bit_generator.state)
    if generator is np.random or isinstance(generator, np.random.RandomState):
        return _without_arrays(generator.get_state(legacy=False))
    return generator.getstate() if hasattr(generator, "getstate") else generator.get_state().numpy().tobytes()


def _without_arrays(state: Any) -> Any:
    if isinstance(state, dict):
        return {key: _without_arrays(part) for key, part in state.items()}
    return state.tolist() if isinstance(state, np.ndarray) else state


def _global_generators() -> list[Any]:
    of_torch = getattr(sys.modules.get("torch"), "default_generator", None)
    return [random, np.random] + ([] if of_torch is None else [of_torch])


def _restore(generator: Any, state: Any) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = state
    elif generator is random:
        random.setstate(state)
    elif generator is np.random:
        np.random.set_state(state)
    else:
        generator.set_state(sys.modules["torch"].from_numpy(np.frombuffer(state, np.uint8).copy()))


def _seed(generator: Any, key: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(key).state
    elif generator is random:
        random.seed(key)
    elif generator is np.random:
        np.random.seed(divmod(key, 2**32))
    else:
        generator.manual_seed(key)
