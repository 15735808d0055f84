"""Q-learning with one vector of values for each neighbor."""

from collections.abc import Sequence

import numpy as np

from gcl_env.arrays import NONE, Floats, Ints, Keys, along_links, at, links_of, where_true, with_room
from gcl_env.compiling import inlined, kernel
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
        # For each agent, the action that is known to be strictly best on all its links, or NONE. Once conventions
        # have formed, most agents have one, and need not look at their values to cast their ballots.
        self._favorite = np.zeros(0, np.int32)
        self._n_links = 0

    def values(self, view: View) -> Floats:
        """A copy of the Q-values, with a row for each link of the view."""
        self._make_room(view)
        return self._q.take(view.link_id, axis=1).T

    def ballots(self, view: View) -> Ints:
        """For each link, the action with the highest Q."""
        self._make_room(view)
        keys = self.chance.keys(view, "ballot")
        return _ballots(self._q, self._favorite, view.offsets, view.link_id, view.behavior, keys)

    def learn(self, view: View) -> None:
        self._make_room(view)
        future = self.discount * leaders(self._q, view.n_links)[1] if self.discount else None
        _update(self._q, self._favorite, view.offsets, view.link_id, view.played, view.link_reward, self.alpha, future)

    def _make_room(self, view: View) -> None:
        self._q = self.widened(self._q, view.n_links, view)
        self._favorite = with_room(self._favorite, view.n_agents, NONE)
        if view.n_links > self._n_links:
            _doubt_new_links(self._favorite, view.offsets, view.link_id, self._n_links)
            self._n_links = view.n_links


VALUES = Catalog("values", NeighborQ, NeighborQ)


@kernel
def _update(
    q: Floats, favorite: Ints, offsets: Ints, link_id: Ints, played: Ints, link_reward: Floats,
    alpha: float, future: Floats | None,
) -> None:  # fmt: skip
    """Eq. 4, at the action played: Q[a] += alpha · (r + discount · max(Q) - Q[a]).

    A link to a child born since the round has paid 0 and holds only zeros, so this leaves it as it is.
    """
    least_error = np.zeros(len(played), np.float32)
    for agent in range(len(played)):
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
    for agent in range(len(played)):
        still_best = (played[agent] == favorite[agent]) & (least_error[agent] >= 0)
        favorite[agent] = played[agent] if still_best else NONE


@kernel
def _ballots(q: Floats, favorite: Ints, offsets: Ints, link_id: Ints, behavior: Ints, keys: Keys) -> Ints:
    ballots = along_links(favorite, offsets, 0)
    undecided = where_true(favorite[: len(behavior)] == NONE)
    are_few = 3 * len(undecided) < len(behavior)
    values = _columns_of(q, offsets, link_id, undecided) if are_few else q
    leader, top = leaders(values, values.shape[1] if are_few else len(link_id))
    tied = np.zeros(len(q), np.int32)
    _cast(ballots, favorite, undecided, are_few, values, leader, top, tied, offsets, link_id, behavior, keys)
    return ballots


@inlined
def _cast(
    ballots: Ints, favorite: Ints, undecided: Ints, side_by_side: bool, values: Floats, leader: Ints, top: Floats,
    tied: Ints, offsets: Ints, link_id: Ints, behavior: Ints, keys: Keys,
) -> None:  # fmt: skip
    n_seen = at(0)
    for agent in undecided:
        first, lowest, highest = at(offsets[agent]), len(values), TIED
        for link in links_of(offsets, agent):
            column = n_seen if side_by_side else at(link_id[link])
            ballot, n_seen = leader[column], n_seen + at(1)
            lowest, highest = min(lowest, ballot), max(highest, ballot)
            if ballot == TIED:
                ballot = break_tie(values, column, top[column], behavior[agent], keys[agent], link - first, tied)
            ballots[link] = ballot
        favorite[agent] = lowest if lowest == highest != TIED else NONE


@kernel
def _columns_of(q: Floats, offsets: Ints, link_id: Ints, agents: Ints) -> Floats:
    """The values of these agents' links, side by side."""
    ids, n_ids = np.empty(len(link_id), np.uint32), at(0)
    for agent in agents:
        for link in links_of(offsets, agent):
            ids[n_ids], n_ids = link_id[link], n_ids + at(1)
    columns = np.empty((len(q), np.int64(n_ids)), q.dtype)
    for action in range(len(q)):
        for column in range(n_ids):
            columns[action, column] = q[action, ids[column]]
    return columns


@kernel
def _doubt_new_links(favorite: Ints, offsets: Ints, link_id: Ints, n_known_links: int) -> None:
    for agent in range(len(offsets) - 1):
        if offsets[agent] < offsets[agent + 1] and link_id[at(offsets[agent + 1] - 1)] >= n_known_links:
            favorite[agent] = NONE
