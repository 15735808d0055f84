"""Sets of integers in arrays, for the kernels that draw graphs."""

from typing import Any

import numpy as np

from gcl_env.core.kernels.arrays import Ints, unsigned
from gcl_env.core.kernels.compiling import inlined, kernel


def edge_set(capacity: int) -> Ints:
    """An empty hash table that stays less than half full with this many edges."""
    return np.zeros(2 << capacity.bit_length(), np.int64)


@inlined
def _look_up(edges: Ints, one: Any, other: Any) -> Any:
    """An edge's code, which is never 0, and the slot that holds it or would."""
    code, last = (np.int64(min(one, other)) << 32) + max(one, other) + 1, unsigned(len(edges) - 1)
    slot = (unsigned(code) * unsigned(0x9E3779B97F4A7C15) >> unsigned(32)) & last
    while edges[slot] != 0 and edges[slot] != code:
        slot = (slot + unsigned(1)) & last
    return code, slot


@inlined
def has_edge(edges: Ints, one: Any, other: Any) -> Any:
    return edges[_look_up(edges, one, other)[1]] != 0


@inlined
def add_edge(edges: Ints, one: Any, other: Any) -> Any:
    """Returns whether the edge is new."""
    code, slot = _look_up(edges, one, other)
    is_new = edges[slot] == 0
    edges[slot] = code
    return is_new


@kernel
def put_in_set_order(nodes: Ints) -> None:
    """Reorder distinct nodes as a `set` of CPython 3.11 lists them once they have been added in turn.

    The order means nothing in itself, but the graph that a seed stands for depends on it.
    """
    table = np.full(8, -1)
    for count in range(1, len(nodes) + 1):
        _seat(table, np.int64(nodes[count - 1]))
        if 5 * count >= 3 * (len(table) - 1):
            size = len(table)
            while size <= count * (2 if count > 50_000 else 4):
                size *= 2
            crowded, table = table, np.full(size, -1)
            for node in crowded:
                if node >= 0:
                    _seat(table, node)
    count = 0
    for node in table:
        if node >= 0:
            nodes[count] = node
            count += 1


@inlined
def _seat(table: Ints, node: Any) -> None:
    last = len(table) - 1
    first, high_bits = node & last, node
    while True:
        for slot in range(first, first + (10 if first + 9 <= last else 1)):
            if table[slot] < 0:
                table[slot] = node
                return
        high_bits >>= 5
        first = (5 * first + 1 + high_bits) & last
