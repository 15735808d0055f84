"""The coordination game on a growing network. A change in its dynamics gets a new version suffix."""

from typing import Any

from gcl_env.coordination.env import CoordinationEnv
from gcl_env.coordination.societies import Societies
from gcl_env.coordination.world import Coordination
from gcl_env.views.pettingzoo import TurnByTurn


def parallel_env(**options: Any) -> CoordinationEnv:
    """The PettingZoo ParallelEnv."""
    return CoordinationEnv(**options)


def env(**options: Any) -> TurnByTurn:
    """The PettingZoo AEC env."""
    return TurnByTurn(parallel_env(**options))


def array_env(**options: Any) -> Societies:
    """The array API, which steps many societies at once."""
    return Societies(Coordination(**options))
