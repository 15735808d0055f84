import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from societies import shares_of, society, star

import gcl_env
from gcl_env import coordination_v0
from gcl_env.worlds.coordination.rules.reproduction import fitness


def after_births(graph, behavior, runs=1, **options):
    env = society(graph, behavior, runs, reproduction=True, **options)
    env.step(env.view.behavior)
    return env


@pytest.mark.parametrize(
    ("payoff", "total", "theta"),
    [
        (2, 8, 0.25),  # A winner among winners: P.
        (0, 8, 0),
        (-2, 8, 0),  # A loser among winners.
        (2, -8, 0.1 + 0.25),  # A winner among losers: 1/n - P.
        (0, -8, 0.1),
        (-2, -8, 0.25),  # A loser among losers: P, while it loses no more than all together.
        (-8, -8, 1),
        (-9, -8, 0),
        (2, 0, 0),
        (-2, 0, 0),
    ],
)
def test_theta(payoff, total, theta):
    assert fitness.py_func(payoff, total, 10) == pytest.approx(theta)


@pytest.mark.parametrize(
    ("behavior", "birth_rate", "chances"),
    [
        ([0, 0, 0, 1], 1, [0.5, 1, 0, 0]),  # E = (1, 2, 0, -1), S = 2
        ([0, 0, 0, 1], 0.5, [0.25, 0.5, 0, 0]),
        ([0, 0, 1, 0], 1, [0.75, 0.25, 1, 0.5]),  # E = (1, 0, -2, -1), S = -2
    ],
)
def test_each_agent_has_a_child_with_its_own_chance(behavior, birth_rate, chances):
    state = after_births(nx.path_graph(4), behavior, 4000, birth_rate=birth_rate).state
    assert np.bincount(state.number[state.parent[16000:]], minlength=4) / 4000 == pytest.approx(chances, abs=0.03)


def test_nobody_is_born_when_payoffs_cancel():
    assert after_births(nx.path_graph(3), [0, 0, 1], 200, birth_rate=1000).view.n_agents == 600


def test_a_child_inherits_unless_it_mutates_and_starts_with_nothing():
    view = after_births(nx.path_graph(2), [1, 1], 4000, birth_rate=9, mutation_rate=0.4, n_actions=4).view
    assert shares_of(view.behavior[8000:], 4) == pytest.approx([0.1, 0.7, 0.1, 0.1], abs=0.02)
    assert not view.cumulative_payoff[8000:].any() and not view.reward[8000:].any()
    assert set(view.played[8000:]) == {-1}


def test_a_child_inherits_the_behavior_that_its_parent_imitated():
    env = society(
        star(2),
        [0, 0, 0],
        reproduction=True,
        birth_rate=99,
        mutation_rate=0,
        imitation="all_neighbors",
        imitation_noise=0,
    )
    # E is (2, 2, 0) before imitation, so agent 2 takes up the hub's 0.
    assert env.step([0, 0, 1]).behavior.tolist() == [0] * 6


@pytest.mark.parametrize(("attachment", "links"), [("parent", 1), ("local", 2), ("inherit", 5)])
def test_attachment_uses_the_parent_and_its_earlier_neighbors(attachment, links):
    first = nx.circulant_graph(9, [1, 2])  # 2 edges for each agent.
    env = after_births(first, [0] * 9, birth_rate=99, attachment=attachment)
    graph = env.graph()
    for child, parent in enumerate(env.state.parent[9:], start=9):
        assert len(graph[child]) == links
        assert {parent} <= set(graph[child]) <= {parent, *first[parent]}


def test_local_attachment_picks_neighbors_uniformly_and_rounds_half_up():
    env = after_births(nx.complete_graph(4), [0] * 4, 1000, birth_rate=99)  # 1.5 edges for each agent.
    state = env.state
    children = np.flatnonzero((state.parent >= 0) & (state.number[state.parent] == 0))
    assert set(env.view.degree[children]) == {2}
    others = state.number[state.neighbor[state.offsets[children] + 1]]
    assert shares_of(others, 4) == pytest.approx([0, 1 / 3, 1 / 3, 1 / 3], abs=0.05)


def test_an_isolated_parent_links_to_its_child_alone():
    graph = nx.disjoint_union(nx.complete_graph(5), nx.empty_graph(1))
    env = after_births(graph, [0, 1, 2, 3, 4, 5], birth_rate=99)  # S < 0, so θ is 1/n for the isolated agent.
    assert list(env.graph()[11]) == [5]


@pytest.mark.parametrize("cap", [{"max_agents": 9}, {"max_edges": 9}])
def test_a_burst_stops_at_the_cap_and_takes_children_in_random_order(cap):
    state = after_births(nx.cycle_graph(6), [0] * 6, 2000, birth_rate=99, **cap).state
    assert set(state.population) == set(state.n_edges) == {9}
    assert set(state.births_refused) == {3}
    assert shares_of(state.number[state.parent[12000:]], 6) == pytest.approx([1 / 6] * 6, abs=0.02)


def test_refused_births_are_counted_and_reported():
    options = {"network": nx.cycle_graph(6), "initial_behavior": [0] * 6, "birth_rate": 99, "mutation_rate": 0}
    result = gcl_env.run("follower", runs=2, max_cycles=3, max_agents=9, **options)
    assert result.births_refused.tolist() == [3 + 9, 3 + 9]
    assert "24 births were refused" in repr(result)
    assert "refused" not in repr(gcl_env.run("follower", runs=2, max_cycles=3, **options))


@pytest.mark.parametrize(
    ("options", "cap"),
    [({}, 500), ({"max_cycles": 10}, 200), ({"birth_rate": 0.501}, 301), ({"reproduction": False}, 100)],
)
def test_the_default_cap(options, cap):
    env = coordination_v0.parallel_env(**options)
    env.max_cycles = 1000
    env.reset(seed=0)
    assert len(env.possible_agents) == env.core.growth.max_agents[0] == cap


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    n=st.integers(1, 12),
    density=st.sampled_from([0, 0.2, 0.9]),
    attachment=st.sampled_from(["local", "parent", "inherit"]),
    room=st.integers(0, 60),
    seed=st.integers(0, 99),
)
def test_growth_keeps_a_simple_graph_and_every_link_its_id(n, density, attachment, room, seed):
    first = nx.gnp_random_graph(n, density, seed)
    env = coordination_v0.array_env(
        network=first, attachment=attachment, birth_rate=3, max_edges=len(first.edges) + room, n_actions=2
    )
    view, known = env.reset([seed, seed + 1, seed + 2]), {}
    for _ in range(6):
        view = env.step(np.random.default_rng(seed).integers(2, size=view.n_agents))
        ends = list(zip(view.owner.tolist(), env.state.neighbor.tolist(), strict=True))
        assert len(set(ends)) == len(ends)
        assert set(ends) == {(other, one) for one, other in ends if one != other and view.run[one] == view.run[other]}
        links = dict(zip(view.link_id.tolist(), ends, strict=True))
        assert sorted(links) == list(range(view.n_links)) and known.items() <= links.items()
        assert np.array_equal(np.bincount(view.run[view.owner], minlength=3), 2 * env.state.n_edges)
        assert env.state.n_edges.max() <= len(first.edges) + room
        known = links
