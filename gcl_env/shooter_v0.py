"""The first-person shooter, which needs the extra `shooter`. A change in its dynamics gets a new version suffix.

Each game is a process with a temporary folder. Both are removed after a run's last trial, on `close()`, and when Python
exits. If Python is killed, the folder stays, and the game ends only where the program `setpriv` is installed.
"""

from gcl_env.adapters.options import EnvOptions, takes_options
from gcl_env.adapters.turns import TurnByTurn
from gcl_env.worlds.shooter.engine import ShooterEngine
from gcl_env.worlds.shooter.envs import ShooterEnv, SingleAgentShooter
from gcl_env.worlds.shooter.world import Shooter

single_agent_env = SingleAgentShooter
"""The Gymnasium env."""


@takes_options(Shooter, EnvOptions)
def parallel_env(**options: object) -> ShooterEnv:
    """The PettingZoo ParallelEnv."""
    return ShooterEnv(**options)


@takes_options(Shooter, EnvOptions)
def env(**options: object) -> TurnByTurn:
    """The PettingZoo AEC env."""
    return TurnByTurn(ShooterEnv(**options))


@takes_options(Shooter)
def array_env(**options: object) -> ShooterEngine:
    """The array API."""
    return ShooterEngine(Shooter(**options))
