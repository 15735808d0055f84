"""Q-learning with one vector of values for each neighbor."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gcl_env.config.errors import InputError
from gcl_env.config.options import Catalog, option
from gcl_env.coordination.view.population import SocietyView
from gcl_env.coordination.view.spec import SocietySpec
from gcl_env.core.memory import LinkMemory
from gcl_env.kernels import shortcuts
from gcl_env.kernels.arrays import NONE, Bools, Floats, Ints, at, gathered_columns, links_of
from gcl_env.kernels.compiling import inlined, kernel
from learners.base import Rule
from learners.kernels.ballots import Voters, cast_ballots
from learners.kernels.sureness import Sureness


@inlined
def q_learning(q: Any, reward: Any, best_q: Any, alpha: Any, discount: Any) -> Any:
    """Eq. 4: the new value of the action played."""
    return q + alpha * (reward + discount * best_q - q)


class NeighborQ(Rule):
    """Single-state Q-learning on each link. A new link starts at 0, and children inherit nothing."""

    batched = True

    alpha: float = option(0.1, "learning rate", gt=0, le=1)
    discount: float = option(0.0, "weight of the best Q-value in the target", ge=0, lt=1)

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        self._q = LinkMemory(spec.n_actions, dtype=np.float32)
        # The shortcut holds only while nothing but `learn` below changes the values.
        self._sureness = Sureness() if shortcuts.ENABLED and type(self) is NeighborQ else None

    @property
    def q(self) -> Floats:
        """The table by action and link id, to read or to write to."""
        self._sureness = None
        return self._q.table

    @q.setter
    def q(self, table: Floats) -> None:
        self._sureness, self._q.table = None, np.ascontiguousarray(table)

    def values(self, view: SocietyView) -> Floats:
        """A copy of the Q-values, with a row for each link of the view."""
        q = self._table(view)
        q = q.astype(np.result_type(q, np.float32), copy=False)  # Numba lacks a subclass's float16.
        return gathered_columns(q, view.link_id).T

    def ballots(self, view: SocietyView) -> Ints:
        """For each link, the action with the highest Q."""
        voters = Voters(view.offsets, view.behavior, self.chance.key_source(view, "ballot"))
        if self._sureness is not None:
            return self._sureness.ballots(self._table(view), voters, view)
        values = np.ascontiguousarray(np.transpose(self.values(view)), np.float32)
        if values.shape != (view.spec.n_actions, view.n_links) or np.isnan(values).any():
            raise InputError(f"{self.name} must give a row of {view.spec.n_actions} numbers for each link")
        return cast_ballots(values, np.arange(view.n_links, dtype=np.uint32), view.n_links, voters)

    def learn(self, view: SocietyView) -> None:
        q = self._table(view)
        best_q = q[:, : view.link_capacity].max(axis=0) if self.discount else None
        # A link that is newer than the round has paid 0 and holds only zeros, so updating it changes nothing.
        was_played = view.link_played if view.spec.in_pairs else None
        outcome = Outcome(view.offsets, view.link_id, view.played, view.link_reward)
        has_fallen = _update(q, outcome, was_played, best_q, self.alpha, self.discount)
        if self._sureness is not None:
            self._sureness.keep_or_doubt(has_fallen, view)

    def _table(self, view: SocietyView) -> Floats:
        q = self.table(self._q, view)
        if q.ndim != 2 or len(q) != view.spec.n_actions:
            raise InputError(f"the table q needs a row for each of {view.spec.n_actions} actions, not {q.shape}")
        return q


VALUES = Catalog("values", NeighborQ, NeighborQ)


class Outcome(NamedTuple):
    offsets: Ints
    link_id: Ints
    played: Ints
    link_reward: Floats


@kernel
def _update(
    q: Floats, outcome: Outcome, was_played: Bools | None, best_q: Floats | None, alpha: float, discount: float
) -> Bools:
    """Apply Eq. 4 to each link, at the action played. Returns for each agent whether any of its values fell."""
    offsets, link_id, played, link_reward = outcome
    has_fallen, rate = np.zeros(len(played), np.bool_), np.float32(alpha)
    for agent in range(len(played)):
        action, least_gain = played[agent], np.float32(0)
        if action == NONE:
            continue
        for link in links_of(offsets, agent):
            if was_played is None or was_played[link]:
                column, reward = link_id[link], np.float32(link_reward[link])
                old = q[at(action), column]
                if best_q is None:  # With these zeros the compiler leaves the discounted term out.
                    new = q_learning(old, reward, np.float32(-0.0), rate, np.float32(0))
                else:
                    new = q_learning(old, reward, best_q[column], rate, np.float32(discount))
                q[at(action), column] = new
                least_gain = least_gain if least_gain < new - old else new - old
        has_fallen[agent] = least_gain < 0
    return has_fallen
