"""Environments for studying how conventions emerge among learning agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gcl_env.config.version import VERSION
from gcl_env.core.registration import register_envs
from gcl_env.suites.names import register_tasks

if TYPE_CHECKING:
    from gcl_env.coordination.mixed import Mixed as Mixed
    from gcl_env.core.memory import AgentMemory as AgentMemory
    from gcl_env.core.memory import LinkMemory as LinkMemory
    from gcl_env.evolving.api import evolve as evolve
    from gcl_env.learning.compiling.sources import compiled as compiled
    from gcl_env.learning.declared import per_action as per_action
    from gcl_env.learning.declared import per_link as per_link
    from gcl_env.learning.declared import per_society as per_society
    from gcl_env.learning.loading import make_learner as make_learner
    from gcl_env.learning.policies.policy import Policy as Policy
    from gcl_env.running.checking import check_learner as check_learner
    from gcl_env.running.runs import run as run
    from gcl_env.running.training import train as train
    from gcl_env.running.watching import watch as watch
    from gcl_env.studies.api import compare as compare
    from gcl_env.studies.api import load as load
    from gcl_env.studies.api import study as study

__version__ = VERSION

# Loaded on first use, so that importing the package does not wait for Numba.
_HOMES = {
    "AgentMemory": "gcl_env.core.memory",
    "LinkMemory": "gcl_env.core.memory",
    "Mixed": "gcl_env.coordination.mixed",
    "Policy": "gcl_env.learning.policies.policy",
    "check_learner": "gcl_env.running.checking",
    "compare": "gcl_env.studies.api",
    "compiled": "gcl_env.learning.compiling.sources",
    "evolve": "gcl_env.evolving.api",
    "load": "gcl_env.studies.api",
    "make_learner": "gcl_env.learning.loading",
    "per_action": "gcl_env.learning.declared",
    "per_link": "gcl_env.learning.declared",
    "per_society": "gcl_env.learning.declared",
    "run": "gcl_env.running.runs",
    "study": "gcl_env.studies.api",
    "train": "gcl_env.running.training",
    "watch": "gcl_env.running.watching",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gcl_env' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})


register_envs()
register_tasks()
