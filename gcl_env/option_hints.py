"""Where an option belongs, for the error that a world, an env or a learner gives when it is handed one of another's."""

import inspect
from collections.abc import Callable, Iterator
from importlib import import_module

from gcl_env.agents.loading import built_in_learners
from gcl_env.agents.protocol import Hooks
from gcl_env.core.options import Catalog
from gcl_env.core.world import WORLDS, world_class
from gcl_env.experiments.run import Sampling, run
from gcl_env.experiments.study.api import compare
from gcl_env.experiments.study.plan import Design

_IN_AN_ENV = {
    "runs": "vector_env(societies=...) steps many at once",
    "seed": "an env takes it in reset(seed=...)",
    "seeds": "an env takes them in reset()",
}


def home_of(owner: str, name: str) -> str | None:
    if owner in WORLDS:
        return next(_homes(owner, name), None)
    learner = dict(built_in_learners()).get(owner)
    if learner and any(
        name in world_class(world).options for world in WORLDS if world in (Hooks(learner).envs or WORLDS)
    ):
        return f'it belongs to the world, as in gcl_env.run("{owner}", {name}=...)'
    return None


def _homes(world: str, name: str) -> Iterator[str]:
    taken = {"run": [*_parameters(run), *Sampling.options]}
    taken["compare"] = [*_parameters(compare), *Sampling.options, *Design.options]
    if calls := [f"gcl_env.{call}" for call, names in taken.items() if name in names]:
        yield f"it belongs to {' and '.join(calls)}" + (f"; {_IN_AN_ENV[name]}" if name in _IN_AN_ENV else "")

    makers = {key: held for key, held in vars(import_module(f"gcl_env.{world}_v0")).items() if key.endswith("env")}
    if envs := [key for key, make in makers.items() if name in _parameters(make)]:
        yield f"it belongs to these envs of {world}_v0: {', '.join(envs)}"

    for key, held in world_class(world).options.items():
        for kind_name, kind in held.read.kinds.items() if isinstance(held.read, Catalog) else []:
            if name in kind.options:
                yield f'it belongs to the {key}, as in {key}="{kind_name}({name}=...)"'

    for learner, kind in built_in_learners():
        if world in (Hooks(kind).envs or WORLDS) and name in _options_of(kind):
            yield f'it belongs to a learner, as in "{learner}({name}=...)"'

    for other in WORLDS.keys() - {world}:
        if name in world_class(other).options:
            yield f'it belongs to the {other} world, which is env="{other}" or {other}_v0'


def _parameters(function: Callable[..., object]) -> list[str]:
    return [key for key, each in inspect.signature(function).parameters.items() if each.kind is not each.VAR_KEYWORD]


def _options_of(kind: type) -> set[str]:
    """Its own, and those that its default parts lend it."""
    options = getattr(kind, "options", {})
    parts = [held.read(held.default) for held in options.values() if held.read and held.lends_options]
    return {*options, *(name for part in parts for name in getattr(part, "options", {}))}
