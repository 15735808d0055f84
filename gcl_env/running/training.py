"""Playing a learner on an env object, and keeping what it has learned."""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.adapters.outside_envs import OutsideRun, TurnBasedPlay, play_of
from gcl_env.config.errors import InputError
from gcl_env.config.options import Configured, option
from gcl_env.isolation.isolated import unwrapped
from gcl_env.kernels.arrays import Floats
from gcl_env.learning.forms import Frozen, PerAgent
from gcl_env.learning.loading import learner_source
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
    """Play one run on a Gymnasium or PettingZoo env whose agents all have the same Box and Discrete spaces."""
    length, played = Length(episodes=episodes, seed=seed), play_of(env)
    run = OutsideRun(played, length.episodes, length.seed)
    trained = learner_source(learner, run.spec.env).build()
    if isinstance(unwrapped(trained), PerAgent) and isinstance(played, TurnBasedPlay):
        raise InputError("a turn-based env needs a learner for a population, as a move's outcome comes turns later")
    play(run, trained, [length.seed])
    # An adapter needs its isolation to go on. A learner for a population comes back as the user's own object.
    is_adapted = isinstance(unwrapped(trained), PerAgent | Frozen)
    return Training(trained if is_adapted else unwrapped(trained), np.array(run.returns), run.names)
