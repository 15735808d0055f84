"""The tasks of the scored suites as envs for trainers."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gcl_env import coordination_v0
from gcl_env.adapters.turns import TurnByTurn
from gcl_env.adapters.vector import SlotVectorEnv
from gcl_env.core.errors import InputError, unknown
from gcl_env.core.kernels.arrays import Floats
from gcl_env.experiments.benchmark.arena import CONSENSUS, Arena
from gcl_env.experiments.benchmark.suite import SUITES, Suite
from gcl_env.worlds.coordination.envs.parallel import CoordinationEnv
from gcl_env.worlds.coordination.model.society import Society

if TYPE_CHECKING:
    from gcl_env.adapters.sb3 import SlotVecEnv
    from gcl_env.adapters.torchrl import BatchEnv


def vector_env(suite: str = "learning-v1", **options: Any) -> SlotVectorEnv:
    """All tasks as one env, in which each society draws an arena at each reset. Its mean reward is its score."""
    return coordination_v0.vector_env(worlds=_all_worlds(suite), **options)


def sb3_env(suite: str = "learning-v1", **options: Any) -> "SlotVecEnv":
    """The same for Stable-Baselines3."""
    return coordination_v0.sb3_env(worlds=_all_worlds(suite), **options)


def torchrl_env(suite: str = "learning-v1", **options: Any) -> "BatchEnv":
    """The same for TorchRL."""
    return coordination_v0.torchrl_env(worlds=_all_worlds(suite), **options)


def worlds(task: str, suite: str = "learning-v0") -> list[dict[str, Any]]:
    """The options of each of a task's arenas, as `worlds=` of the batched envs takes them."""
    return [_env_options(arena, _suite(suite)) for arena in _arenas(task, suite).values()]


def parallel_env(task: str, suite: str = "learning-v0", arena: str | None = None, **options: Any) -> CoordinationEnv:
    """The PettingZoo ParallelEnv of one of a task's arenas, the first by default. It lists only your own agents."""
    arenas = _arenas(task, suite)
    if arena is not None and arena not in arenas:
        raise unknown(f"arena of {task}", arena, arenas)
    chosen = arenas[next(iter(arenas)) if arena is None else arena]
    return coordination_v0.parallel_env(**_env_options(chosen, _suite(suite)) | options)


def env(task: str, suite: str = "learning-v0", arena: str | None = None, **options: Any) -> TurnByTurn:
    """The same as a PettingZoo AEC env."""
    return TurnByTurn(parallel_env(task, suite, arena, **options))


def payoff_per_game(society: Society) -> Floats:
    """Each agent's payoff over the mean number of games that the learner's agents played."""
    is_own = society.group == 0
    return society.reward * is_own.sum() / max(society.link_played[is_own[society.owner]].sum(), 1)


def part_in_consensus(society: Society) -> Floats:
    """1 for playing the most played action, shifted so that the mean over the learner's agents is the consensus."""
    counts = np.bincount(society.played)
    agrees = society.played == counts.argmax()
    return agrees - agrees[society.group == 0].mean() + counts.max() / society.n_agents


def _score(society: Society, arena: Arena) -> Floats:
    return arena.scores((part_in_consensus if arena.measure == CONSENSUS else payoff_per_game)(society))


def _all_worlds(name: str) -> list[dict[str, Any]]:
    if (suite := _suite(name)).successor:
        raise InputError(f"the tasks of {name} differ in width, so they make no single env: use {suite.successor}")
    return [_env_options(arena, suite) for arena in suite.arenas.values()]


def _suite(name: str) -> Suite:
    if name not in SUITES:
        raise unknown("scored suite", name, SUITES)
    return SUITES[name]


def _arenas(task: str, suite: str) -> dict[str, Arena]:
    if task not in (tasks := _suite(suite).tasks):
        if (successor := SUITES[suite].successor) and task in SUITES[successor].tasks:
            raise InputError(f"{suite} has no task {task!r}, but its successor does: give suite={successor!r}")
        raise unknown(f"task of {suite}", task, tasks)
    return tasks[task]


def _env_options(arena: Arena, suite: Suite) -> dict[str, Any]:
    """In version 0 the mean reward is the task's measure, and later it is the score."""
    reward: Any = partial(_score, arena=arena)
    if suite.successor:
        reward = "consensus" if arena.measure == CONSENSUS else payoff_per_game
    others = {"others": arena.society_text("follower")} if arena.others else {}  # You take the follower's place.
    return {**arena.options, "reward": reward, **others}
