"""Choosing among the legal actions of a trial, greedily or at random."""

from typing import Any, ClassVar

import numpy as np

from gcl_env.chance import Chance, below, fork, uniform
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Bools, Floats, Ints, Keys
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.options import option
from gcl_env.core.trial_view import Table, TrialView
from gcl_env.core.view import Spec, View
from learners.base import LearnerBase

EXPLORING, TIE, ADVICE, TEACHERS_TIE = range(4)
"""The draws that an agent may make in one step."""
EpsilonSchedule = tuple[float, float, float]
"""ε in the first trial, what it loses after each, and where it stops."""
NEVER_EXPLORING = 0.0, 0.0, 0.0


class ValueLearner(LearnerBase):
    """A learner of action values. It explores with a chance ε that falls after each trial."""

    envs: ClassVar[tuple[str, ...]] = ("minefield",)
    spec: Any

    epsilon: float = option(0.5, "chance of a uniform legal action in the first trial", ge=0, le=1)
    epsilon_decay: float = option(0.0005, "what that chance loses after each trial", ge=0, le=1)
    min_epsilon: float = option(0.005, "where it stops falling", ge=0, le=1)

    @property
    def schedule(self) -> EpsilonSchedule:
        return self.epsilon, self.epsilon_decay, min(self.min_epsilon, self.epsilon)

    def choose(self, values: Floats, view: TrialView) -> tuple[Ints, Bools]:
        """Each agent's action, and whether it is a greedy one in a learning trial."""
        return _choose_all(values, view.situation, view.action_mask, self.chance.run_keys, self.schedule)

    def check_view(self, view: View) -> None:
        """Make sure that tables sized at `reset` fit this view."""
        if view.spec is not self.spec and _sizes(view.spec) != _sizes(self.spec):
            raise InputError(f"{self.name} was reset for {_sizes(self.spec)}, but the view has {_sizes(view.spec)}")


def _sizes(spec: Spec) -> str:
    return f"{spec.n_actions} actions and observations of shape {spec.observation_space.shape}"


def greedy(values: Floats, view: TrialView, chance: Chance) -> Ints:
    """For each agent, the legal action with the highest of `values[agent, action]`. Ties are broken at random."""
    if values.shape != view.action_mask.shape:
        raise InputError(f"expected values of shape {view.action_mask.shape}, not {values.shape}")
    return _choose_all(values, view.situation, view.action_mask, chance.run_keys, NEVER_EXPLORING)[0]


@inlined
def key_of(run_keys: Keys, me: np.record, draw: int) -> np.uint64:
    """A key that depends on the run's seed, the agent and the moment alone, and so not on the batch."""
    if me.run >= len(run_keys):
        raise ValueError("the view holds more runs than reset() was given seeds")
    return fork(fork(fork(fork(run_keys[me.run], me.number), me.trial), me.step), draw)


@inlined
def highest(values: Floats, legal: Bools) -> float:
    """The highest value of a legal action, or 0 if there is none."""
    top = -np.inf
    for action in range(len(legal)):
        if legal[action] and values[action] > top:
            top = values[action]
    return top if top > -np.inf else 0.0


@inlined
def best(values: Floats, legal: Bools, key: np.uint64) -> int:
    return _uniform_among(values, legal, highest(values, legal), key)


@inlined
def _uniform_among(values: Floats, legal: Bools, least: float, key: np.uint64) -> int:
    """A uniform one of the legal actions that are worth at least so much."""
    count = 0
    for action in range(len(legal)):
        count += legal[action] & (values[action] >= least)
    left = below(key, 0, count)
    for action in range(len(legal)):
        left -= legal[action] & (values[action] >= least)
        if left < 0:
            return action
    return 0


@inlined
def choose(values: Floats, legal: Bools, me: np.record, run_keys: Keys, schedule: EpsilonSchedule) -> tuple[int, bool]:
    """One agent's action, and whether it is a greedy one in a learning trial."""
    first, decay, last = schedule
    epsilon = 0.0 if me.solo else max(first - decay * me.trial, last)
    explores = uniform(key_of(run_keys, me, EXPLORING), 0) < epsilon
    least = -np.inf if explores else highest(values, legal)
    return _uniform_among(values, legal, least, key_of(run_keys, me, TIE)), not (explores or me.solo)


@kernel
def _choose_all(
    values: Floats, situation: Table, action_mask: Bools, run_keys: Keys, schedule: EpsilonSchedule
) -> tuple[Ints, Bools]:
    actions, exploits = np.zeros(len(situation), np.int32), np.zeros(len(situation), np.bool_)
    for agent in range(len(situation)):
        me = situation[agent]
        if me.acts:
            actions[agent], exploits[agent] = choose(values[agent], action_mask[agent], me, run_keys, schedule)
    return actions, exploits
