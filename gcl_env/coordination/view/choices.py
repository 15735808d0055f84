"""The gate for what agents hand in: an action each and, where they choose their links, a wish to move one."""

from typing import Any

import numpy as np

from gcl_env.config.errors import InputError, shown
from gcl_env.coordination.rules.rewiring import LEAVE_FIRST, STAY
from gcl_env.coordination.view.agent import Link
from gcl_env.coordination.view.population import SocietyView
from gcl_env.kernels.actions import checked_actions
from gcl_env.kernels.arrays import Ints

MOST_WISHES = 2**31 - 1


def checked_choices(given: Any, view: SocietyView) -> tuple[Ints, Ints | None]:
    """The actions, and the wishes if there are any. An agent that gives an action alone keeps its links."""
    wishes = None
    if view.spec.chooses_links:
        if isinstance(given, list | tuple) and len(given) == view.n_agents:
            pairs = [_in_two_parts(choice, view, row) for row, choice in enumerate(given)]
            given, wishes = [action for action, _ in pairs], [wish for _, wish in pairs]
        elif np.shape(given) == (view.n_agents, 2):
            given, wishes = np.asarray(given).T
    actions = checked_actions(given, view.n_agents, view.spec.n_actions, view.name_of)
    if wishes is None:
        return actions, None
    return actions, checked_actions(wishes, view.n_agents, MOST_WISHES, lambda row: f"{view.name_of(row)}'s links")


def _in_two_parts(choice: Any, view: SocietyView, row: int) -> tuple[Any, Any]:
    if not isinstance(choice, list | tuple) and np.ndim(choice) == 0:
        return choice, STAY
    if len(choice) != 2:
        raise InputError(f"{view.name_of(row)} must give an action, or that and a link to move, not {shown(choice)}")
    action, wish = choice
    if isinstance(wish, Link):
        own = view.link_number[view.offsets[row] : view.offsets[row + 1]].tolist()
        if wish.id not in own:
            raise InputError(f"{view.name_of(row)} cannot move the link with id {wish.id}, which it no longer has")
        return action, LEAVE_FIRST + own.index(wish.id)
    return action, STAY if wish is None else wish
