"""Rules and games that users write as functions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from gcl_env.chance import Chance
from gcl_env.core.errors import InputError, InputTypeError
from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.options import as_text
from gcl_env.core.user_code.global_generators import SeededIfNeeded
from gcl_env.core.user_code.parameters import missing_parameters, with_parameters
from gcl_env.worlds.coordination.model.society import Society
from gcl_env.worlds.coordination.model.state import SocietyState


class OwnRule:
    """Holds a user's function, and names it when its answer cannot be used."""

    what: ClassVar[str]
    arguments: ClassVar[tuple[str, ...]] = ("society", "rng")

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self._seeded = function, SeededIfNeeded(self.what.removesuffix(" rule"))
        try:
            self._missing = missing_parameters(function, self.arguments, {})
        except TypeError:
            raise InputTypeError(f"{self.what} {self!r} must take ({', '.join(self.arguments)})") from None

    @classmethod
    def if_callable(cls, value: Any) -> Self | None:
        return cls(value) if callable(value) else None

    def with_options(self, **more: Any) -> Self:
        return type(self)(with_parameters(self.function, more))

    def check_has_parameters(self) -> None:
        """Asked only when a world is built, since a sweep may supply them until then."""
        if self._missing:
            raise InputTypeError(
                f"{self.what} {self!r} must take ({', '.join(self.arguments)}), and needs a value for "
                f"{self._missing[0]}: give one as in file.py:name({self._missing[0]}=1), or with functools.partial"
            )

    def call(self, *arguments: Any, key: Any) -> Any:
        """The function's answer, with its randomness seeded by this key."""
        return self._seeded([(int(key), lambda: self.function(*arguments, np.random.default_rng(key)))])[0]

    def call_for_each_run(
        self, state: SocietyState, chance: Chance, purpose: str, kind: type[Society] = Society
    ) -> list[tuple[Ints, Society, Any]]:
        """For each run that has agents: their rows, the society that the function was shown, and its answer."""

        def ask(rows: Ints) -> tuple[Ints, Society, Any]:
            society = kind(state, rows)
            return rows, society, self.function(society, np.random.default_rng(keys[rows[0]]))

        keys, runs = chance.keys(state, purpose), filter(len, map(state.members.of, range(len(state.population))))
        return self._seeded([(int(keys[rows[0]]), partial(ask, rows)) for rows in runs])

    @contextmanager
    def blamed(self, state: SocietyState) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise type(error)(f"{self.what} {self!r} in generation {state.generation}: {error}") from None

    def __repr__(self) -> str:
        text = as_text(self.function)
        return type(self.function).__name__ if text.startswith("<") and not hasattr(self.function, "__name__") else text
