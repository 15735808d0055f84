"""What agents may know, for whole populations at once. Learners see a society through this alone."""

from functools import cached_property
from typing import Any

import numpy as np

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import NONE, Array, Bools, Floats, Ints, along_links, gathered, read_only
from gcl_env.networks.graph import owners
from gcl_env.worlds.coordination.model.adjacency import places_of_links
from gcl_env.worlds.coordination.model.games import HOW_TO_BOUND
from gcl_env.worlds.coordination.model.labels import translate, translate_neighbors
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.model.traits import TraitValues, by_trait
from gcl_env.worlds.coordination.rules.shortcuts import link_rewards_in_brief
from gcl_env.worlds.coordination.view.agent import AgentView, split_by_agent
from gcl_env.worlds.coordination.view.spec import SocietySpec


class for_each_agent(read_only[Array]):
    """An array with an entry for each agent, which means the same in the view of any group."""


class for_each_link(read_only[Array]):
    """The same for each link."""


class SocietyView:
    """One moment of a batch of societies, as read-only arrays that never change.

    Per-agent arrays have a row for each living agent of every run, in order of birth. The links of agent i are at
    `offsets[i]:offsets[i + 1]` of the per-link arrays, oldest first. Actions are in the labels of the agent that sees
    them, and -1 means "has not played" or "not seen".
    """

    def __init__(self, state: SocietyState, spec: SocietySpec) -> None:
        self._state = state
        self.spec = spec
        self.generation = state.generation
        self.done = state.done
        self.rounds_counted = state.rounds_counted
        """The rounds whose payoffs are in `cumulative_payoff`."""
        self.n_agents = len(state.run)
        self.n_links = len(state.neighbor)
        self.link_capacity = state.link_capacity
        """Every `link_id` is below this. It equals `n_links` until a link leaves."""
        self.moment = state.moment
        self._is_whole = True
        """Whether its rows are those of the state."""

    def __reduce__(self) -> tuple[Any, ...]:
        return SocietyView, (self._state, self.spec)  # Copies of the kept arrays would be writable.

    @property
    def payoff_range(self) -> tuple[float, float]:
        """The least and the most that a link can pay in the game of the last round."""
        bounds = (self._state.paid_under or self._state.params).payoff_range
        if bounds[1] - bounds[0] == np.inf:
            is_matrix = self._state.params.game.is_matrix
            remedy = "give weights in a graph or a file rather than by a function" if is_matrix else HOW_TO_BOUND
            raise InputError(f"this learner needs to know what a link can pay: {remedy}")
        return bounds

    # Bookkeeping, which a local learner uses to file things but not to decide.

    @for_each_agent
    def run(self) -> Ints:
        """The index of its run among the seeds."""
        return self._state.run

    @for_each_agent
    def number(self) -> Ints:
        """Its identity within its run. PettingZoo calls it `agent_{number}`."""
        return self._state.number

    @read_only
    def agent_id(self) -> Ints:
        """Per agent: its identity within the batch. Ids rise with the row, and are never used again."""
        return self._state.agent_id

    @read_only
    def instance_number(self) -> Ints:
        """Like `number`, but new whenever the agent gets another learner. Its instance is seeded by this."""
        return self._state.number

    @for_each_agent
    def group(self) -> Ints:
        """Its group in a mixed society, and otherwise 0."""
        return np.zeros(self.n_agents, np.int32) if self._state.group is None else self._state.group

    @read_only
    def parent(self) -> Ints:
        """Per agent: the row of its parent, or -1 if it has none that lives."""
        return self._state.parent

    @read_only
    def offsets(self) -> Ints:
        """Where each agent's links begin, and at the end the number of links."""
        return self._state.offsets

    @read_only
    def owner(self) -> Ints:
        """Per link: the row of the agent that it belongs to."""
        return self._state.owner if self._is_whole else owners(self.offsets).astype(np.int32)

    @read_only
    def link_id(self) -> Ints:
        """Per link: an id that it keeps for life. A new link takes one that is free."""
        return self._state.link_id

    @for_each_link
    def link_number(self) -> Ints:
        """How many links its agent had made before it."""
        return self._state.link_number

    def link_ids_reused_since(self, moment: int) -> Ints:
        """The ids that new links have taken over since the view with this `moment`."""
        return self._state.link_ids_reused_since(moment)

    # What an agent knows of itself.

    @for_each_agent
    def behavior(self) -> Ints:
        """Its heritable behavior, after imitation."""
        return self._in_own_labels(self._state.behavior)

    @for_each_agent
    def played(self) -> Ints:
        """What it played in the last learning round, or -1 if it had no part in that."""
        state = self._state
        return self._in_own_labels(np.where(state.games_played, state.played, NONE) if state.in_pairs else state.played)

    @for_each_agent
    def reward(self) -> Floats:
        """The last learning round's payoff, summed over its links."""
        return self._state.reward

    @for_each_agent
    def games_played(self) -> Ints:
        """How many games that reward came from."""
        return self._state.games_played

    @for_each_agent
    def cumulative_payoff(self) -> Floats:
        """E, which already holds this generation's inherited round."""
        return self._state.cumulative_payoff

    @for_each_agent
    def degree(self) -> Ints:
        """Its number of links."""
        return self._state.degree

    @for_each_agent
    def is_zealot(self) -> Bools:
        """Whether it plays its behavior whatever it chooses."""
        return self._state.is_zealot

    @cached_property
    def traits(self) -> TraitValues[Any]:
        """Per agent, by name."""
        return self._traits_at(slice(None), public_only=False)

    @for_each_agent
    def partner_place(self) -> Ints:
        """The place among its links of the one that it is about to play, or -1. It needs `sees_partner=True`."""
        state = self._state
        if state.next_partner is None:
            raise InputError('agents know their coming partner only with encounters="pairs" and sees_partner=True')
        return places_of_links(state.offsets, self._seen_on_links, state.next_partner)

    @for_each_agent
    def role(self) -> Ints:
        """Its role in the coming round: 1 for the column player of a game with two roles, and otherwise 0."""
        return np.zeros(self.n_agents, np.int32) if self._state.role is None else self._state.role

    @for_each_agent
    def played_role(self) -> Ints:
        """The role that it had in the last learning round, or -1 if it had no part in that."""
        role = self._state.played_role
        return np.where(self.played == NONE, NONE, np.zeros(self.n_agents, np.int32) if role is None else role)

    # What an agent knows of each neighbor. In pairs, that is only what its last partner played.

    @for_each_link
    def neighbor_behavior(self) -> Ints:
        """The neighbor's behavior. In pairs, `neighbor_played` stands in for it."""
        return self.neighbor_played if self._state.in_pairs else self._of_neighbors_in_own_labels(self._state.behavior)

    @for_each_link
    def neighbor_played(self) -> Ints:
        """What the neighbor played against the agent in the last learning round. A newborn sees its elders' actions."""
        state = self._state
        if state.partner_played is not None:
            met = along_links(self._in_own_labels(state.partner_played), state.offsets, 0)
            return np.where(state.link_played, met, NONE)
        seen = self._of_neighbors_in_own_labels(state.played)
        if state.stores("link_played"):
            unplayed = np.flatnonzero(~state.link_played)
            owner = np.searchsorted(state.offsets, unplayed, "right") - 1
            seen[unplayed[state.played[owner] != NONE]] = NONE
        return seen

    @for_each_link
    def neighbor_degree(self) -> Ints:
        """The neighbor's number of links."""
        return gathered(self.degree, self._state.neighbor)

    @for_each_link
    def neighbor_cumulative_payoff(self) -> Floats:
        """The neighbor's E, or 0 in pairs."""
        state = self._state
        return np.zeros(self.n_links) if state.in_pairs else gathered(state.cumulative_payoff, state.neighbor)

    @cached_property
    def neighbor_traits(self) -> TraitValues[Any]:
        """Per link: the neighbor's public traits, by name."""
        return self._traits_at(self._seen_on_links, public_only=True)

    @for_each_link
    def link_weight(self) -> Floats:
        """Its weight, which is 1 in a world without weights."""
        return np.ones(self.n_links) if self._state.weight is None else self._state.weight

    @for_each_link
    def link_played(self) -> Bools:
        """Whether it was played in the last learning round. If not, it teaches nothing."""
        return self._state.link_played

    @for_each_link
    def link_reward(self) -> Floats:
        """What it paid this agent in that round, or 0 if it was not played."""
        return self._state.link_reward

    # For `learn`: an entry for each row of the view that `act` saw, whoever has died or been born since.

    @read_only
    def acted_reward(self) -> Floats:
        """What each of those agents earned."""
        return np.zeros(0) if self._state.acted is None else self._state.acted.reward

    @read_only
    def acted_row(self) -> Ints:
        """The row that each of them has now, or -1 if it has died or left the group."""
        ids = self._acted_id
        return np.where(np.isin(ids, self.agent_id), self.agent_id.searchsorted(ids), NONE)

    # What is not local.

    @read_only
    def edge_index(self) -> Ints:
        """For graph networks: two rows with the neighbor and the agent of each link. It needs `edge_index=True`."""
        self._check_shows_edges("edge_index")
        if self._state.is_well_mixed:
            raise InputError("well_mixed has no links for edge_index to show")
        return self._edges()

    @read_only
    def last_partner(self) -> Ints:
        """Per agent, in pairs: the row of whom it last met, or -1 if the view has none. It needs `edge_index=True`."""
        self._check_shows_edges("last_partner")
        return np.full(self.n_agents, NONE, np.int32) if self._state.partner is None else self._state.partner

    # The same in other forms.

    @read_only
    def observations(self) -> Floats:
        """Per agent: its observation, as the PettingZoo env gives it."""
        return self.spec._observation.observe(self)

    @read_only
    def action_mask(self) -> Bools:
        """Per agent: which entries of the action space the game has. Only a padded observation leaves any out."""
        return np.broadcast_to(
            np.arange(self.spec.n_choices) < self.spec.n_actions, (self.n_agents, self.spec.n_choices)
        )

    def link_rewards_in_brief(self, per_weight: bool = False) -> tuple[Floats, Floats]:
        """`link_reward` in a form that costs little once a society agrees.

        The first array has for each agent what every one of its links paid, or NaN. The second lists the rewards of all
        links of the agents with NaN, agent after agent. With `per_weight`, the first is for a weight of 1.
        """
        can_be_brief = self._is_whole and (per_weight or self._state.weight is None)
        brief = link_rewards_in_brief(self._state) if can_be_brief else None
        common, listed = brief or (np.full(self.n_agents, np.nan), self.link_reward)
        listed.setflags(write=False)
        return common, listed

    def for_agents(self) -> list[AgentView]:
        """Each agent's own part of this view, in plain Python values."""
        return split_by_agent(self)

    def for_role(self, role: int) -> "SocietyView":
        """This view as if those who last played in the other role had sat out."""
        state = self._state.copy()
        if state.played_role is not None:
            counts = state.played_role == role
            state.games_played, state.reward = state.games_played * counts, state.reward * counts
            state.link_played = state.link_played & counts.repeat(state.degree)
            state.link_reward = state.link_reward * state.link_played
        return SocietyView(state, self.spec)

    def name_of(self, row: int) -> str:
        """How messages call an agent."""
        return f"agent_{self.number[row]}" + (f" in run {self.run[row]}" if len(self._state.population) > 1 else "")

    def _check_shows_edges(self, name: str) -> None:
        if not self.spec.shows_edges:
            raise InputError(f"{name} shows more than an agent may know, so it needs the option edge_index=True")

    @read_only
    def _acted_id(self) -> Ints:
        return np.zeros(0, np.int64) if self._state.acted is None else self._state.acted.agent_id

    @read_only
    def _seen_on_links(self) -> Ints:
        """Per link: the row of whom it shows. In a well-mixed society that is the coming partner, if there is one."""
        state = self._state
        if not state.is_well_mixed or state.next_partner is None:
            return state.neighbor
        return np.where(state.next_partner == NONE, state.neighbor, state.next_partner).astype(np.uint32)

    def _traits_at(self, rows: Ints | slice, public_only: bool) -> TraitValues[Any]:
        shown = self.spec.traits_of_neighbors if public_only else self.spec.traits
        everyones = by_trait(self.spec.traits, self._state.traits)
        arrays = {name: held[rows] for name, held in everyones.items() if name in shown}
        for array in arrays.values():
            array.setflags(write=False)
        return TraitValues(arrays)

    def _edges(self) -> Ints:
        return np.stack([self._state.neighbor, self.owner], dtype=np.int64)

    def _own_arrays(self) -> "SocietyView | SocietyState":
        """Where to read what agents know of themselves: in the state if that is the same, as it is quicker."""
        state = self._state
        return state if state.own_label is None and self._is_whole and not state.in_pairs else self

    def _neighbors_actions(self) -> tuple[Ints, Ints, Ints]:
        """Behaviors, actions played, and each link's entry in both. Where it can, this spares two arrays per link."""
        state = self._state
        if state.own_label is None and self._is_whole and not state.stores("link_played"):
            return state.behavior, state.played, state.neighbor
        return self.neighbor_behavior, self.neighbor_played, np.arange(self.n_links, dtype=np.uint32)

    def _in_own_labels(self, action: Ints) -> Ints:
        return action if self._state.own_label is None else translate(self._state.own_label, action)

    def _of_neighbors_in_own_labels(self, action: Ints) -> Ints:
        state = self._state
        if state.own_label is None:
            return gathered(action, state.neighbor)
        return translate_neighbors(state.own_label, state.offsets, state.neighbor, action)
