"""Who plays which arena of a scored suite, and who cannot play a task."""

from typing import Any, NamedTuple

from gcl_env.agents.advantages import TRAINED, knowledge_of, prior_training_of
from gcl_env.agents.loading import LearnerSource, distinct_labels
from gcl_env.agents.refusals import refusal
from gcl_env.core.errors import InputError
from gcl_env.core.world import World, world_class
from gcl_env.experiments.benchmark.names import QUESTIONS
from gcl_env.experiments.benchmark.suite import Suite
from gcl_env.experiments.study.sweeps import variants_of


class Pairing(NamedTuple):
    arena: str
    learner: str
    world: World
    sources: list[LearnerSource]
    """For each training, what plays all the agents."""
    is_trained: bool


def pair_with_arenas(suite: Suite, learners: object, with_rivals: bool) -> tuple[list[Pairing], dict[str, Any]]:
    """The pairings, and for the manifest all that scoring their results needs."""
    variants = variants_of(learners, suite.env, {}, {})
    present = {label for each in variants for label in (each.label, each.sources[0].label)}
    if rivals := [name for name in suite.rivals if with_rivals and name not in present]:
        variants += variants_of(rivals, suite.env, {}, {})
    labels = distinct_labels([each.label for each in variants])
    pairings: list[Pairing] = []
    tasks: dict[str, object] = {}
    for task in suite.tasks:
        arenas, refusals = suite.arenas_of(task), {}
        worlds = {name: world_class(suite.env)(**arena.options) for name, arena in arenas.items()}
        for label, variant in zip(labels, variants, strict=True):
            own = [
                Pairing(name, label, worlds[name], list(map(arena.society, variant.sources)), variant.is_trained)
                for name, arena in arenas.items()
            ]
            reasons = (refusal(pairing.world, source) for pairing in own for source in pairing.sources)
            if reason := next(filter(None, reasons), None):
                refusals[label] = reason
            else:
                pairings += own
        scales = {name: [arena.measure, arena.floor, arena.ceiling] for name, arena in arenas.items()}
        tasks[task] = {"question": QUESTIONS[task], "arenas": scales, "refusals": refusals}
    if not pairings:
        raise InputError(f"{labels[0]} can play no task of {suite.name}: {refusals[labels[0]]}")
    order = list(suite.arenas)
    pairings.sort(key=lambda pairing: order.index(pairing.arena))
    kinds = {
        label: [knowledge_of(each.sources[0]), TRAINED if each.is_trained else prior_training_of(each.sources[0])]
        for label, each in zip(labels, variants, strict=True)
    }
    return pairings, {"suite": suite.name, "digest": suite.digest, "learners": labels, "tasks": tasks, "kinds": kinds}
