import networkx as nx
import numpy as np
import pytest

import gcl_env
from gcl_env.worlds.coordination.engine import CoordinationEngine
from gcl_env.worlds.coordination.world import NORMS, Coordination
from learners.cascade import Cascade

NO_EVOLUTION = {"reproduction": False, "imitation": "off"}


def scripted(graph, start, script, rounds, **options):
    """What is played in each round after a warm-up in which all keep to `start`. Two actions make signals certain.

    `script[round][agent]` overrides an agent's action, which is how a test has it lead a call.
    """
    world = Coordination(network=graph, n_actions=2, initial_behavior=start, **NO_EVOLUTION)
    society, learner = CoordinationEngine(world), Cascade(**{"warmup": 1, "initiative": 0, "persistence": 0} | options)
    learner.reset(society.reset([0]).spec, [0])
    view, played = society.step(start), []
    for now in range(rounds):
        actions = learner.act(view)
        for agent, action in script.get(now, {}).items():
            actions[agent] = action
        view = society.step(actions)
        played.append("".join(map(str, view.played)))
    return played


def run(learner="cascade", **options):
    return gcl_env.run(learner, **{"private_labels": True, "seed": 5, "workers": 1, "progress": False} | options)


def test_a_call_moves_one_link_a_round_and_carries_its_convention_over_a_border():
    played = scripted(nx.path_graph(5), [0, 0, 0, 1, 1], {0: {0: 1}}, 7)
    # Agents 1 and 2 signal and return to 0. For agents 3 and 4 the signal is already their new convention.
    assert played == ["10011", "01011", "00111", "00001", "00000", "00000", "00000"]


def test_waves_of_equal_count_stop_where_they_meet():
    played = scripted(nx.path_graph(6), [0, 1, 1, 1, 1, 1], {0: {0: 1, 5: 0}}, 6)
    assert played == ["111110", "001101", "000011", "000111", "000111", "000111"]


@pytest.mark.parametrize(("twice", "signal", "outcome"), [(0, 1, "000000"), (5, 0, "111111")])
def test_the_side_that_called_more_often_wins(twice, signal, outcome):
    played = scripted(nx.path_graph(6), [0, 0, 0, 1, 1, 1], {0: {0: 1, 5: 0}, 2: {twice: signal}}, 12)
    assert played[-3:] == [outcome] * 3


def test_a_follower_takes_the_plurality_of_those_who_went_first():
    # Leaves 1 to 3 call with conventions 1, 1 and 0. The silent leaves 4 to 6 hold 0, and have no say.
    played = scripted(nx.star_graph(6), [0, 1, 1, 0, 0, 0, 0], {0: {1: 0, 2: 0, 3: 1}}, 5)
    assert played[-1] == "1110111"


@pytest.mark.parametrize("rest", [1, 3])
def test_agents_on_a_border_lead_again_after_their_rest(rest):
    played = scripted(nx.path_graph(2), [0, 1], {}, 2 * (2 + rest), initiative=1, rest=rest)
    assert played == ["10", *["01"] * (1 + rest)] * 2


def test_only_the_leader_persists():
    played = scripted(nx.path_graph(3), [0, 0, 0], {0: {0: 1}, 4: {0: 0}}, 9, persistence=1 - 1e-12)
    assert played == ["100", "010", "101", "010", "001", "000", "000", "000", "000"]


def test_the_warm_up_is_local_majority():
    options = {"network": NORMS["ring"], "runs": 5, "max_cycles": 10}
    assert np.array_equal(run(**options).shares, run("local_majority", **options).shares)


def test_agreement_is_never_disturbed_even_by_mutants():
    options = {"network": nx.cycle_graph(20), "initial_behavior": [3] * 20, "mutation_rate": 1.0, "birth_rate": 3}
    result = run("cascade(initiative=1)", runs=5, **options)
    assert (result.population[:, -1] > 100).all()
    assert (result.shares[:, 20:, 3] == 1).all()


def test_asking_twice_gives_the_same_actions():
    society, learner = CoordinationEngine(Coordination(network=NORMS["ring"], max_cycles=40)), Cascade()
    view = society.reset([1])
    learner.reset(view.spec, [1])
    while not view.done:
        actions = learner.act(view)
        assert np.array_equal(learner.act(view), actions)
        view = society.step(actions)


def test_the_winner_does_not_depend_on_its_label():
    # With shared labels, a bias toward any index would show.
    result = run(network=nx.cycle_graph(20), n_actions=3, private_labels=False, runs=600, reproduction=False)
    assert result.shares[:, -1].mean(axis=0) == pytest.approx([1 / 3] * 3, abs=0.07)


def test_a_single_action_is_played_by_all():
    assert (run(n_actions=1, runs=2, max_cycles=15).consensus == 1).all()


@pytest.mark.parametrize("learner", ["cascade", "cascade(warmup=1, initiative=0.5)"])
def test_it_keeps_the_contract_of_a_local_learner(learner):
    gcl_env.check_learner(learner, private_labels=True)


@pytest.mark.parametrize("network", NORMS.values(), ids=NORMS)
def test_it_reaches_one_convention_on_the_suite(network):
    assert run(network=network, runs=20).consensus[:, -1].mean() > 0.92


@pytest.mark.parametrize("n_actions", [2, 30])
@pytest.mark.parametrize("graph", [nx.connected_caveman_graph(10, 6), nx.balanced_tree(2, 6)], ids=["caveman", "tree"])
def test_it_reaches_one_convention_elsewhere(graph, n_actions):
    assert run(network=graph, n_actions=n_actions, runs=20).consensus[:, -1].mean() > 0.92


def test_it_is_no_slower_to_agree_than_collective_q_on_the_papers_network():
    assert run(runs=30).consensus.mean() > run("collective_q", runs=30).consensus.mean()


def test_consensus_holds():
    assert (run(network=NORMS["ring"], runs=5, max_cycles=1000).consensus[:, 300:] == 1).all()
