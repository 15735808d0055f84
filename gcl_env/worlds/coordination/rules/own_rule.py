"""Rules that users write as functions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np

from gcl_env.core.errors import InputError, InputTypeError
from gcl_env.core.user_code.global_generators import SeededIfNeeded
from gcl_env.core.user_code.signatures import signature
from gcl_env.worlds.coordination.model.state import SocietyState


class OwnRule:
    """Holds a user's function, and names it when its answer cannot be used."""

    what: ClassVar[str]
    arguments: ClassVar[tuple[str, ...]]

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self._seeded = function, SeededIfNeeded(self.what)
        try:
            signature(function).bind(*self.arguments)
        except TypeError:
            raise InputTypeError(f"{self.what} rule {self!r} must take ({', '.join(self.arguments)})") from None

    @classmethod
    def if_callable(cls, value: Any) -> Self | None:
        return cls(value) if callable(value) else None

    def call(self, *arguments: Any, key: Any) -> Any:
        """The function's answer, with its randomness seeded by this key."""
        return self._seeded([(int(key), lambda: self.function(*arguments, np.random.default_rng(key)))])[0]

    @contextmanager
    def blamed(self, state: SocietyState) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise type(error)(f"{self.what} rule {self!r} in generation {state.generation}: {error}") from None

    def __repr__(self) -> str:
        # A default repr holds an address, which would make a study look changed each time it is resumed.
        return getattr(self.function, "__name__", type(self.function).__name__)
