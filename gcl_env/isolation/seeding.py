"""Finding the generators in a learner that do not follow from the seed, such as `default_rng(0)` and `Random()`."""

from collections.abc import Callable
from typing import Any

from gcl_env.config.errors import InputError
from gcl_env.config.user_code.global_generators import GlobalGenerators, in_force, same_state, state_of, was_drawn_from

Twin = Callable[[int], list[Any]]
"""Gives the same generators of a spare instance, which it makes from a seed."""


class LooseGenerators:
    def __init__(self, name: str) -> None:
        self.name = name
        self._marks: dict[tuple[str, int], list[bool]] = {}

    def reseed(self, generators: list[Any], twin: Twin, stage: str) -> None:
        in_force().reseed(self._among(generators, twin, stage))

    def refuse_if_drawn_from(self, generators: list[Any], twin: Twin, stage: str) -> None:
        """Reseeding would come too late for what has been drawn."""
        drawn = list(filter(was_drawn_from, generators))
        if drawn and any(each in drawn for each in self._among(generators, twin, stage)):
            self._refuse(f"draws in {stage} from a generator")

    def refuse(self, generators: list[Any], twin: Twin, stage: str) -> None:
        if self._among(generators, twin, stage):
            self._refuse(f"makes a generator in {stage}")

    def _refuse(self, deed: str) -> None:
        raise InputError(
            f"{self.name} {deed} that has a fixed seed or none, so its agents or runs would all get the same numbers, "
            "or would not replay. Draw from the rng that the constructor of a class for one agent can take, or from a "
            "generator made from the seeds that reset gets. Make what should be the same for all outside the class"
        )

    def _among(self, generators: list[Any], twin: Twin, stage: str) -> list[Any]:
        key = stage, len(generators)
        if generators and key not in self._marks:
            one, again, other = (_states(twin, seed) for seed in (1, 1, 2))
            loose = [not same_state(a, b) or same_state(a, c) for a, b, c in zip(one, again, other, strict=False)]
            self._marks[key] = loose if len(one) == len(generators) else [True] * len(generators)
        return [each for each, is_loose in zip(generators, self._marks.get(key, []), strict=False) if is_loose]


class FirstCalls:
    """Searches an instance again after its first `act` and its first `learn`, which may make a generator."""

    def __init__(self, known: list[Any]) -> None:
        self.known = known
        self.calls: dict[str, Any] = {}

    def check(
        self, loose: LooseGenerators, learner: Any, held_by: Callable[[Any], list[Any]], spare: Callable[[int], Any]
    ) -> None:
        """After the call that was last put into `calls`."""
        *earlier, (method, argument) = self.calls.items()

        def twin(seed: int) -> list[Any]:
            made = spare(seed)
            for name, given in earlier:
                getattr(made, name)(given)
            known = held_by(made)
            getattr(made, method)(argument)
            return [each for each in held_by(made) if each not in known]

        new = [each for each in held_by(learner) if each not in self.known]
        loose.refuse(new, twin, method)
        self.known = self.known + new


def _states(twin: Twin, seed: int) -> list[Any]:
    with GlobalGenerators(seed, "twin", in_force().others):
        return [state_of(each) for each in twin(seed)]
