"""A study's plan: every pairing of a scenario and a learner, checked before anything runs."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from gcl_env.agents.loading import LearnerSource, distinct_labels, learner_source
from gcl_env.agents.loop import prepare
from gcl_env.core.errors import IdleOption, InputError, InputTypeError, shown, unknown
from gcl_env.core.options import Configured, option
from gcl_env.core.stats.measures import Measure
from gcl_env.core.world import World, world_class
from gcl_env.experiments.benchmark.suite import SUITES
from gcl_env.experiments.run import Sampling
from gcl_env.experiments.study.scored_suites import pair_with_arenas
from gcl_env.experiments.study.sweeps import (
    LEARNER,
    Variant,
    cells_of,
    checked_sweep,
    grid,
    named_learners,
    refuse_overlap,
    variants_of,
)

MAX_CONDITIONS = 20_000
MAX_STUDY_RUNS = 20_000_000
OVERALL = "overall"
"""The name under which scenarios are aggregated."""


class Design(Configured):
    """What a study asks, apart from its learners and scenarios."""

    runs: int = Sampling.options["runs"]  # type: ignore[assignment]
    seed: int = Sampling.options["seed"]  # type: ignore[assignment]
    suite: str | None = option(None, "a named set of scenarios, such as norms, or of scored tasks, such as learning-v1")
    baseline: bool = option(True, "include the learner that learns nothing, or a scored suite's rivals")
    measure: str | None = option(None, "the measure that ranks the learners; your own first, or else the world's")
    reference: str | None = option(None, "the scenario that each other is contrasted with", read=str, accepts="a name")


class Scenario(NamedTuple):
    name: str
    options: dict[str, Any]
    learners: Any = None
    """In place of the study's."""


class Condition(NamedTuple):
    scenario: str
    learner: str
    family: str
    """The learner's label before any swept option was set."""
    swept: dict[str, Any]
    """None for an option that this learner does not have."""
    world: World
    sources: list[LearnerSource]
    """One learner, or a method's trainings, which each play a block of the runs."""
    meanings: dict[str, Measure]
    """Those of the user's and the learner's own measures."""
    is_trained: bool
    """Whether each of `sources` counts as one observation, even if it is the only one."""
    fair_options: dict[str, Any]
    """Those that the comparison has set unasked."""


@dataclass
class Plan:
    env: str
    design: Design
    conditions: list[Condition]
    title: str = "Comparison"
    command: str = ""
    """What reruns it."""
    file_text: str = ""
    sweep: list[str] = field(default_factory=list)
    scoring: dict[str, Any] | None = None
    """On a scored suite, what turns its results into scores."""


