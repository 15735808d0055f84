"""Environments for studying how conventions emerge among learning agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gcl_env.core.version import VERSION
from gcl_env.registration import register

if TYPE_CHECKING:
    from gcl_env.agents.checks import check_learner as check_learner
    from gcl_env.agents.compiler.sources import compiled as compiled
    from gcl_env.agents.declared import per_action as per_action
    from gcl_env.agents.declared import per_link as per_link
    from gcl_env.agents.declared import per_society as per_society
    from gcl_env.agents.loading import make_learner as make_learner
    from gcl_env.agents.policies.policy import Policy as Policy
    from gcl_env.core.errors import CannotPlay as CannotPlay
    from gcl_env.core.memory import AgentMemory as AgentMemory
    from gcl_env.core.memory import LinkMemory as LinkMemory
    from gcl_env.experiments.evolve.api import evolve as evolve
    from gcl_env.experiments.run import run as run
    from gcl_env.experiments.study.api import compare as compare
    from gcl_env.experiments.study.api import load as load
    from gcl_env.experiments.study.api import study as study
    from gcl_env.experiments.train import train as train
    from gcl_env.experiments.watch import watch as watch
    from gcl_env.worlds.coordination.mixed import Mixed as Mixed
    from gcl_env.worlds.coordination.model.traits import Trait as Trait

__version__ = VERSION

# Loaded on first use, so that importing the package does not wait for Numba.
_HOMES = {
    "AgentMemory": "gcl_env.core.memory",
    "CannotPlay": "gcl_env.core.errors",
    "LinkMemory": "gcl_env.core.memory",
    "Mixed": "gcl_env.worlds.coordination.mixed",
    "Policy": "gcl_env.agents.policies.policy",
    "Trait": "gcl_env.worlds.coordination.model.traits",
    "check_learner": "gcl_env.agents.checks",
    "compare": "gcl_env.experiments.study.api",
    "compiled": "gcl_env.agents.compiler.sources",
    "evolve": "gcl_env.experiments.evolve.api",
    "load": "gcl_env.experiments.study.api",
    "make_learner": "gcl_env.agents.loading",
    "per_action": "gcl_env.agents.declared",
    "per_link": "gcl_env.agents.declared",
    "per_society": "gcl_env.agents.declared",
    "run": "gcl_env.experiments.run",
    "study": "gcl_env.experiments.study.api",
    "train": "gcl_env.experiments.train",
    "watch": "gcl_env.experiments.watch",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gcl_env' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})


register()
