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
        return cls(options.n_actions, entries, **{name: getattr(options, name) for name in CHANGEABLE})

    def changed(self, **changes: Any) -> "Params":
        entries = changes.get("game", self.game).entries(self.n_actions)
        return replace(self, payoffs_so_far=np.union1d(self.payoffs_so_far, entries), **changes)

    @cached_property
    def unit(self) -> PayoffUnit:
        return common_unit(self.payoffs_so_far)

    @cached_property
    def payoff_range(self) -> tuple[float, float]:
        return self.game.payoff_range(self.n_actions)

    @cached_property
    def best_payoffs(self) -> Floats:
        """By role."""
        return np.array([game.payoff_range(self.n_actions)[1] for game in self.game.by_role])

    @cached_property
    def payoffs_by_role(self) -> list[Payoffs]:
        unit = None if self.unit == (1, 1) else self.unit
        return [Payoffs(game.payoffs(self.n_actions), unit) for game in self.game.by_role]

    @cached_property
    def payoffs(self) -> Payoffs:
        return self.payoffs_by_role[0]

    def __getstate__(self) -> dict[str, Any]:
        # A copied matrix would lose its compact layout, and the kernels would be compiled again for it.
        return {field.name: getattr(self, field.name) for field in fields(self)}


CHANGEABLE = [field.name for field in fields(Params)[2:]]