def make_plan(
    learners: object,
    env: str,
    design: Design,
    options: dict[str, Any],
    scenarios: Sequence[Scenario] = (),
    sweep: Mapping[str, Sequence[object]] | None = None,
    fair: bool = True,
) -> Plan:
    """Cross the scenarios with the sweep's grid and the learners. `fair` adds the options that comparisons want."""
    if design.suite in SUITES:
        return _scored_plan(learners, env, design, [*options, *(sweep or ()), *("scenarios" for _ in scenarios)])
    kind, sweep = world_class(env), checked_sweep({} if sweep is None else sweep, options)
    scenarios = [*_suite(kind, design.suite, [*options, *sweep]), *scenarios] or [Scenario("", {})]
    per_point = sum(len(named_learners(scenario.learners or learners)) + design.baseline for scenario in scenarios)
    _check_size(per_point * math.prod(map(len, sweep.values())), design.runs)
    # Read once, so that a sweep does not load or convert the same network for each of its points.
    options = {key: _read(kind, key, value) for key, value in options.items()}

    # Swept options of the world make scenarios, and those of learners make more learners.
    learner_sweep = {key: sweep[key] for key in sweep if key.startswith(LEARNER)}
    world_sweep = {key: sweep[key] for key in sweep if key not in learner_sweep}

    cell = cells_of(sweep)
    conditions: list[Condition] = []
    names: set[str] = set()
    idle: list[IdleOption] = []
    in_effect: set[str] = set()
    for scenario in scenarios:
        if not all(isinstance(key, str) for key in scenario.options):
            raise InputTypeError(f"scenario {scenario.name!r} must name its options, not {shown(scenario.options)}")
        refuse_overlap(scenario.options, sweep, f"scenario {scenario.name!r}", "the sweep")
        for point in grid(world_sweep):
            name = ", ".join(filter(None, [str(scenario.name), *(f"{key}={cell(key, v)}" for key, v in point.items())]))
            if name in names or name == OVERALL:
                raise InputError(f"the scenario name {name!r} is taken: give each scenario and swept value once")
            names.add(name)
            with naming_place(f"scenario {name!r}" if name else ""):
                settings = options | scenario.options | point
                world, left_out = _world(kind, settings)
                idle += left_out
                in_effect |= settings.keys() - {refusal.option for refusal in left_out}
                variants = variants_of(scenario.learners or learners, env, settings, learner_sweep)
            present = [name for each in variants for name in (each.family, each.sources[0].label)]
            if design.baseline and kind.baseline not in present:
                baseline = learner_source(kind.baseline, env)
                variants.append(Variant(kind.baseline, {}, baseline.label, [baseline]))
            for label, variant in zip(distinct_labels([each.label for each in variants]), variants, strict=True):
                swept = {key: cell(key, (point | variant.swept).get(key)) for key in sweep}
                sources, meanings = variant.sources, variant.sources[0].meanings | world.own_meanings
                named = name or "default", label, variant.family, swept
                conditions.append(Condition(*named, world, sources, meanings, variant.is_trained, {}))
    for refusal in idle:
        if refusal.option not in in_effect:  # An option for all scenarios need not matter in each.
            raise refusal
    if fair:
        conditions = _made_fair(conditions, design)
    for condition in conditions:
        with naming_place(f"scenario {condition.scenario!r}" if len(names) > 1 else ""):
            _try_reset(condition)
    _check_design(design, conditions)
    return Plan(env, design, conditions, sweep=list(sweep))


def _scored_plan(learners: object, env: str, design: Design, given: list[str]) -> Plan:
    suite = SUITES[str(design.suite)]
    given += [key for key in ("measure", "reference") if getattr(design, key)] + ["env"] * (env != suite.env)
    if given:
        raise InputError(f"the suite {suite.name} fixes its worlds and measures, so it cannot take {given[0]}")
    pairings, scoring = pair_with_arenas(suite, learners, design.baseline)
    conditions = [
        Condition(arena, label, label, {}, world, sources, sources[0].meanings, is_trained, {})
        for arena, label, world, sources, is_trained in pairings
    ]
    _check_size(len(conditions), design.runs)
    _check_design(design, conditions)
    return Plan(env, design, conditions, f"Scores on {suite.name}", scoring=scoring)


@contextmanager
def naming_place(place: str) -> Iterator[None]:
    """Say where in a study an error arose."""
    try:
        yield
    except InputError as error:
        if place:
            error.args = (f"{place}: {error}",)
        raise


