"""The coordination game on a growing network. A change in its dynamics gets a new version suffix."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from gymnasium.vector import AutoresetMode

from gcl_env.adapters.turns import TurnByTurn
from gcl_env.adapters.vector import SlotVectorEnv
from gcl_env.coordination.engine import CoordinationEngine
from gcl_env.coordination.envs.batch import CoordinationBatch
from gcl_env.coordination.envs.parallel import CoordinationEnv
from gcl_env.coordination.envs.single_agent import SingleAgentEnv
from gcl_env.coordination.world import Coordination

if TYPE_CHECKING:
    from gcl_env.adapters.rllib import GrowingMultiAgentEnv
    from gcl_env.adapters.sb3 import SlotVecEnv
    from gcl_env.adapters.torchrl import BatchEnv


def parallel_env(**options: Any) -> CoordinationEnv:
    """The PettingZoo ParallelEnv."""
    return CoordinationEnv(**options)


def env(**options: Any) -> TurnByTurn:
    """The PettingZoo AEC env."""
    return TurnByTurn(parallel_env(**options))


def array_env(**options: Any) -> CoordinationEngine:
    """The array API, which steps many societies at once."""
    Coordination.refuse_run_options(options)
    return CoordinationEngine(Coordination(**options))


single_agent_env = SingleAgentEnv
"""The Gymnasium env in which you play one agent. `gymnasium.make` finds the render modes only on a class."""


def vector_env(autoreset_mode: AutoresetMode | str = "NextStep", **options: Any) -> SlotVectorEnv:
    """The Gymnasium VectorEnv, with one slot for each agent of each society."""
    return SlotVectorEnv(CoordinationBatch, autoreset_mode, **options)


def sb3_env(**options: Any) -> "SlotVecEnv":
    """The VecEnv for Stable-Baselines3, with one slot for each agent of each society. It needs the `sb3` extra."""
    from gcl_env.adapters.sb3 import SlotVecEnv

    return SlotVecEnv(CoordinationBatch, **options)


def torchrl_env(with_state: bool = False, **options: Any) -> "BatchEnv":
    """The TorchRL env, whose batch is the societies. `with_state` adds their `state`. It needs the `torchrl` extra."""
    from gcl_env.adapters.torchrl import BatchEnv

    return BatchEnv(CoordinationBatch(False, **options), with_state)


def rllib_env(config: Mapping[str, Any] | None = None, **options: Any) -> "GrowingMultiAgentEnv":
    """The MultiAgentEnv for RLlib, which passes the options as `config`. It needs the `rllib` extra."""
    from gcl_env.adapters.rllib import GrowingMultiAgentEnv

    return GrowingMultiAgentEnv(parallel_env(**{**(config or {}), **options}))
