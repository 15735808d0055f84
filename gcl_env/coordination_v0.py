"""The coordination game on a growing network. A change in its dynamics gets a new version suffix."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

from gymnasium.vector import AutoresetMode

from gcl_env.adapters.arrays import ArrayEnv
from gcl_env.adapters.options import takes_options
from gcl_env.adapters.slots import BatchOptions
from gcl_env.adapters.turns import TurnByTurn
from gcl_env.adapters.vector import SlotVectorEnv
from gcl_env.worlds.coordination.engine import CoordinationEngine
from gcl_env.worlds.coordination.envs import overview
from gcl_env.worlds.coordination.envs.batch import CoordinationBatch
from gcl_env.worlds.coordination.envs.controlled_agents import CoordinationEnvOptions
from gcl_env.worlds.coordination.envs.keywords import BatchKeywords, EnvKeywords, WorldKeywords
from gcl_env.worlds.coordination.envs.parallel import CoordinationEnv
from gcl_env.worlds.coordination.envs.single_agent import SingleAgentEnv
from gcl_env.worlds.coordination.world import Coordination

if TYPE_CHECKING:
    from gcl_env.adapters.rllib import GrowingMultiAgentEnv
    from gcl_env.adapters.sb3 import SlotVecEnv
    from gcl_env.adapters.torchrl import BatchEnv


@takes_options(Coordination, CoordinationEnvOptions)
def parallel_env(**options: Unpack[EnvKeywords]) -> CoordinationEnv:
    """The PettingZoo ParallelEnv."""
    return CoordinationEnv(**options)


@takes_options(Coordination, CoordinationEnvOptions)
def env(**options: Unpack[EnvKeywords]) -> TurnByTurn:
    """The PettingZoo AEC env."""
    return TurnByTurn(parallel_env(**options))


@takes_options(Coordination)
def array_env(**options: Unpack[WorldKeywords]) -> ArrayEnv:
    """The array API, which steps many societies at once."""
    Coordination.refuse_run_options({**options})
    return ArrayEnv(CoordinationEngine(Coordination(**options)), overview.states)


single_agent_env = SingleAgentEnv
"""The Gymnasium env in which you play one agent. `gymnasium.make` finds the render modes only on a class."""


@takes_options(Coordination, BatchOptions, CoordinationEnvOptions, without="roster")
def vector_env(autoreset_mode: AutoresetMode | str = "NextStep", **options: Unpack[BatchKeywords]) -> SlotVectorEnv:
    """The Gymnasium VectorEnv, with one slot for each agent of each society.

    `reset(seed=s)` gives the first society the seed s. The others, and those of later episodes, take theirs in turn
    from `numpy.random.default_rng(s).integers(10**15)`. A society that has died out stays empty until all have ended.

    With "SameStep", a newborn may take a slot in the step that reports its last agent's death, and `info["final_obs"]`
    and `info["final_info"]` hold an episode's end. In the other modes a slot stays inactive for a step between two
    agents, so there are more slots than `max_agents`.

    `render` shows the first society for every slot, so give `RecordVideo` the argument `record_first_only=True`.
    """
    return SlotVectorEnv(CoordinationBatch, autoreset_mode, **options)


@takes_options(Coordination, BatchOptions, CoordinationEnvOptions, without="roster")
def sb3_env(**options: Unpack[BatchKeywords]) -> "SlotVecEnv":
    """The VecEnv for Stable-Baselines3, with one slot for each agent of each society. It needs the `sb3` extra.

    When a life ends, `info["life"]` has its return and length. `info["episode"]` reports it only after its society has
    ended, in random order, so that SB3's means cover all agents. Slots are shuffled: slot i of `vector_env` is
    `env.slots[i]` here. `VecMonitor` writes an empty row for each wait before a birth, so read its file with
    `dropna()`.
    """
    from gcl_env.adapters.sb3 import SlotVecEnv

    return SlotVecEnv(CoordinationBatch, **options)


@takes_options(Coordination, BatchOptions, CoordinationEnvOptions, without="roster")
def torchrl_env(with_state: bool = False, **options: Unpack[BatchKeywords]) -> "BatchEnv":
    """The TorchRL env, whose batch is the societies. `with_state` adds their `state`. It needs the `torchrl` extra."""
    from gcl_env.adapters.torchrl import BatchEnv

    return BatchEnv(CoordinationBatch(False, **options), with_state)


@takes_options(Coordination, CoordinationEnvOptions)
def rllib_env(config: Mapping[str, Any] | None = None, **options: Unpack[EnvKeywords]) -> "GrowingMultiAgentEnv":
    """The MultiAgentEnv for RLlib, which passes the options as `config`. It needs the `rllib` extra."""
    from gcl_env.adapters.rllib import GrowingMultiAgentEnv

    return GrowingMultiAgentEnv(CoordinationEnv(**{**(config or {}), **options}))
