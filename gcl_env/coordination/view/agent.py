"""One agent's own part of the view, for learners that are written for one agent."""

from functools import cached_property
from itertools import count, repeat
from typing import Any, NamedTuple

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
    _links: "_Links"
    _row: int
    behavior: int
    cumulative_payoff: float
    generation: int
    played: int | None
    reward: float
    acts = True
    """Whether the agent has a move to make. In this world every agent always has."""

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
        links, row = self._links, self._row
        if links.last_row != row:
            own = links.facts[links.offsets[row] : links.offsets[row + 1]]
            links.last_row, links.last = row, [*map(_new_tuple, _LINKS, own)]
        return links.last.copy()

    @property
    def observation(self) -> Floats:
        return self._links.view.observations[self._row]


class _Links:
    """An agent's links are made when it asks. Holding everyone's at once would keep the garbage collector busy."""

    def __init__(self, view: Any) -> None:
        self.view, self.last_row = view, NONE
        self.last: list[Link] = []

    @cached_property
    def offsets(self) -> list[int]:
        return self.view.offsets.tolist()

    @cached_property
    def facts(self) -> list[tuple[Any, ...]]:
        """Plain tuples of numbers, which the collector soon learns to pass over."""
        view = self.view
        degree, behavior = view.neighbor_degree.tolist(), _or_none(view.neighbor_behavior)
        payoff, reward = view.neighbor_cumulative_payoff.tolist(), view.link_reward.tolist()
        played = _or_none(view.neighbor_played)
        return list(zip(view.link_number.tolist(), degree, behavior, played, payoff, reward, strict=True))


_new_tuple: Any = tuple.__new__  # Twice as fast as Link._make.
_LINKS = repeat(Link)


def split_by_agent(view: Any) -> list[AgentView]:
    links, generation, parts = _Links(view), view.generation, []
    own = view.behavior.tolist(), _or_none(view.played), view.reward.tolist(), view.cumulative_payoff.tolist()
    for row, behavior, played, reward, cumulative_payoff in zip(count(), *own):
        me = AgentView()  # A constructor would take twice as long.
        me._links, me._row, me.generation = links, row, generation
        me.behavior, me.played, me.reward = behavior, played, reward
        me.cumulative_payoff = cumulative_payoff
        parts.append(me)
    return parts


def _or_none(actions: Ints) -> list[int | None]:
    listed: list[int | None] = actions.tolist()
    for place in (actions == NONE).nonzero()[0].tolist():
        listed[place] = None
    return listed
