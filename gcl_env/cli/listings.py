"""What is on offer, gathered from the declarations, for `gcl-env list` and the reference page."""

import inspect
from collections.abc import Mapping
from typing import Any

from gcl_env.agents.loading import built_in_learners, load_registered, registered
from gcl_env.core.errors import InputError
from gcl_env.core.notation import format_call
from gcl_env.core.options import Catalog, Option, as_text
from gcl_env.core.world import WORLDS, world_class
from gcl_env.experiments.benchmark.suite import SUITES


def listings() -> dict[str, list[tuple[str, str]]]:
    """Under each heading, the text that names a thing with its defaults, and what the thing is."""
    found = {"Learners": [_learner_row(name) for name in registered()]}
    for env in WORLDS:
        world = world_class(env)
        found[f"Options of --env {env}"] = [
            (f"{name}={default_of(declared)}", declared.help) for name, declared in world.options.items()
        ]
        if world.suites:
            found[f"Suites of --env {env}"] = [(name, ", ".join(suite)) for name, suite in world.suites.items()]
    found["Scored suites"] = [(name, ", ".join(suite.tasks)) for name, suite in SUITES.items()]
    for what, kinds in catalogs().items():
        found[f"Kinds of {what}"] = [(signature(name, kind), summary_of(kind)) for name, kind in kinds.items()]
    return found


def catalogs() -> dict[str, Mapping[str, Any]]:
    """The kinds of each replaceable part of the worlds and the built-in learners."""
    owners = {env: world_class(env) for env in WORLDS} | dict(built_in_learners())
    found: dict[Catalog, str] = {}
    for owner, kind in owners.items():
        for declared in getattr(kind, "options", {}).values():
            if isinstance(declared.read, Catalog):
                found.setdefault(declared.read, f"{declared.read.what} ({owner})")
    return {what: catalog.kinds for catalog, what in found.items()}


def signature(name: str, kind: object) -> str:
    return format_call(name, {key: default_of(declared) for key, declared in getattr(kind, "options", {}).items()})


def default_of(declared: Option) -> str:
    return "..." if declared.default is ... else as_text(declared.default)


def summary_of(kind: object) -> str:
    return (inspect.getdoc(kind) or "").partition("\n")[0]


def _learner_row(name: str) -> tuple[str, str]:
    try:
        kind = load_registered(name)
    except InputError:
        raise
    except Exception as error:  # Someone's broken plug-in should not hide the rest.
        return name, f"cannot be loaded: {error!r}"
    return signature(name, kind), summary_of(kind)
