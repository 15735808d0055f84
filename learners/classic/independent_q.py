"""Learners with one Q vector for each agent, which treat all neighbors together as their environment."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from gcl_env.config.options import option, part
from gcl_env.coordination.view.population import SocietySpec, SocietyView
from gcl_env.kernels.arrays import NONE, Floats, Ints, at
from gcl_env.kernels.compiling import kernel
from gcl_env.learning.protocol import is_batched
from learners.base import Rule
from learners.kernels.sampling import weighted_choice
from learners.kernels.ties import best_actions
from learners.parts.exploration import EXPLORATIONS, Exploration


class _OwnQ(Rule):
    alpha: float = option(0.1, "learning rate", gt=0, le=1)

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        self.q = np.zeros((spec.n_actions, 0))  # By action and agent, in the game's units.

    def learn(self, view: SocietyView) -> None:
        """Learn from the round just played. Newborns had no part in it."""
        self.q = self.widened(self.q, view.n_agents, view)
        _update_q(self.q, view.played, view.spec.in_units(view.reward), self._degree, self.alpha)

    def greedy(self, view: SocietyView) -> Ints:
        self.q = self.widened(self.q, view.n_agents, view)
        return best_actions(self.q, view.behavior, self.chance.keys(view, "greedy"))

    def values(self, view: SocietyView) -> Floats:
        """The Q-values as payoffs, with a row for each agent."""
        unit = view.spec.payoff_unit
        return self.q.T[: view.n_agents] * (unit.numerator / unit.denominator)

    def note_degrees(self, view: SocietyView) -> None:
        """The next view already counts links to newborns, which the round's reward does not."""
        self._degree = view.degree


class IndependentQ(_OwnQ):
    """Single-state Q-learning on the mean payoff per link."""

    exploration: Exploration = part("epsilon_greedy", "when the greedy action is replaced", EXPLORATIONS)

    @property
    def batched(self) -> bool:
        return is_batched(self.exploration)

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        self.exploration.reset(spec, seeds)

    def act(self, view: SocietyView) -> Ints:
        self.note_degrees(view)
        one_each = np.arange(view.n_agents + 1)
        actions = self.exploration.vary_ballots(self.greedy(view), one_each, partial(self.values, view), view)
        return self.exploration.vary_outcome(actions, view)

    def learn(self, view: SocietyView) -> None:
        super().learn(view)
        self.exploration.learn(view)


class WolfPhc(_OwnQ):
    """Policy hill-climbing that takes small steps while it wins and large ones while it loses."""

    batched = True

    delta_win: float = option(0.05, "step of the policy while it beats its own running mean", ge=0, le=1)
    delta_lose: float = option(0.2, "step of the policy otherwise", ge=0, le=1)

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        self.policy, self.mean_policy = np.zeros((2, spec.n_actions, 0))
        self.rounds = np.zeros((1, 0))

    def act(self, view: SocietyView) -> Ints:
        self.note_degrees(view)
        self.policy = self.widened(self.policy, view.n_agents, view, fill=1 / view.spec.n_actions)
        self.mean_policy = self.widened(self.mean_policy, view.n_agents, view)
        self.rounds = self.widened(self.rounds, view.n_agents, view)
        return weighted_choice(self.policy, self.chance.uniform(view, "action"))

    def learn(self, view: SocietyView) -> None:
        super().learn(view)
        greedy = self.greedy(view)[: len(self._degree)]
        _climb(self.policy, self.mean_policy, self.rounds[0], self.q, greedy, self.delta_win, self.delta_lose)


@kernel
def _update_q(q: Floats, played: Ints, reward: Floats, degree: Ints, alpha: float) -> None:
    """Q[a] += alpha · (r - Q[a]), at the action played, r being the mean payoff per link."""
    for agent in range(min(len(degree), len(played))):
        if played[agent] != NONE:
            action = at(played[agent])
            q[action, agent] += alpha * (reward[agent] / max(degree[agent], 1) - q[action, agent])


@kernel
def _climb(
    policy: Floats, mean_policy: Floats, rounds: Floats, q: Floats, greedy: Ints, delta_win: float, delta_lose: float
) -> None:
    """Update the running mean, then move delta / (actions - 1) from each other action to the greedy one."""
    n_agents, advantage, moved = len(greedy), np.zeros(len(greedy)), np.zeros(len(greedy))
    for agent in range(n_agents):
        rounds[agent] += 1
    for action in range(len(q)):
        for agent in range(n_agents):
            mean_policy[action, agent] += (policy[action, agent] - mean_policy[action, agent]) / rounds[agent]
            advantage[agent] += (policy[action, agent] - mean_policy[action, agent]) * q[action, agent]
    for action in range(len(q)):
        for agent in range(n_agents):
            delta = delta_win if advantage[agent] > 0 else delta_lose
            step = min(policy[action, agent], delta / max(len(q) - 1, 1))
            policy[action, agent] -= step
            moved[agent] += step
    for agent in range(n_agents):
        policy[at(greedy[agent]), agent] += moved[agent]  # With what the loop took from the greedy action itself.
