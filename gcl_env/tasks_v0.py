"""The tasks of the scored suites as envs for trainers. The mean of a task's reward is its measure."""

from typing import Any

from gcl_env import coordination_v0
from gcl_env.adapters.turns import TurnByTurn
from gcl_env.core.errors import unknown
from gcl_env.core.kernels.arrays import Floats
from gcl_env.experiments.benchmark.arena import CONSENSUS, Arena
from gcl_env.experiments.benchmark.names import LEARNING_NAME
from gcl_env.experiments.benchmark.suite import SUITES
from gcl_env.worlds.coordination.model.society import Society


def worlds(task: str, suite: str = LEARNING_NAME) -> list[dict[str, Any]]:
    """The options of each of a task's arenas, as `worlds=` of `vector_env`, `sb3_env` and `torchrl_env` takes them."""
    return [_env_options(arena) for arena in _arenas(task, suite).values()]


def parallel_env(task: str, suite: str = LEARNING_NAME, arena: str | None = None, **options: Any) -> Any:
    """The PettingZoo ParallelEnv of one of a task's arenas, the first by default. It lists only your own agents."""
    arenas = _arenas(task, suite)
    if arena is not None and arena not in arenas:
        raise unknown(f"arena of {task}", arena, arenas)
    chosen = arenas[next(iter(arenas)) if arena is None else arena]
    return coordination_v0.parallel_env(**_env_options(chosen) | options)


def env(task: str, suite: str = LEARNING_NAME, arena: str | None = None, **options: Any) -> Any:
    """The same as a PettingZoo AEC env."""
    return TurnByTurn(parallel_env(task, suite, arena, **options))


def payoff_per_game(society: Society) -> Floats:
    """Each agent's payoff over the mean number of games that the learner's agents played."""
    is_own = society.group == 0
    return society.reward * is_own.sum() / max(society.link_played[is_own[society.owner]].sum(), 1)


def _arenas(task: str, suite: str) -> dict[str, Arena]:
    if suite not in SUITES:
        raise unknown("scored suite", suite, SUITES)
    if task not in SUITES[suite].tasks:
        raise unknown("task", task, SUITES[suite].tasks)
    return SUITES[suite].tasks[task]


def _env_options(arena: Arena) -> dict[str, Any]:
    reward = "consensus" if arena.measure == CONSENSUS else payoff_per_game
    others = {"others": arena.society_text("follower")} if arena.others else {}  # You take the follower's place.
    return {**arena.options, "reward": reward, **others}
