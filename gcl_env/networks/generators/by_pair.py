"""Graphs in which each pair of nodes is linked on its own, with some probability.

Sparse ones jump from edge to edge, after Batagelj and Brandes (2005). Kernels list the edge u-v as u · n + v.
"""

import math
from typing import Any

import numpy as np

from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.networks.generators.twister import fraction


def planted_partition(state: Ints, groups: int, size: int, p_in: float, p_out: float) -> tuple[Ints, Ints]:
    too_many_to_try = groups * size**2 > 200_000_000 and p_in < 0.01
    return np.divmod(_link_groups(state, groups, size, float(p_in), float(p_out), too_many_to_try), groups * size)


def erdos_renyi(state: Ints, n: int, p: float) -> tuple[Ints, Ints]:
    return np.divmod(_link_groups(state, 1, n, float(p), 0.0, True), n)


@kernel
def _link_groups(state: Ints, groups: int, size: int, p_in: float, p_out: float, jump_inside: bool) -> Ints:
    n, edges = groups * size, [0][:0]  # Numba needs to see what an empty list will hold.
    for first in range(0, n, size):
        if jump_inside:
            one, other = 1, _jump(state, p_in, True) - 1
            while one < size:
                if other >= one:
                    one, other = one + 1, other - one
                else:
                    edges.append((first + one) * n + first + other)
                    other += _jump(state, p_in, True)
        else:
            for one in range(first, first + size):
                for other in range(one + 1, first + size):
                    if fraction(state) < p_in:
                        edges.append(one * n + other)
            _jump(state, p_in, False)  # It goes unused, but seeds' graphs depend on its draw.
        for second in range(first + size, n, size):
            pair = _jump(state, p_out, False) - 1
            while pair < size * size:
                edges.append((first + pair // size) * n + second + pair % size)
                pair += _jump(state, p_out, False)
    return np.array(edges)


@inlined
def _jump(state: Ints, p: float, mirrored: bool) -> Any:
    """How many pairs further on the next edge is. Mirroring the draw changes which graph a seed gives, and no odds."""
    never = 1 << 60
    if p == 0 or p == 1:
        return 1 if p == 1 else never
    draw = 1 - fraction(state) if mirrored else fraction(state)
    log_of_miss = math.log(1 - p) if 1 - p < 1 else -p
    return 1 + int(min(np.log(draw) / log_of_miss, never))
