"""Two-player games: a link pays each end `game[own action, other's action]`."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gcl_env.arrays import Floats, Ints, at, links_of
from gcl_env.compiling import kernel
from gcl_env.errors import InputError, shown
from gcl_env.options import Catalog, Configured

MAX_PAYOFF = 1e30
"""Payoffs must stay finite in float32 observations and Q-values."""


class Game(Configured, ABC):
    about_consensus: ClassVar[bool] = False
    """Whether agreeing is the point of the game. If not, summaries lead with action shares and payoff."""

    @property
    @abstractmethod
    def n_actions(self) -> int | None:
        """The number of actions, or None if the game can be played with any number."""

    @abstractmethod
    def payoffs(self, n_actions: int) -> Floats: ...

    def payoff_range(self, n_actions: int) -> tuple[float, float]:
        payoffs = self.payoffs(n_actions)
        return float(payoffs.min()), float(payoffs.max())

    def treats_actions_alike(self, n_actions: int) -> bool:
        """Whether renaming the actions leaves the game as it is."""
        payoffs = self.payoffs(n_actions)
        same = np.eye(n_actions, dtype=bool)
        return len(np.unique(payoffs[same])) == 1 and len(np.unique(payoffs[~same])) <= 1


class CoordinationGame(Game):
    """+1 for equal actions and -1 otherwise."""

    name = "coordination"
    about_consensus = True
    n_actions = None

    def payoffs(self, n_actions: int) -> Floats:
        # Every row is a window on one band of numbers, so many actions do not cost their square in memory.
        band = np.full(2 * n_actions - 1, -1.0)
        band[n_actions - 1] = 1.0
        return sliding_window_view(band, n_actions)[::-1]

    def payoff_range(self, n_actions: int) -> tuple[float, float]:
        return -1.0, 1.0

    def treats_actions_alike(self, n_actions: int) -> bool:
        return True


class Matrix(Game):
    """Any square matrix."""

    def __init__(self, rows: Any) -> None:
        rule = f"game must be a square matrix of finite numbers, not {shown(rows)}"
        try:
            self.rows = np.array(rows, np.float64)
        except (ValueError, TypeError):
            raise InputError(f"{rule}: its rows differ in length or hold other things") from None
        if self.rows.ndim != 2 or not 0 < len(self.rows) == self.rows.shape[1]:
            raise InputError(f"{rule}: its shape is {self.rows.shape}")
        if not np.all(np.abs(self.rows) <= MAX_PAYOFF):
            raise InputError(f"{rule}: an entry is NaN, infinite or beyond ±{MAX_PAYOFF:g}")
        self.rows.setflags(write=False)

    @property
    def n_actions(self) -> int:
        return len(self.rows)

    def payoffs(self, n_actions: int) -> Floats:
        return self.rows

    def __repr__(self) -> str:
        return repr(self.rows.tolist())


def _other_forms(value: Any) -> Game | None:
    return Matrix(value) if isinstance(value, list | tuple | np.ndarray) else None


GAMES = Catalog("game", Game, CoordinationGame, adapt=_other_forms)


@kernel
def play_round(offsets: Ints, neighbor: Ints, game: Floats, action: Ints, link_reward: Floats | None) -> Floats:
    """Each agent's payoff summed over its links. Each link's own payoff goes to `link_reward`, if given."""
    reward = np.empty(len(action))
    for agent in range(len(action)):
        own, total = at(action[agent]), 0.0
        for link in links_of(offsets, agent):
            payoff = game[own, at(action[neighbor[link]])]
            total += payoff
            if link_reward is not None:
                link_reward[link] = payoff
        reward[agent] = total
    return reward
