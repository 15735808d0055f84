"""Private labels: each agent names the actions through a secret permutation of its own."""

import numpy as np

from gcl_env.chance import take_one
from gcl_env.core.kernels.arrays import NONE, Ints, Keys, links_of, unsigned
from gcl_env.core.kernels.compiling import kernel


@kernel
def draw_labels(keys: Keys, n_actions: int) -> tuple[Ints, Ints]:
    """A uniform permutation for each agent, from label to action, and its inverse."""
    true_action = np.empty((len(keys), n_actions), np.int32)
    own_label = np.empty((len(keys), n_actions), np.int32)
    for agent in range(len(keys)):
        for action in range(n_actions):
            true_action[agent, action] = action
        for label in range(n_actions - 1, -1, -1):
            own_label[agent, take_one(true_action[agent], label + 1, keys[agent])] = label
    return true_action, own_label


@kernel
def translate(table: Ints, action: Ints) -> Ints:
    """Each agent's action looked up in that agent's row of `table`."""
    named = np.empty(len(action), np.int32)
    for agent in range(len(action)):
        named[agent] = NONE if action[agent] == NONE else table[agent, unsigned(action[agent])]
    return named


@kernel
def translate_neighbors(own_label: Ints, offsets: Ints, neighbor: Ints, action: Ints) -> Ints:
    """For each link, the neighbor's action as the link's own agent calls it."""
    named = np.empty(len(neighbor), np.int32)
    for agent in range(len(action)):
        for link in links_of(offsets, agent):
            theirs = action[neighbor[link]]
            named[link] = NONE if theirs == NONE else own_label[agent, unsigned(theirs)]
    return named
