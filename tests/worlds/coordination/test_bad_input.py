import tracemalloc

import networkx as nx
import numpy as np
import pytest
from societies import society

import gcl_env
from gcl_env import coordination_v0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_action": 3}, "did you mean 'n_actions'"),
        ({"rooster": "fixed"}, "did you mean 'roster'"),
        ({"imitation": "all_neighbours"}, "did you mean 'all_neighbors'"),
        ({"payoff_memory": "life"}, "did you mean 'lifetime'"),
        ({"network": "smallworld"}, "small_world"),
        ({"network": "small_world(q=1)"}, "unknown small_world option 'q'"),
        ({"network": "small_world(n=5)"}, "k ≤ n"),
        ({"network": nx.Graph()}, "0 nodes"),
        ({"network": lambda seed: None}, "not a networkx graph"),
        ({"network": 7}, "7 cannot be the network"),
        ({"mutation_rate": 1.5}, "mutation_rate must be a number ≥ 0 and ≤ 1, not 1.5"),
        ({"imitation_noise": float("nan")}, "imitation_noise"),
        ({"birth_rate": float("inf")}, "birth_rate"),
        ({"n_actions": 2.5}, "n_actions must be an integer"),
        ({"n_actions": True}, "n_actions must be an integer"),
        ({"max_cycles": 0}, "max_cycles"),
        ({"reproduction": "maybe"}, "true or false"),
        ({"max_agents": 99}, "max_agents must be at least"),
        ({"max_edges": 599}, "max_edges=599"),
        ({"game": [[1, 0], [0, 1]], "n_actions": 3}, "the game has 2 actions"),
        ({"initial_behavior": [0, 1]}, "initial_behavior"),
        ({"initial_behavior": [10] * 100}, "initial_behavior"),
        ({"render_mode": "rgb"}, "render_mode"),
    ],
)
def test_a_bad_option_is_refused_when_the_env_is_built(options, message):
    with pytest.raises(ValueError, match=message):
        coordination_v0.parallel_env(**options)


@pytest.mark.parametrize(
    "options",
    [
        {"network": "small_world(n=10000000000)"},
        {"network": "small_world(n=40000000, k=1000)", "reproduction": False},
        {"network": "lattice(side=1000000)", "reproduction": False},
        {"n_actions": 10**9},
        {"max_agents": 10**12},
        {"max_cycles": 10**12},
        {"runs": 10**12},
        {"runs": 10**7, "max_cycles": 10**4},
    ],
)
def test_a_size_past_the_limits_is_refused_before_memory_is_taken(options):
    gcl_env.run(runs=1, max_cycles=1)
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"limit|≤|must have"):
        gcl_env.run(**options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000


def test_a_million_agents_and_a_thousand_actions_are_within_the_limits():
    env = coordination_v0.array_env(network="small_world(n=2000000, k=4)", n_actions=5000, reproduction=False)
    assert env.spec.n_actions == 5000
    assert gcl_env.run(n_actions=5000, runs=1, max_cycles=2).shares.shape == (1, 2, 5000)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0, 0, 0, 0, 3, 0], "agent_1 in run 1 .* from 0 to 2, not 3"),
        (np.array([0, -1, 0, 0, 0, 0], np.int8), "agent_1 in run 0 .* not -1"),
        (np.array([0, 0, 2**32, 0, 0, 0]), "agent_2 in run 0"),
        ([0, 0, 0, 2**70, 0, 0], "agent_0 in run 1"),
        ([0, 0, 0.5, 0, 0, 0], "agent_2 in run 0 .* not 0.5"),
        ([0, 0, np.nan, 0, 0, 0], "agent_2 in run 0"),
        ([0, None, 0, 0, 0, 0], "agent_1 in run 0 .* not None"),
        ([0, "1", 0, 0, 0, 0], "agent_1 in run 0 .* not '1'"),
        ([0, [1, 1], 0, 0, 0, 0], "agent_1 in run 0"),
        (np.zeros((6, 2), int), "agent_0 in run 0"),
        ([0, 0], "expected 6 actions"),
        (None, "expected 6 actions"),
    ],
)
def test_a_bad_action_names_its_agent_and_changes_nothing(actions, message):
    env = society(nx.path_graph(3), [0, 1, 2], runs=2, n_actions=3)
    before = env.view
    with pytest.raises(ValueError, match=message):
        env.step(actions)
    assert env.view is before


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.uint64, np.float32, object])
def test_whole_numbers_of_any_type_are_actions_and_are_copied(dtype):
    actions = np.array([2, 0, 1], dtype)
    view = society(nx.path_graph(3), [0, 0, 0]).step(actions)
    actions[0] = 9
    assert view.played.tolist() == [2, 0, 1]


def test_no_step_before_reset_or_after_the_end():
    env = coordination_v0.array_env(max_cycles=1)
    with pytest.raises(ValueError, match="not begun"):
        env.step([0] * 100)
    env.step(env.reset([0]).behavior)
    with pytest.raises(ValueError, match="ended"):
        env.step([0] * 100)


@pytest.mark.parametrize("seeds", [[], 3, [-1], [0.5], "12"])
def test_bad_seeds(seeds):
    with pytest.raises(ValueError, match="seed"):
        coordination_v0.array_env().reset(seeds)


def test_a_learner_refuses_a_view_that_it_was_not_reset_for():
    small, large = society(nx.path_graph(3), [0] * 3, n_actions=2), society(nx.path_graph(3), [4] * 3, n_actions=5)
    learner = gcl_env.make_learner("collective_q")
    with pytest.raises(ValueError, match="has not been reset"):
        learner.act(small.view)
    learner.reset(small.spec, [0])
    with pytest.raises(ValueError, match="reset for 2 actions"):
        learner.act(large.view)
    with pytest.raises(ValueError, match="more runs"):
        learner.act(small.reset([0, 1]))
