"""Two-player games: a link pays each end `game[own action, other's action]`."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gcl_env.core.errors import InputError, shown
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.options import Configured, option

MAX_PAYOFF = 1e30
"""Payoffs must stay finite in float32 observations and Q-values."""

HOW_TO_BOUND = "set payoff_range = (least, most) on the game's function"


def parameter(default: float, help: str) -> Any:
    """Declare a parameter of a game."""
    return option(default, help, ge=-MAX_PAYOFF, le=MAX_PAYOFF)


class Game(Configured, ABC):
    action_names: ClassVar[tuple[str, ...]] = ()
    """What the literature calls the actions, if anything."""
    is_matrix: ClassVar[bool] = True

    @property
    def about_consensus(self) -> bool:
        """Whether agreeing is the point of the game. If not, summaries lead with action shares and payoff."""
        return False

    @property
    @abstractmethod
    def n_actions(self) -> int | None:
        """The number of actions, or None if the game can be played with any number."""

    @abstractmethod
    def payoffs(self, n_actions: int) -> Floats: ...

    @property
    def by_role(self) -> list["Game"]:
        """The game as each role meets it. Most games have one role."""
        return [self]

    def entries(self, n_actions: int) -> Floats:
        """Every payoff that the game has, or NaN if they cannot be listed."""
        return self.payoffs(n_actions).ravel()

    def payoff_range(self, n_actions: int) -> tuple[float, float]:
        entries = self.entries(n_actions)
        return float(entries.min()), float(entries.max())

    def treats_actions_alike(self, n_actions: int) -> bool:
        """Whether renaming the actions leaves the game as it is."""
        payoffs = self.payoffs(n_actions)
        same = np.eye(n_actions, dtype=bool)
        return len(np.unique(payoffs[same])) == 1 and len(np.unique(payoffs[~same])) <= 1


class CoordinationGame(Game):
    """Equal actions pay `match` and unequal ones `mismatch`, with any number of actions."""

    name = "coordination"
    n_actions = None

    match: float = parameter(1.0, "payoff for equal actions")
    mismatch: float = parameter(-1.0, "payoff for different actions")

    @property
    def about_consensus(self) -> bool:
        return self.match > self.mismatch

    def payoffs(self, n_actions: int) -> Floats:
        band = np.full(2 * n_actions - 1, self.mismatch)
        band[n_actions - 1] = self.match
        payoffs = sliding_window_view(band, n_actions)[::-1]
        if n_actions <= 100:  # Beyond that, rows stay windows on the band, and do not cost the square in memory.
            payoffs = payoffs.copy()
            payoffs.setflags(write=False)
        return payoffs

    def entries(self, n_actions: int) -> Floats:
        return np.array([self.match, self.mismatch])

    def treats_actions_alike(self, n_actions: int) -> bool:
        return True


class NamedActions(Game):
    """A game with one row and one column for each of its `action_names`."""

    @abstractmethod
    def rows(self) -> list[list[float]]: ...

    @property
    def n_actions(self) -> int:
        return len(self.action_names)

    def payoffs(self, n_actions: int) -> Floats:
        return Matrix(self.rows()).rows


class PrisonersDilemma(NamedActions):
    """Cooperate or defect. Defecting always pays more while T > R > P > S."""

    action_names = ("cooperate", "defect")

    R: float = parameter(3.0, "reward, when both cooperate")
    S: float = parameter(0.0, "sucker's payoff, for cooperating alone")
    T: float = parameter(5.0, "temptation, for defecting alone")
    P: float = parameter(1.0, "punishment, when both defect")

    def rows(self) -> list[list[float]]:
        return [[self.R, self.S], [self.T, self.P]]


class StagHunt(PrisonersDilemma):
    """Hunt stag (cooperate) or hare. The stag pays more and the hare is safer while R > T ≥ P > S."""

    action_names = ("stag", "hare")

    R = 4.0
    T = 3.0
    P = 2.0


class Donation(NamedActions):
    """A cooperator pays c for the other to get b."""

    action_names = ("cooperate", "defect")

    b: float = parameter(3.0, "benefit")
    c: float = parameter(1.0, "cost")

    def rows(self) -> list[list[float]]:
        return [[self.b - self.c, -self.c], [self.b, 0]]


class Snowdrift(Donation):
    """Both get b if anyone cooperates, and the cooperators share the cost c."""

    def rows(self) -> list[list[float]]:
        return [[self.b - self.c / 2, self.b - self.c], [self.b, 0]]


class RockPaperScissors(NamedActions):
    """Paper beats rock, scissors beat paper, and rock beats scissors."""

    action_names = ("rock", "paper", "scissors")

    win: float = parameter(1.0, "payoff of the winner")
    lose: float = parameter(-1.0, "payoff of the loser")
    tie: float = parameter(0.0, "payoff for equal actions")

    def rows(self) -> list[list[float]]:
        return [[self.tie, self.lose, self.win], [self.win, self.tie, self.lose], [self.lose, self.win, self.tie]]


class Matrix(Game):
    """Any square matrix."""

    def __init__(self, rows: Any) -> None:
        rule = f"game must be a square matrix of finite numbers, not {shown(rows)}"
        try:
            self.rows = np.array(rows, np.float64, order="C")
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

    @property
    def about_consensus(self) -> bool:
        return self.n_actions > 1 and self.treats_actions_alike(self.n_actions) and self.rows[0, 0] > self.rows[0, 1]

    def payoffs(self, n_actions: int) -> Floats:
        return self.rows

    def __repr__(self) -> str:
        return repr(self.rows.tolist())


class TwoRoles(Game):
    """A matrix for the row player and one for the column player, both indexed by row action and column action."""

    def __init__(self, row: Any, column: Any) -> None:
        self.row, self.column = Matrix(row), Matrix(column)
        if self.row.n_actions != self.column.n_actions:
            raise InputError(
                f"both roles need the same actions, but the row's matrix has {self.row.n_actions} "
                f"and the column's {self.column.n_actions}"
            )

    @property
    def n_actions(self) -> int:
        return self.row.n_actions

    @property
    def by_role(self) -> list[Game]:
        return [self.row, Matrix(self.column.rows.T)]

    def payoffs(self, n_actions: int) -> Floats:
        return self.row.rows

    def entries(self, n_actions: int) -> Floats:
        return np.append(self.row.rows, self.column.rows)

    def treats_actions_alike(self, n_actions: int) -> bool:
        return all(game.treats_actions_alike(n_actions) for game in self.by_role)

    def __repr__(self) -> str:
        return f"[{self.row!r}, {self.column!r}]"


class Crossing(TwoRoles):
    """Two drivers meet at a crossing, and each goes or yields. A norm says which road has the right of way."""

    action_names = ("go", "yield")
    about_consensus = True

    def __init__(self, **given: Any) -> None:
        Game.__init__(self, **given)
        super().__init__(row=[[-1, 3], [2, 1]], column=[[-1, 2], [3, 1]])

    def __repr__(self) -> str:
        return self.name
