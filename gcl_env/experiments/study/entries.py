"""Who plays which arena of a scored suite, and who cannot play a task."""

from typing import Any, NamedTuple

from gcl_env.agents.loading import LearnerSource, distinct_labels
from gcl_env.agents.refusals import refusal
from gcl_env.core.errors import InputError
from gcl_env.core.world import World, world_class
from gcl_env.experiments.benchmark.names import QUESTIONS
from gcl_env.experiments.benchmark.suite import Suite
from gcl_env.experiments.study.sweeps import entrants_of


class Entry(NamedTuple):
    arena: str
    learner: str
    world: World
    sources: list[LearnerSource]
    """For each training, what plays all the agents."""
    is_trained: bool


def enter(suite: Suite, learners: Any, with_rivals: bool) -> tuple[list[Entry], dict[str, Any]]:
    """The entries, and for the manifest all that scoring their results needs."""
    entrants = entrants_of(learners, suite.env, {}, {})
    present = {label for each in entrants for label in (each.label, each.sources[0].label)}
    if rivals := [name for name in suite.rivals if with_rivals and name not in present]:
        entrants += entrants_of(rivals, suite.env, {}, {})
    labels = distinct_labels([each.label for each in entrants])
    entries: list[Entry] = []
    tasks: dict[str, Any] = {}
    for task in suite.tasks:
        arenas, refusals = suite.arenas_of(task), {}
        worlds = {name: world_class(suite.env)(**arena.options) for name, arena in arenas.items()}
        for label, entrant in zip(labels, entrants, strict=True):
            own = [
                Entry(name, label, worlds[name], list(map(arena.society, entrant.sources)), entrant.is_trained)
                for name, arena in arenas.items()
            ]
            reasons = (refusal(entry.world, source) for entry in own for source in entry.sources)
            if reason := next(filter(None, reasons), None):
                refusals[label] = reason
            else:
                entries += own
        scales = {name: [arena.measure, arena.floor, arena.ceiling] for name, arena in arenas.items()}
        tasks[task] = {"question": QUESTIONS[task], "arenas": scales, "refusals": refusals}
    if not entries:
        raise InputError(f"{labels[0]} can play no task of {suite.name}: {refusals[labels[0]]}")
    order = list(suite.arenas)
    entries.sort(key=lambda entry: order.index(entry.arena))
    return entries, {"suite": suite.name, "digest": suite.digest, "learners": labels, "tasks": tasks}
