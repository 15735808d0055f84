"""Ways to go faster through a table by action and link id. They assume nothing of what is done with each entry."""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.kernels.arrays import NONE, Bools, Floats, Ints, at
from gcl_env.kernels.compiling import inlined

LONG = 48
"""Links from which a stretch is worth vector instructions."""
CACHED_VALUES = 1_000_000
AHEAD = 128


class Outcome(NamedTuple):
    offsets: Ints
    link_id: Ints
    played: Ints
    common_reward: Floats
    listed_reward: Floats
    """These two are the view's `link_rewards_in_brief()`."""


@inlined
def end_of_stretch(outcome: Outcome, agent: int, limit: int) -> Any:
    """The row after the agents from this one on who played one action, and got one reward on all their links."""
    played, reward, end = outcome.played, outcome.common_reward, agent + 1
    while end < limit and (reward[at(end)] == reward[at(agent)]) & (played[at(end)] == played[at(agent)]):
        end += 1
    return end


@inlined
def are_consecutive(link_id: Ints, first: Any, last: Any) -> Any:
    """Whether the stretch is long, and its ids count up one by one."""
    if last - first < at(LONG) or at(link_id[last - at(1)]) + at(1) - at(link_id[first]) != last - first:
        return False
    differing_bits, shift = np.uint32(0), np.uint32(at(link_id[first]) - first)
    for link in range(first, last):
        differing_bits = np.uint32(differing_bits | (np.uint32(link_id[link] - np.uint32(link)) ^ shift))
    return differing_bits == 0


@inlined
def fetch_ahead(table: Floats, outcome: Outcome, agents: range, scratch: Bools) -> None:
    """Where all rewards are listed, read these agents' entries of a large table, so that waits for memory overlap."""
    offsets, link_id, played, _, listed_reward = outcome
    if table.size >= CACHED_VALUES and len(listed_reward) == len(link_id):
        for row in agents:
            first, last, action = offsets[row], offsets[row + at(1)] - 1, played[row]
            if action != NONE and first <= last:
                scratch[row] = table[at(action), link_id[at(first)]] < table[at(action), link_id[at(last)]]
