"""Everything about a batch of societies at one moment."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gcl_env.chance import Chance
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, along_links
from gcl_env.networks.graph import Graph, stacked
from gcl_env.worlds.coordination.model.adjacency import Adjacency, Members, links_of_all, members_by_run
from gcl_env.worlds.coordination.model.columns import declared_columns, per_agent, per_link
from gcl_env.worlds.coordination.model.last_round import first_links, link_rewards, older_links, spread_rewards
from gcl_env.worlds.coordination.model.link_order import shuffle_new_links
from gcl_env.worlds.coordination.model.params import Params
from gcl_env.worlds.coordination.model.traits import NO_TRAITS, Trait
from gcl_env.worlds.coordination.model.units import all_in_units
from gcl_env.worlds.coordination.model.weights import running_sizes

RECENT_REUSES = 16
"""Changes whose reused link ids are kept as lists, which spares each of them a pass over all ids."""


class SomeAgents(NamedTuple):
    """Agents picked from a state, as `Chance` takes them."""

    generation: int
    row: Ints
    run: Ints
    number: Ints


class SocietyState:
    """The living agents of all runs share one set of rows, in order of birth. When one dies, those after it move up.

    So a row is only a position. An agent's identity is its `run` and `number`, from which its name and its random
    numbers come. Actions are true ones, never private labels.

    A step works on a copy, and replaces arrays instead of writing into them. So a view of an old state stays true, and
    a step that fails changes nothing.
    """

    # Who an agent is.
    run: Ints = per_agent(np.int32)
    number: Ints = per_agent(np.int32)
    """How many were born before it in its own run: it is `agent_{number}`."""
    agent_id: Ints = per_agent(np.int64, implied=lambda state: np.arange(state.n_agents))
    """The same, counted over the whole batch."""
    parent: Ints = per_agent(np.int32, NONE, holds_rows=True)
    parent_number: Ints = per_agent(
        np.int32, NONE, implied=lambda state: np.where(state.parent == NONE, state.parent, state.number[state.parent])
    )
    node: Ints = per_agent(np.int32, implied=lambda state: state.number)
    """Its place in the network, named by the number of the first agent that held it."""
    links_made: Ints = per_agent(np.int32, implied=lambda state: state.degree.astype(np.int32))
    """How many links it has ever had."""
    group: Ints | None = per_agent(np.int32, optional=True)
    """In a mixed society, which learner plays it."""
    joined: Ints | None = per_agent(np.int32, optional=True)
    """Where agents can change groups: the last generation that was played before it came into its own, or 0."""
    traits: Floats | None = per_agent(np.float64, optional=True)
    """A row with the agent's value of each of the `declared_traits`."""
    fixed_action: Ints | None = per_agent(np.int32, NONE, optional=True)
    """If there are zealots: the action that the agent always plays, or -1 for a free agent."""
    true_action: Ints | None = per_agent(np.int32, optional=True)
    """With private labels, `true_action[agent, label]` is the action that the agent calls `label`."""
    own_label: Ints | None = per_agent(np.int32, optional=True)
    """The inverse: `own_label[agent, action]`."""

    behavior: Ints = per_agent(np.int32, NONE)
    cumulative_payoff: Floats = per_agent(np.float64)
    role: Ints | None = per_agent(np.int32, optional=True)
    """In a game with two roles: 0 if it will be the row player in the coming round, and 1 for the column player."""
    next_partner: Ints | None = per_agent(np.int32, NONE, holds_rows=True, optional=True)
    """With `sees_partner`: whom it will meet in the coming round."""
    earned: Floats | None = per_agent(np.float64, optional=True)
    rounds_earned: Ints | None = per_agent(np.int32, optional=True)
    """If selection is not in every generation: the rewards since the last one, in whole units, and their number."""

    # The last learning round.
    played: Ints = per_agent(np.int32, NONE)
    """What it played or, if it sat out, would have played."""
    reward: Floats = per_agent(np.float64)
    games_played: Ints = per_agent(np.int32, implied=lambda state: state._games_played())
    met_other_action: Bools = per_agent(np.bool_)
    is_relinked: Any = per_agent(np.bool_, True, optional=True)
    """Whether it has since been born, or has gained or lost a link. None if nobody has."""
    partner: Ints | None = per_agent(np.int32, NONE, holds_rows=True, optional=True)
    partner_played: Ints | None = per_agent(np.int32, NONE, optional=True)
    played_role: Ints | None = per_agent(np.int32, NONE, optional=True)

    # A link is one end of an edge. Those of the agent in row i are at `offsets[i]:offsets[i + 1]`, oldest first.
    neighbor: Ints = per_link(np.uint32, holds_rows=True)
    weight: Floats | None = per_link(np.float64, 1.0, optional=True)
    link_id: Ints = per_link(np.uint32)
    """Where learners file what they know of the link. It is kept for life, and may then go to a new link."""
    link_number: Ints = per_link(
        np.int32, implied=lambda state: along_links(np.zeros(state.n_agents, np.int32), state.offsets, 1)
    )
    """How many links its agent had made before it."""
    link_reward: Floats = per_link(np.float64, implied=lambda state: state._link_reward())
    link_played: Bools = per_link(np.bool_, implied=lambda state: state._link_played())

    def __init__(
        self, graphs: Sequence[Graph], params: Params, in_pairs: bool, is_well_mixed: bool, link_order: Chance | None
    ) -> None:
        """The founders on these graphs, before they have behaviors."""
        self.params, self.in_pairs = params, in_pairs
        self.is_well_mixed = is_well_mixed
        """If so, each agent has one link, a loop, which stands for whoever it meets."""
        self.link_order = link_order
        """What shuffles the links that are made at one moment, unless they are left in the order of the nodes."""
        self.generation, self.done = 1, False
        self.round = "learning"
        """The round that `played` is of. Only a game that is no matrix is ever shown the other, "inherited"."""
        self.rounds_counted = 0
        """The rounds whose payoffs are in `cumulative_payoff`."""
        self.paid_under: Params | None = params if params.game.is_matrix else None
        """The parameters of the last learning round, if it was a matrix game against all neighbors."""
        self.acted: SocietyState | None = None
        """The state after that round, before anyone died or was born."""
        self.keeps_link_rewards = False
        """Most learners never ask what each link paid. Once one has, `link_reward` stays stored."""
        self.group_action: Ints | None = None
        """For each group of a mixed society, the fixed action of its members, or -1."""
        self.group_labels: Sequence[str] = ()
        self.group_as_trait: Trait | None = None
        """Where agents can change groups: those into which they can mutate."""
        self.declared_traits, self.passes_strategies = NO_TRAITS, False

        # One entry for each run.
        self.population: Ints = np.array([graph.n_agents for graph in graphs], np.int64)
        self.n_born: Ints = self.population
        self.n_edges: Ints = np.array([0 if is_well_mixed else graph.n_edges for graph in graphs], np.int64)
        self.births_refused = np.zeros(len(graphs), np.int64)

        self.offsets, neighbor = stacked(graphs)
        self._owner: list[Any] = [None, None]
        """The last offsets whose `owner` was asked for, and the answer. All copies of the state share this."""
        self._running_size: list[Any] = [None, None]
        sizes = {"agent": len(self.offsets) - 1, "link": len(neighbor)}
        for name, column in (AGENT_COLUMNS | LINK_COLUMNS).items():
            if not (column.optional or column.implied):
                setattr(self, name, np.full(sizes[column.per], column.fill, column.dtype))
        self.run = np.repeat(np.arange(len(graphs), dtype=np.int32), self.population)
        self.number = (np.arange(sizes["agent"]) - (self.n_born.cumsum() - self.n_born)[self.run]).astype(np.int32)
        self.neighbor, self.link_id = neighbor, np.arange(len(neighbor), dtype=np.uint32)
        if graphs[0].weight is not None:
            self.weight = np.concatenate([np.asarray(graph.weight, np.float64) for graph in graphs])
        self.order_new_links(self.owner, neighbor, self.weight)
        self.is_relinked = np.ones(sizes["agent"], bool)

        if in_pairs:
            self.partner_played = np.full(sizes["agent"], NONE, np.int32)
            self.games_played, self.link_played = np.zeros(sizes["agent"], np.int32), np.zeros(sizes["link"], bool)
            self.link_reward = np.zeros(sizes["link"])

        self.link_capacity, self.free_link_ids = len(neighbor), self.link_id[:0]
        self.moment = 0
        """Counts the changes in which link ids were used again."""
        self._reuses: tuple[Ints, ...] = ()
        """The ids of the last few of those changes. For the earlier ones, `_reused_at` has each id's last moment."""
        self._reused_at = np.zeros(0, np.int32)

    def copy(self) -> "SocietyState":
        twin = object.__new__(SocietyState)
        twin.__dict__ = self.__dict__.copy()
        return twin

    @property
    def n_agents(self) -> int:
        return len(self.run)

    @property
    def degree(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def owner(self) -> Ints:
        """Per link: the row of its agent."""
        if self._owner[0] is not self.offsets:
            self._owner[:] = self.offsets, along_links(np.arange(self.n_agents, dtype=np.int32), self.offsets, 0)
        return self._owner[1]

    @property
    def running_size(self) -> Floats | None:
        """Per link, if there are weights: the sum of their sizes over its agent's links so far."""
        if self.weight is not None and self._running_size[0] is not self.weight:
            self._running_size[:] = self.weight, running_sizes(self.offsets, self.weight)
        return self._running_size[1]

    @property
    def strength(self) -> Floats:
        """Per agent: the sum of the sizes of its weights, which without weights is its degree."""
        running, degree = self.running_size, self.degree
        if running is None or len(running) == 0:
            return degree.astype(np.float64)
        return np.where(degree > 0, running[self.offsets[1:] - 1], 0.0)

    @property
    def is_zealot(self) -> Bools:
        return np.zeros(self.n_agents, bool) if self.fixed_action is None else self.fixed_action != NONE

    @property
    def adjacency(self) -> Adjacency:
        return self.offsets, self.neighbor

    @property
    def members(self) -> Members:
        return Members(*members_by_run(self.run, self.population))

    def some(self, rows: Ints) -> SomeAgents:
        return SomeAgents(self.generation, rows, self.run[rows], self.number[rows])

    def stores(self, column: str) -> bool:
        return column in self.__dict__

    def forget(self, *columns: str) -> None:
        """From now on these are what their declarations imply."""
        for column in columns:
            self.__dict__.pop(column, None)

    def link_rewards_of(self, rows: Ints) -> Floats:
        """`link_reward` for the links of these agents alone, agent after agent."""
        if self.paid_under is None or self.stores("link_reward"):
            return self.link_reward[links_of_all(self.offsets, rows.astype(np.int64))[0]]
        was_played = self.link_played if self.stores("link_played") else None
        rows = rows.astype(np.uint32, copy=False)
        return link_rewards(rows, self.adjacency, self.weight, self.paid_under.payoffs, self.played, was_played)

    def order_new_links(self, owner: Ints, *columns: Ints | Floats | None) -> None:
        """Put each owner's new entries in their order, in place."""
        for column in columns:
            if self.link_order is not None and column is not None:
                shuffle_new_links(column, owner, self.offsets, self.link_order.key_source(self, "link order"))

    def take_link_ids(self, count: int) -> tuple[Ints, int]:
        """Freed ids go first, which keeps learners' tables small. Returns those, and where the unused ones begin."""
        free, first_unused = self.free_link_ids, self.link_capacity
        self.link_capacity += max(count - len(free), 0)
        if not (count and len(free)):
            return free, first_unused
        reused, self.free_link_ids = free[:count].copy(), free[count:]
        self.note_reuse(reused)
        return reused, first_unused

    def note_reuse(self, link_ids: Ints) -> None:
        """Learners are to forget what they have filed under these ids."""
        if len(self._reuses) == RECENT_REUSES:
            reused_at = np.append(self._reused_at, np.zeros(self.link_capacity - len(self._reused_at), np.int32))
            for moment, ids in enumerate(self._reuses, self.moment - RECENT_REUSES + 1):
                reused_at[ids] = moment
            self._reused_at, self._reuses = reused_at, ()
        self._reuses, self.moment = (*self._reuses, link_ids), self.moment + 1

    def link_ids_reused_since(self, moment: int) -> Ints:
        n_missed, recent = self.moment - max(moment, 0), self._reuses
        if n_missed <= 1:
            return recent[-1].copy() if n_missed == 1 else self.link_id[:0]
        return np.unique(
            np.concatenate([np.flatnonzero(self._reused_at > self.moment - n_missed), *recent[-n_missed:]])
        )

    def in_units(self, payoffs: Floats) -> Floats:
        """Payoffs as whole numbers, whose sums and differences are exact."""
        return payoffs if self.params.unit == (1, 1) else all_in_units(payoffs, self.params.unit)

    def mean_earned(self) -> Floats:
        """Each agent's mean reward per learning round since the last selection, in units."""
        if self.earned is None or self.rounds_earned is None:
            return self.in_units(self.reward)
        return self.earned / self.rounds_earned

    def unless_fixed(self, actions: Ints) -> Ints:
        """These actions, with those of zealots put back."""
        fixed = self.fixed_action
        return actions if fixed is None else np.where(fixed == NONE, actions, fixed)

    def _games_played(self) -> Ints:
        if self.is_relinked is None:
            return self.degree.astype(np.int32)
        return older_links(self.adjacency, self.played, self.is_relinked)

    def _link_played(self) -> Bools:
        if self.is_relinked is None:
            return np.ones(len(self.neighbor), bool)
        return first_links(self.offsets, self.games_played)

    def _link_reward(self) -> Floats:
        if self.paid_under is None:
            self.link_reward = spread_rewards(self.offsets, self.link_played, self.reward, self.games_played)
        else:
            self.link_reward, self.keeps_link_rewards = self.link_rewards_of(np.arange(self.n_agents)), True
        return self.link_reward


AGENT_COLUMNS, LINK_COLUMNS = declared_columns(SocietyState, "agent"), declared_columns(SocietyState, "link")
