"""The first-person shooter, which needs the extra `shooter`. A change in its dynamics gets a new version suffix."""

from typing import Any

from gcl_env.adapters.pettingzoo import TurnByTurn
from gcl_env.shooter.engine import ShooterEngine
from gcl_env.shooter.envs import ShooterEnv, SingleAgentShooter
from gcl_env.shooter.world import Shooter

parallel_env = ShooterEnv
"""The PettingZoo ParallelEnv."""
single_agent_env = SingleAgentShooter
"""The Gymnasium env."""


def env(**options: Any) -> TurnByTurn:
    """The PettingZoo AEC env."""
    return TurnByTurn(ShooterEnv(**options))


def array_env(**options: Any) -> ShooterEngine:
    """The array API."""
    return ShooterEngine(Shooter(**options))
