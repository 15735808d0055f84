"""Playing a learner on an env object, and keeping what it has learned."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gcl_env.adapters.outside_envs import OutsideRun, TurnBasedPlay, own_world_env, play_of
from gcl_env.config.errors import InputError
from gcl_env.config.options import Configured, option
from gcl_env.isolation.isolated import unwrapped
from gcl_env.kernels.arrays import Floats
from gcl_env.learning.forms import PerAgent
from gcl_env.learning.loading import as_handed_back, learner_source
from gcl_env.learning.loop import play


class Length(Configured):
    episodes: int = option(..., "number of episodes", ge=1, le=100_000_000)
    seed: int = option(0, "the seed of the env's first reset, and of the learner", ge=0)


class Training(NamedTuple):
    learner: Any
    """The trained learner. The one that was handed in is left as it was."""
    returns: Floats
    """For each episode, the sum of rewards, as a mean over its agents."""
    agents: list[Any]
    """The env's name for the agent in each row of the learner's view."""


def train(learner: Any, env: Any, episodes: int, seed: int = 0) -> Training:
    """Play one run on a Gymnasium or PettingZoo env whose agents all have the same Box and Discrete spaces.

    On a world whose episode is a whole run, such as the coordination world, the learner gets that world's own view
    and is reset for each episode, unless it lists "outside" in its `envs`.
    """
    length, source = Length(episodes=episodes, seed=seed), learner_source(learner)
    own = own_world_env(env)
    if own is not None and "outside" not in (source.envs or ()):
        trained = learner_source(source, own.core.spec.env).build()
        returns, names = _play_episodes(own, trained, length)
    else:
        run = OutsideRun(played := play_of(env), length.episodes, length.seed)
        trained = learner_source(source, run.spec.env).build()
        if isinstance(unwrapped(trained), PerAgent) and isinstance(played, TurnBasedPlay):
            raise InputError("a turn-based env needs a learner for a population, as a move's outcome comes turns later")
        play(run, trained, [length.seed])
        returns, names = run.returns, run.names
    return Training(as_handed_back(trained), np.array(returns), names)


def _play_episodes(env: Any, learner: Any, length: Length) -> tuple[list[float], list[Any]]:
    """The returns, and the names of those who are alive at the end."""
    reward = getattr(env.env_options, "reward", "sum")
    if reward not in ("sum", "mean") or getattr(env.env_options, "others", None) is not None:
        raise InputError(
            "a learner with the world's own view plays every agent and learns from the game's payoffs, so it cannot "
            'use the env\'s others or its reward. Leave those out, or give the learner envs = ("outside",)'
        )
    engine, returns, earnings = env.core, [], _Earnings(reward == "mean")
    for episode in range(length.episodes):
        env.reset(seed=None if episode else length.seed)
        earnings.total, earnings.agents, observers = 0.0, 0, engine.observers
        engine.observers = [*observers, earnings]
        try:
            play(engine, learner, engine.seeds)
        finally:
            engine.observers, env.agents = observers, []
        returns.append(earnings.total / earnings.agents)
    return returns, [engine.view.name_of(row) for row in range(engine.view.n_agents)]


@dataclass
class _Earnings:
    """An observer that adds up all rewards, those of agents who have since died included."""

    per_game: bool
    total: float = 0.0
    agents: int = 0

    def __call__(self, engine: Any) -> None:
        played = engine.played
        self.total += float((played.reward / np.maximum(played.games_played * self.per_game, 1)).sum())
        self.agents = max(self.agents, int(played.number.max()) + 1)
