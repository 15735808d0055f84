"""Environments for studying how conventions emerge among learning agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gcl_env.registration import register_envs

if TYPE_CHECKING:
    from gcl_env.coordination.mixing import Mixed as Mixed
    from gcl_env.learning.checking import check_learner as check_learner
    from gcl_env.learning.loading import make_learner as make_learner
    from gcl_env.pictures.replay import watch as watch
    from gcl_env.running import run as run
    from gcl_env.studies.entry import compare as compare
    from gcl_env.studies.entry import load as load
    from gcl_env.studies.entry import study as study
    from gcl_env.trials.training import train as train

__version__ = "0.1.0"

# Loaded on first use, so that importing the package does not wait for Numba.
_HOMES = {
    "Mixed": "gcl_env.coordination.mixing",
    "check_learner": "gcl_env.learning.checking",
    "compare": "gcl_env.studies.entry",
    "load": "gcl_env.studies.entry",
    "make_learner": "gcl_env.learning.loading",
    "run": "gcl_env.running",
    "study": "gcl_env.studies.entry",
    "train": "gcl_env.trials.training",
    "watch": "gcl_env.pictures.replay",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gcl_env' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})


register_envs()
