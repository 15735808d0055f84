"""Sweeps: the grid of their values, and the learners that swept options make."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from gcl_env.config.errors import InputError, InputTypeError, UnknownOption, shown
from gcl_env.config.options import as_text
from gcl_env.learning.loading import LearnerSource, distinct_labels, learner_source

MAX_LEARNERS = 200
LEARNER = "learner."
"""How a key that sets an option of the learners begins."""


class Entrant(NamedTuple):
    family: str
    swept: dict[str, Any]
    source: LearnerSource


def entrants_of(
    learners: Sequence[Any], env: str, settings: dict[str, Any], sweep: dict[str, Sequence[Any]]
) -> list[Entrant]:
    """A key such as `learner.alpha`, set or swept, goes to each learner that has the option."""

    def source(given: Any, chosen: dict[str, Any]) -> LearnerSource:
        return learner_source(given, env, {key.removeprefix(LEARNER): value for key, value in chosen.items()})

    wanted = {key: [value] for key, value in settings.items() if key.startswith(LEARNER)} | sweep
    entrants, unused = [], set(wanted)
    for given in learners:
        family, taken = source(given, {}).label, {}
        for key, values in wanted.items():
            with suppress(UnknownOption):
                source(given, {key: values[0]})
                taken[key] = values
        entrants += [Entrant(family, point, source(given, point)) for point in grid(taken)]
        unused -= taken.keys()
    for key in unused:
        source(learners[0], {key: wanted[key][0]})  # Raises, naming the nearest option.
    if len(entrants) > MAX_LEARNERS:
        raise InputError(f"the sweep makes {len(entrants):,} learners; the limit is {MAX_LEARNERS}")
    return entrants


def grid(sweep: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(sweep, values, strict=True)) for values in product(*sweep.values())]


def cells_of(sweep: Mapping[str, Sequence[Any]]) -> Callable[[str, Any], Any]:
    """How tables show a swept value. Objects that read alike, such as graphs of one size, are numbered."""
    texts: dict[tuple[str, int], str] = {}
    for key, values in sweep.items():
        objects = [value for value in values if not isinstance(value, str | int | float | None)]
        labels = distinct_labels([as_text(value) for value in objects])
        texts |= {(key, id(value)): label for value, label in zip(objects, labels, strict=True)}
    return lambda key, value: texts.get((key, id(value)), value)


def checked_sweep(sweep: Any, options: dict[str, Any]) -> dict[str, Sequence[Any]]:
    if not isinstance(sweep, Mapping) or not all(isinstance(key, str) for key in sweep):
        raise InputTypeError(f"sweep must be a dict of lists, such as {{'n_actions': [2, 5]}}, not {shown(sweep)}")
    refuse_overlap(sweep, options, "the sweep", "the options")
    listed = {key: values.tolist() if hasattr(values, "tolist") else values for key, values in sweep.items()}
    for key, values in listed.items():
        if not isinstance(values, list | tuple | range) or not values:
            raise InputTypeError(f"sweep.{key} must be a list of values, not {shown(values)}")
    return listed


def refuse_overlap(one: Any, other: Any, one_name: str, other_name: str) -> None:
    for key in one:
        if key in other:
            raise InputError(f"{key} is set both by {one_name} and by {other_name}: keep one")
