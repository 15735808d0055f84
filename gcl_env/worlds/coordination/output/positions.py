"""Where agents stand in pictures. Founders never move, and a child appears beside its parent."""

from functools import lru_cache

import networkx as nx
import numpy as np
from scipy.sparse import csgraph, csr_array

from gcl_env.core.kernels.arrays import NONE, Floats, Ints
from gcl_env.worlds.coordination.model.state import SocietyState

FEW_ENOUGH_FOR_SPRINGS = 600
LANDMARKS = 20
GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def place_founders(n: int, ends: Ints) -> Floats:
    """Positions in [-1, 1]² for n nodes. `ends` has a column for each link."""
    if n <= FEW_ENOUGH_FOR_SPRINGS:
        positions = _by_springs(n, ends.astype(np.int32).tobytes())
    else:
        positions = _by_landmarks(_adjacency(n, ends))
    positions = positions - (positions.max(axis=0) + positions.min(axis=0)) / 2
    return positions / np.maximum(np.abs(positions).max(axis=0), 1e-9)


def place_children(placed: Floats, state: SocietyState, n_founders: int) -> Floats:
    """The positions of all nodes of one society, given those of the first ones."""
    new = np.arange(len(placed), state.n_born[0])
    reach = 0.8 / np.sqrt(max(n_founders, 25))
    steps = reach * np.column_stack([np.cos(new * GOLDEN_ANGLE), np.sin(new * GOLDEN_ANGLE)])
    positions = np.concatenate([placed, steps])
    for row in np.flatnonzero(state.node >= len(placed)):
        node, parent = state.node[row], state.parent[row]
        has_placed_parent = parent != NONE and state.node[parent] < node
        beside = positions[state.node[parent] if has_placed_parent else node % n_founders]
        spot = beside + positions[node]
        positions[node] = spot if np.abs(spot).max() <= 1 + reach else beside - positions[node]
    return positions


def _adjacency(n: int, ends: Ints) -> csr_array:
    return csr_array((np.ones(ends.shape[1]), tuple(ends)), (n, n))


@lru_cache(maxsize=1)  # Learners who play side by side share their graph.
def _by_springs(n: int, ends: bytes) -> Floats:
    """From the landmarks' start, springs spread the nodes without tangling rings and trees."""
    adjacency = _adjacency(n, np.frombuffer(ends, np.int32).reshape(2, -1))
    start = dict(enumerate(nx.rescale_layout(_by_landmarks(adjacency))))
    relaxed = nx.spring_layout(nx.from_scipy_sparse_array(adjacency), pos=start, iterations=80, seed=0)
    return np.array([relaxed[node] for node in range(n)])


def _by_landmarks(adjacency: csr_array) -> Floats:
    """Pivot scaling (Brandes and Pich): the two main axes of the distances to a few nodes. Linear in the edges."""
    n, rng = adjacency.shape[0], np.random.default_rng(0)
    hops = csgraph.dijkstra(adjacency, indices=rng.choice(n, min(n, LANDMARKS), replace=False), unweighted=True).T
    squared = np.where(np.isfinite(hops), hops, hops[np.isfinite(hops)].max() + 1) ** 2
    centered = squared - squared.mean(axis=0) - squared.mean(axis=1, keepdims=True) + squared.mean()
    axes = np.linalg.svd(centered, full_matrices=False)[0][:, :2]
    return axes + rng.normal(0, 0.05 / np.sqrt(n), (n, 2))  # Parts nodes that are equally far from all landmarks.
