"""Which agents a rule can skip. Once a society agrees, that is nearly all of them.

This assumes that a link's pay depends on its two actions alone, and that an imitator ends up with something that it or
a neighbor has just played.
"""

from typing import Any

import numpy as np

from gcl_env.core.kernels import shortcuts
from gcl_env.core.kernels.arrays import Bools, Floats, Ints, links_of, unsigned, where_true
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.worlds.coordination.model.adjacency import Adjacency
from gcl_env.worlds.coordination.model.last_round import link_rewards
from gcl_env.worlds.coordination.model.params import Payoffs, link_payoff
from gcl_env.worlds.coordination.model.state import SocietyState

FEW_LINKS = 3000
"""Listing the rewards of fewer links takes less time than finding out which of them can be left out."""
_NOBODY = np.zeros(0, bool)


def last_round_still_holds(state: SocietyState) -> bool:
    """Whether the same links and actions pay as in the last learning round. Every shortcut here depends on it."""
    return shortcuts.ENABLED and state.paid_under is state.params


def may_switch(state: SocietyState) -> Bools:
    """Per agent: whether imitation could change it, which takes a neighbor who played another action."""
    holds = last_round_still_holds(state) and not state.passes_strategies
    return state.met_other_action if holds else np.ones(state.n_agents, bool)


def agents_to_pay(state: SocietyState, action: Ints) -> Ints:
    """The rows of those whose pay for these actions may differ from that of the last learning round."""
    if not last_round_still_holds(state):
        return np.arange(len(action), dtype=np.uint32)
    return _near_changes(state.offsets, state.neighbor, action, state.played, relinked(state))


def relinked(state: SocietyState) -> Bools:
    """`is_relinked` as kernels take it, which is empty if nobody is."""
    return _NOBODY if state.is_relinked is None else state.is_relinked


def link_rewards_in_brief(state: SocietyState) -> tuple[Floats, Floats] | None:
    """What `SocietyView.link_rewards_in_brief` gives, or None if the full list is quicker.

    Rounds keep that list up to date while it is stored, so it is dropped once few agents meet other actions.
    """
    if not last_round_still_holds(state) or state.keeps_link_rewards:
        return None
    if len(state.neighbor) < FEW_LINKS or 8 * np.count_nonzero(state.met_other_action) > state.n_agents:
        if not state.stores("link_reward"):
            state.link_reward = state.link_rewards_of(np.arange(state.n_agents))
        return None
    state.forget("link_reward")
    was_played, unlike = state.link_played if state.stores("link_played") else None, state.met_other_action
    return _in_brief(
        state.adjacency, state.weight, state.params.payoffs, state.played, was_played, (unlike, relinked(state))
    )


@inlined
def is_settled(may_switch: Bools, members: Ints) -> Any:
    """Whether no turn can change anything among these agents."""
    for place in range(len(members)):  # noqa: SIM110 - Numba has no generators here
        if may_switch[unsigned(members[place])]:
            return False
    return True


@kernel
def _near_changes(offsets: Ints, neighbor: Ints, action: Ints, last_action: Ints, is_relinked: Bools) -> Ints:
    """The agents whose links or action have changed, and the neighbors of the latter. If those are many, everyone."""
    is_near, n_changed = np.empty(len(action), np.bool_), np.int32(0)
    for agent in range(len(action)):
        is_near[agent] = action[agent] != last_action[agent]
        n_changed = np.int32(n_changed + (action[agent] != last_action[agent]))
    if 8 * n_changed > len(action):
        for agent in range(len(action)):
            is_near[agent] = True
    elif n_changed:
        for changed in where_true(is_near):
            for link in links_of(offsets, changed):
                is_near[neighbor[link]] = True
    for agent in range(len(is_relinked)):
        is_near[agent] |= is_relinked[agent]
    return where_true(is_near)


@kernel
def _in_brief(
    graph: Adjacency,
    weight: Floats | None,
    game: Payoffs,
    played: Ints,
    was_played: Bools | None,
    exceptions: tuple[Bools, Bools],
) -> tuple[Floats, Floats]:
    """All links of an agent paid the same per weight, unless it met another action or its links have changed since."""
    common, differ, is_relinked = np.empty(len(played)), exceptions[0].copy(), exceptions[1]
    for agent in range(len(is_relinked)):
        differ[agent] |= is_relinked[agent]
    for agent in range(len(played)):
        action = max(played[agent], np.int32(0))
        common[agent] = link_payoff(game, action, action)
    others = where_true(differ)
    for place in range(len(others)):
        common[others[place]] = np.nan
    return common, link_rewards(others, graph, weight, game, played, was_played)
