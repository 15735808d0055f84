from itertools import combinations

import networkx as nx
import numpy as np
import pytest

import gcl_env
from gcl_env import coordination_v0
from gcl_env.core.errors import InputError
from tests.support.societies import society


def graph_of(*edges):
    graph = nx.Graph()
    graph.add_nodes_from(range(1 + max(max(edge[:2]) for edge in edges)))
    graph.add_weighted_edges_from(edges)
    return graph


def weighed(graph, weights):
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights, strict=False)), "weight")
    return graph


STAR = graph_of((0, 1, 1), (0, 2, -3))


@pytest.mark.parametrize(("weighted", "exact"), [(True, 0.2247), (False, 0.1171)])
def test_a_mutant_takes_over_as_often_as_the_markov_chain_says(weighted, exact):
    result = gcl_env.run(
        "follower", network=graph_of((0, 1, 1), (0, 2, 1), (0, 3, 4), (0, 4, 1), (1, 2, 6)), weighted=weighted,
        game=[[5, 0], [6, 1]], imitation="death_birth(w=0.5, payoffs=mean)", initial_behavior={0: 0.2, 1: 0.8},
        reproduction=False, until="absorbed", runs=30_000, max_cycles=200,
    )  # fmt: skip
    assert result.measures()["absorbed"].all()
    assert result.shares[:, -1, 0].mean() == pytest.approx(exact, abs=0.008)  # 3.3 standard errors


def test_a_link_pays_its_weight_times_the_payoff_and_agents_see_the_weight():
    env = society(STAR, [0, 0, 0], weighted=True, game="prisoners_dilemma", observation="neighbors(max_degree=2)")
    view = env.step([0, 0, 1])
    assert (view.reward.tolist(), view.link_reward.tolist()) == ([3, 3, -15], [3, 0, 3, -15])
    assert [link.weight for link in view.for_agents()[0].links] == [1, -3]
    assert view.observations[0, env.spec.observation_parts["link_weight"]].tolist() == [1, -3]
    assert view.payoff_range == (-15, 5)
    assert nx.utils.edges_equal(env.graph().edges(data=True), STAR.edges(data=True))
    assert society(nx.path_graph(2), [0, 0]).view.for_agents()[0].links[0].weight == 1


def test_fractional_weights_add_up_exactly():
    view = society(graph_of((0, 1, 0.1), (0, 2, 0.2), (0, 3, 0.3)), [0] * 4, weighted=True).step([0, 0, 0, 1])
    assert view.reward[0] == 0


WORLDS = [
    *({"imitation": rule} for rule in ["all_neighbors", "one_neighbor", "best_neighbor", "proportional", "sequential"]),
    {"imitation": "death_birth(payoffs=mean)", "death_rate": 0.1, "successor": "child"},
    {"imitation": "birth_death", "rewiring": "leave_worst(rate=0.5)", "game": "coordination(match=0.3, mismatch=-0.1)"},
    {"encounters": "pairs", "imitation": "proportional", "attachment": "inherit"},
]


@pytest.mark.parametrize("world", WORLDS)
def test_weights_of_one_give_the_runs_of_no_weights(world):
    graph = weighed(nx.watts_strogatz_graph(400, 8, 0.5, seed=0), [1] * 1600)
    plain, weighted = (gcl_env.run(network=graph, weighted=on, runs=2, max_cycles=40, **world) for on in (False, True))
    for name, values in plain.records.items():
        np.testing.assert_array_equal(weighted.records[name], values)


def test_shortcuts_change_no_weighted_run(monkeypatch):
    graph = weighed(nx.watts_strogatz_graph(400, 8, 0.9, seed=0), np.random.default_rng(0).random(1600) + 0.1)

    def table():
        result = gcl_env.run(network=graph, weighted=True, runs=1, n_actions=3, keep_learners=True, workers=1)
        assert result.consensus[0, 60] > 0.95
        return result.learners[0].values.q

    quick = table()
    monkeypatch.setattr("gcl_env.core.kernels.shortcuts.ENABLED", False)
    np.testing.assert_array_equal(quick, table())


def own_rule(society, rng):
    return society.played[society.random_neighbor(rng)]


