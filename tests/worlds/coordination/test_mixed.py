import networkx as nx
import numpy as np
import pytest
from societies import STILL, star

import gcl_env
from gcl_env import Mixed, coordination_v0


class Stubborn:
    def __init__(self, action=0):
        self.action = action

    def act(self, me):
        return self.action


@pytest.mark.parametrize("learner", ["collective_q(voting=performance)", "wolf_phc"])
def test_a_mix_of_one_learner_with_itself_is_that_learner(learner):
    options = {"runs": 4, "max_cycles": 30, "private_labels": True}
    mixed = gcl_env.run(Mixed(learners=[learner, learner], shares=[0.3, 0.7]), **options)
    assert np.array_equal(mixed.shares, gcl_env.run(learner, **options).shares)
    assert list(mixed.groups) == [learner, f"{learner} #2"]


def test_results_are_split_by_group():
    society = Mixed(learners=[Stubborn, "zealot(action=1)"], shares=[0.8, 0.2], placement="hubs")
    result = gcl_env.run(society, network=star(4), game=[[3, 0], [5, 1]], runs=1, max_cycles=1, **STILL)
    measured = {name: {key: values.item() for key, values in group.items()} for name, group in result.groups.items()}
    assert measured == {
        "Stubborn": {"agents": 4, "payoff": 0, "agreement": 1},
        "zealot(action=1)": {"agents": 1, "payoff": 5, "agreement": 0},
    }


def test_random_placement_gives_the_hub_to_a_group_by_its_share():
    society = "mixed(learners=[follower, zealot(action=1)], shares=[0.8, 0.2])"
    result = gcl_env.run(society, network=star(4), initial_behavior=[0] * 5, runs=2000, max_cycles=1)
    assert (result.payoff == -1).mean() == pytest.approx(0.2, abs=0.03)


def test_children_take_their_parents_learner():
    society = Mixed(learners=[Stubborn(0), Stubborn(1)], shares=[0.75, 0.25])
    result = gcl_env.run(society, network=nx.cycle_graph(4), game=np.ones((2, 2)), birth_rate=99, max_cycles=4, runs=3)
    assert result.population[0].tolist() == [4, 8, 16, 32]
    assert (result.shares == [0.75, 0.25]).all()


def test_zealots_hold_one_true_action_against_labels_imitation_habit_and_mutation():
    env = coordination_v0.array_env(private_labels=True, habit=0.5, mutation_rate=1, birth_rate=5, max_cycles=15)
    learner = gcl_env.make_learner("mixed(learners=[random, zealot(action=7)])")
    env.reset([0])
    learner.seat(env)
    learner.reset(env.spec, [0])
    while not env.done:
        learner.learn(env.step(learner.act(env.view)))
    zealots = env.state.fixed_action == 7
    assert zealots[:100].sum() == 50 and zealots[100:].any()
    assert set(env.state.behavior[zealots]) == set(env.state.played[zealots]) == {7}


def test_a_few_zealots_decide_the_convention():
    society = "mixed(learners=[local_majority, zealot(action=1)], shares=[0.8, 0.2])"
    assert gcl_env.run(society, runs=30, private_labels=True).shares[:, -1, 1].mean() > 0.95


def test_a_comparison_reports_the_groups():
    society = "mixed(learners=[follower, zealot])"
    comparison = gcl_env.compare([society], runs=3, max_cycles=5)
    assert "mean payoff of zealot" in repr(comparison)
    assert list(comparison[society].groups) == ["follower", "zealot"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mixed", "needs learners"),
        ("mixed(learners=[follower, random], shares=[0.5, 0.6])", "adding up to 1"),
        ("mixed(learners=[follower], shares=[0.5, 0.5])", "one share"),
        ("mixed(learners=[folower])", "did you mean 'follower'"),
        ("mixed(learners=[follower, zealot(action=10)])", "zealot .* from 0 to 9"),
    ],
)
def test_bad_mixes(text, message):
    with pytest.raises(ValueError, match=message):
        gcl_env.run(text, runs=1)


def test_a_group_can_be_seated_on_chosen_nodes():
    graph = nx.relabel_nodes(nx.path_graph(6), dict(enumerate("abcdef")))
    society = "mixed(learners=[zealot(action=0), zealot(action=1), zealot(action=2)], nodes=[none, [b, e], none])"
    actions = gcl_env.run(society, network=graph, runs=40, max_cycles=1).final_actions
    assert (actions[["b", "e"]] == 1).all(axis=None) and set(actions["a"]) == {0, 2}
    assert set((actions == 0).sum(axis=1)) == {2}


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([None, [100]], "node 100, which the network does not have"),
        ([[3], [3]], "node 3, more than once"),
        ([[3], [4]], "agent_0 without a group"),
        ([[3]], "nodes has 1 entries"),
        ([3, 4], "a list of nodes, or None"),
    ],
)
def test_bad_choices_of_nodes(nodes, message):
    with pytest.raises(ValueError, match=message):
        gcl_env.run(Mixed(learners=["follower", "random"], nodes=nodes), runs=1)
