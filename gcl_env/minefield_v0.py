"""Minefield navigation. A change in its dynamics gets a new version suffix."""

from typing import TYPE_CHECKING, Any

from gymnasium.vector import AutoresetMode

from gcl_env.adapters.turns import TurnByTurn
from gcl_env.adapters.vector import SlotVectorEnv
from gcl_env.minefield.engine import MinefieldEngine
from gcl_env.minefield.envs.batch import MinefieldBatch
from gcl_env.minefield.envs.parallel import MinefieldEnv
from gcl_env.minefield.envs.single_agent import SingleAgentMinefield
from gcl_env.minefield.world import Minefield

if TYPE_CHECKING:
    from gcl_env.adapters.sb3 import SlotVecEnv
    from gcl_env.adapters.torchrl import BatchEnv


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


def vector_env(autoreset_mode: AutoresetMode | str = "NextStep", **options: Any) -> SlotVectorEnv:
    """The Gymnasium VectorEnv, with one slot for each agent of each field."""
    return SlotVectorEnv(MinefieldBatch, autoreset_mode, **options)


def sb3_env(**options: Any) -> "SlotVecEnv":
    """The VecEnv for Stable-Baselines3, with one slot for each agent of each field. It needs the `sb3` extra."""
    from gcl_env.adapters.sb3 import SlotVecEnv

    return SlotVecEnv(MinefieldBatch, **options)


def torchrl_env(with_state: bool = False, **options: Any) -> "BatchEnv":
    """The TorchRL env, whose batch is the fields. `with_state` adds their `state`. It needs the `torchrl` extra."""
    from gcl_env.adapters.torchrl import BatchEnv

    return BatchEnv(MinefieldBatch(False, **options), with_state)
