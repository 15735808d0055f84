"""What an imitation rule is."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from gcl_env.chance import Chance
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.actions import checked_actions
from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.options import Configured
from gcl_env.core.user_code.parameters import declared
from gcl_env.worlds.coordination.model.params import Params
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.rules.imitation.well_mixed import with_one_stranger_each
from gcl_env.worlds.coordination.rules.own_rule import OwnRule
from gcl_env.worlds.coordination.rules.strategies import Copies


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

    def copies(self, state: SocietyState, chance: Chance) -> Copies:
        """Who copies whom, for a world that passes on strategies."""
        raise InputError(f'the imitation rule {self!r} does not say who copies whom, as transmission="strategy" needs')

    def check_fits(self, world: Any, params: Params) -> None:
        """Refuse options under which the rule makes no sense."""


class AllAtOnce(Imitation):
    """A rule by which each agent copies at most one other, and all at the same time."""

    @abstractmethod
    def copied(self, held: Ints, state: SocietyState, chance: Chance) -> Ints:
        """For each agent the entry of `held` of whom it copies, and its own if it copies nobody."""

    def copied_when_well_mixed(self, held: Ints, state: SocietyState, chance: Chance) -> Ints:
        return self.copied(held, with_one_stranger_each(state, chance), chance)

    def new_behavior(self, state: SocietyState, chance: Chance) -> Ints:
        return self.copied(state.played, state, chance)

    def new_behavior_when_well_mixed(self, state: SocietyState, chance: Chance) -> Ints:
        return self.copied_when_well_mixed(state.played, state, chance)

    def copies(self, state: SocietyState, chance: Chance) -> Copies:
        rows = np.arange(state.n_agents, dtype=np.int32)
        model = (self.copied_when_well_mixed if state.is_well_mixed else self.copied)(rows, state, chance)
        agent = np.flatnonzero(model != rows)
        return Copies(agent, model[agent].astype(np.int64), agent, in_turn=False)


class Off(AllAtOnce):
    """Nobody imitates."""

    uses_fermi_rule = False

    def copied(self, held: Ints, state: SocietyState, chance: Chance) -> Ints:
        return held

    copied_when_well_mixed = copied


class OwnImitation(OwnRule, AllAtOnce):
    """A user's function, which returns each agent's new behavior or, if it `returns_models`, whom each copies."""

    what = "imitation rule"
    uses_fermi_rule = False

    @property
    def keeps_consensus(self) -> bool:  # type: ignore[override]
        return declared(self.function, "keeps_consensus", self.returns_models)

    @property
    def returns_models(self) -> bool:
        return declared(self.function, "returns_models", False)

    def check_fits(self, world: Any, params: Params) -> None:
        if world.transmission == "strategy" and not self.returns_models:
            raise InputError(
                f'under transmission="strategy", the rule {self!r} must say who copies whom. Let it return for each '
                "agent the index of its model, or its own, and set returns_models = True on the function"
            )

    def copied(self, held: Ints, state: SocietyState, chance: Chance) -> Ints:
        after = np.empty_like(held)
        for rows, _, given in self.call_for_each_run(state, chance, "imitation"):
            with self.blamed(state):
                bound = len(rows) if self.returns_models else state.params.n_actions
                chosen = checked_actions(given, len(rows), bound, "agent {}".format)
            after[rows] = held[rows[chosen]] if self.returns_models else chosen
        return after
