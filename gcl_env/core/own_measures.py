"""Measures that are not a world's: users' functions of a run, and the records that a learner declares."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from gcl_env.core.errors import InputError, InputTypeError, shown
from gcl_env.core.notation import parse_value
from gcl_env.core.options import Configured, as_text, option
from gcl_env.core.records import Records
from gcl_env.core.result import Result
from gcl_env.core.stats.measures import Measure
from gcl_env.core.user_code.global_generators import GlobalGenerators
from gcl_env.core.user_code.loading import is_reference, load_reference

FORMS = "a dict of functions by name, such as {'gini': 'mine.py:gini'}"


def _limits(given: Any) -> tuple[float, float]:
    are_numbers = isinstance(given, list | tuple) and all(isinstance(end, int | float) for end in given)
    if not (are_numbers and len(given) == 2 and given[0] < given[1]):
        raise InputError(f"within must be the lowest and the highest possible value, not {shown(given)}")
    return given[0], given[1]


class Declaration(Configured):
    """What may be said about a measure."""

    name = "measure"

    label: str | None = option(None, "what tables call it")
    better: int = option(0, "1 if more is better, -1 if less is, and 0 if neither", ge=-1, le=1)
    is_time: bool = option(False, "whether it is the time until something happens, and infinite if that never did")
    within: tuple[float, float] = option((-math.inf, math.inf), "the values that it can take", read=_limits)
    unit: float = option(0, "1 for a count", ge=0)
    definition: str = option("", "a sentence that reports show beside it")


def declared_meaning(name: object, facts: Mapping[str, object] | Measure) -> Measure:
    if isinstance(facts, Measure):
        return facts
    if not (isinstance(name, str) and name.isidentifier()):
        raise InputError(f"a measure's name must be a word such as final_gini, not {shown(name)}")
    declared = Declaration(**facts)
    return Measure(**declared.settings())._replace(label=declared.label or name.replace("_", " "))


class OwnMeasure(NamedTuple):
    function: Callable[[Result], object]
    meaning: Measure
    text: str
    """How the function was given."""

    def __repr__(self) -> str:
        return repr(self.text)


def checked_measures(given: object) -> dict[str, OwnMeasure]:
    given = parse_value(given) if isinstance(given, str) else given
    if isinstance(given, str | list) or callable(given):  # Functions alone go by their own names.
        listed = given if isinstance(given, list) else [given]
        given = {as_text(each).strip("'").rpartition(":")[2]: each for each in listed}
        if len(given) < len(listed):
            raise InputError(f"two of the measures have the same name: give {FORMS}")
    if not isinstance(given, Mapping):
        raise InputTypeError(f"measures must be {FORMS}, not {shown(given)}")
    return {name: _checked_measure(name, entry) for name, entry in given.items()}


def _checked_measure(name: str, given: object) -> OwnMeasure:
    if isinstance(given, OwnMeasure):
        return given
    facts = dict(given) if isinstance(given, Mapping) else {"function": given}
    source = facts.pop("function", None)
    function = load_reference(source) if isinstance(source, str) and is_reference(source) else source
    if not callable(function):
        raise InputTypeError(f"the measure {name} needs a function of a result, or file.py:name, not {shown(source)}")
    return OwnMeasure(function, declared_meaning(name, facts), source if isinstance(source, str) else as_text(source))


def measured(measures: Mapping[str, OwnMeasure], result: Result) -> Records:
    """Each measure's value in each run."""
    taken = {*result.records, *result.only(0).measures()}
    for name in measures.keys() & taken:
        raise InputError(f"the runs of {result.learner} already have a measure or a record {name!r}: rename yours")
    return {name: _of_all_runs(name, measure, result) for name, measure in measures.items()}


def _of_all_runs(name: str, measure: OwnMeasure, result: Result) -> np.ndarray:
    runs = range(len(result.seeds))
    with GlobalGenerators(result.seeds[0], f"measure {name}") as generators:
        values = np.array([_of_one_run(name, measure, result.only(run)) for run in runs])
    if generators.were_used:  # Seeding for each run is slow, so only a function that draws pays for it.
        for run in runs[1:]:
            with GlobalGenerators(result.seeds[run], f"measure {name}"):
                values[run] = _of_one_run(name, measure, result.only(run))
    return values


def _of_one_run(name: str, measure: OwnMeasure, run: Result) -> float:
    where = f"the run of {run.learner} with seed {run.seeds[0]}"
    try:
        given = measure.function(run)
    except Exception as error:
        error.add_note(f"This happened to the measure {name} in {where}.")
        raise
    array, (least, most) = np.asarray(given), measure.meaning.within
    if array.size != 1 or array.dtype.kind not in "biuf":
        raise InputTypeError(f"the measure {name} must give one number, but for {where} it gave {shown(given)}")
    value = float(array.item())
    if math.isinf(value) and not (measure.meaning.is_time and value > 0):
        raise InputError(f"the measure {name} is {value} in {where}. For a time that may never come, declare is_time")
    if value < least or value > most:
        raise InputError(f"the measure {name} is {value:g} in {where}, which is not within {least:g} and {most:g}")
    return value
