"""A seed stands for one graph, whatever the versions of Python and the libraries."""

import hashlib
import random

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gcl_env.networks import NETWORKS
from gcl_env.networks.generators import ring as rewiring
from gcl_env.networks.generators import twister
from gcl_env.networks.generators.sets import edge_set

PINNED = {
    "small_world": "ff06b5fda206",
    "small_world(n=8, k=6, p=1)": "9bb64da11c31",
    "small_world(n=7, k=6)": "5377a5e8f6ca",
    "small_world(n=6, k=6)": "a23b40844680",
    "small_world(n=5, k=1)": "762e6071e08c",
    "scale_free": "878de573f7a7",
    "scale_free(n=300, m=4)": "32b96342e321",
    "scale_free(n=150, m=90)": "b556d5a67525",
    "communities": "c2d74bc7f2a2",
    "communities(groups=4, size=7, p_in=0, p_out=1)": "b2c803be009f",
    "communities(groups=3, size=30, p_in=1, p_out=0.2)": "701d5f815ede",
    "random": "e139c1bbfd0b",
    "random(n=700, p=0.001)": "8c1c71f86dbb",
    "random_regular": "25d84008ef49",
    "random_regular(n=16, k=8)": "4bb424b5ceaa",
    "random_regular(n=20, k=13)": "c7dfcc9fadc7",
    "lattice(side=3, neighbors=8)": "cc5af3e88537",
}
"""The graphs, with their labels, that networkx 3.6.1 draws from the seeds in `digest`."""


def digest(network):
    graphs = [network.draw(seed) for seed in [*range(10), 2**32, 2**64 + 1]]
    return hashlib.sha256(
        b"".join(np.asarray(part, "<i8").tobytes() for graph in graphs for part in graph[:3])
    ).hexdigest()


@pytest.mark.parametrize("network", PINNED)
def test_a_seed_gives_the_pinned_graph(network):
    assert digest(NETWORKS(network))[:12] == PINNED[network]


def test_the_twister_draws_what_python_does():
    state, python = twister.seeded(2**40 + 3), random.Random(2**40 + 3)
    for bound in [1, 2, 3, 64, 1000, 2**31 + 1] * 100:
        assert twister.fraction(state) == python.random()
        assert twister.index_below(state, bound) == python.randrange(bound)


@pytest.mark.parametrize(("n", "k"), [(500, 498), (501, 500), (300, 285)])
def test_a_nearly_complete_small_world_keeps_its_number_of_edges(n, k):
    assert NETWORKS(f"small_world(n={n}, k={k})").draw(0).n_edges == n * (k // 2)


def test_both_ways_of_rewiring_give_each_edge_the_same_odds():
    n, reach, runs = 7, 2, 4000
    ring = ((np.arange(n) + np.arange(1, reach + 1)[:, None]) % n).astype(np.int32)
    guessed, listed = np.tile(ring, (2, runs, 1, 1))
    state = twister.seeded(0)
    for one, other in zip(guessed, listed, strict=True):
        rewiring._rewire_by_guessing(state, one, 0.6, np.full(n, 2 * reach), edge_set(ring.size))
        rewiring._rewire_from_lists(state, other, 0.6)
    odds = [(ends[..., None] == np.arange(n)).mean(axis=0) for ends in (guessed, listed)]
    assert odds[0] == pytest.approx(odds[1], abs=0.045)  # Four standard errors.


def test_large_sparse_communities_have_their_edges_inside_and_between():
    size = 100_000
    one, other = NETWORKS(f"communities(groups=2, size={size}, p_in=4e-6, p_out=1e-6)").edges(0)
    assert np.bincount(one // size + other // size) == pytest.approx([20_000, 10_000, 20_000], rel=0.04)


@pytest.mark.parametrize("network", ["random(n=6, p=1e-300)", "communities(groups=2, size=3, p_in=1e-20, p_out=1e-20)"])
def test_a_probability_that_is_lost_beside_one_gives_no_edge(network):
    assert_array_equal(NETWORKS(network).draw(0).offsets, [0] * 7)
