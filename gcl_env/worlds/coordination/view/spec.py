"""What learners are told before an episode."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from gcl_env.agents.compiler.facts import Facts
from gcl_env.core.kernels.arrays import Floats
from gcl_env.worlds.coordination.model.games import Game
from gcl_env.worlds.coordination.model.traits import NO_TRAITS, Traits
from gcl_env.worlds.coordination.model.units import PayoffUnit
from gcl_env.worlds.coordination.rules.rewiring import LEAVE_FIRST
from gcl_env.worlds.coordination.view.agent_facts import agent_facts


@dataclass
class SocietySpec:
    """What holds for a whole episode."""

    n_actions: int
    payoff_range: tuple[float, float]
    """The least and the most that a link can pay at the start. A view has that of the game in force."""
    payoff_unit: PayoffUnit
    in_pairs: bool
    """Whether an agent plays one partner in a round, and knows only of those encounters."""
    has_turnover: bool
    """Whether agents or links may leave. Rows then move up, and link ids are used again."""
    chooses_links: bool
    """Whether an action may have a second part, which moves a link."""
    _game: Game
    _private_labels: bool
    _observation: Any
    _payoffs_ever: tuple[float, float]
    """The range over all games of the episode, which the observation space must hold."""
    shows_edges: bool = False
    """Whether views have `edge_index`, with which a learner is no longer local."""
    traits: Traits = field(default_factory=lambda: NO_TRAITS)
    sees_partner: bool = False
    weighted: bool = False
    _is_well_mixed: bool = False
    env = "coordination"

    @cached_property
    def n_roles(self) -> int:
        return len(self._game.by_role)

    @property
    def game(self) -> Floats | None:
        """The payoff matrix at the start, or None if there is none, or if roles or private labels make it differ."""
        if not self._game.is_matrix or self.n_roles > 1 or (self._private_labels and not self.treats_actions_alike):
            return None
        return self._game.payoffs(self.n_actions)

    @cached_property
    def traits_of_neighbors(self) -> list[str]:
        """The public ones. A link of a well-mixed society leads to nobody until a partner is seen."""
        shows_someone = self.sees_partner or not self._is_well_mixed
        return [name for name, trait in self.traits.items() if trait.public and shows_someone]

    @property
    def agent_facts(self) -> Facts:
        return agent_facts(self.in_pairs, self.chooses_links, self.sees_partner, self.traits, self.traits_of_neighbors)

    def for_role(self, role: int) -> "SocietySpec":
        """The spec of an agent who always has this role."""
        return replace(self, _game=self._game.by_role[role])

    def without_events(self) -> "SocietySpec":
        """The spec with an observation space that gives away nothing of games to come."""
        return replace(self, _payoffs_ever=self.payoff_range)

    def in_units(self, payoffs: Floats) -> Floats:
        """Payoffs as whole numbers of the game's unit, whose sums tie exactly and do not depend on the game's scale."""
        if self.payoff_unit == (1, 1):
            return payoffs
        units = payoffs * (self.payoff_unit.denominator / self.payoff_unit.numerator)
        whole = np.rint(units)
        return np.where(np.abs(units - whole) <= 1e-10 * np.abs(units), whole, units)

    @cached_property
    def _payoff_bounds(self) -> tuple[float, float]:
        """Those of observations. They hold 0, which newborns and isolated agents have."""
        return min(self._payoffs_ever[0], -1.0), max(self._payoffs_ever[1], 1.0)

    @cached_property
    def treats_actions_alike(self) -> bool:
        """Whether renaming the actions leaves the game as it is."""
        return self._game.treats_actions_alike(self.n_actions)

    @cached_property
    def n_choices(self) -> int:
        """The actions that an agent can hand in. With a padded observation, those beyond `n_actions` are masked."""
        return self._observation.n_actions_shown(self)

    @cached_property
    def action_space(self) -> spaces.Space[Any]:
        if self.chooses_links:
            return spaces.MultiDiscrete([self.n_choices, LEAVE_FIRST + self._observation.n_links_shown])
        return spaces.Discrete(self.n_choices)

    @cached_property
    def observation_space(self) -> spaces.Space[Any]:
        return self._observation.space(self)

    @cached_property
    def observation_parts(self) -> dict[str, Any]:
        """The columns that each part of an observation has, by name."""
        return self._observation.parts(self) | {part.name: part.columns for part in self.further_parts}

    @cached_property
    def further_parts(self) -> list[Any]:
        return self._observation.further_parts(self)
