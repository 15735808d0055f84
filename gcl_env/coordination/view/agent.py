"""One agent's own part of the view, for learners that are written for one agent."""

from functools import cached_property, partial
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gcl_env.kernels.arrays import NONE, Floats, Ints

if TYPE_CHECKING:
    from gcl_env.coordination.view.population import SocietyView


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
    """Makes an agent's links when it asks. Holding everyone's at once would keep the garbage collector busy."""

    def __init__(self, view: "SocietyView") -> None:
        self.view, self.offsets = view, view.offsets.tolist()
        self.last: tuple[int, list[Link]] = NONE, []

    @cached_property
    def columns(self) -> list[list[Any]]:
        view = self.view
        degree, behavior = view.neighbor_degree.tolist(), view.neighbor_behavior.tolist()
        payoff, reward = view.neighbor_cumulative_payoff.tolist(), view.link_reward.tolist()
        return [degree, behavior, _or_none(view.neighbor_played), payoff, reward]

    def of(self, row: int) -> list[Link]:
        if self.last[0] != row:
            own = slice(self.offsets[row], self.offsets[row + 1])
            self.last = row, list(map(_as_link, zip(count(), *[column[own] for column in self.columns])))
        return self.last[1].copy()


_as_link: Any = partial(tuple.__new__, Link)  # Twice as fast as Link._make.


def split_by_agent(view: "SocietyView") -> list[AgentView]:
    own = view.behavior.tolist(), _or_none(view.played), view.reward.tolist(), view.cumulative_payoff.tolist()
    return list(map(partial(AgentView, _Links(view)), range(view.n_agents), *own))


def _or_none(actions: Ints) -> list[int | None]:
    listed: list[int | None] = actions.tolist()
    for place in np.flatnonzero(actions == NONE).tolist():
        listed[place] = None
    return listed
