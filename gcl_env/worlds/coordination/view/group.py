"""The view of some agents only, so that one group's learner sees nothing of what other groups know."""

from functools import cached_property
from typing import Any

import numpy as np

from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, along_links, gathered, read_only
from gcl_env.core.kernels.compiling import kernel
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.model.traits import TraitValues
from gcl_env.worlds.coordination.view.population import SocietyView, for_each_agent, for_each_link

OF_A_NEWBORN = {"played": NONE, "played_role": NONE, "reward": 0, "games_played": 0, "link_played": 0, "link_reward": 0}
"""What an agent that has just changed groups shows of the round that its old learner played."""


class GroupView(SocietyView):
    """The members' rows and links, renumbered from 0.

    If `follows_group`, and agents can change groups, then one who leaves looks as if it had died. One who joins looks
    like a newborn: it takes the last row, and a new `agent_id`.
    """

    def __init__(self, whole: SocietyView, is_member: Bools, follows_group: bool = True) -> None:
        super().__init__(state := whole._state, whole.spec)
        self._whole, self._is_member, self._is_whole = whole, is_member, False
        self._joined = state.joined if follows_group else None
        self.rows = _in_order_of_joining(is_member, self._joined)
        self.n_agents = self._n_older = len(self.rows)
        if self._joined is None:
            self._is_whole = self.n_agents == whole.n_agents
        elif state.acted is not None:
            self._n_older = int(self._joined.take(self.rows).searchsorted(state.acted.generation))
        self.n_links = int(self.offsets[-1])
        if not self.spec.has_turnover:
            self.link_capacity = self.n_links

    def __reduce__(self) -> tuple[Any, ...]:
        return GroupView, (self._whole, self._is_member, self._joined is not None)

    @read_only
    def _links(self) -> Ints:
        return along_links(self._whole.offsets[self.rows].astype(np.uint32), self.offsets, 1)

    @read_only
    def offsets(self) -> Ints:
        offsets = np.zeros(self.n_agents + 1, np.int64)
        self.degree.cumsum(out=offsets[1:])
        return offsets

    @read_only
    def agent_id(self) -> Ints:
        return self._with_joining(self._whole.agent_id, self._state, self.rows)

    @read_only
    def instance_number(self) -> Ints:
        return self._with_joining(self._whole.number, self._state, self.rows)

    @read_only
    def parent(self) -> Ints:
        parent = self._own_rows(self._whole.parent[self.rows])
        parent[self._n_older :][self._state.played[self.rows[self._n_older :]] != NONE] = NONE  # These were not born.
        return parent

    @read_only
    def last_partner(self) -> Ints:
        return self._own_rows(self._whole.last_partner[self.rows])

    @read_only
    def link_id(self) -> Ints:
        ids = gathered(self._whole.link_id, self._links)
        return ids if self.spec.has_turnover else _ranks(ids, self._whole.n_links)  # They would shift if a link left.

    @cached_property
    def traits(self) -> TraitValues[Any]:
        return self._traits_at(self.rows, public_only=False)

    @cached_property
    def neighbor_traits(self) -> TraitValues[Any]:
        return self._traits_at(self._whole._seen_on_links[self._links], public_only=True)

    @read_only
    def acted_reward(self) -> Floats:
        return self._whole.acted_reward[self._rows_that_acted]

    @read_only
    def _acted_id(self) -> Ints:
        return self._with_joining(self._whole._acted_id, self._state.acted, self._rows_that_acted)

    @read_only
    def _rows_that_acted(self) -> Ints:
        acted = self._state.acted
        if acted is None or acted.group is None:
            return self.rows[:0]
        return _in_order_of_joining(acted.group == self.group[0], None if self._joined is None else acted.joined)

    def for_role(self, role: int) -> SocietyView:
        return GroupView(self._whole.for_role(role), self._is_member, self._joined is not None)

    def _with_joining(self, ids: Ints, state: SocietyState | None, rows: Ints) -> Ints:
        if self._joined is None or state is None or state.joined is None:
            return ids.take(rows)
        return (state.joined.take(rows).astype(np.int64) << 32) + ids.take(rows)

    def _own_rows(self, rows: Ints) -> Ints:
        """Rows of the whole view as rows of this one, and -1 for those who are no members."""
        own = np.full(self._whole.n_agents + 1, NONE, np.int32)
        own[self.rows] = np.arange(self.n_agents)
        return own[rows]

    def _edges(self) -> Ints:
        """Only those between members."""
        edges = self._own_rows(self._whole.edge_index[:, self._links]).astype(np.int64)
        return edges[:, edges[0] != NONE]


def _in_order_of_joining(is_member: Bools, joined: Ints | None) -> Ints:
    rows = is_member.nonzero()[0]
    if joined is None:
        return rows
    return np.sort((joined.take(rows).astype(np.int64) << 32) + rows) & 0xFFFFFFFF


@kernel
def _ranks(ids: Ints, bound: int) -> Ints:
    """For each of these distinct ids, how many of them are lower."""
    n_lower, count = np.zeros(bound, np.uint32), np.uint32(0)
    for place in range(len(ids)):
        n_lower[ids[place]] = 1
    for link_id in range(bound):
        n_lower[link_id], count = count, np.uint32(count + n_lower[link_id])
    return gathered(n_lower, ids)


def _selection(name: str, is_per_agent: bool) -> read_only[Any]:
    def select(view: GroupView) -> Any:
        whole = getattr(view._whole, name)
        own = whole.take(view.rows) if is_per_agent else gathered(whole, view._links)
        if view._n_older < view.n_agents and name in OF_A_NEWBORN:
            own[view._n_older if is_per_agent else view.offsets[view._n_older] :] = OF_A_NEWBORN[name]
        return own

    select.__name__ = name
    return read_only(select)


for _name, _array in vars(SocietyView).items():
    if isinstance(_array, for_each_agent | for_each_link):
        setattr(GroupView, _name, _selection(_name, isinstance(_array, for_each_agent)))
