"""Textbook Q-learning for the minefield, with one table for each agent."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.options import option
from gcl_env.core.trial_view import Table, TrialView
from gcl_env.worlds.minefield.rules.senses import AGENT_SONAR, BEARING
from gcl_env.worlds.minefield.state import N_ACTIONS, N_HEADINGS
from learners.minefield.choosing import ValueLearner, highest

MAX_VALUES = 1_000_000_000


class TabularQ(ValueLearner):
    """Q-learning on the bearing and on sonar distances cut off at `reach`. The defaults are FALCON's."""

    batched = True

    alpha: float = option(0.5, "learning rate", gt=0, le=1)
    discount: float = option(0.1, "weight of the next state's value", ge=0, le=1)
    reach: int = option(1, "the greatest distance that is told apart from all greater ones", ge=1, le=100)

    def reset(self, spec: Any, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        self.q = np.zeros((0, 0, N_ACTIONS), np.float32)
        """By agent, state and action."""
        self._state = np.zeros(0, np.int64)

    def act(self, view: TrialView) -> Ints:
        self._make_room(view)
        return self.choose(_look_up(self.q, self._state, view.observations, self.reach), view)[0]

    def learn(self, view: Any) -> None:
        self._make_room(view)
        seen = view.situation, view.observations, view.action_mask
        _update(self.q, self._state, *seen, self.reach, self.alpha, self.discount)

    def _make_room(self, view: TrialView) -> None:
        self.check_view(view)
        if view.n_agents == len(self.q):
            return
        if len(self.q):
            raise InputError(f"{self.name} has tables for {len(self.q)} agents, but the view has {view.n_agents}")
        states = N_HEADINGS * (self.reach + 1) ** (view.observations.shape[1] - N_HEADINGS)
        if view.n_agents * states * N_ACTIONS > MAX_VALUES:
            raise InputError(
                f"with reach={self.reach}, {view.n_agents:,} agents have {states:,} states each, which passes "
                f"the limit of {MAX_VALUES:,} Q-values: lower reach"
            )
        self.q, self._state = np.zeros((view.n_agents, states, N_ACTIONS), np.float32), np.full(view.n_agents, NONE)


@inlined
def _state_of(observation: Floats, reach: int) -> int:
    """One number, whose digits are the distances and then the bearing."""
    state, bearing = 0, 0
    for column in range(len(observation)):
        if BEARING <= column < AGENT_SONAR:
            bearing = column - BEARING if observation[column] else bearing
        else:
            distance = round(1 / observation[column]) if 1 / (reach + 1) < observation[column] <= 1 else reach + 1
            state = state * (reach + 1) + distance - 1
    return state * N_HEADINGS + bearing


@kernel
def _look_up(q: Floats, state: Ints, observations: Floats, reach: int) -> Floats:
    """Note each agent's state, and return its values."""
    values = np.empty((len(q), N_ACTIONS))
    for agent in range(len(q)):
        state[agent] = _state_of(observations[agent], reach)
        for action in range(N_ACTIONS):
            values[agent, action] = q[agent, state[agent], action]
    return values


@kernel
def _update(
    q: Floats, state: Ints, situation: Table, observations: Floats, action_mask: Bools,
    reach: int, alpha: float, discount: float,
) -> None:  # fmt: skip
    """Q(s, a) += alpha · (r + discount · max Q(s', ·) - Q(s, a)), with no future after a termination."""
    for agent in range(len(q)):
        me = situation[agent]
        if me.played != NONE and state[agent] != NONE and not me.solo:
            after = q[agent, _state_of(observations[agent], reach)]
            future = 0.0 if me.terminated else highest(after, action_mask[agent])
            q[agent, state[agent], me.played] += alpha * (
                me.reward + discount * future - q[agent, state[agent], me.played]
            )
        state[agent] = NONE
