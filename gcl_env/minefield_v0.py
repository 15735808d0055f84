"""Minefield navigation. A change in its dynamics gets a new version suffix."""

from typing import TYPE_CHECKING, Unpack

from gymnasium.vector import AutoresetMode

from gcl_env.adapters.arrays import ArrayEnv
from gcl_env.adapters.options import EnvOptions, takes_options
from gcl_env.adapters.slots import BatchOptions
from gcl_env.adapters.turns import TurnByTurn
from gcl_env.adapters.vector import SlotVectorEnv
from gcl_env.worlds.minefield.envs import overview
from gcl_env.worlds.minefield.envs.batch import MinefieldBatch
from gcl_env.worlds.minefield.envs.keywords import BatchKeywords, EnvKeywords, WorldKeywords
from gcl_env.worlds.minefield.envs.one_field import MinefieldEnv, SingleAgentMinefield
from gcl_env.worlds.minefield.world import Minefield

if TYPE_CHECKING:
    from gcl_env.adapters.sb3 import SlotVecEnv
    from gcl_env.adapters.torchrl import BatchEnv


@takes_options(Minefield, EnvOptions)
def parallel_env(**options: Unpack[EnvKeywords]) -> MinefieldEnv:
    """The PettingZoo ParallelEnv."""
    return MinefieldEnv(**options)


@takes_options(Minefield, EnvOptions)
def env(**options: Unpack[EnvKeywords]) -> TurnByTurn:
    """The PettingZoo AEC env."""
    return TurnByTurn(parallel_env(**options))


@takes_options(Minefield)
def array_env(**options: Unpack[WorldKeywords]) -> ArrayEnv:
    """The array API, which steps many fields at once."""
    return ArrayEnv(Minefield(**options).engine(), overview.states)


single_agent_env = SingleAgentMinefield
"""The Gymnasium env. It is the class itself, from which `gymnasium.make` reads the render modes."""


@takes_options(Minefield, BatchOptions, EnvOptions)
def vector_env(autoreset_mode: AutoresetMode | str = "NextStep", **options: Unpack[BatchKeywords]) -> SlotVectorEnv:
    """The Gymnasium VectorEnv, with one slot for each agent of each field.

    Each field ends and restarts at its own pace, and a `reset_mask` may mark any whole fields. The last step's info has
    `success`, the share of the field's agents that reached the target.
    """
    return SlotVectorEnv(MinefieldBatch, autoreset_mode, **options)


@takes_options(Minefield, BatchOptions, EnvOptions)
def sb3_env(**options: Unpack[BatchKeywords]) -> "SlotVecEnv":
    """The VecEnv for Stable-Baselines3, with one slot for each agent of each field. It needs the `sb3` extra.

    With over 100 fields, raise `stats_window_size`, or the first logs show mostly the fields that time out together.
    """
    from gcl_env.adapters.sb3 import SlotVecEnv

    return SlotVecEnv(MinefieldBatch, **options)


@takes_options(Minefield, BatchOptions, EnvOptions)
def torchrl_env(with_state: bool = False, **options: Unpack[BatchKeywords]) -> "BatchEnv":
    """The TorchRL env, whose batch is the fields. `with_state` adds their `state`. It needs the `torchrl` extra."""
    from gcl_env.adapters.torchrl import BatchEnv

    return BatchEnv(MinefieldBatch(False, **options), with_state)
