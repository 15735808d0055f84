"""Minefield navigation. A change in its dynamics gets a new version suffix."""

from typing import Any

from gcl_env.adapters.pettingzoo import TurnByTurn
from gcl_env.minefield.engine import MinefieldEngine
from gcl_env.minefield.envs.parallel import MinefieldEnv
from gcl_env.minefield.envs.single_agent import SingleAgentMinefield
from gcl_env.minefield.world import Minefield


def parallel_env(**options: Any) -> MinefieldEnv:
    """The PettingZoo ParallelEnv."""
    return MinefieldEnv(**options)


def env(**options: Any) -> TurnByTurn:
    """The PettingZoo AEC env."""
    return TurnByTurn(parallel_env(**options))


def array_env(**options: Any) -> MinefieldEngine:
    """The array API, which steps many fields at once."""
    return MinefieldEngine(Minefield(**options))


single_agent_env = SingleAgentMinefield
"""The Gymnasium env. It is the class itself, from which `gymnasium.make` reads the render modes."""
