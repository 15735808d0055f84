"""Which agents a rule can skip. Once a society agrees, that is nearly all of them.

This assumes that a link's pay depends on its two actions alone, and that an imitator ends up with something that it or
a neighbor has just played.
"""

import numpy as np

from gcl_env.coordination.model.adjacency import Adjacency
from gcl_env.coordination.model.state import SocietyState
from gcl_env.kernels import shortcuts
from gcl_env.kernels.arrays import NONE, Bools, Ints, links_of, where_true
from gcl_env.kernels.compiling import kernel


def last_round_still_holds(state: SocietyState) -> bool:
    """Whether the same actions would be paid as in the last learning round. Every shortcut here depends on it."""
    return shortcuts.ENABLED and state.paid_under is state.params


def may_switch(state: SocietyState) -> Bools:
    """Per agent: whether imitation could change it, which takes a neighbor who played another action."""
    return state.met_other_action if last_round_still_holds(state) else np.ones(state.n_agents, bool)


def actions_already_paid(state: SocietyState) -> Ints:
    """Per agent: the action that its last payoffs are for, or -1 if they are of no use."""
    return state.played if last_round_still_holds(state) else np.full(state.n_agents, NONE, np.int32)


@kernel
def agents_to_pay(graph: Adjacency, action: Ints, last_action: Ints) -> Ints:
    """The agents whose action has changed, newborns among them, and their neighbors. If they are many, everyone."""
    is_near, n_changed = np.empty(len(action), np.bool_), 0
    for agent in range(len(action)):
        is_near[agent] = action[agent] != last_action[agent]
        n_changed += is_near[agent]
    if 8 * n_changed > len(action):
        is_near[:] = True
    else:
        for agent in where_true(is_near):
            for link in links_of(graph.offsets, agent):
                is_near[graph.neighbor[link]] = True
    return where_true(is_near)
