"""Graphs that are drawn from a list in which each node appears once for each of its edges."""

from typing import Any

import numpy as np

from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.networks.generators.sets import add_edge, edge_set, has_edge, put_in_set_order
from gcl_env.networks.generators.twister import index_below


def scale_free(state: Ints, n: int, m: int) -> tuple[Ints, Ints]:
    """Barabási and Albert (1999), grown from a star with m leaves."""
    ends = np.zeros((n - m, 2, m), np.int32)  # For each node from m on, the m nodes that it chose and m times itself.
    ends[:, 1] = np.arange(m, n)[:, None]
    ends[0, 1] = np.arange(1, m + 1)  # The star takes node m's place.
    _attach(state, ends.ravel(), m, np.zeros(n, np.int32))
    return ends[:, 0].ravel(), ends[:, 1].ravel()


@kernel
def _attach(state: Ints, ends: Ints, m: int, last_chosen_by: Ints) -> None:
    for node in range(m + 1, len(last_chosen_by)):
        filled, found = 2 * m * (node - m), 0
        while found < m:
            other = ends[index_below(state, filled)]
            if last_chosen_by[other] != node:
                last_chosen_by[other], ends[filled + found] = node, other
                found += 1
        if m > 1:
            put_in_set_order(ends[filled : filled + m])


def regular(state: Ints, n: int, k: int) -> tuple[Ints, Ints]:
    """After Steger and Wormald (1999): pair up k stubs of each node, and shuffle again those that do not fit."""
    if 2 * k > n:  # A dense pairing hardly ever fits, so draw the edges that are missing.
        linked = np.ones((n, n), bool)
        one, other = regular(state, n, n - 1 - k)
        linked[one, other] = linked[other, one] = False
        one, other = np.nonzero(np.triu(linked, 1))
        return one, other
    while True:
        stubs = np.tile(np.arange(n, dtype=np.int32), k)
        if _pair_up(state, stubs, edge_set(n * k // 2), np.zeros(n, np.int32), np.empty(n, np.int32)):
            return stubs[::2], stubs[1::2]


@kernel
def _pair_up(state: Ints, stubs: Ints, edges: Ints, spare: Ints, waiting: Ints) -> bool:
    """Reorder the stubs so that each two make an edge. Returns False at a dead end.

    After each round, the nodes `waiting[:n_waiting]` have `spare` stubs left.
    """
    paired = 0
    while paired < len(stubs):
        for last in range(len(stubs) - 1, paired, -1):
            place = paired + index_below(state, last - paired + 1)
            stubs[last], stubs[place] = stubs[place], stubs[last]
        n_waiting = 0
        for place in range(paired, len(stubs), 2):
            one, other = min(stubs[place], stubs[place + 1]), max(stubs[place], stubs[place + 1])
            if one != other and add_edge(edges, one, other):
                stubs[paired], stubs[paired + 1] = one, other
                paired += 2
                continue
            for node in one, other:
                if spare[node] == 0:
                    waiting[n_waiting] = node
                    n_waiting += 1
                spare[node] += 1
        if n_waiting and not _sees_a_free_pair(edges, waiting[:n_waiting]):
            return False
        place = paired
        for node in waiting[:n_waiting]:
            while spare[node]:
                stubs[place] = node
                place, spare[node] = place + 1, spare[node] - 1
    return True


@inlined
def _sees_a_free_pair(edges: Ints, nodes: Ints) -> Any:
    """Carrying the lower node on overlooks a few pairs. That costs a fresh start, and seeds' graphs depend on it."""
    for one in nodes:
        for other in nodes:
            if one == other:
                break
            if not has_edge(edges, one, other):
                return True
            one = min(one, other)
    return False
