"""Drawing agents by weights that keep changing, in a time that does not grow with their number.

Each agent has tickets in an urn, and their worth adds up to its cover, which is at least its weight. The holder of a
uniform ticket is accepted with the chance weight / cover, and otherwise the draw is a miss and is made again.
"""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.core.kernels.arrays import Floats, Ints, unsigned
from gcl_env.core.kernels.compiling import inlined

ROOM = 4
"""Tickets per agent that fit into the urn. A fresh deal has fewer than two."""
SLACK = 1.125
"""A ticket is worth this much more than the mean weight, so that one is enough for anyone if weights differ little."""


class Urn(NamedTuple):
    holder: Ints
    """For each ticket."""
    cover: Floats
    """For each agent."""


class UrnState(NamedTuple):
    """How the urn stands since the last deal."""

    n_tickets: int
    worth: float
    n_misses: int
    room: int


def empty_urn(n_agents: int) -> Urn:
    return Urn(np.empty(ROOM * n_agents, np.uint32), np.empty(n_agents))


@inlined
def deal_tickets(urn: Urn, agents: Ints) -> UrnState:
    """Start anew with these agents, whose weights have been put into `urn.cover`."""
    total, n_weighty = 0.0, 0
    for place in range(len(agents)):
        total, n_weighty = (
            total + urn.cover[unsigned(agents[place])],
            n_weighty + (urn.cover[unsigned(agents[place])] > 0),
        )
    urn_state = UrnState(0, SLACK * total / max(n_weighty, 1), 0, ROOM * len(agents))
    for place in range(len(agents)):
        weight, urn.cover[unsigned(agents[place])] = urn.cover[unsigned(agents[place])], 0.0
        urn_state = top_up(urn, urn_state, agents[place], weight)
    return urn_state


@inlined
def top_up(urn: Urn, urn_state: UrnState, agent: Any, weight: float) -> UrnState:
    """Give the agent tickets until they cover its weight, or until the urn is full."""
    n_tickets, worth, n_misses, room = urn_state
    while urn.cover[unsigned(agent)] < weight and n_tickets < room:
        urn.holder[unsigned(n_tickets)], n_tickets = agent, n_tickets + 1
        urn.cover[unsigned(agent)] += worth
    return UrnState(n_tickets, worth, n_misses, room)


@inlined
def draw_ticket(urn: Urn, urn_state: UrnState, draw: float) -> tuple[Any, float]:
    """A uniform ticket's holder, and the weight that it must exceed to be accepted. `draw` is uniform in [0, 1)."""
    point = draw * urn_state.n_tickets
    ticket = np.int64(point)
    agent = np.int64(urn.holder[unsigned(ticket)])
    return agent, (point - ticket) * urn.cover[unsigned(agent)]  # What follows the decimal point is uniform too.


@inlined
def after_miss(urn_state: UrnState) -> UrnState:
    return UrnState(urn_state.n_tickets, urn_state.worth, urn_state.n_misses + 1, urn_state.room)


@inlined
def is_stale(urn_state: UrnState) -> bool:
    """Whether it needs a new deal: a full urn may leave a weight uncovered, and misses show that weights have sunk."""
    return urn_state.n_tickets == urn_state.room or urn_state.n_misses > urn_state.room
