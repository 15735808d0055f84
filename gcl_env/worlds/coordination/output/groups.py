"""What a mixed society keeps of each of its groups."""

import numpy as np

from gcl_env.core.kernels.arrays import Floats, Ints
from gcl_env.core.result import Records
from gcl_env.worlds.coordination.engine import CoordinationEngine
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.output.meanings import group_record

MEASURES = "agents", "payoff", "agreement"


class GroupRecorder:
    """An observer that keeps each group's agents, its payoff per game, and its share on the most played action."""

    def __init__(self, labels: list[str], generations: int) -> None:
        self.labels, self.generations = labels, generations
        self._history: list[Floats] = []
        self._rest: Floats | None = None

    def __call__(self, engine: CoordinationEngine) -> None:
        played, state = engine.played, engine.state
        self._history.append(self._measure(played, played.played, played.reward, played.games_played))
        if state.done and played.generation < self.generations:  # All have died, or all have one behavior.
            pay = [game.matrix[state.behavior, state.behavior] for game in state.params.payoffs_by_role]
            self._rest = self._measure(state, state.behavior, np.mean(pay, axis=0) * state.degree, state.degree)

    def records(self) -> Records:
        rest = [] if self._rest is None else [self._rest] * (self.generations - len(self._history))
        history = np.stack([*self._history, *rest], axis=-1)
        return {
            group_record(measure, label): history[row, :, group]
            for group, label in enumerate(self.labels)
            for row, measure in enumerate(MEASURES)
        }

    def _measure(self, state: SocietyState, action: Ints, reward: Floats, n_games: Ints) -> Floats:
        """By measure, run and group."""
        n_runs, n_groups, n_actions = len(state.population), len(self.labels), state.params.n_actions
        cell = state.run * n_groups + (0 if state.group is None else state.group)

        def total(values: Floats | Ints | None) -> Floats:
            return np.bincount(cell, values, n_runs * n_groups).reshape(n_runs, n_groups).astype(float)

        # With two roles, each role has a most played action of its own.
        side = state.run * 2 + (0 if state.played_role is None else state.played_role == 1)
        counts = np.bincount(side * n_actions + action, minlength=2 * n_runs * n_actions).reshape(2 * n_runs, -1)
        leading = counts == counts.max(axis=1, keepdims=True)
        agents, agreeing = total(None), total((leading / leading.sum(axis=1, keepdims=True))[side, action])
        with np.errstate(invalid="ignore"):  # A group without agents or games has no mean.
            return np.stack([agents, total(reward) / total(n_games), agreeing / agents])
