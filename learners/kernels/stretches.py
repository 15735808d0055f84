"""Ways to go faster through a table by action and link id. They assume nothing of what is done with each entry."""

from typing import Any

import numpy as np

from gcl_env.kernels.arrays import Floats, Ints, at
from gcl_env.kernels.compiling import inlined
from gcl_env.kernels.prefetching import prefetch

LONG = 48
"""Links from which a stretch is worth vector instructions."""
CACHED_VALUES = 250_000
"""A table of this size stays in the nearer caches, and needs no fetching."""
AHEAD = 16
"""Agents whose turns take about as long as a wait for memory."""

Outcome = tuple[Ints, Ints, Ints, Floats, Floats]
"""The view's `offsets`, `link_id` and `played`, and the two arrays of its `link_rewards_in_brief()`."""


@inlined
def end_of_stretch(outcome: Outcome, agent: int, limit: int) -> Any:
    """The row after the agents from this one on who played one action, and got one reward on all their links."""
    (_, _, played, reward, _), end = outcome, agent + 1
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
def fetch_ahead(table: Floats, outcome: Outcome, agent: Any) -> None:
    """Ask for the entries of a later agent's first and last link. The others mostly lie beside those."""
    offsets, link_id, played, _, _ = outcome
    later = at(agent) + at(AHEAD)
    if table.size > CACHED_VALUES and later < at(len(played)) and offsets[later] < offsets[later + at(1)]:
        prefetch(table, played[later], link_id[at(offsets[later])])
        prefetch(table, played[later], link_id[at(offsets[later + at(1)] - 1)])
