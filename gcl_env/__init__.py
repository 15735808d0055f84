"""Environments for studying how conventions emerge among learning agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gcl_env.learning.loading import make_learner as make_learner
    from gcl_env.running import run as run

__version__ = "0.1.0"

# Loaded on first use, so that importing the package does not wait for Numba.
_HOMES = {
    "make_learner": "gcl_env.learning.loading",
    "run": "gcl_env.running",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gcl_env' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
