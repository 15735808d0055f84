"""Ballots: each link votes for the action with its highest value.

`NeighborQ.ballots` in q_values.py takes two steps: `find_best` compares the values, and `cast_ballots` picks an action.
"""

from typing import Any

import numpy as np

from gcl_env.chance import KeySource, ahead, all_keys, first_draws
from gcl_env.core.kernels.arrays import Ints, unsigned
from gcl_env.core.kernels.compiling import kernel
from learners.collective_q.action_sets import SEVERAL
from learners.collective_q.ties import Best, break_tie

Voters = tuple[Ints, Ints, Ints, KeySource]
"""The view's `offsets`, `owner` and `behavior`, and the keys for breaking ties."""


@kernel
def cast_ballots(ballots: Ints, best: Best, column: Ints, voters: Voters, first: Any, last: int) -> None:
    """Give each of these links its best action. Where several are best, the rule for ties picks one.

    `column[link]` is the link's column in the table of values, and so its place in `best`.
    """
    (best_set, best_action), (offsets, owner, behavior, source) = best, voters
    tied, n_tied = np.empty(last - first, np.uint32), unsigned(0)
    for link in range(unsigned(first), unsigned(last)):  # Every link is written to `tied`, but only a tied one stays.
        ballots[link], tied[n_tied] = best_action[column[link]], link
        n_tied += unsigned(ballots[link] == SEVERAL)

    # A link draws from its agent's key, by its place among that agent's links.
    keys, tie_keys = all_keys(source), np.empty(n_tied, np.uint64)
    for tie in range(n_tied):
        agent = unsigned(owner[tied[tie]])
        tie_keys[tie] = ahead(keys[agent], tied[tie] - offsets[agent])
    draws = first_draws(tie_keys)
    for tie in range(n_tied):
        link = tied[tie]
        ballots[link] = break_tie(best_set, column[link], behavior[unsigned(owner[link])], draws[tie])
