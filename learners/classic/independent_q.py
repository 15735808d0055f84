"""Learners with one Q vector for each agent, which treat all neighbors together as their environment."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from gcl_env.agents.protocol import is_batched
from gcl_env.core.kernels.arrays import NONE, Floats, Ints, unsigned
from gcl_env.core.kernels.compiling import kernel
from gcl_env.core.memory import AgentMemory
from gcl_env.core.options import option, part
from gcl_env.worlds.coordination.view.population import SocietySpec, SocietyView
from learners.base import LearnerBase
from learners.collective_q.exploration import EXPLORATIONS, Exploration
from learners.collective_q.ties import best_actions
from learners.roles import learns_each_role_apart
from learners.sampling import weighted_choice


class _OwnQ(LearnerBase):
    alpha: float = option(0.1, "learning rate", gt=0, le=1)

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        self.q = AgentMemory(spec.n_actions)  # In the game's units.

    def learn(self, view: SocietyView) -> None:
        """Learn from the round just played, which newborns and those who sat out had no part in."""
        _update_q(self.table(self.q, view), view.played, view.spec.in_units(view.reward), view.games_played, self.alpha)

    def greedy(self, view: SocietyView) -> Ints:
        return best_actions(self.table(self.q, view), view.behavior, self.chance.key_source(view, "greedy"))

    def values(self, view: SocietyView) -> Floats:
        """The Q-values as payoffs, with a row for each agent."""
        unit = view.spec.payoff_unit
        return self.q.of(view).T * (unit.numerator / unit.denominator)


@learns_each_role_apart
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
        one_each = np.arange(view.n_agents + 1)
        actions = self.exploration.vary_ballots(self.greedy(view), one_each, partial(self.values, view), view)
        return self.exploration.vary_outcome(actions, view)

    def learn(self, view: SocietyView) -> None:
        super().learn(view)
        self.exploration.learn(view)


@learns_each_role_apart
class WolfPhc(_OwnQ):
    """Policy hill-climbing that takes small steps while it wins and large ones while it loses."""

    batched = True

    delta_win: float = option(0.05, "step of the policy while it beats its own running mean", ge=0, le=1)
    delta_lose: float = option(0.2, "step of the policy otherwise", ge=0, le=1)
    epsilon: float = option(0.0, "chance of a uniform action instead of the policy's", ge=0, le=1)

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        self.policy = AgentMemory(spec.n_actions, fill=1 / spec.n_actions)
        self.mean_policy, self.rounds = AgentMemory(spec.n_actions), AgentMemory()

    def act(self, view: SocietyView) -> Ints:
        chances = self.table(self.policy, view)
        if self.epsilon:
            chances = (1 - self.epsilon) * chances + self.epsilon / len(chances)
        return weighted_choice(chances, self.chance.uniform(view, "action"))

    def learn(self, view: SocietyView) -> None:
        super().learn(view)
        climbers = Climbers(*(memory.padded(view) for memory in (self.policy, self.mean_policy, self.rounds, self.q)))
        _climb(climbers, view.played, self.greedy(view), self.delta_win, self.delta_lose)


class Climbers(NamedTuple):
    """By action and agent, except `rounds`."""

    policy: Floats
    mean_policy: Floats
    rounds: Floats
    q: Floats


@kernel
def _update_q(q: Floats, played: Ints, reward: Floats, n_games: Ints, alpha: float) -> None:
    """Q[a] += alpha · (r - Q[a]), at the action played, r being the mean payoff per game."""
    for agent in range(len(played)):
        if played[agent] != NONE:
            action = unsigned(played[agent])
            q[action, agent] += alpha * (reward[agent] / max(n_games[agent], 1) - q[action, agent])


@kernel
def _climb(climbers: Climbers, played: Ints, greedy: Ints, delta_win: float, delta_lose: float) -> None:
    """Update the running mean, then move delta / (actions - 1) from each other action to the greedy one."""
    (policy, mean_policy, rounds, q), n_agents = climbers, len(played)
    advantage, moved, learns = np.zeros(n_agents), np.zeros(n_agents), np.empty(n_agents)
    for agent in range(n_agents):
        learns[agent] = played[agent] != NONE
        rounds[agent] += learns[agent]
    for action in range(len(q)):
        for agent in range(n_agents):
            gap = policy[action, agent] - mean_policy[action, agent]
            mean_policy[action, agent] += learns[agent] * gap / max(rounds[agent], 1.0)
            advantage[agent] += (policy[action, agent] - mean_policy[action, agent]) * q[action, agent]
    for action in range(len(q)):
        for agent in range(n_agents):
            delta = delta_win if advantage[agent] > 0 else delta_lose
            step = learns[agent] * min(policy[action, agent], delta / max(len(q) - 1, 1))
            policy[action, agent] -= step
            moved[agent] += step
    for agent in range(n_agents):
        policy[unsigned(greedy[agent]), agent] += moved[agent]  # With what the loop took from the greedy action itself.
