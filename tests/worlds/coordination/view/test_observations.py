"""The two kinds of observation, worked by hand and checked against the view."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gcl_env
from gcl_env import coordination_v0
from gcl_env.core.errors import InputError

PATH = {
    "network": nx.path_graph(3), "n_actions": 2, "initial_behavior": [0, 0, 1], "imitation": "off",
    "reproduction": False,
}  # fmt: skip


def middle_agent(**options):
    """What agent_1 sees at reset, and after the three have played 1, 1, 1."""
    env = coordination_v0.parallel_env(link_order="nodes", **PATH, **options)
    return env.reset(seed=0)[0]["agent_1"], env.step(dict.fromkeys(env.agents, 1))[0]["agent_1"]


def test_summary_by_hand():
    first, second = middle_agent()
    assert_allclose(first, [1, 1, 1 / 3, 0, 0, *[1, 0], *[0, 0], *[0.5, 0.5], *[0, 0]])
    assert_allclose(second, [1, 1 / 2, 1 / 3, 1, 1, *[0, 1], *[0, 1], *[0, 1], *[0, 1]])


def test_neighbors_by_hand():
    first, second = middle_agent(observation="neighbors(max_degree=3)")
    agreeing, differing, empty = [1, 1 / 2, 0, 1, *[1, 0], *[0, 0]], [1, 1 / 2, 0, -1, *[0, 1], *[0, 0]], [0] * 8
    assert_allclose(first, [1, 1, 1 / 3, 0, 0, *[1, 0], *[0, 0], *agreeing, *differing, *empty])
    paid = [1, 1 / 2, 1, 1, *[0, 1], *[0, 1]]
    assert_allclose(second, [1, 1 / 2, 1 / 3, 1, 1, *[0, 1], *[0, 1], *paid, *paid, *empty])


@pytest.mark.parametrize("payoff_memory", ["generation", "lifetime"])
def test_neighbors_hold_every_link_of_the_view(payoff_memory):
    rng = np.random.default_rng(0)
    societies = coordination_v0.array_env(
        network="scale_free(n=12, m=2)", game=rng.normal(0, 5, (3, 3)), max_cycles=15, observation="neighbors",
        private_labels=True, payoff_memory=payoff_memory,
    )  # fmt: skip
    view = societies.reset(range(4))
    while not view.done:
        view = societies.step(rng.integers(3, size=view.n_agents))
        assert all(row in view.spec.observation_space for row in view.observations)
        places = view.observations[:, 5 + 2 * 3 :].reshape(view.n_agents, 64, 4 + 2 * 3)
        used = np.arange(64) < view.degree[:, None]
        links = places[used]
        assert links[:, 0].all() and not places[~used].any()
        assert_allclose(links[:, 1], 1 / (1 + view.neighbor_degree), rtol=1e-6)
        assert_allclose(links[:, 2], view.link_reward, rtol=1e-6)
        rounds = societies.state.rounds_counted
        assert_allclose(links[:, 3] * view.neighbor_degree * rounds, view.neighbor_cumulative_payoff, rtol=1e-6)
        assert_array_equal(links[:, 4:7], view.neighbor_behavior[:, None] == np.arange(3))
        assert_array_equal(links[:, 7:], view.neighbor_played[:, None] == np.arange(3))
    assert view.n_agents > 4 * 12


def test_a_founder_with_too_many_links_is_refused_at_reset():
    options = {"network": nx.star_graph(65), "observation": "neighbors"}
    message = r"agent_0 has 65 links in generation 1.*room for 64.*max_degree=130"
    with pytest.raises(InputError, match=message):
        coordination_v0.parallel_env(**options).reset(seed=0)
    with pytest.raises(InputError, match=message):
        gcl_env.run(lambda rows: np.zeros(len(rows)), runs=1, **options)


def test_a_birth_beyond_max_degree_ends_the_episode_with_an_error():
    env = coordination_v0.parallel_env(
        network=nx.cycle_graph(4), n_actions=1, birth_rate=100, observation="neighbors(max_degree=2)"
    )
    env.reset(seed=0)
    actions = dict.fromkeys(env.agents, 0)
    with pytest.raises(InputError, match="has 3 links in generation 2"):
        env.step(actions)
    with pytest.raises(InputError, match="has ended"):
        env.step(actions)


def test_an_absurd_width_is_refused_before_memory_is_taken():
    with pytest.raises(InputError, match="max_degree=1,000,000"):
        coordination_v0.vector_env(observation="neighbors(max_degree=1000000)")
