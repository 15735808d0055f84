"""The view of some agents only, so that one group's learner sees nothing of what other groups know."""

from typing import Any

import numpy as np

from gcl_env.core.kernels.arrays import NONE, Bools, Ints, along_links, gathered, read_only
from gcl_env.core.kernels.compiling import kernel
from gcl_env.worlds.coordination.view.population import SocietyView, for_each_agent, for_each_link


class GroupView(SocietyView):
    """The members' rows and links, renumbered from 0."""

    def __init__(self, whole: SocietyView, is_member: Bools) -> None:
        super().__init__(whole._state, whole.spec)
        self._whole, self._is_member = whole, is_member
        self.rows = is_member.nonzero()[0]
        self.n_agents, self.n_links = len(self.rows), int(self.degree.sum())
        if not self.spec.has_turnover:
            self.link_capacity = self.n_links

    def __reduce__(self) -> tuple[Any, ...]:
        return GroupView, (self._whole, self._is_member)

    @read_only
    def _links(self) -> Ints:
        return along_links(self._whole.offsets[self.rows].astype(np.uint32), self.offsets, 1)

    @read_only
    def offsets(self) -> Ints:
        offsets = np.zeros(self.n_agents + 1, np.int64)
        self.degree.cumsum(out=offsets[1:])
        return offsets

    @read_only
    def parent(self) -> Ints:
        return self._own_rows(self._whole.parent[self.rows])

    @read_only
    def last_partner(self) -> Ints:
        return self._own_rows(self._whole.last_partner[self.rows])

    @read_only
    def link_id(self) -> Ints:
        ids = gathered(self._whole.link_id, self._links)
        return ids if self.spec.has_turnover else _ranks(ids, self._whole.n_links)  # They would shift if a link left.

    def for_role(self, role: int) -> SocietyView:
        return GroupView(self._whole.for_role(role), self._is_member)

    def _own_rows(self, rows: Ints) -> Ints:
        """Rows of the whole view as rows of this one, and -1 for those who are no members."""
        return np.where((rows != NONE) & self._is_member[rows], np.searchsorted(self.rows, rows), NONE).astype(np.int32)

    def _of_those_who_acted(self, column: str) -> Any:
        whole = self._whole._of_those_who_acted
        return whole(column)[whole("group") == self.group[0]]

    def _edges(self) -> Ints:
        """Only those between members."""
        edges = self._whole.edge_index
        return (self._is_member.cumsum() - 1)[edges[:, self._is_member[edges].all(axis=0)]]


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
        return whole.take(view.rows) if is_per_agent else gathered(whole, view._links)

    select.__name__ = name
    return read_only(select)


for _name, _array in vars(SocietyView).items():
    if isinstance(_array, for_each_agent | for_each_link):
        setattr(GroupView, _name, _selection(_name, isinstance(_array, for_each_agent)))
