"""One agent's own part of the view, for learners that are written for one agent."""

from collections import namedtuple
from functools import cached_property
from itertools import count, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gcl_env.core.kernels.arrays import NONE, Floats, Ints
from gcl_env.worlds.coordination.model.traits import TraitValues

_NO_TRAITS: TraitValues[float] = TraitValues({})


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

    weight = 1.0  # type: ignore[misc]
    traits = _NO_TRAITS  # type: ignore[misc]

    def __array__(self, dtype: object = None, copy: bool | None = None) -> NDArray[np.object_]:
        """To NumPy a link is one thing, not a row of numbers, so that `rng.choice(me.links)` gives a link."""
        held = np.empty((), object)
        held[()] = self
        return held


_FULL = [*Link._fields, "weight", "traits"]
FullLink = namedtuple("FullLink", _FULL)  # type: ignore[misc]
"""A link in a world with weights or public traits. Other worlds do not pay for the two further fields."""
FullLink.__array__ = Link.__array__  # type: ignore[attr-defined]
LINK_TYPES: Any = Link, FullLink


class AgentView(NamedTuple):
    """What one agent may know. `played` is None if it had no part in the last learning round."""

    generation: int
    behavior: int
    played: int | None
    reward: float
    cumulative_payoff: float
    row_: int
    links_: "_Links"
    """These two are private. A tuple is the quickest thing to make, and its fields cannot begin with an underscore."""

    acts = True  # type: ignore[misc]
    """Whether the agent has a move to make. In this world every agent always has."""

    @property
    def n_actions(self) -> int:
        return self.links_.view.spec.n_actions

    @property
    def role(self) -> int:
        """Its role in the coming round: 1 for the column player of a game with two roles, and otherwise 0."""
        return int(self.links_.view.role[self.row_])

    @property
    def played_role(self) -> int | None:
        """The role in which it played `played`."""
        return None if self.played is None else int(self.links_.view.played_role[self.row_])

    @property
    def games_played(self) -> int:
        """How many games `reward` came from."""
        return int(self.links_.view.games_played[self.row_])

    @property
    def links(self) -> list[Link]:
        """One for each neighbor, oldest first."""
        links, row = self.links_, self.row_
        if links.last_row != row:
            offsets, ids, degree, behavior, played, payoff, reward, further = links.columns
            own = slice(offsets[row], offsets[row + 1])
            facts = ids[own], degree[own], behavior[own], played[own], payoff[own], reward[own]
            if further:
                made = map(_new_tuple, _FULL_LINKS, zip(*facts, further[0][own], further[1][own]))  # noqa: B905
            else:
                made = map(_new_tuple, _LINKS, zip(*facts))  # noqa: B905
            links.last_row, links.last = row, [*made]
        return links.last.copy()

    @property
    def partner(self) -> Link | None:
        """The link that it is about to play, or None if it sits out. It needs `sees_partner=True`."""
        place = self.links_.view.partner_place[self.row_]
        return None if place == NONE else self.links[place]

    @property
    def traits(self) -> TraitValues[float]:
        return self.links_.own_traits[self.row_]

    @property
    def observation(self) -> Floats:
        return self.links_.view.observations[self.row_]


class _Links:
    """An agent's links are made when it asks. Holding everyone's at once would keep the garbage collector busy."""

    def __init__(self, view: Any) -> None:
        self.view, self.last_row = view, NONE
        self.last: list[Link] = []

    @cached_property
    def columns(self) -> list[list[Any]]:
        view = self.view
        places = view.offsets.tolist(), view.link_number.tolist(), view.neighbor_degree.tolist()
        actions = _or_none(view.neighbor_behavior), _or_none(view.neighbor_played)
        further = []
        if view.spec.weighted or view.spec.traits_of_neighbors:
            further = [view.link_weight.tolist(), _one_by_one(view.neighbor_traits, view.n_links)]
        return [*places, *actions, view.neighbor_cumulative_payoff.tolist(), view.link_reward.tolist(), further]

    @cached_property
    def own_traits(self) -> list[TraitValues[float]]:
        return _one_by_one(self.view.traits, self.view.n_agents)


def _one_by_one(arrays: TraitValues[Any], count: int) -> list[TraitValues[float]]:
    """Those with equal values share one object."""
    rows = list(zip(*(array.tolist() for array in arrays.values()), strict=True)) or [()] * count
    distinct = {row: TraitValues(dict(zip(arrays, row, strict=True))) for row in set(rows)}
    return [*map(distinct.__getitem__, rows)]


_new_tuple: Any = tuple.__new__  # Twice as fast as Link._make.
_LINKS, _FULL_LINKS = repeat(Link), repeat(FullLink)


def split_by_agent(view: Any) -> list[AgentView]:
    own = view.behavior.tolist(), _or_none(view.played), view.reward.tolist(), view.cumulative_payoff.tolist()
    return [*map(_new_tuple, repeat(AgentView), zip(repeat(view.generation), *own, count(), repeat(_Links(view))))]


def _or_none(actions: Ints) -> list[int | None]:
    listed: list[int | None] = actions.tolist()
    for place in (actions == NONE).nonzero()[0].tolist():
        listed[place] = None
    return listed
