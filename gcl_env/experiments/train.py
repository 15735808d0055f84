"""Playing a learner on an env object, and keeping what it has learned."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from gcl_env.adapters.outside_envs import OutsideRun, TurnBasedDriver, driver_of, own_world_env
from gcl_env.adapters.pettingzoo import WorldEnv
from gcl_env.agents.loading import as_handed_back, learner_source
from gcl_env.agents.loop import play, play_on, prepare, seeding
from gcl_env.agents.protocol import Learner
from gcl_env.agents.replay_check import ENOUGH_ACTIONS, FirstSteps, came_out_differently, code_to_check
from gcl_env.agents.sharing import unchanged
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.options import Configured, option


class TrainingOptions(Configured):
    episodes: int = option(..., "number of episodes", ge=1, le=100_000_000)
    seed: int = option(0, "the seed of the env's first reset, and of the learner", ge=0)


class Training(NamedTuple):
    learner: Any
    """The trained learner. The one that was handed in is left as it was."""
    returns: Floats
    """For each episode, the sum of rewards, as a mean over its agents."""
    agents: Sequence[Hashable]
    """The env's name for the agent in each row of the learner's view."""


def train(learner: object, env: object, episodes: int, seed: int = 0) -> Training:
    """Play one run on a Gymnasium or PettingZoo env whose agents all have the same Box and Discrete spaces.

    On the coordination env, each episode is a new society, whose founders keep their private labels. With a class for
    one agent they also keep their memory. A learner for a population is reset for each episode, unless it lists
    "outside" in its `envs`, and so sees the env as any other. Links are new in each episode, so `link.id` counts from 0
    again and `per_link` memory is cleared.
    """
    options, source = TrainingOptions(episodes=episodes, seed=seed), learner_source(learner)
    own, start = own_world_env(env), FirstSteps()
    code = code_to_check(source, *((own.world, own.env_options) if own else ()))
    has_own_view = own is not None and "outside" not in (source.envs or ())
    with unchanged(code), _keeping_labels(env, options.seed):
        if own and has_own_view:
            trained = source.playing(own.core.spec.env).build()
            returns, names = _play_episodes(own, trained, options, start, source.is_per_agent)
        else:
            run = OutsideRun(driver := driver_of(env), options.episodes, options.seed)
            trained = source.playing(run.spec.env).build()
            if source.is_per_agent and isinstance(driver, TurnBasedDriver):
                raise InputError("a turn-based env needs a learner for a population, as a move's outcome comes later")
            start.follow(run)
            run.observers.append(transcript := _Transcript(run))
            play(run, trained, [options.seed])
            returns, names = run.returns, run.names
    if code and own:
        repeats = _repeats_on_a_new_env(own, source.build(), options, start, has_own_view)
    else:  # Nobody else's env is reset for a check, nor trusted to repeat itself.
        repeats = not code or transcript.is_repeated_by(source.build(), options.seed)
    if not repeats:
        raise came_out_differently(code, options.seed)
    return Training(as_handed_back(trained), np.array(returns), names)


def _repeats_on_a_new_env(
    env: WorldEnv, learner: Learner, options: TrainingOptions, start: FirstSteps, has_own_view: bool
) -> bool:
    """On a new env with the same options, so that the user's stays as training left it."""
    of_world = {name: getattr(env.world, name) for name in env.world.given}
    other = type(env)(**of_world | env.env_options.settings() | {"render_mode": None})
    other.max_cycles = env.max_cycles
    with _keeping_labels(other, options.seed):
        other.reset(seed=options.seed)
        engine = other.core if has_own_view else OutsideRun(driver_of(other), options.episodes, options.seed)
        return start.is_repeated_by(engine, learner, options.seed)


@contextmanager
def _keeping_labels(env: Any, seed: int) -> Iterator[None]:
    """Those of the first episode, unless the env has a `label_seed` of its own."""
    engine: Any = getattr(getattr(env, "unwrapped", None), "core", None)
    if getattr(engine, "label_seed", 0) is not None:
        yield
        return
    engine.label_seed = seed
    try:
        yield
    finally:
        engine.label_seed = None


def _play_episodes(
    env: WorldEnv, learner: Learner, options: TrainingOptions, start: FirstSteps, remembers: bool
) -> tuple[list[float], Sequence[Hashable]]:
    """The returns, and the names of those who are alive at the end."""
    reward = getattr(env.env_options, "reward", "sum")
    if reward not in ("sum", "mean") or getattr(env.env_options, "others", None) is not None:
        raise InputError(
            "a learner with the world's own view plays every agent and learns from the game's payoffs, so it cannot "
            'use the env\'s others or its reward. Leave those out, or give the learner envs = ("outside",)'
        )
    engine, returns, rewards = env.core, [], _RewardSum(reward == "mean")
    for episode in range(options.episodes):
        env.reset(seed=None if episode else options.seed)
        rewards.total, rewards.agents, observers = 0.0, 0, engine.observers
        engine.observers = [*observers, rewards]
        if episode == 0:
            start.follow(engine)
        try:
            if episode == 0 or not remembers:
                prepare(engine, learner, engine.seeds)
            play_on(engine, learner)
        finally:
            engine.observers, env.agents = observers, []
        returns.append(rewards.total / rewards.agents)
    return returns, [engine.view.name_of(row) for row in range(engine.view.n_agents)]


class _Transcript:
    """An observer that keeps the first views and actions, so that a fresh learner can be shown the same."""

    def __init__(self, run: OutsideRun) -> None:
        self.views, self.actions = [run.view], list[list[int]]()

    def __call__(self, run: OutsideRun) -> None:
        if len(self.actions) * run.view.n_agents < ENOUGH_ACTIONS:
            self.views.append(run.view)
            self.actions.append([*run.chosen.values()])

    def is_repeated_by(self, learner: Learner, seed: int) -> bool:
        learner.reset(self.views[0].spec, [seed])
        with seeding(learner):
            for before, actions, after in zip(self.views, self.actions, self.views[1:], strict=False):
                again = [int(action) for action in compress(learner.act(before), before.acts)]
                if again and again != actions:
                    return False
                learner.learn(after)
        return True


@dataclass
class _RewardSum:
    """An observer that adds up all rewards, those of agents who have since died included."""

    per_game: bool
    total: float = 0.0
    agents: int = 0

    def __call__(self, engine: Any) -> None:
        played = engine.played
        self.total += float((played.reward / np.maximum(played.games_played * self.per_game, 1)).sum())
        self.agents = max(self.agents, int(played.number.max()) + 1)
