"""The arenas in which mutants are tried: a suite's, a user's own, or those of the wide random family."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from numpy.random import Generator

from gcl_env.agents.loading import LearnerSource
from gcl_env.agents.refusals import refusal
from gcl_env.core.errors import InputError, InputTypeError, shown, unknown
from gcl_env.core.world import DEFAULT_WORLD, World, world_class
from gcl_env.experiments.benchmark.arena import Arena
from gcl_env.experiments.benchmark.family import draw_arena
from gcl_env.experiments.benchmark.suite import SUITES


class ScenarioSampler(NamedTuple):
    draw: Callable[[Generator, float], Arena]
    """Gives the arena at a place from 0 to 1."""
    description: Any
    """Plain data that tells this sampler from others."""
    own_worlds: Sequence[World] = ()


def sampler_for(
    source: LearnerSource, env: str, suite: str | None, scenarios: object, measure: str | None, options: dict[str, Any]
) -> ScenarioSampler:
    is_own = bool(scenarios or measure or options) or env != DEFAULT_WORLD
    if suite is None and not is_own:
        return ScenarioSampler(draw_arena, "the wide family")
    if suite in SUITES:
        if SUITES[suite].is_held_out:
            raise InputError(f"{suite} is held out, and a score there means nothing once a learner is tuned on it")
        if is_own:
            raise InputError(f"the suite {suite} fixes its worlds and measures: give either it or your own")
        tasks = [list(arenas.values()) for arenas in SUITES[suite].tasks.values()]
        return ScenarioSampler(partial(_pick, tasks), SUITES[suite].digest)

    kind = world_class(env)
    if suite is not None and suite not in kind.suites:
        raise unknown("suite", suite, [*SUITES, *kind.suites])
    listed = [*(kind.suites[suite].values() if suite else []), *_listed(scenarios)] or [{}]
    arenas = [_own_arena(source, env, options | scenario, measure) for scenario in listed]
    worlds = [kind(**arena.options) for arena in arenas]
    described = [[world.describe(), arena.measure] for world, arena in zip(worlds, arenas, strict=True)]
    return ScenarioSampler(partial(_pick, [[arena] for arena in arenas]), described, worlds)


def _pick(tasks: list[list[Arena]], rng: Generator, place: float) -> Arena:
    arenas = tasks[int(place * len(tasks))]
    return arenas[rng.integers(len(arenas))]


def _listed(scenarios: object) -> Sequence[dict[str, object]]:
    listed = list(scenarios.values()) if isinstance(scenarios, Mapping) else scenarios or []
    if not isinstance(listed, list | tuple) or not all(isinstance(each, Mapping) for each in listed):
        raise InputTypeError(f"scenarios must be dicts of options, by name or in a list, not {shown(scenarios)}")
    return [{key: value for key, value in each.items() if key != "name"} for each in listed]


def _own_arena(source: LearnerSource, env: str, options: dict[str, object], measure: str | None) -> Arena:
    kind = world_class(env)
    world = kind(**options)
    options = world.fair_options([source], measure) | {key: getattr(world, key) for key in options}
    world = kind(**options)
    if reason := refusal(world, source):
        raise InputError(reason)
    measure, known = measure or world.full_headline[0], {*world.full_headline, *kind.result_class.meanings}
    if measure not in known:
        raise unknown("measure", measure, known)
    if world.meaning_of(measure).is_time:
        raise InputError(f"{measure} has no value in a run that never gets there: tune for a mean instead")
    return Arena(options, measure)
