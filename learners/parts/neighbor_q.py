"""Q-learning with one vector of values for each neighbor."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gcl_env.config.errors import InputError
from gcl_env.config.options import Catalog, option
from gcl_env.coordination.view.population import SocietyView
from gcl_env.coordination.view.spec import SocietySpec
from gcl_env.core.memory import LinkMemory
from gcl_env.kernels import shortcuts
from gcl_env.kernels.arrays import NONE, Bools, Floats, Ints, at, gathered_columns
from gcl_env.kernels.compiling import inlined
from gcl_env.kernels.pieces import in_pieces
from learners.base import Rule
from learners.kernels.ballots import cast_ballots
from learners.kernels.stretches import Outcome, are_consecutive, end_of_stretch, fetch_ahead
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
        keys = self.chance.key_source(view, "ballot")
        if self._sureness is not None:
            return self._sureness.ballots(self._table(view), (view.offsets, view.link_id, view.behavior, keys), view)
        values = np.ascontiguousarray(np.transpose(self.values(view)), np.float32)
        if values.shape != (view.spec.n_actions, view.n_links) or np.isnan(values).any():
            raise InputError(f"{self.name} must give a row of {view.spec.n_actions} numbers for each link")
        in_order = np.arange(view.n_links, dtype=np.uint32)
        return cast_ballots(values, view.n_links, (view.offsets, in_order, view.behavior, keys))[0]

    def learn(self, view: SocietyView) -> None:
        q = self._table(view)
        best_q = q[:, : view.link_capacity].max(axis=0) if self.discount else None
        # A link that is newer than the round has paid 0 and holds only zeros, so updating it changes nothing.
        was_played = view.link_played if view.spec.in_pairs else None
        common_reward, listed_reward = view.link_rewards_in_brief()
        outcome = view.offsets, view.link_id, view.played, common_reward, listed_reward
        has_fallen = np.zeros(view.n_agents, bool)
        lesson = q, outcome, best_q, (self.alpha, self.discount), has_fallen
        if len(listed_reward) == view.n_links:
            in_pieces(_update_listed, view.n_agents, view.n_links, *lesson, was_played)
        else:
            in_pieces(_update_stretches, view.n_agents, view.n_links, *lesson)
            _update_listed(*lesson, was_played, 0, view.n_agents)
        if self._sureness is not None:
            self._sureness.keep_or_doubt(has_fallen, view)

    def _table(self, view: SocietyView) -> Floats:
        q = self.table(self._q, view)
        if q.ndim != 2 or len(q) != view.spec.n_actions:
            raise InputError(f"the table q needs a row for each of {view.spec.n_actions} actions, not {q.shape}")
        return q


VALUES = Catalog("values", NeighborQ, NeighborQ)


@inlined
def _update_listed(
    q: Floats, outcome: Outcome, best_q: Floats | None, rates: Any, has_fallen: Bools, was_played: Bools | None,
    first_agent: int, last_agent: int,
) -> None:  # fmt: skip
    """Apply Eq. 4 to each link whose reward is listed, at the action played. Marks the agents whose values fell.

    It can begin after the first agent only if all rewards are listed.
    """
    offsets, link_id, played, common_reward, listed_reward = outcome
    n_listed = at(offsets[first_agent])
    for agent in range(at(first_agent), at(last_agent)):
        if np.isnan(common_reward[agent]):
            fetch_ahead(q, outcome, agent)
            action, first, last, least = played[agent], at(offsets[agent]), at(offsets[agent + at(1)]), np.float32(0)
            for link in range(first, last if action != NONE else first):
                if was_played is None or was_played[link]:
                    reward = listed_reward[n_listed - first + link]
                    gain = _update_one(q, action, at(link_id[link]), reward, best_q, rates)
                    least = gain if gain < least else least
            has_fallen[agent], n_listed = least < 0, n_listed + last - first


@inlined
def _update_stretches(
    q: Floats, outcome: Outcome, best_q: Floats | None, rates: Any, has_fallen: Bools, agent: int, last_agent: int
) -> None:
    """The same for the agents whose links all paid alike."""
    offsets, link_id, played, common_reward, _ = outcome
    while agent < last_agent:
        action, reward, end = played[at(agent)], common_reward[at(agent)], end_of_stretch(outcome, agent, last_agent)
        first, last, fell = at(offsets[at(agent)]), at(offsets[at(agent if np.isnan(reward) else end)]), False
        if are_consecutive(link_id, first, last):  # Without its lookups, the loop becomes vector instructions.
            for column in range(at(link_id[first]), at(link_id[first]) + last - first):
                fell |= _update_one(q, action, column, reward, best_q, rates) < 0
        else:
            for link in range(first, last):
                fell |= _update_one(q, action, at(link_id[link]), reward, best_q, rates) < 0
        if fell:
            has_fallen[agent:end] = True
        agent = end


@inlined
def _update_one(q: Floats, action: Any, column: Any, reward: Any, best_q: Floats | None, rates: Any) -> Any:
    """Returns by how much the value rose."""
    old, (alpha, discount) = q[at(action), column], (np.float32(rates[0]), np.float32(rates[1]))
    if best_q is None:  # With these zeros the compiler leaves the discounted term out.
        new = q_learning(old, np.float32(reward), np.float32(-0.0), alpha, np.float32(0))
    else:
        new = q_learning(old, np.float32(reward), best_q[column], alpha, discount)
    q[at(action), column] = new
    return new - old
