import networkx as nx
import numpy as np
import pytest
from societies import society

import gcl_env
from gcl_env import coordination_v0

PATH = nx.path_graph(3)


def test_reset_plays_the_inherited_round():
    view = society(PATH, [0, 0, 1]).view
    assert view.cumulative_payoff.tolist() == [1, 0, -1]
    assert view.generation == 1
    assert view.played.tolist() == [-1, -1, -1]
    assert not view.reward.any() and not view.link_reward.any()


def test_learning_round_pays_each_link_and_sets_the_behavior():
    view = society(PATH, [0, 0, 1]).step([2, 1, 1])
    assert view.link_reward.tolist() == [-1, -1, 1, 1]
    assert view.reward.tolist() == [-1, 0, 1]
    assert view.behavior.tolist() == [2, 1, 1]
    assert view.neighbor_played.tolist() == [1, 2, 1, 1]
    assert view.neighbor_degree.tolist() == [2, 1, 1, 2]


def test_a_link_pays_game_of_own_and_other_action():
    view = society(PATH, [0, 0, 0], game=[[3, 0], [5, 1]]).step([0, 1, 1])
    assert view.link_reward.tolist() == [0, 5, 1, 1]


@pytest.mark.parametrize(("memory", "expected"), [("generation", [1, 2, 1]), ("lifetime", [3, 4, 1])])
def test_payoff_memory(memory, expected):
    # Inherited (1, 0, -1), learning (1, 2, 1), and the next inherited round (1, 2, 1).
    view = society(PATH, [0, 0, 1], payoff_memory=memory).step([1, 1, 1])
    assert view.cumulative_payoff.tolist() == expected
    assert view.neighbor_cumulative_payoff.tolist() == [expected[1], expected[0], expected[2], expected[1]]


def test_the_last_step_begins_no_new_generation():
    view = society(PATH, [0, 0, 1], max_cycles=1, reproduction=True, birth_rate=100).step([1, 1, 1])
    assert (view.done, view.generation, view.n_agents) == (True, 1, 3)
    assert view.cumulative_payoff.tolist() == [2, 2, 0]


def test_habit_overrides_that_share_of_actions():
    view = society(PATH, [0, 0, 0], runs=3000, habit=0.3).step(np.ones(9000, int))
    assert (view.played == 0).mean() == pytest.approx(0.3, abs=0.02)


def test_an_isolated_agent_earns_nothing_and_imitates_nobody():
    graph = nx.disjoint_union(nx.path_graph(2), nx.empty_graph(1))
    for imitation in "all_neighbors", "one_neighbor":
        view = society(graph, [0, 0, 1], imitation=imitation).step([0, 0, 2])
        assert (view.reward[2], view.cumulative_payoff[2], view.behavior[2]) == (0, 0, 2)


def test_results_count_the_learning_round():
    result = gcl_env.run(
        "follower", network=nx.path_graph(4), initial_behavior=[0, 0, 1, 0], n_actions=2, max_cycles=2, runs=1,
        reproduction=False, imitation="off",
    )  # fmt: skip
    assert result.consensus.tolist() == [[0.75, 0.75]]
    assert result.shares[0, 0].tolist() == [0.75, 0.25]
    assert result.payoff[0, 0] == pytest.approx(-1 / 3)
    assert result.regions.tolist() == [3]
    assert result.time_to(0.7).tolist() == [1]
    assert result.time_to(0.9).tolist() == [np.inf]


def test_newborns_count_from_the_generation_of_their_birth():
    result = gcl_env.run(
        "follower",
        network=nx.path_graph(2),
        initial_behavior=[0, 0],
        birth_rate=99,
        mutation_rate=0,
        max_cycles=3,
        runs=1,
    )
    assert result.population.tolist() == [[2, 4, 8]]
    assert result.payoff.tolist() == [[1, 1, 1]]


def test_random_play_earns_what_theory_says():
    assert gcl_env.run("random", n_actions=4, runs=20).payoff.mean() == pytest.approx(2 / 4 - 1, abs=0.003)


