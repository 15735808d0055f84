"""Sweeps: the grid of their values, and the learners that swept options make."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from gcl_env.agents.loading import LearnerSource, distinct_labels, learner_source
from gcl_env.core.errors import InputError, InputTypeError, UnknownOption, shown
from gcl_env.core.notation import format_call
from gcl_env.core.options import as_text

MAX_LEARNERS = 200
LEARNER = "learner."
"""How a key that sets an option of the learners begins."""


class Variant(NamedTuple):
    family: str
    swept: dict[str, Any]
    label: str
    sources: list[LearnerSource]
    """One for each training."""
    is_trained: bool = False
    """Whether it was given as a list of trainings, even of one."""


def named_learners(learners: object) -> list[tuple[str | None, Sequence[Any]]]:
    """Each method's name, if it was given one, and its learner or trainings."""
    if not isinstance(learners, list | tuple | Mapping) or not 1 <= len(learners) <= MAX_LEARNERS:
        raise InputTypeError(
            f"learners must be a list of 1 to {MAX_LEARNERS} learners, or a dict of them by name, not {shown(learners)}"
        )
    if not isinstance(learners, Mapping):
        return [(None, [given]) for given in learners]
    methods = {name: given if isinstance(given, list | tuple) else [given] for name, given in learners.items()}
    for name, trainings in methods.items():
        if not (isinstance(name, str) and name.strip()):
            raise InputTypeError(f"a learner's name must be text, not {shown(name)}")
        if not 1 <= len(trainings) <= MAX_LEARNERS:
            raise InputError(f"{name} must be a learner, or a list of 1 to {MAX_LEARNERS} trainings of one method")
    return list(methods.items())


def variants_of(learners: Any, env: str, settings: dict[str, Any], sweep: dict[str, Sequence[Any]]) -> list[Variant]:
    """A key such as `learner.alpha`, set or swept, goes to each learner that has the option."""

    def own(chosen: dict[str, Any]) -> dict[str, Any]:
        return {key.removeprefix(LEARNER): value for key, value in chosen.items()}

    def source(given: object, chosen: dict[str, Any]) -> LearnerSource:
        return learner_source(given, env, own(chosen))

    wanted = {key: [value] for key, value in settings.items() if key.startswith(LEARNER)} | sweep
    variants, unused, methods = [], set(wanted), named_learners(learners)
    for name, trainings in methods:
        family, taken = name or source(trainings[0], {}).label, {}
        for key, values in wanted.items():
            with suppress(UnknownOption):
                source(trainings[0], {key: values[0]})
                taken[key] = values
        for point in grid(taken):
            sources = [source(given, point) for given in trainings]
            swept = {key: as_text(value) for key, value in own({k: point[k] for k in point if k in sweep}).items()}
            label = format_call(name, swept) if name else sources[0].label
            variants.append(Variant(family, point, label, sources, bool(name) and learners[name] is trainings))
        unused -= taken.keys()
    for key in unused:
        source(methods[0][1][0], {key: wanted[key][0]})  # Raises, naming the nearest option.
    if len(variants) > MAX_LEARNERS:
        raise InputError(f"the sweep makes {len(variants):,} learners; the limit is {MAX_LEARNERS}")
    return variants


def grid(sweep: Mapping[str, Sequence[object]]) -> list[dict[str, Any]]:
    return [dict(zip(sweep, values, strict=True)) for values in product(*sweep.values())]


def cells_of(sweep: Mapping[str, Sequence[object]]) -> Callable[[str, Any], Any]:
    """How tables show a swept value. Objects that read alike, such as graphs of one size, are numbered."""
    texts: dict[tuple[str, int], str] = {}
    for key, values in sweep.items():
        objects = [value for value in values if not isinstance(value, str | int | float | None)]
        labels = distinct_labels([as_text(value) for value in objects])
        texts |= {(key, id(value)): label for value, label in zip(objects, labels, strict=True)}
    return lambda key, value: texts.get((key, id(value)), value)


def checked_sweep(sweep: object, options: dict[str, Any]) -> dict[str, Sequence[Any]]:
    if not isinstance(sweep, Mapping) or not all(isinstance(key, str) for key in sweep):
        raise InputTypeError(f"sweep must be a dict of lists, such as {{'n_actions': [2, 5]}}, not {shown(sweep)}")
    refuse_overlap(sweep, options, "the sweep", "the options")
    listed = {key: values.tolist() if hasattr(values, "tolist") else values for key, values in sweep.items()}
    for key, values in listed.items():
        if not isinstance(values, list | tuple | range) or not values:
            raise InputTypeError(f"sweep.{key} must be a list of values, not {shown(values)}")
    return listed


def refuse_overlap(one: Iterable[str], other: Container[str], one_name: str, other_name: str) -> None:
    for key in one:
        if key in other:
            raise InputError(f"{key} is set both by {one_name} and by {other_name}: keep one")