@pytest.mark.parametrize(
    "rule", ["all_neighbors", "one_neighbor", "best_neighbor", "proportional", "death_birth(updates=1)", own_rule]
)
def test_a_model_is_drawn_by_the_size_of_its_weight(rule):
    game = lambda society, rng: np.array([0, 1, 1])  # noqa: E731
    game.payoff_range = 0, 1
    env = society(STAR, [0, 1, 2], runs=4000, weighted=True, game=game, n_actions=3, imitation=rule)
    hubs = env.step(env.view.behavior).behavior[::3]
    assert (hubs[hubs > 0] == 2).mean() == pytest.approx(0.75, abs=0.04)


def test_the_other_draws_of_a_neighbor_go_by_weight_too():
    flat = {"runs": 4000, "weighted": True, "game": np.zeros((3, 3))}
    env = society(STAR, [0, 1, 2], imitation="birth_death(updates=1)", **flat)
    assert (env.step(env.view.behavior).behavior.reshape(-1, 3)[:, 1:] == 0).mean(0) == pytest.approx(
        [1 / 12, 1 / 4], abs=0.02
    )

    env = society(STAR, [0, 1, 2], encounters="pairs", **flat | {"game": np.ones((3, 3))})
    paid = env.step(env.view.behavior).reward[::3]
    assert set(paid) == {1, -3}
    assert (paid == -3).mean() == pytest.approx(1 / 3 + 1 / 3 * 0.75, abs=0.025)

    env = society(STAR, [0, 1, 2], death_rate=1, successor="child", mutation_rate=0, **flat)
    assert (env.step(env.view.behavior).behavior[::3] == 2).mean() == pytest.approx(0.75, abs=0.025)


def test_a_child_is_linked_by_weight_and_its_links_weigh_the_median():
    graph = graph_of((0, 1, 2), (0, 2, 6), *((one, other, 4) for one, other in combinations(range(3, 9), 2)))
    env = society(graph, [0] * 9, runs=3000, weighted=True, reproduction=True, birth_rate=20, max_agents=18)
    env.step(env.view.behavior)
    state = env.state
    of_first = (state.parent_number[state.owner] == 0) & (state.number[state.neighbor] > 0)
    assert (state.number[state.neighbor[of_first]] == 2).mean() == pytest.approx(0.75, abs=0.03)
    assert set(state.weight[state.number[state.owner] > 8]) == {4}


def test_heirs_and_moved_links_keep_their_weights_at_both_ends():
    weights = np.arange(1, 61)
    env = coordination_v0.array_env(
        network=weighed(nx.watts_strogatz_graph(30, 4, 0.3, seed=0), weights), weighted=True, reproduction=False,
        death_rate=0.1, successor="stranger", rewiring="leave_worst(rate=0.5)", max_cycles=20,
    )  # fmt: skip
    view = env.reset([0])
    while not view.done:
        view = env.step(np.arange(30) % 3)
        state = env.state
        links = set(zip(state.owner.tolist(), state.neighbor.tolist(), state.weight.tolist(), strict=True))
        assert links == {(other, one, weight) for one, other, weight in links}
        assert sorted(state.weight) == sorted(weights.repeat(2))


def test_a_function_may_give_each_run_weights_of_its_own():
    def network(seed):
        return weighed(nx.cycle_graph(20), np.random.default_rng(seed).random(20) + 0.01)

    together = gcl_env.run(network=network, weighted=True, runs=3, max_cycles=10, record="edges", workers=1)
    alone = gcl_env.run(network=network, weighted=True, seeds=together.seeds[2:], max_cycles=10)
    np.testing.assert_array_equal(alone.payoff[0], together.payoff[2])
    assert together.edges["weight"].nunique() == 60


def test_scenarios_that_share_a_table_need_the_same_columns():
    with pytest.raises(InputError, match="one table of edges"):
        gcl_env.compare(["follower"], network=nx.karate_club_graph(), record="edges", sweep={"weighted": [False, True]})


def test_a_network_without_weights_is_refused_and_dropped_weights_are_in_the_printed_result(tmp_path):
    with pytest.raises(InputError, match="has no weights"):
        gcl_env.run(weighted=True)
    graph = nx.karate_club_graph()
    assert "weighted=True" in repr(gcl_env.run(network=graph, runs=1, max_cycles=2))
    assert "dropped" not in repr(gcl_env.run(network=graph, weighted=True, runs=1, max_cycles=2))
    gcl_env.compare(["follower"], network=graph, runs=2, max_cycles=2, out=tmp_path)
    assert "weighted=True" in repr(gcl_env.load(tmp_path))
