import networkx as nx
import pandas as pd
import pytest
from societies import society

import gcl_env
from gcl_env import coordination_v0

NAMED = nx.path_graph(["ann", "bo", "cy"])


def behaviors(graph, given, seed=0):
    env = society(graph, given, runs=seed + 1)
    return dict(env.graph(seed).nodes(data="behavior"))


@pytest.mark.parametrize(
    ("graph", "by_node"),
    [
        (NAMED, {"cy": 2, "ann": 0, "bo": 1}),
        (nx.path_graph([2, 0, 1]), {0: 0, 1: 1, 2: 2}),
        (nx.path_graph([(0, 1), (0, 0)]), {(0, 0): 3, (0, 1): 4}),
        ("complete(n=3)", {2: 0, 1: 1, 0: 2}),
        (lambda seed: nx.path_graph(["a", "b", "c"][:: 1 if seed == 0 else -1]), {"b": 5, "a": 4, "c": 6}),
    ],
)
def test_a_series_is_matched_by_its_index(graph, by_node):
    assert behaviors(graph, pd.Series(by_node), seed=1) == by_node


def test_a_series_without_an_index_of_its_own_goes_by_order():
    assert behaviors(NAMED, pd.Series([2, 1, 0])) == {"ann": 2, "bo": 1, "cy": 0}


@pytest.mark.parametrize("index", [["ann", "bo", "di"], ["ann", "ann", "bo"], [2, 1, 0], ["ann", "bo", "cy", "di"]])
def test_an_index_that_is_not_the_nodes_is_refused(index):
    with pytest.raises(ValueError, match="each of the 3 nodes in its index"):
        behaviors(NAMED, pd.Series(0, index))


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        ("follower", {"initial_behavior": {0: 0.996, 1: 0.004}}),
        ("mixed(learners=[follower, zealot(action=1)], shares=[0.996, 0.004])", {}),
    ],
)
def test_a_share_that_rounds_to_nobody_is_refused(learner, options):
    with pytest.raises(ValueError, match=r"0.004, which is nobody among 100 agents: give 0, or at least 0.01"):
        gcl_env.run(learner, runs=1, **options)


def test_a_very_long_episode_names_a_bounded_number_of_agents():
    assert len(coordination_v0.parallel_env(max_cycles=10**8).possible_agents) == 1_000_100


def test_a_mutation_rate_without_births_is_refused():
    for begin in gcl_env.run, coordination_v0.parallel_env, lambda **options: gcl_env.compare(["random"], **options):
        with pytest.raises(ValueError, match="mutation_rate would have no effect: only children mutate"):
            begin(mutation_rate=0.1, reproduction=False)


@pytest.mark.parametrize(
    "options",
    [
        {"reproduction": False, "mutation_rate": 0.01},
        {"birth_rate": 0, "mutation_rate": 0.2},
        {"reproduction": False, "birth_rate": 1},
        {"reproduction": False, "attachment": "inherit"},
        {"reproduction": False, "max_edges": 1000},
        {"successor": "stranger"},
        *({"imitation": rule, "imitation_noise": 0.1} for rule in ["off", "best_neighbor", "death_birth"]),
    ],
)
def test_an_option_without_effect_is_refused_whatever_its_value(options):
    with pytest.raises(ValueError, match=f"{list(options)[-1]} would have no effect"):
        gcl_env.run("follower", runs=1, **options)


def test_unless_it_only_switches_off_what_is_off():
    assert (
        gcl_env.run(runs=1, reproduction=False, mutation_rate=0, birth_rate=0, successor="none").population.max() == 100
    )


def test_unless_another_scenario_has_births():
    found = gcl_env.compare(
        ["follower"], mutation_rate=0.1, sweep={"reproduction": [True, False]}, runs=1, max_cycles=2
    )
    assert [condition["options"]["mutation_rate"] for condition in found.conditions] == [0.1, 0.01]
