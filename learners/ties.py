"""Picking the best action. A tie goes to the agent's own behavior if that is among the best, else to a uniform one.

This rule is how imitation and inheritance reach a learner, and it favors no action by its index.
"""

from typing import Any

import numpy as np

from gcl_env.arrays import Floats, Ints, Keys, at, links_of
from gcl_env.chance import below
from gcl_env.compiling import inlined, kernel


@inlined
def best_actions(values: Floats, row: Any, best: Ints) -> Any:
    """Put the actions with the highest value in one row at the front of `best`. Returns that value and their number."""
    top = values[row, 0]
    for action in range(at(1), at(values.shape[1])):
        top = max(top, values[row, action])
    n_best = 0
    for action in range(values.shape[1]):
        best[at(n_best)] = action
        n_best += values[row, action] == top
    return top, n_best


@kernel
def plurality(
    offsets: Ints, ballots: Ints, weights: Floats | None, behavior: Ints, n_actions: int, keys: Keys
) -> Ints:
    """For each agent, the action with the most weight among the ballots on its links. No weights means 1 each."""
    winner = behavior.copy()
    tally, best = np.zeros(n_actions), np.empty(n_actions + 1, np.int32)
    for agent in range(len(behavior)):
        own, for_own, for_others = behavior[agent], 0, 0
        for link in links_of(offsets, agent):
            weight = 1 if weights is None else weights[link]
            for_own += weight * (ballots[link] == own)
            for_others += weight * (ballots[link] != own)
        if for_own >= for_others:  # No rival can have more, which is the usual case.
            continue
        top = 0.0
        for link in links_of(offsets, agent):
            tally[at(ballots[link])] += 1 if weights is None else weights[link]
            top = max(top, tally[at(ballots[link])])
        n_best = 0
        for link in links_of(offsets, agent):
            best[at(n_best)] = ballots[link]
            n_best += tally[at(ballots[link])] == top
            tally[at(ballots[link])] = 0  # Lists each action once, and clears the tally for the next agent.
        winner[agent] = own if for_own == top else best[at(below(keys[agent], 0, n_best))]
    return winner
