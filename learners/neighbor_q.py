"""Q-learning with one vector of values for each neighbor."""

from collections.abc import Sequence

import numpy as np

from gcl_env.arrays import NONE, Floats, Ints, Keys, at, links_of, with_room
from gcl_env.chance import below
from gcl_env.compiling import kernel
from gcl_env.coordination.limits import MAX_TABLE_CELLS
from gcl_env.coordination.view import Spec, View
from gcl_env.errors import InputError
from gcl_env.options import Catalog, option
from learners.base import Rule
from learners.ties import best_actions


class NeighborQ(Rule):
    """Single-state Q-learning on each link. A new link starts at 0, and children inherit nothing."""

    batched = True

    alpha: float = option(0.1, "learning rate", gt=0, le=1)
    discount: float = option(0.0, "weight of the best Q-value in the target", ge=0, lt=1)

    def reset(self, spec: Spec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        self._q = np.zeros((0, spec.n_actions), np.float32)
        # The one best action of each link, where that is known. It spares most links a look at their values.
        self._favorite = np.zeros(0, np.int32)
        self._n_links = 0

    def values(self, view: View) -> Floats:
        """A copy of the Q-values, with a row for each link of the view."""
        self._make_room(view)
        return self._q[view.link_id]

    def ballots(self, view: View) -> Ints:
        """For each link, the action with the highest Q."""
        self._make_room(view)
        self._n_links = view.n_links
        keys = self.chance.keys(view, "ballot")
        return _ballots(self._q, self._favorite, view.offsets, view.link_id, view.behavior, keys)

    def learn(self, view: View) -> None:
        self._make_room(view)
        discount = np.float32(self.discount) if self.discount else None
        _update(
            self._q, self._favorite, view.offsets, view.link_id, self._n_links, view.played, view.link_reward,
            np.float32(self.alpha), discount,
        )  # fmt: skip

    def _make_room(self, view: View) -> None:
        if view.n_links * self.n_actions(view) > MAX_TABLE_CELLS:
            raise InputError(
                f"{view.n_links:,} link ends times {view.spec.n_actions:,} actions pass the limit "
                f"of {MAX_TABLE_CELLS:,} Q-values"
            )
        if view.n_links > len(self._q):
            self._q = with_room(self._q, view.n_links, order="F")
            self._favorite = with_room(self._favorite, view.n_links, NONE)


VALUES = Catalog("values", NeighborQ, NeighborQ)


@kernel
def _update(
    q: Floats, favorite: Ints, offsets: Ints, link_id: Ints, n_played_links: int, played: Ints,
    link_reward: Floats, alpha: np.float32, discount: np.float32 | None,
) -> None:  # fmt: skip
    """Eq. 4, at the action played: Q[a] += alpha · (r + discount · max(Q) - Q[a])."""
    for agent in range(len(played)):
        action = played[agent]
        if action == NONE:
            continue
        for link in links_of(offsets, agent):
            row = link_id[link]
            if row >= n_played_links:  # A link to a child born since the round.
                break
            target = np.float32(link_reward[link])
            if discount is not None:
                target += discount * q[row].max()
            change = alpha * (target - q[row, at(action)])
            q[row, at(action)] += change
            stays_best = (change >= 0) == (action == favorite[row])
            favorite[row] = favorite[row] if stays_best else NONE


@kernel
def _ballots(q: Floats, favorite: Ints, offsets: Ints, link_id: Ints, behavior: Ints, keys: Keys) -> Ints:
    ballots = np.empty(len(link_id), np.int32)
    best = np.empty(q.shape[1], np.int32)
    for agent in range(len(behavior)):
        for link in links_of(offsets, agent):
            row = link_id[link]
            ballots[link] = favorite[row]
            if favorite[row] == NONE:
                top, n_best = best_actions(q, row, best)
                pick = best[at(below(keys[agent], link - at(offsets[agent]), n_best))]
                ballots[link] = behavior[agent] if q[row, at(behavior[agent])] == top else pick
                favorite[row] = pick if n_best == 1 else NONE
    return ballots
