"""What an imitation rule is."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from gcl_env.chance import Chance
from gcl_env.core.kernels.actions import checked_actions
from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.options import Configured
from gcl_env.worlds.coordination.model.society import Society
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.rules.imitation.well_mixed import with_one_stranger_each
from gcl_env.worlds.coordination.rules.own_rule import OwnRule


class Imitation(Configured, ABC):
    uses_fermi_rule = True
    keeps_consensus = True
    """Whether agents who have all played one action all keep it."""

    @abstractmethod
    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        """Every agent's behavior once it has imitated."""

    def new_behavior_when_well_mixed(self, state: SocietyState, chance: Chance) -> Ints:
        """The same where everyone is a neighbor. By default each agent looks at a uniform one of the others."""
        return self.new_behavior(with_one_stranger_each(state, chance), chance)

    def check_fits(self, game: Any, n_actions: int, network: Any) -> None:
        """Refuse a game or a network on which the rule makes no sense."""


class Off(Imitation):
    """Nobody imitates."""

    uses_fermi_rule = False

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        return state.played

    new_behavior_when_well_mixed = new_behavior


class OwnImitation(OwnRule, Imitation):
    """A user's function, which returns the new behavior of each agent of one society."""

    what, arguments = "imitation", ("society", "rng")
    uses_fermi_rule = False

    @property
    def keeps_consensus(self) -> bool:  # type: ignore[override]
        return getattr(self.function, "keeps_consensus", False)

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        keys, members, behavior = chance.keys(state, "imitation"), state.members, np.empty_like(state.played)
        for rows in filter(len, map(members.of, range(len(state.population)))):
            given = self.call(Society(state, rows), key=keys[rows[0]])
            with self.blamed(state):
                behavior[rows] = checked_actions(given, len(rows), state.params.n_actions, "agent {}".format)
        return behavior
