import networkx as nx
import numpy as np
import pytest
from societies import learner_in, shares_of, society, star, teach

import gcl_env

RING = nx.cycle_graph(6)


def after_a_step(graph, behavior, runs=1, **options):
    env = society(graph, behavior, runs, **options)
    env.step(env.view.behavior)
    return env


def test_agents_die_at_the_rate_and_their_links_go_with_them():
    env = after_a_step(RING, [0] * 6, 2000, death_rate=0.25)
    assert env.state.population.mean() == pytest.approx(6 * 0.75, abs=0.08)
    for run in range(20):
        assert nx.utils.edges_equal(env.graph(run).edges, RING.subgraph(env.graph(run)).edges)


def test_the_dead_have_played_their_last_round():
    env = after_a_step(RING, [0] * 6, death_rate=1)
    assert env.played.reward.tolist() == [2] * 6
    assert (env.done, env.view.n_agents, env.view.generation) == (True, 0, 1)


def test_nobody_dies_in_the_last_step():
    assert after_a_step(RING, [0] * 6, death_rate=1, max_cycles=1).view.n_agents == 6


@pytest.mark.parametrize("rate", [0.3, 1])
def test_a_stranger_takes_the_place_and_links_under_a_new_name(rate):
    named = nx.relabel_nodes(nx.lollipop_graph(4, 2), dict(enumerate("abcdef")))
    env = after_a_step(named, [0] * 6, 1000, death_rate=rate, successor="stranger", n_actions=4)
    is_heir = env.view.number >= 6
    assert set(env.state.population) == {6} and is_heir.mean() == pytest.approx(rate, abs=0.02)
    assert shares_of(env.view.behavior[is_heir], 4) == pytest.approx([0.25] * 4, abs=0.03)
    assert set(env.view.played[is_heir]) == set(env.view.parent[is_heir]) == {-1}
    assert all(nx.utils.edges_equal(env.graph(run).edges, named.edges) for run in range(20))


def test_a_child_is_born_to_a_neighbor_drawn_by_fitness():
    # Action a earns a on each link, so the leaves have θ in the ratio 0 : 1 : 3.
    game = np.tile(np.arange(4)[:, None], 4)
    state = after_a_step(star(3), [2, 0, 1, 3], 4000, game=game, death_rate=1, successor="child", mutation_rate=0).state
    assert shares_of(state.behavior[state.node == 0], 4) == pytest.approx([0, 0.25, 0, 0.75], abs=0.025)
    assert set(state.behavior[state.node > 0]) == {2} and set(state.parent_number[state.node > 0]) == {0}


def test_without_any_fitness_the_neighbor_is_uniform_and_without_neighbors_a_stranger_comes():
    graph = nx.disjoint_union(star(2), nx.empty_graph(1))
    options = {"game": np.zeros((3, 3)), "death_rate": 1, "successor": "child", "mutation_rate": 0}
    state = after_a_step(graph, [0, 1, 2, 0], 3000, **options).state
    assert shares_of(state.behavior[state.node == 0], 3) == pytest.approx([0, 0.5, 0.5], abs=0.03)
    assert shares_of(state.behavior[state.node == 3], 3) == pytest.approx([1 / 3] * 3, abs=0.03)


def test_in_a_well_mixed_society_the_parent_is_anyone_else():
    game, options = np.tile(np.arange(4)[:, None], 4), {"death_rate": 1, "successor": "child", "mutation_rate": 0}
    state = after_a_step("well_mixed(n=4)", [0, 1, 2, 3], 4000, game=game, encounters="pairs", **options).state
    assert shares_of(state.behavior[state.node == 2], 4) == pytest.approx([0, 0.25, 0, 0.75], abs=0.025)
    assert shares_of(state.behavior[state.node == 0], 4) == pytest.approx([0, 1 / 6, 2 / 6, 3 / 6], abs=0.025)


def test_an_heir_has_labels_of_its_own():
    env = society(RING, [0] * 6, 500, death_rate=1, successor="stranger", private_labels=True, n_actions=3)
    before = env.state.true_action
    env.step(env.view.behavior)
    assert (env.state.true_action == before).all(axis=1).mean() == pytest.approx(1 / 6, abs=0.03)


def test_neither_an_heir_nor_a_link_to_it_has_old_values():
    env = society(RING, [0] * 6, 20, death_rate=0.3, successor="stranger")
    learner = learner_in(env, "collective_q")
    teach(env, learner, [0] * 6)
    is_heir = env.view.number >= 6
    is_new = is_heir[env.view.owner] | is_heir[env.state.neighbor]
    assert learner.values.values(env.view)[:, 0] == pytest.approx(np.where(is_new, 0, 0.1))


def test_an_extinct_run_is_recorded_as_empty_beside_the_others():
    options = {"network": RING, "death_rate": 0.4, "reproduction": False, "max_cycles": 7, "workers": 1}
    result = gcl_env.run(runs=30, **options)
    extinct = result.population[:, -1] == 0
    assert 0 < extinct.sum() < 30
    assert np.isnan(result.consensus[extinct, -1]).all() and np.isnan(result.regions[extinct]).all()
    assert (result.final_actions[extinct] == -1).all(axis=None)
    alone = gcl_env.run(seeds=[result.seeds[extinct.argmax()]], **options)
    assert np.array_equal(alone.shares[0], result.shares[extinct.argmax()])


def test_strangers_keep_the_groups_of_a_mixed_society_filled():
    mixed = "mixed(learners=[collective_q, zealot(action=1)], shares=[0.8, 0.2])"
    result = gcl_env.run(mixed, runs=3, death_rate=0.2, successor="stranger", reproduction=False, max_cycles=20)
    assert set(result.groups["zealot(action=1)"]["agents"].ravel()) == {20} and result.shares[..., 1].min() >= 0.2
