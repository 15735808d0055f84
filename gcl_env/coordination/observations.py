"""Observations: the view as one fixed-size float32 row for each agent."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from gcl_env.arrays import NONE, Floats, Ints, at, links_of
from gcl_env.compiling import inlined, kernel
from gcl_env.options import Catalog, Configured

if TYPE_CHECKING:
    from gymnasium.spaces import Box

    from gcl_env.coordination.view import Spec, View

ALIVE, RECENCY, SOLITUDE, REWARD, PAYOFF, N_SCALARS = range(6)
"""The columns that come before the blocks with one column for each action."""


class Observation(Configured, ABC):
    @abstractmethod
    def space(self, spec: "Spec") -> "Box": ...

    @abstractmethod
    def observe(self, view: "View") -> Floats:
        """A new matrix with one row for each agent."""


class Summary(Observation):
    """The agent's own part, and its neighbors' shares per behavior and per action played.

    Five numbers: 1 for alive, 1 / generation, 1 / (1 + degree), the last reward per link, and E per link
    and round. Then four blocks of `n_actions`: own behavior and own last action, one-hot, and the shares
    of neighbors with each behavior and each last action.
    """

    def space(self, spec: "Spec") -> "Box":
        from gymnasium.spaces import Box

        low = np.zeros(N_SCALARS + 4 * spec.n_actions, np.float32)
        high = np.ones_like(low)
        low[[REWARD, PAYOFF]], high[[REWARD, PAYOFF]] = payoff_bounds(spec)
        return Box(low, high)

    def observe(self, view: "View") -> Floats:
        return _summarize(
            view.offsets, view.behavior, view.played, view.neighbor_behavior, view.neighbor_played,
            view.reward, view.cumulative_payoff, view._state.rounds_counted, view.generation, view.spec.n_actions,
        )  # fmt: skip


OBSERVATIONS = Catalog("observation", Observation, Summary)


def payoff_bounds(spec: "Spec") -> tuple[float, float]:
    """Bounds on a mean payoff per link. They hold 0, which newborns and isolated agents have."""
    least, most = spec.payoff_range
    return min(least, -1.0), max(most, 1.0)


@kernel
def _summarize(
    offsets: Ints, behavior: Ints, played: Ints, neighbor_behavior: Ints, neighbor_played: Ints,
    reward: Floats, cumulative_payoff: Floats, rounds: int, generation: int, n_actions: int,
) -> Floats:  # fmt: skip
    rows = np.zeros((len(behavior), N_SCALARS + 4 * n_actions), np.float32)
    for agent in range(len(behavior)):
        row, degree = rows[agent], offsets[agent + 1] - offsets[agent]
        row[ALIVE], row[RECENCY], row[SOLITUDE] = 1, 1 / generation, 1 / (1 + degree)
        row[REWARD] = reward[agent] / max(degree, 1)
        row[PAYOFF] = cumulative_payoff[agent] / max(degree * rounds, 1)
        _count(row, N_SCALARS, behavior[agent])
        _count(row, N_SCALARS + n_actions, played[agent])
        for link in links_of(offsets, agent):
            _count(row, N_SCALARS + 2 * n_actions, neighbor_behavior[link])
            _count(row, N_SCALARS + 3 * n_actions, neighbor_played[link])
        for column in range(at(N_SCALARS + 2 * n_actions), at(len(row))):
            row[column] /= np.float32(max(degree, 1))
    return rows


@inlined
def _count(row: Floats, block: int, action: int) -> None:
    if action != NONE:
        row[at(block + action)] += np.float32(1)