def _check_design(design: Design, conditions: list[Condition]) -> None:
    meanings: dict[str, Measure] = {}
    trainings: dict[str, int] = {}
    for condition in conditions:
        learner, count = condition.learner, len(condition.sources)
        if count > design.runs:
            raise InputError(f"the {count} trainings of {learner} share the runs, so runs must be at least {count}")
        if trainings.setdefault(learner, count) != count:
            raise InputError(f"{learner} must have equally many trainings in every scenario")
        for name, meaning in condition.meanings.items():
            if meanings.setdefault(name, meaning) != meaning:
                raise InputError(f"the measure {name} is declared in two ways: give each a name of its own")
    worlds = {id(condition.world): condition.world for condition in conditions}.values()
    known = {*meanings, *(name for world in worlds for name in (*world.headline, *world.result_class.meanings))}
    if design.measure not in (None, *known) and " of " not in str(design.measure):  # Groups are known only later.
        raise unknown("measure", design.measure, known)
    columns: dict[str, str] = {}
    for table, further in (each for world in worlds for each in world.further_columns.items()):
        if columns.setdefault(table, further) != further:
            raise InputError(f"the scenarios share one table of {table}, so traits and weighted must not differ")
    scenarios = {condition.scenario for condition in conditions}
    if design.reference is not None and len(scenarios) == 1:
        raise InputError("reference names a scenario for the others to be contrasted with: give scenarios or a sweep")
    if design.reference not in (None, *scenarios):
        raise unknown("reference scenario", design.reference, scenarios)


def _try_reset(condition: Condition) -> None:
    """Let a built-in learner meet its world, where that is cheap, to find options that do not suit each other."""
    learner = condition.sources[0].build()
    if isinstance(learner, Configured) and condition.world.batch_size > 1:
        prepare(condition.world.start([0]), learner, [0])


def _read(kind: type[World], key: str, value: object) -> object:
    return kind.options[key].check(key, value) if key in kind.options else value


def _world(kind: type[World], settings: dict[str, object]) -> tuple[World, list[IdleOption]]:
    """A key such as `network.p` sets an option of one of the world's parts."""
    plain = {key: value for key, value in settings.items() if "." not in key}
    for key, value in settings.items():
        owner, _, inner = key.partition(".")
        if inner and owner != "learner":
            if owner not in kind.options:
                raise unknown("option", owner, ["learner", *kind.options])
            declared = kind.options[owner]
            held = declared.check(owner, plain.get(owner, declared.default))
            if not (isinstance(held, Configured) and (held.options or hasattr(held, "function"))):
                raise InputError(f"cannot set {key}: this {owner} has no options. Vary {owner} as a whole instead")
            plain[owner] = held.with_options(**{inner: value})
    world, left_out = kind.without_idle_options(plain)
    world.check_result_size(1)
    return world, left_out


def _made_fair(conditions: list[Condition], design: Design) -> list[Condition]:
    """With the options that a comparison sets in each scenario."""
    worlds = {each.scenario: each.world for each in conditions}
    learners: dict[str, list[LearnerSource]] = {name: [] for name in worlds}
    for each in conditions:
        learners[each.scenario] += each.sources
    added = {name: world.fair_options(learners[name], design.measure) for name, world in worlds.items()}
    are_contrasted = design.reference is not None or len({each.learner for each in conditions}) == 1
    if are_contrasted and len(set(map(repr, added.values()))) > 1:
        return conditions  # A contrast would also measure an option that nobody set.
    added = {name: {key: added[name][key] for key in added[name].keys() - worlds[name].given} for name in worlds}
    worlds = {name: world.with_options(**added[name]) for name, world in worlds.items()}
    return [each._replace(world=worlds[each.scenario], fair_options=added[each.scenario]) for each in conditions]


def _suite(kind: type[World], name: str | None, given: list[str]) -> list[Scenario]:
    if name is None:
        return []
    if name not in kind.suites:
        raise unknown("suite", name, [*kind.suites, *SUITES])
    for options in kind.suites[name].values():
        refuse_overlap(options, given, f"the suite {name}", "your options")
    return [Scenario(*item) for item in kind.suites[name].items()]


def _check_size(conditions: int, runs: int) -> None:
    if conditions > MAX_CONDITIONS or conditions * runs > MAX_STUDY_RUNS:
        raise InputError(
            f"the study pairs learners and scenarios {conditions:,} times, for {conditions * runs:,} runs; "
            f"the limits are {MAX_CONDITIONS:,} and {MAX_STUDY_RUNS:,}"
        )
