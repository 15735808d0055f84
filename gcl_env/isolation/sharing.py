"""Refusing a learner that changes data which its agents or runs share, and which it also reads."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from weakref import WeakKeyDictionary

from gcl_env.config.errors import InputError
from gcl_env.config.user_code.global_generators import USERS_CODE
from gcl_env.isolation.contents import Contents, Skimmed
from gcl_env.isolation.remembered import Remembered
from gcl_env.isolation.survey import Place, Survey

QUICK_BYTES = 100_000
"""Data above this size is looked at only by the outermost of nested checks."""

_REFUSED: WeakKeyDictionary[Any, dict[str, int]] = WeakKeyDictionary()
"""By class or function: the places that it has changed, and their digests from before. A table that has filled up
may never change again, and must not pass for a constant."""


class SharedStateError(InputError):
    def __str__(self) -> str:
        return (
            f"{self.args[0]} changes {self.args[1]}, which all its agents and runs share, so they would not be "
            f"independent. {self.args[2]}. For what is only worked out or loaded once, use functools.cache"
        )


class Watch:
    advice = "Keep what changes in the instance: assign it to self in __init__ or reset"

    def __init__(self, name: str, survey: Survey) -> None:
        self.name, self.survey = name, survey
        self._quick: list[Place] | None = None
        self._cached: dict[int, tuple[Place, int]] = {}

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Refuse the learner if shared data is different after this block."""
        with USERS_CODE:
            outer = self._quick
            places = self.survey.places if outer is None else outer
            before = [self._measure(place) for place in places]
            digests = [(place, digest) for place, (digest, _) in zip(places, before, strict=True)]
            if outer is None:
                self._refuse_again(digests)
                self._quick = [place for place, (_, size) in zip(places, before, strict=True) if size <= QUICK_BYTES]
                self._cached = {}
            is_refused = False
            try:
                self._note_cached()
                yield
            except SharedStateError:
                is_refused = True
                raise
            finally:  # Also after another error, which the sharing may have caused.
                self._quick = outer
                if not is_refused:
                    self._compare(digests if outer is not None else [*digests, *self._cached.values()])
                    self._note_cached()

    def _note_cached(self) -> None:
        """A cache may gain entries, but what it has handed out must stay as it is."""
        for cache in self.survey.caches:
            for value in _cached_values(cache):
                if id(value) not in self._cached and not isinstance(value, int | float | str):
                    place = Place(f"a value that {cache.__name__} has cached", cache, [value].copy)
                    self._cached[id(value)] = place, self._measure(place)[0]

    def _compare(self, before: list[tuple[Place, int]]) -> None:
        changed = [(place, digest) for place, digest in before if self._measure(place)[0] != digest]
        for place, digest in changed:
            _REFUSED.setdefault(place.holder, {}).setdefault(place.label, digest)
        self._refuse([place.label for place, _ in changed])

    def _refuse_again(self, now: list[tuple[Place, int]]) -> None:
        self._refuse([at.label for at, digest in now if _REFUSED.get(at.holder, {}).get(at.label, digest) != digest])
        filled = [cache for cache in self.survey.caches if cache.cache_info().currsize]
        self._refuse([label for cache in filled for label in _REFUSED.get(cache, {})])

    def _refuse(self, labels: list[str]) -> None:
        if labels:
            raise SharedStateError(self.name, " and ".join(dict.fromkeys(labels)), self.advice)

    def _measure(self, place: Place) -> tuple[int, int]:
        """Its digest and its size."""
        if (value := place.read()) is None:
            return 0, 0
        contents = self._contents(value)
        return contents.digest, contents.object_bytes + contents.array_bytes

    def _contents(self, value: Any) -> Contents:
        return Contents(value, self.survey.packages)


class ModelWatch(Watch):
    """For a model that is shared instead of copied. It is watched too, but the clients that it uses may change."""

    advice = "Let it take each agent's state as a second argument, and return (actions, state)"

    def __init__(self, name: str, survey: Survey, model: Any) -> None:
        super().__init__(name, survey)
        self.model = model
        survey.places.append(Place("its own attributes or weights", self, lambda: model))
        held = Skimmed(model, survey.packages).generators
        survey.generators += [each for each in held if each not in survey.generators]

    def _contents(self, value: Any) -> Contents:
        return Remembered(value, self.survey, self.model, live_clients=True)


def _cached_values(cache: Any) -> list[Any]:
    """What a `functools.cache` holds, which it shows only to the garbage collector."""
    size = cache.cache_info()
    held = [each for each in gc.get_referents(cache) if each is not cache.__dict__]
    if size.maxsize is not None:  # After the cache's type come each entry's key, value and type.
        return held[2 : 1 + 3 * size.currsize : 3]
    return [value for table in held if type(table) is dict for value in table.values()]
