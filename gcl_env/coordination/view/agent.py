"""One agent's own part of the view, for learners that are written for one agent."""

from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from gcl_env.kernels.arrays import NONE, Floats, Ints


class Link(NamedTuple):
    """What an agent knows of one neighbor."""

    id: int
    """How many links this agent had made before it. It never changes, and is never used again."""
    degree: int
    behavior: int | None
    """In pairs, what the last partner played, and None for all others."""
    played: int | None
    """None if the link was not played in the last learning round."""
    cumulative_payoff: float
    reward: float
    """What this link paid in the last learning round, or 0 if it was not played."""


class AgentView:
    """What one agent may know. `played` is None if it had no part in the last learning round."""

    __slots__ = ("_links", "_row", "behavior", "cumulative_payoff", "generation", "played", "reward")
    acts = True
    """Whether the agent has a move to make. In this world every agent always has."""

    def __init__(
        self,
        links: "_Links",
        row: int,
        behavior: int,
        played: int | None,
        reward: float,
        cumulative_payoff: float,
    ) -> None:
        self._links, self._row, self.generation = links, row, links.view.generation
        self.behavior, self.played, self.reward, self.cumulative_payoff = (
            behavior,
            played,
            reward,
            cumulative_payoff,
        )

    @property
    def n_actions(self) -> int:
        return self._links.view.spec.n_actions

    @property
    def role(self) -> int:
        """Its role in the coming round: 1 for the column player of a game with two roles, and otherwise 0."""
        return int(self._links.view.role[self._row])

    @property
    def played_role(self) -> int | None:
        """The role in which it played `played`."""
        return None if self.played is None else int(self._links.view.played_role[self._row])

    @property
    def games_played(self) -> int:
        """How many games `reward` came from."""
        return int(self._links.view.games_played[self._row])

    @property
    def links(self) -> list[Link]:
        """One for each neighbor, oldest first."""
        return self._links.of(self._row)

    @property
    def observation(self) -> Floats:
        return self._links.view.observations[self._row]


class _Links:
    """Makes an agent's links when it asks. Holding everyone's at once would keep the garbage collector busy."""

    def __init__(self, view: Any) -> None:
        self.view, self.offsets = view, view.offsets.tolist()
        self.last: tuple[int, list[Link]] = NONE, []

    @cached_property
    def columns(self) -> list[list[Any]]:
        view = self.view
        degree, behavior = view.neighbor_degree.tolist(), _or_none(view.neighbor_behavior)
        payoff, reward = view.neighbor_cumulative_payoff.tolist(), view.link_reward.tolist()
        return [view.link_number.tolist(), degree, behavior, _or_none(view.neighbor_played), payoff, reward]

    def of(self, row: int) -> list[Link]:
        if self.last[0] != row:
            own = slice(self.offsets[row], self.offsets[row + 1])
            self.last = row, list(map(_as_link, zip(*[column[own] for column in self.columns], strict=False)))
        return self.last[1].copy()


_as_link: Any = partial(tuple.__new__, Link)  # Twice as fast as Link._make.


def split_by_agent(view: Any) -> list[AgentView]:
    own = view.behavior.tolist(), _or_none(view.played), view.reward.tolist(), view.cumulative_payoff.tolist()
    return list(map(partial(AgentView, _Links(view)), range(view.n_agents), *own))


def _or_none(actions: Ints) -> list[int | None]:
    listed: list[int | None] = actions.tolist()
    for place in np.flatnonzero(actions == NONE).tolist():
        listed[place] = None
    return listed
