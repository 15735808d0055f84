"""Q-learning with one vector of values for each neighbor."""

from collections.abc import Sequence

import numpy as np

from gcl_env.arrays import NONE, Floats, Ints, Keys, at, links_of
from gcl_env.compiling import kernel
from gcl_env.coordination.view import Spec, View
from gcl_env.options import Catalog, option
from learners.base import Rule
from learners.ties import TIED, break_tie, leaders


class NeighborQ(Rule):
    """Single-state Q-learning on each link. A new link starts at 0, and children inherit nothing."""

    batched = True

    alpha: float = option(0.1, "learning rate", gt=0, le=1)
    discount: float = option(0.0, "weight of the best Q-value in the target", ge=0, lt=1)

    def reset(self, spec: Spec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        self._q = np.zeros((spec.n_actions, 0), np.float32)  # By action and link id.

    def values(self, view: View) -> Floats:
        """A copy of the Q-values, with a row for each link of the view."""
        self._make_room(view)
        return self._q.take(view.link_id, axis=1).T

    def ballots(self, view: View) -> Ints:
        """For each link, the action with the highest Q."""
        self._make_room(view)
        return _ballots(self._q, view.offsets, view.link_id, view.behavior, self.chance.keys(view, "ballot"))

    def learn(self, view: View) -> None:
        self._make_room(view)
        future = self.discount * leaders(self._q, view.n_links)[1] if self.discount else None
        _update(self._q, view.offsets, view.link_id, view.played, view.link_reward, self.alpha, future)

    def _make_room(self, view: View) -> None:
        self._q = self.widened(self._q, view.n_links, view)


VALUES = Catalog("values", NeighborQ, NeighborQ)


@kernel
def _update(
    q: Floats,
    offsets: Ints,
    link_id: Ints,
    played: Ints,
    link_reward: Floats,
    alpha: float,
    future: Floats | None,
) -> None:
    """Eq. 4, at the action played: Q[a] += alpha · (r + discount · max(Q) - Q[a]).

    A link to a child born since the round has paid 0 and holds only zeros, so this leaves it as it is.
    """
    for agent in range(len(played)):
        action = played[agent]
        if action == NONE:
            continue
        for link in links_of(offsets, agent):
            column, target = link_id[link], np.float32(link_reward[link])
            if future is not None:
                target += future[column]
            q[at(action), column] += np.float32(alpha) * (target - q[at(action), column])


@kernel
def _ballots(q: Floats, offsets: Ints, link_id: Ints, behavior: Ints, keys: Keys) -> Ints:
    leader, top = leaders(q, len(link_id))
    ballots, tied, agent = np.empty(len(link_id), np.int32), np.zeros(len(q), np.int32), 0
    for link in range(len(link_id)):
        column = link_id[link]
        ballots[link] = leader[column]
        if leader[column] == TIED:
            while offsets[at(agent + 1)] <= link:
                agent += 1
            own, key, place = behavior[at(agent)], keys[at(agent)], link - offsets[at(agent)]
            ballots[link] = break_tie(q, column, top[column], own, key, place, tied)
    return ballots
