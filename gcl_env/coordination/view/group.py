"""The view of some agents only, so that one group's learner sees nothing of what other groups know."""

from typing import Any

import numpy as np

from gcl_env.coordination.view.population import SocietyView, for_each_agent, for_each_link
from gcl_env.kernels.arrays import NONE, Bools, Ints, read_only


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
        return np.flatnonzero(self._is_member.repeat(self._whole.degree))

    @read_only
    def offsets(self) -> Ints:
        return np.append(0, self.degree.cumsum())

    @read_only
    def parent(self) -> Ints:
        parent = self._whole.parent[self.rows]
        return np.where(parent == NONE, NONE, np.searchsorted(self.rows, parent)).astype(np.int32)

    @read_only
    def link_id(self) -> Ints:
        ids = self._whole.link_id[self._links]
        if self.spec.has_turnover:  # Ranks would shift whenever a link left.
            return ids
        is_ours = np.zeros(self._whole.n_links, np.uint32)
        is_ours[ids] = 1
        return is_ours.cumsum(dtype=np.uint32)[ids] - np.uint32(1)

    def for_role(self, role: int) -> SocietyView:
        return GroupView(self._whole.for_role(role), self._is_member)

    def _edges(self) -> Ints:
        """Only those between members."""
        edges = self._whole.edge_index
        return (self._is_member.cumsum() - 1)[edges[:, self._is_member[edges].all(axis=0)]]


def _selection(name: str, chosen: str) -> read_only[Any]:
    def select(view: GroupView) -> Any:
        return getattr(view._whole, name)[getattr(view, chosen)]

    select.__name__ = name
    return read_only(select)


for _name, _array in vars(SocietyView).items():
    if isinstance(_array, for_each_agent | for_each_link):
        setattr(GroupView, _name, _selection(_name, "rows" if isinstance(_array, for_each_agent) else "_links"))
