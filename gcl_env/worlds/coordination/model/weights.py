"""Weights of links in kernels. Without weights the arrays are None, and all this compiles to nothing."""

from typing import Any

import numpy as np

from gcl_env.core.kernels.arrays import Floats, Ints, links_of, unsigned
from gcl_env.core.kernels.compiling import inlined, kernel


@inlined
def weighted(payoff: Any, weight: Floats | None, link: Any) -> Any:
    """What a link pays is its weight times the game's payoff."""
    return payoff if weight is None else weight[link] * payoff


@inlined
def size_of(weight: Floats | None, link: Any) -> Any:
    """A neighbor is drawn in proportion to this."""
    return 1.0 if weight is None else abs(weight[link])


@inlined
def draw_place(running: Floats | None, first: Any, end: Any, draw: float) -> Any:
    """A place from `first` to before `end`, by the sizes that add up to `running` there. `draw` is in [0, 1)."""
    low, high = np.int64(first), np.int64(end) - 1
    if running is None:
        return unsigned(low + np.int64(draw * (high + 1 - low)))
    point = draw * running[unsigned(high)] if low < high else 0.0
    while low < high:
        middle = (low + high) >> 1
        is_beyond = running[unsigned(middle)] <= point
        low, high = middle + 1 if is_beyond else low, high if is_beyond else middle
    return unsigned(low)


@inlined
def draw_among(links: Ints, first: Any, end: Any, weight: Floats | None, draw: float, shift: Any = 0) -> Any:
    """The same for the places of a list of links, whose sizes have not been added up. `shift` is added to each link."""
    if weight is None:
        return draw_place(None, first, end, draw)
    total, running, drawn = 0.0, 0.0, unsigned(first)
    for place in range(unsigned(first), unsigned(end)):
        total += abs(weight[unsigned(links[place] + shift)])
    for place in range(unsigned(first) + unsigned(1), unsigned(end)):
        running += abs(weight[unsigned(links[place - unsigned(1)] + shift)])
        drawn += unsigned(running <= draw * total)
    return drawn


@kernel
def largest_sizes(offsets: Ints, weight: Floats) -> Floats:
    largest = np.zeros(len(offsets) - 1)
    for agent in range(len(largest)):
        for link in links_of(offsets, agent):
            largest[agent] = max(largest[agent], abs(weight[link]))
    return largest


@kernel
def running_sizes(offsets: Ints, weight: Floats) -> Floats:
    """For each link, the sum of the sizes of its agent's weights up to and including its own."""
    running = np.empty(len(weight))
    for agent in range(len(offsets) - 1):
        total = 0.0
        for link in links_of(offsets, agent):
            total += abs(weight[link])
            running[link] = total
    return running
