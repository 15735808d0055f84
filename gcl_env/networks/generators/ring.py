"""Small worlds, after Watts and Strogatz (1998).

Node u begins with an edge to u + d for each distance d, and `far_end[d - 1, u]` is where that edge ends. Distance by
distance, each edge moves with probability p to a node that u is not linked to, if there is one.
"""

from typing import Any

import numpy as np

from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.networks.generators.sets import add_edge, edge_set
from gcl_env.networks.generators.twister import fraction, index_below


def small_world(state: Ints, n: int, k: int, p: float) -> tuple[Ints, Ints]:
    reach, nodes = k // 2, np.arange(n, dtype=np.int32)
    far_end = (nodes + nodes[1 : reach + 1, None]) % n
    if n > 200 and k >= 0.95 * n:  # Nearly every guess would hit a neighbor.
        _rewire_from_lists(state, far_end, p)
    else:
        _rewire_by_guessing(state, far_end, p, np.full(n, 2 * reach), edge_set(far_end.size))
    return np.tile(nodes, reach), far_end.ravel()


@kernel
def _rewire_by_guessing(state: Ints, far_end: Ints, p: float, degree: Ints, moved: Ints) -> None:
    reach, n = far_end.shape
    for ring in range(reach):
        for node in range(n):
            if fraction(state) >= p:
                continue
            guesses = 0
            while degree[node] < n - 1 or guesses < 2:  # A node that is linked to all gives up after two.
                other, guesses = index_below(state, n), guesses + 1
                if other != node and not _still_on_ring(far_end, node, other) and add_edge(moved, node, other):
                    degree[far_end[ring, node]] -= 1
                    degree[other] += 1
                    far_end[ring, node] = other
                    break


@inlined
def _still_on_ring(far_end: Ints, one: Any, other: Any) -> Any:
    reach, n = far_end.shape
    distance = other - one if other > one else other - one + n
    if distance <= reach:
        return far_end[distance - 1, one] == other
    return n - distance <= reach and far_end[n - distance - 1, other] == one


@kernel
def _rewire_from_lists(state: Ints, far_end: Ints, p: float) -> None:
    """Node u is not linked to `strangers[u, :count[u]]`, and v is at `place[u, v]` of that list."""
    reach, n = far_end.shape
    strangers, place, count = np.empty((n, n), np.int32), np.empty((n, n), np.int32), np.zeros(n, np.int64)
    for node in range(n):
        for distance in range(reach + 1, n - reach):
            _list(strangers, place, count, node, (node + distance) % n)
    for ring in range(reach):
        for node in range(n):
            if fraction(state) < p and count[node] > 0:
                old, new = np.int64(far_end[ring, node]), np.int64(strangers[node, index_below(state, count[node])])
                far_end[ring, node] = new
                _unlist(strangers, place, count, node, new)
                _unlist(strangers, place, count, new, node)
                _list(strangers, place, count, node, old)
                _list(strangers, place, count, old, node)


@inlined
def _list(strangers: Ints, place: Ints, count: Ints, node: Any, other: Any) -> None:
    strangers[node, count[node]], place[node, other] = other, count[node]
    count[node] += 1


@inlined
def _unlist(strangers: Ints, place: Ints, count: Ints, node: Any, other: Any) -> None:
    count[node] -= 1
    last, gap = strangers[node, count[node]], place[node, other]
    strangers[node, gap], place[node, last] = last, gap
