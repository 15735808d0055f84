"""The options that may change in the middle of a run."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gcl_env.core.kernels.arrays import Floats, unsigned
from gcl_env.core.kernels.compiling import inlined
from gcl_env.worlds.coordination.model.games import Game
from gcl_env.worlds.coordination.model.units import PayoffUnit, common_unit


class Payoffs(NamedTuple):
    """A game as kernels take it."""

    matrix: Floats
    unit: PayoffUnit | None


@inlined
def link_payoff(game: Payoffs, own: Any, other: Any) -> Any:
    """What a link pays an agent for its own action and the other's."""
    return game.matrix[unsigned(own), unsigned(other)]


@dataclass(frozen=True, eq=False)
class Params:
    n_actions: int
    payoffs_so_far: Floats
    """Those of this game and of any before it, all of which a cumulative payoff may hold."""
    weights: Floats
    """The distinct weights that links can have: 1 alone in a world without weights, and NaN if they are not known."""

    game: Game
    habit: float
    tremble: float
    imitation: Any
    imitation_noise: float
    rewiring: Any
    death_rate: float
    birth_rate: float
    mutation_rate: float

    @classmethod
    def of(cls, options: Any) -> "Params":
        entries = np.unique(options.game.entries(options.n_actions))
        return cls(options.n_actions, entries, options.weights, **{name: getattr(options, name) for name in CHANGEABLE})

    def changed(self, **changes: Any) -> "Params":
        entries = changes.get("game", self.game).entries(self.n_actions)
        return replace(self, payoffs_so_far=np.union1d(self.payoffs_so_far, entries), **changes)

    @cached_property
    def unit(self) -> PayoffUnit:
        """1 where payoffs or weights are not known in advance. Sums are then left as floating point makes them."""
        if np.isnan(self.payoffs_so_far).any() or np.isnan(self.weights).any():
            return PayoffUnit(1.0, 1.0)
        of_game, of_weights = common_unit(self.payoffs_so_far), common_unit(self.weights)
        return PayoffUnit(of_game.numerator * of_weights.numerator, of_game.denominator * of_weights.denominator)

    @cached_property
    def kernel_unit(self) -> PayoffUnit | None:
        return None if self.unit == (1, 1) else self.unit

    @cached_property
    def game_range(self) -> tuple[float, float]:
        return self.game.payoff_range(self.n_actions)

    @cached_property
    def payoff_range(self) -> tuple[float, float]:
        """The least and the most that a link can pay."""
        ends = np.outer(self.game_range, self.weights[[0, -1]] if self.game.is_matrix else 1)
        return (-np.inf, np.inf) if np.isnan(ends).any() else (float(ends.min()), float(ends.max()))

    @cached_property
    def ranges_by_role(self) -> Floats:
        return np.array([game.payoff_range(self.n_actions) for game in self.game.by_role])

    @cached_property
    def payoffs_by_role(self) -> list[Payoffs]:
        return [Payoffs(game.payoffs(self.n_actions), self.kernel_unit) for game in self.game.by_role]

    @cached_property
    def payoffs(self) -> Payoffs:
        return self.payoffs_by_role[0]

    def __getstate__(self) -> dict[str, Any]:
        # A copied matrix would lose its compact layout, and the kernels would be compiled again for it.
        return {field.name: getattr(self, field.name) for field in fields(self)}


CHANGEABLE = [field.name for field in fields(Params)[3:]]
