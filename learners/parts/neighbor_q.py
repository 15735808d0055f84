"""Q-learning with one vector of values for each neighbor."""

from collections.abc import Sequence

import numpy as np

from gcl_env.chance import KeySource
from gcl_env.config.errors import InputError
from gcl_env.config.options import Catalog, option
from gcl_env.coordination.view.population import SocietySpec, SocietyView
from gcl_env.kernels.arrays import NONE, Floats, Ints, at, gathered_columns, links_of, with_room
from gcl_env.kernels.compiling import inlined, kernel
from learners.base import Rule
from learners.kernels.ballots import cast_ballots, keep_or_doubt

FETCH_AHEAD = 64
"""Agents whose values are fetched from memory together."""
CACHED_VALUES = 2_000_000
"""A table of this size mostly stays in the processor's cache, and needs no fetching."""


class NeighborQ(Rule):
    """Single-state Q-learning on each link. A new link starts at 0, and children inherit nothing."""

    batched = True

    alpha: float = option(0.1, "learning rate", gt=0, le=1)
    discount: float = option(0.0, "weight of the best Q-value in the target", ge=0, lt=1)

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        self.q = np.zeros((spec.n_actions, 0), np.float32)  # By action and link id.
        self._favorite, self._n_sure = np.zeros(0, np.int32), np.zeros(0, np.int32)  # See ballots.py.
        self._generation = 0

    def values(self, view: SocietyView) -> Floats:
        """A copy of the Q-values, with a row for each link of the view."""
        self._make_room(view)
        q = self.q.astype(np.result_type(self.q, np.float32), copy=False)  # Numba lacks a subclass's float16.
        return gathered_columns(q, view.link_id).T

    def ballots(self, view: SocietyView) -> Ints:
        """For each link, the action with the highest Q."""
        self._make_room(view)
        keys = self.chance.key_source(view, "ballot")
        if type(self) is not NeighborQ:  # A subclass may change the values in ways that sureness knows nothing of.
            return self._ballots_afresh(view, keys)
        return cast_ballots(self.q, self._favorite, self._n_sure, view.offsets, view.link_id, view.behavior, keys)

    def learn(self, view: SocietyView) -> None:
        self._make_room(view)
        future = self.discount * self.q[:, : view.n_links].max(axis=0) if self.discount else None
        least_error = _update(self.q, view.offsets, view.link_id, view.played, view.link_reward, self.alpha, future)
        keep_or_doubt(self._favorite, self._n_sure, view.played, least_error)

    def _ballots_afresh(self, view: SocietyView, keys: KeySource) -> Ints:
        values = np.ascontiguousarray(np.transpose(self.values(view)), np.float32)
        if values.shape != (view.spec.n_actions, view.n_links) or np.isnan(values).any():
            raise InputError(f"{self.name} must give a row of {view.spec.n_actions} numbers for each link")
        unsure, in_order = np.zeros((2, view.n_agents), np.int32), np.arange(view.n_links, dtype=np.uint32)
        return cast_ballots(values, unsure[0], unsure[1], view.offsets, in_order, view.behavior, keys)

    def _make_room(self, view: SocietyView) -> None:
        self.q = self.widened(self.q, view.n_links, view)
        if view.n_agents > len(self._favorite):
            self._favorite, self._n_sure = (with_room(a, view.n_agents) for a in (self._favorite, self._n_sure))
        if view.generation < self._generation:
            raise InputError(f"{self.name} has seen a later generation: reset it for each episode")
        self._generation = view.generation


VALUES = Catalog("values", NeighborQ, NeighborQ)


@kernel
def _update(
    q: Floats, offsets: Ints, link_id: Ints, played: Ints, link_reward: Floats, alpha: float, future: Floats | None
) -> Floats:
    """Eq. 4, at the action played: Q[a] += alpha · (r + discount · max(Q) - Q[a]).

    A link to a child born since the round has paid 0 and holds only zeros, so this leaves it as it is.
    Returns each agent's most negative error, or 0.
    """
    least_error, fetched = np.zeros(len(played), np.float32), np.empty(FETCH_AHEAD, np.float32)
    for agent in range(len(played)):
        if agent % FETCH_AHEAD == 0:
            _fetch(fetched, agent, q, offsets, link_id, played)
        action, least = played[agent], np.float32(0)
        if action == NONE:
            continue
        for link in links_of(offsets, agent):
            column, target = link_id[link], np.float32(link_reward[link])
            if future is not None:
                target += future[column]
            error = target - q[at(action), column]
            q[at(action), column] += np.float32(alpha) * error
            least = error if error < least else least
        least_error[agent] = least
    return least_error


@inlined
def _fetch(fetched: Floats, first: int, q: Floats, offsets: Ints, link_id: Ints, played: Ints) -> None:
    """Only for speed: read where the next agents' values lie, so that the waits for memory overlap."""
    if q.size > CACHED_VALUES:
        for agent in range(first, min(first + len(fetched), len(played))):
            start, end = offsets[agent], offsets[agent + 1]
            if played[agent] != NONE and start < end:
                row = at(played[agent])
                fetched[agent - first] = q[row, link_id[at(start)]] + q[row, link_id[at(end - 1)]]
