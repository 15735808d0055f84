"""A user's learner, wrapped so that each run depends on its own seed alone, whoever drives the loop."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from gcl_env.config.seeds import stream_key
from gcl_env.config.user_code.global_generators import USERS_CODE, GlobalGenerators, in_force
from gcl_env.isolation.contents import Sealed
from gcl_env.isolation.copying import Copier
from gcl_env.isolation.sharing import ModelWatch, Watch
from gcl_env.isolation.survey import Survey
from gcl_env.isolation.turnover import check_prepared

_THE_LEARNERS = "learner"
_NOTHING = nullcontext()


class Isolation:
    """What the user gave, and the means to keep its copies apart, which each process works out for itself."""

    def __init__(self, name: str, given: Any, options: dict[str, Any], adapter: Any = None) -> None:
        self.name, self.given, self.options, self.adapter = name, given, options, adapter
        self._calls: Counter[str] = Counter()
        self._tools: tuple[Watch, Copier] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, self.given, self.options, self.adapter)

    def __deepcopy__(self, copies: dict[int, Any]) -> "Isolation":
        return self

    @property
    def watch(self) -> Watch:
        return self._surveyed()[0]

    @property
    def copier(self) -> Copier:
        return self._surveyed()[1]

    def _surveyed(self) -> tuple[Watch, Copier]:
        if self._tools is None:  # A cached_property has a lock of its own, and two locks can block each other.
            with USERS_CODE:
                self._tools = self._tools or (watch := self._new_watch(), Copier(watch.survey))
        return self._tools

    def _new_watch(self) -> Watch:
        return Watch(self.name, Survey((self.given, self.options)))

    def make(self) -> Any:
        if self.adapter:
            return self.adapter(self)
        with self.spot_check("make"):
            given, options = self.copier.copy((self.given, self.options))
            return self.copier.construct(given, options) if isinstance(given, type) else given

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Around whole runs. The survey is part of the turn, as another thread's unpickling replaces methods."""
        with USERS_CODE, self.watch.unchanged():
            yield

    def spot_check(self, method: str) -> AbstractContextManager[None]:
        """Watch calls 1, 2, 4, 8 and so on, since between the calls of their own loop users may change anything."""
        count = self._calls[method] = self._calls[method] + 1
        return self.watch.unchanged() if count.bit_count() == 1 else _NOTHING


class ModelIsolation(Isolation, Sealed):
    """For something whose `function` all runs share."""

    def _new_watch(self) -> Watch:
        return ModelWatch(self.name, Survey(self.given.function), self.given.function)


class Isolated:
    """Stands in for the learner, whose attributes it passes on."""

    __slots__ = "_assigned", "_engine", "_generators", "_is_made_at_random", "_isolation", "_learner"

    def __init__(self, isolation: Isolation) -> None:
        self._isolation, self._is_made_at_random = isolation, False
        self._assigned: dict[str, Any] = {}
        self._engine: Any = None
        self._generators: GlobalGenerators | None = None
        if isolation.adapter:
            self._learner = isolation.make()
        else:
            with GlobalGenerators(0, "construction", isolation.watch.survey.generators) as generators:
                self._learner = isolation.make()
            self._is_made_at_random = generators.were_used

    def seat(self, engine: Any) -> None:
        if callable(getattr(self._learner, "seat", None)):
            self._engine = engine
            self._learner.seat(engine)

    def reset(self, spec: Any, seeds: Sequence[int]) -> None:
        check_prepared(self._learner, spec)
        isolation, outer = self._isolation, in_force()
        if outer is not None and outer.stream == _THE_LEARNERS and outer.seed == _key_of(seeds):
            self._generators = outer  # The members of a mixed society must not repeat each other's draws.
        else:
            survey = isolation.watch.survey
            of_space = [spec.action_space.np_random] if survey.mentions("sample") else []
            self._generators = GlobalGenerators(_key_of(seeds), _THE_LEARNERS, [*survey.generators, *of_space])
        with self._generators, isolation.spot_check("reset"):
            if isolation.adapter:
                self._learner.reset(spec, seeds)
                return
            if self._is_made_at_random:  # Such as a network's first weights, which must follow from the seed.
                self._learner, self._is_made_at_random = self._remade(), False
            made = self._reset(self._learner, spec, seeds)
            isolation.copier.reseed_loose(made, lambda seed: self._reset(self._remade(), spec, [seed] * len(seeds)))

    def act(self, view: Any) -> Any:
        return self._call("act", view)

    def learn(self, view: Any) -> None:
        self._call("learn", view)

    def playing(self) -> AbstractContextManager[Any]:
        """Around many calls, this swaps the generators once for them all."""
        return _NOTHING if self._generators is None or self._generators is in_force() else self._generators

    def drew_for_all_runs(self) -> bool:
        """Whether it has drawn from a generator that the runs of its batch had in common."""
        return self._generators is not None and self._generators.were_used

    def _call(self, method: str, view: Any) -> Any:
        with self.playing(), self._isolation.spot_check(method):
            return getattr(self._learner, method)(view)

    def _remade(self) -> Any:
        learner = self._isolation.make()
        for name, value in self._assigned.items():
            setattr(learner, name, value)
        if self._engine is not None:
            learner.seat(self._engine)
        return learner

    def _reset(self, learner: Any, spec: Any, seeds: Sequence[int]) -> list[Any]:
        """Reset it, and return the generators that may still not follow from the seeds."""

        def is_foreign(held: Any) -> bool:
            return held is self._engine or held is spec or issubclass(type(held), Isolated | Isolation)

        copier = self._isolation.copier
        in_force().reseed(earlier := copier.held_by(learner, is_foreign))
        learner.reset(spec, seeds)
        return [each for each in copier.generators_in(learner, is_foreign) if each not in earlier]

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._learner)

    def __getattr__(self, name: str) -> Any:
        if name in Isolated.__slots__ or name == "__deepcopy__":
            raise AttributeError(name)
        return getattr(self._learner, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in Isolated.__slots__:
            object.__setattr__(self, name, value)
        else:
            setattr(self._learner, name, value)
            self._assigned[name] = value

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _restored, tuple(getattr(self, name) for name in Isolated.__slots__)

    def __repr__(self) -> str:
        return repr(self._learner)


def unwrapped(learner: Any) -> Any:
    return learner._learner if isinstance(learner, Isolated) else learner


def _restored(*values: Any) -> Isolated:
    made = object.__new__(Isolated)
    for name, value in zip(Isolated.__slots__, values, strict=True):
        setattr(made, name, value)
    return made


def _key_of(seeds: Sequence[int]) -> int:
    return stream_key(0, ",".join(map(str, seeds)))
