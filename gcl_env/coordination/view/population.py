"""What agents may know, for whole populations at once. Learners see a society through this alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gcl_env.coordination.model.games import Game
from gcl_env.coordination.model.labels import translate, translate_neighbors
from gcl_env.coordination.model.state import SocietyState
from gcl_env.coordination.model.units import Unit, common_unit
from gcl_env.coordination.view.agent import AgentView, split_by_agent
from gcl_env.coordination.view.observations import Observation
from gcl_env.kernels.arrays import Floats, Ints, gathered, read_only
from gcl_env.networks.graph import owners

if TYPE_CHECKING:
    from gymnasium import spaces

    from gcl_env.coordination.world import Coordination


@dataclass
class SocietySpec:
    """What holds for a whole episode."""

    n_actions: int
    payoff_range: tuple[float, float]
    """The least and the most that a link can pay."""
    payoff_unit: Unit
    _game: Game
    _private_labels: bool
    _observation: Observation
    env = "coordination"

    @classmethod
    def of(cls, world: "Coordination") -> "SocietySpec":
        payoff_range = world.game.payoff_range(world.n_actions)
        unit = common_unit(world.game.entries(world.n_actions))
        return cls(world.n_actions, payoff_range, unit, world.game, world.private_labels, world.observation)

    @property
    def game(self) -> Floats | None:
        """The payoff matrix, or None where private labels make it differ from agent to agent."""
        if self._private_labels and not self.treats_actions_alike:
            return None
        return self._game.payoffs(self.n_actions)

    def in_units(self, payoffs: Floats) -> Floats:
        """Payoffs as whole numbers of the game's unit, whose sums tie exactly and do not depend on the game's scale."""
        if self.payoff_unit == (1, 1):
            return payoffs
        units = payoffs * (self.payoff_unit.denominator / self.payoff_unit.numerator)
        whole = np.rint(units)
        return np.where(np.abs(units - whole) <= 1e-10 * np.abs(units), whole, units)

    @cached_property
    def treats_actions_alike(self) -> bool:
        """Whether renaming the actions leaves the game as it is."""
        return self._game.treats_actions_alike(self.n_actions)

    @cached_property
    def action_space(self) -> "spaces.Discrete":
        from gymnasium import spaces

        return spaces.Discrete(self.n_actions)

    @cached_property
    def observation_space(self) -> "spaces.Space[Any]":
        return self._observation.space(self)


class SocietyView:
    """One moment of a batch of societies, as read-only arrays that never change.

    Per-agent arrays have a row for each living agent of every run. Rows are in order of birth: an agent keeps
    its row, and newborns come last. The links of agent i are at `offsets[i]:offsets[i + 1]` of the per-link
    arrays, oldest first. Actions are in the labels of the agent that sees them, and -1 means "has not played".
    """

    def __init__(self, state: SocietyState, spec: SocietySpec) -> None:
        self._state = state
        self.spec = spec
        self.generation = state.generation
        self.done = state.done
        self.n_agents = len(state.run)
        self.n_links = len(state.neighbor)

    def __reduce__(self) -> tuple[Any, ...]:
        return SocietyView, (self._state, self.spec)  # Copies of the kept arrays would be writable.

    # Bookkeeping, which a local learner uses to file things but not to decide.

    @read_only
    def run(self) -> Ints:
        """Per agent: the index of its run among the seeds."""
        return self._state.run

    @read_only
    def number(self) -> Ints:
        """Per agent: its place in its own run. PettingZoo calls it `agent_{number}`."""
        return self._state.number

    @read_only
    def parent(self) -> Ints:
        """Per agent: the row of its parent, or -1 for a founder."""
        return self._state.parent

    @read_only
    def offsets(self) -> Ints:
        """Where each agent's links begin, and at the end the number of links."""
        return self._state.offsets

    @read_only
    def owner(self) -> Ints:
        """Per link: the row of the agent that it belongs to."""
        return owners(self.offsets)

    @read_only
    def link_id(self) -> Ints:
        """Per link: an id below `n_links` that it keeps for life. New links take the next free ids."""
        return self._state.link_id

    # What an agent knows of itself.

    @read_only
    def behavior(self) -> Ints:
        """Per agent: its heritable behavior, after imitation."""
        return self._in_own_labels(self._state.behavior)

    @read_only
    def played(self) -> Ints:
        """Per agent: what it played in the last learning round."""
        return self._in_own_labels(self._state.played)

    @read_only
    def reward(self) -> Floats:
        """Per agent: the last learning round's payoff, summed over its links."""
        return self._state.reward

    @read_only
    def cumulative_payoff(self) -> Floats:
        """Per agent: E, which already holds this generation's inherited round."""
        return self._state.cumulative_payoff

    @read_only
    def degree(self) -> Ints:
        """Per agent: its number of links."""
        return self.offsets[1:] - self.offsets[:-1]

    # What an agent knows of each neighbor.

    @read_only
    def neighbor_behavior(self) -> Ints:
        """Per link: the neighbor's behavior."""
        return self._of_neighbors_in_own_labels(self._state.behavior)

    @read_only
    def neighbor_played(self) -> Ints:
        """Per link: what the neighbor played in the last learning round."""
        return self._of_neighbors_in_own_labels(self._state.played)

    @read_only
    def neighbor_degree(self) -> Ints:
        """Per link: the neighbor's number of links."""
        return gathered(self.degree, self._state.neighbor)

    @read_only
    def neighbor_cumulative_payoff(self) -> Floats:
        """Per link: the neighbor's E."""
        return gathered(self._state.cumulative_payoff, self._state.neighbor)

    @read_only
    def link_reward(self) -> Floats:
        """Per link: what it paid this agent in the last learning round, or 0 if it is newer than that."""
        return self._state.link_reward

    @read_only
    def observations(self) -> Floats:
        """Per agent: its observation, as the PettingZoo env gives it."""
        return self.spec._observation.observe(self)

    def for_agents(self) -> list[AgentView]:
        """Each agent's own part of this view, in plain Python values."""
        return split_by_agent(self)

    def name_of(self, row: int) -> str:
        """How messages call an agent."""
        return f"agent_{self.number[row]}" + (f" in run {self.run[row]}" if len(self._state.population) > 1 else "")

    def _neighbors_actions(self) -> tuple[Ints, Ints, Ints]:
        """Behaviors, actions played, and each link's entry in both. Where it can, this spares two arrays per link."""
        state = self._state
        if state.own_label is None and self.n_agents == len(state.run):
            return state.behavior, state.played, state.neighbor
        return self.neighbor_behavior, self.neighbor_played, np.arange(self.n_links, dtype=np.uint32)

    def _in_own_labels(self, action: Ints) -> Ints:
        return action if self._state.own_label is None else translate(self._state.own_label, action)

    def _of_neighbors_in_own_labels(self, action: Ints) -> Ints:
        state = self._state
        if state.own_label is None:
            return gathered(action, state.neighbor)
        return translate_neighbors(state.own_label, state.offsets, state.neighbor, action)
