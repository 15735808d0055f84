"""The gate for what agents hand in: an action each and, where they choose their links, a link_action to move one."""

from typing import Any

import numpy as np

from gcl_env.core.errors import InputError, shown
from gcl_env.core.kernels.actions import checked_actions
from gcl_env.core.kernels.arrays import Ints
from gcl_env.worlds.coordination.rules.rewiring import LEAVE_FIRST, STAY
from gcl_env.worlds.coordination.view.agent import LINK_TYPES
from gcl_env.worlds.coordination.view.population import SocietyView

MOST_LINK_ACTIONS = 2**31 - 1


def checked_choices(given: Any, view: SocietyView) -> tuple[Ints, Ints | None]:
    """The actions, and the link_actions if there are any. An agent that gives an action alone keeps its links."""
    link_actions = None
    if view.spec.chooses_links:
        if isinstance(given, list | tuple) and len(given) == view.n_agents:
            pairs = [_in_two_parts(choice, view, row) for row, choice in enumerate(given)]
            given, link_actions = [action for action, _ in pairs], [link_action for _, link_action in pairs]
        elif np.shape(given) == (view.n_agents, 2):
            given, link_actions = np.asarray(given).T
    actions = checked_actions(given, view.n_agents, view.spec.n_choices, view.name_of)
    if view.spec.n_choices > view.spec.n_actions:
        actions = np.where(actions < view.spec.n_actions, actions, view.behavior)
    if link_actions is None:
        return actions, None
    return actions, checked_actions(
        link_actions, view.n_agents, MOST_LINK_ACTIONS, lambda row: f"{view.name_of(row)}'s links"
    )


def _in_two_parts(choice: Any, view: SocietyView, row: int) -> tuple[Any, Any]:
    if not isinstance(choice, list | tuple) and np.ndim(choice) == 0:
        return choice, STAY
    if len(choice) != 2:
        raise InputError(f"{view.name_of(row)} must give an action, or that and a link to move, not {shown(choice)}")
    action, link_action = choice
    if isinstance(link_action, LINK_TYPES):
        own = view.link_number[view.offsets[row] : view.offsets[row + 1]].tolist()
        if link_action.id not in own:
            raise InputError(
                f"{view.name_of(row)} cannot move the link with id {link_action.id}, which it no longer has"
            )
        return action, LEAVE_FIRST + own.index(link_action.id)
    return action, STAY if link_action is None else link_action
