"""The part that keeps a vector of Q-values for each neighbor. Its rules are in q_learning.py and ballots.py."""

from collections.abc import Sequence

import numpy as np

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Floats, Ints, gathered_columns
from gcl_env.core.kernels.pieces import in_pieces
from gcl_env.core.memory import LinkMemory
from gcl_env.core.options import Catalog, option
from gcl_env.worlds.coordination.view.population import SocietyView
from gcl_env.worlds.coordination.view.spec import SocietySpec
from learners.base import LearnerBase
from learners.collective_q.ballots import cast_ballots
from learners.collective_q.q_learning import update_values
from learners.collective_q.shortcuts import Agreement
from learners.collective_q.ties import find_best, room_for_best


class NeighborQ(LearnerBase):
    """Single-state Q-learning on each link. A new link starts at 0, and children inherit nothing."""

    batched = True

    alpha: float = option(0.1, "learning rate", gt=0, le=1)
    discount: float = option(0.0, "weight of the best Q-value in the target", ge=0, lt=1)

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        self._q, self._agreement = LinkMemory(spec.n_actions, dtype=np.float32), Agreement()

    @property
    def q(self) -> Floats:
        """The table by action and link id, to read or to write to."""
        self._agreement.sees_all_changes = False
        return self._q.table

    @q.setter
    def q(self, table: Floats) -> None:
        self._agreement.sees_all_changes, self._q.table = False, np.ascontiguousarray(table)

    def values(self, view: SocietyView) -> Floats:
        """A copy of the Q-values, with a row for each link of the view."""
        return gathered_columns(_for_kernels(self._table(view)), view.link_id).T

    def ballots(self, view: SocietyView) -> Ints:
        """For each link, the action with the highest Q."""
        keys = self.chance.key_source(view, "ballot")
        if type(self).values is NeighborQ.values and "values" not in vars(self):
            values, column, n_columns = _for_kernels(self._table(view)), view.link_id, view.link_capacity
            if self._agreement.knows_most_ballots(view):
                return self._agreement.ballots(values, view, keys)
        else:
            values, column, n_columns = self._own_values(view), np.arange(view.n_links, dtype=np.uint32), view.n_links
        best, ballots = room_for_best(len(values), n_columns), np.empty(view.n_links, np.int32)
        in_pieces(find_best, n_columns, n_columns, values, best)
        voters = view.offsets, view.owner, view.behavior, keys
        in_pieces(cast_ballots, view.n_links, view.n_links, ballots, best, column, voters)
        return ballots

    def learn(self, view: SocietyView) -> None:
        q = self._table(view)
        rates = self.alpha, self.discount, q[:, : view.link_capacity].max(axis=0) if self.discount else None
        if not self._agreement.learn(q, view, rates):
            last_round = view.played, view.owner, view.link_id, view.link_played, view.link_reward
            in_pieces(update_values, view.n_links, view.n_links, q, last_round, rates)

    def _table(self, view: SocietyView) -> Floats:
        q = self.table(self._q, view)
        if q.ndim != 2 or len(q) != view.spec.n_actions:
            raise InputError(f"the table q needs a row for each of {view.spec.n_actions} actions, not {q.shape}")
        return q

    def _own_values(self, view: SocietyView) -> Floats:
        """Those of a subclass, by action and link."""
        values = np.ascontiguousarray(np.transpose(self.values(view)), np.float32)
        if values.shape != (view.spec.n_actions, view.n_links) or np.isnan(values).any():
            raise InputError(f"{self.name} must give a row of {view.spec.n_actions} numbers for each link")
        return values


VALUES = Catalog("values", NeighborQ, NeighborQ)


def _for_kernels(q: Floats) -> Floats:
    return q if q.itemsize >= 4 else q.astype(np.float32)  # Numba lacks a subclass's float16.
