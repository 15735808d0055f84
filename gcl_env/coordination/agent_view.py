"""One agent's own part of the view, for learners that are written for one agent."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gcl_env.arrays import NONE, Floats, Ints

if TYPE_CHECKING:
    from gcl_env.coordination.view import View


class Link(NamedTuple):
    """What an agent knows of one neighbor."""

    id: int
    """The link's place among this agent's links, which never changes."""
    degree: int
    behavior: int
    played: int | None
    """None if the neighbor is a newborn, or in generation 1."""
    cumulative_payoff: float
    reward: float
    """What this link paid in the last learning round, or 0 if it is newer than that."""


class AgentView:
    """What one agent may know. `played` is None until it has played."""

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
    def links(self) -> list[Link]:
        """One for each neighbor, oldest first."""
        return self._links.of(self._row)

    @property
    def observation(self) -> Floats:
        return self._links.view.observations[self._row]


class _Links:
    """The links of a whole view, built in one sweep and only if some agent asks."""

    def __init__(self, view: "View") -> None:
        self.view, self.offsets = view, view.offsets.tolist()
        self.built: list[Link] | None = None

    def of(self, row: int) -> list[Link]:
        if self.built is None:
            view = self.view
            columns = zip(
                (np.arange(view.n_links) - view.offsets[view.owner]).tolist(),
                view.neighbor_degree.tolist(),
                view.neighbor_behavior.tolist(),
                _or_none(view.neighbor_played),
                view.neighbor_cumulative_payoff.tolist(),
                view.link_reward.tolist(),
                strict=True,
            )
            self.built = list(map(partial(tuple.__new__, Link), columns))  # Twice as fast as Link._make.
        return self.built[self.offsets[row] : self.offsets[row + 1]]


def split_by_agent(view: "View") -> list[AgentView]:
    own = view.behavior.tolist(), _or_none(view.played), view.reward.tolist(), view.cumulative_payoff.tolist()
    return list(map(partial(AgentView, _Links(view)), range(view.n_agents), *own))


def _or_none(actions: Ints) -> list[int | None]:
    listed: list[int | None] = actions.tolist()
    for place in np.flatnonzero(actions == NONE).tolist():
        listed[place] = None
    return listed