def test_views_are_read_only_and_never_change():
    env = coordination_v0.array_env(birth_rate=5)
    view = env.reset([0])
    names = ["behavior", "offsets", "link_id", "cumulative_payoff", "neighbor_behavior", "link_reward"]
    before = {name: getattr(view, name).copy() for name in names}
    untouched = env.step(view.behavior)
    twin = coordination_v0.array_env(birth_rate=5)
    expected = twin.step(twin.reset([0]).behavior)
    for _ in range(3):
        env.step(env.view.behavior)
    for name in names:
        assert np.array_equal(getattr(view, name), before[name])
        assert np.array_equal(getattr(untouched, name), getattr(expected, name))
        with pytest.raises(ValueError, match="read-only"):
            getattr(view, name)[0] = 0


class TestPrivateLabels:
    def test_an_agent_sees_and_acts_through_its_own_permutation(self):
        env = society(nx.complete_graph(6), [0, 1, 2, 3, 4, 5], private_labels=True)
        view = env.view
        assert view.behavior.tolist() != [0, 1, 2, 3, 4, 5]
        # Everyone names agent 0's behavior in its own way, and so all play the true action 0.
        actions = [view.behavior[0], *view.neighbor_behavior[view.offsets[1:-1]]]
        view = env.step(actions)
        assert env.state.played.tolist() == [0] * 6
        assert view.played.tolist() == actions
        assert view.neighbor_played.tolist() == np.repeat(actions, 5).tolist()

    def test_every_permutation_is_as_likely_for_founders_and_children(self):
        env = society(nx.path_graph(2), [0, 0], 3000, n_actions=3, private_labels=True, reproduction=True, birth_rate=9)
        env.step(env.view.behavior)
        for rows in slice(0, 6000), slice(6000, None):
            _, counts = np.unique(env.state.true_action[rows], axis=0, return_counts=True)
            assert counts / counts.sum() == pytest.approx([1 / 6] * 6, abs=0.02)

    def test_a_constant_action_no_longer_wins(self):
        def always_zero(observations):
            return np.zeros(len(observations), int)

        assert gcl_env.run(always_zero, runs=2, max_cycles=5).consensus.min() == 1
        assert gcl_env.run(always_zero, runs=2, max_cycles=5, private_labels=True).consensus.max() < 0.3


@pytest.mark.parametrize("restless", [0, 0.01, 0.5])
def test_skipping_unchanged_agents_gives_the_payoffs_of_a_full_round(restless):
    rng = np.random.default_rng(0)
    game = rng.normal(size=(3, 3))
    env = coordination_v0.array_env(game=game, initial_behavior=[1] * 100, imitation="one_neighbor", birth_rate=2)
    view = env.reset([0, 1])
    for _ in range(12):
        before, owner = env.state, view.owner
        actions = np.where(rng.random(view.n_agents) < restless, rng.integers(3, size=view.n_agents), view.behavior)
        view = env.step(actions)
        n, behavior = len(actions), env.state.behavior
        paid = game[actions[owner], actions[before.neighbor]]
        assert np.array_equal(view.link_reward[view.link_id < len(owner)], paid)
        assert view.reward[:n] == pytest.approx(np.bincount(owner, paid))
        inherited = game[behavior[owner], behavior[before.neighbor]]
        assert view.cumulative_payoff[:n] == pytest.approx(np.bincount(owner, inherited))


@pytest.mark.parametrize("changing", [0, 0.02, 0.5])
def test_what_is_kept_from_the_last_round_is_what_a_full_round_gives(changing):
    rng = np.random.default_rng(0)
    game = rng.normal(size=(3, 3))
    societies = coordination_v0.array_env(network="random(n=200, p=0.02)", game=game, imitation="off", max_cycles=12)
    view = societies.reset([0, 1])
    while not view.done:
        before, actions = societies.state, view.behavior.copy()
        actions[rng.random(view.n_agents) < changing] = rng.integers(3)
        own, other, owner = actions[view.owner], actions[before.neighbor], view.owner
        view, n_agents = societies.step(actions), len(actions)
        assert view.reward[:n_agents] == pytest.approx(np.bincount(owner, game[own, other], n_agents), abs=1e-9)
        met_other = np.bincount(owner, own != other, n_agents) > 0
        assert societies.state.met_other_action[:n_agents].tolist() == met_other.tolist()
