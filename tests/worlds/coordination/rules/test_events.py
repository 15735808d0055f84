import networkx as nx
import numpy as np
import pytest
from societies import STILL, shares_of, society

import gcl_env
from gcl_env import coordination_v0

SHORT = {"runs": 3, "max_cycles": 30}


def test_a_schedule_that_changes_nothing_gives_the_same_run():
    game = np.random.default_rng(0).normal(size=(3, 3))
    events = {1: {}, 7: {"game": game, "tremble": 0, "birth_rate": 1}, 9: {"zealots": {"share": 0, "action": 1}}}
    plain, scheduled = (gcl_env.run(game=game, events=given, **SHORT) for given in (None, events))
    assert np.array_equal(plain.shares, scheduled.shares) and np.array_equal(plain.payoff, scheduled.payoff)


@pytest.mark.parametrize(
    "event",
    [
        {"game": "coordination(match=-0.3, mismatch=0.7)"}, {"tremble": 0.5}, {"birth_rate": 9}, {"death_rate": 0.3},
        {"zealots": {"share": 0.5, "action": 9}}, {"rewiring": "leave_worst(rate=1)"}, {"imitation": "off"},
    ],
)  # fmt: skip
def test_a_change_leaves_all_before_it_as_it_was(event):
    plain, changed = (gcl_env.run(events=given, **SHORT).payoff for given in (None, {5: event}))
    assert np.array_equal(plain[:, :4], changed[:, :4]) and not np.array_equal(plain[:, 4:7], changed[:, 4:7])


def test_a_game_holds_from_the_start_of_its_generation_and_learners_are_not_told():
    env = society(nx.path_graph(2), [0, 0], game=[[1]], events={3: {"game": [[2.5]]}}, payoff_memory="lifetime")
    views = [env.step([0, 0]) for _ in range(3)]
    assert [view.reward[0] for view in views] == [1, 1, 2.5]
    assert [view.cumulative_payoff[0] for view in views] == [3, 6.5, 11.5]
    assert env.spec.game.tolist() == [[1]] and env.spec.payoff_range == (1, 1)
    assert [view.payoff_range for view in views] == [(1, 1), (1, 1), (2.5, 2.5)]


def test_zealots_are_that_share_of_the_living_and_come_from_the_free():
    events = {2: {"zealots": {"share": 0.3, "action": "defect"}}, 3: {"zealots": {"share": 0.2, "action": 0}}}
    env = society(nx.cycle_graph(10), [0] * 10, 500, game="donation", events=events)
    env.step(env.view.behavior)
    assert env.view.behavior.reshape(500, 10).mean(axis=0) == pytest.approx([0.3] * 10, abs=0.07)
    env.step(env.view.behavior)
    assert shares_of(env.state.fixed_action + 1, 3).tolist() == [0.5, 0.2, 0.3]


def test_trembles_replace_that_share_of_actions_but_no_zealots():
    events = {1: {"zealots": {"share": 0.5, "action": 1}}}
    env = society(nx.cycle_graph(10), [0] * 10, 2000, tremble=0.4, n_actions=4, events=events)
    played, is_zealot = env.step(np.zeros(20_000, int)).played, env.state.fixed_action == 1
    assert shares_of(played[~is_zealot], 4) == pytest.approx([0.7, 0.1, 0.1, 0.1], abs=0.02)
    assert set(played[is_zealot]) == {1}


def test_an_events_mutation_rate_needs_children_and_its_noise_the_fermi_rule():
    heirs = {"reproduction": False, "successor": "child"}
    coordination_v0.array_env(events={2: {"mutation_rate": 0.5}, 3: {"death_rate": 0.1}}, **heirs)
    with pytest.raises(ValueError, match="mutation_rate would have no effect"):
        coordination_v0.array_env(events={2: {"mutation_rate": 0.5}}, **heirs)
    with pytest.raises(ValueError, match="mutation_rate would have no effect"):
        society(nx.path_graph(2), [0, 0]).set_options(mutation_rate=0.5)
    with pytest.raises(ValueError, match="imitation_noise would have no effect"):
        coordination_v0.array_env(imitation="proportional", events={2: {"imitation_noise": 0.5}})


def test_a_schedule_reads_back_from_its_text():
    events = {
        "4": {"game": "stag_hunt(R=5)", "zealots": {"share": 0.1, "action": "hare"}},
        2: {"game": [[1, 0], [0, 2]]},
    }
    first = gcl_env.run(game="stag_hunt", events=events, **SHORT)
    assert np.array_equal(gcl_env.run(game="stag_hunt", events=first.options["events"], **SHORT).payoff, first.payoff)


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ([5], "must be a dict"),
        ({0: {}}, "not a generation from 1"),
        ({101: {}}, "max_cycles=100"),
        ({2.5: {}}, "not a generation"),
        ({5: {}, "5": {}}, "given twice"),
        ({5: 0.1}, "generation 5: expected a dict"),
        ({5: {"trembl": 0.1}}, "did you mean 'tremble'"),
        ({5: {"tremble": 2}}, "generation 5: tremble must be"),
        ({5: {"network": "star"}}, "network cannot change"),
        ({5: {"game": "donation"}}, "generation 5: n_actions is 10, but the game has 2"),
        ({5: {"birth_rate": 2}}, "reproduction is off"),
        ({5: {"mutation_rate": 0.5}}, "generation 5: mutation_rate would have no effect"),
        ({5: {"zealots": {"share": 0.1}}}, "zealots must be a dict"),
        ({5: {"zealots": {"share": 0.1, "action": 10}}}, "from 0 to 9"),
        ({5: {"zealots": {"share": 1.5, "action": 0}}}, "from 0 to 1"),
        ({5: {"zealots": {"share": 0.001, "action": 0}}}, "nobody among 100"),
        ({5: {"imitation": "death_birth(w=0.9)"}}, "generation 5: .*negative fitness"),
    ],
)
def test_a_bad_schedule_is_refused_before_anything_runs(events, message):
    with pytest.raises(ValueError, match=message):
        coordination_v0.array_env(events=events, **STILL)


@pytest.mark.parametrize("learner", ["evolved", "falcon", "collective_q"])
def test_a_game_to_come_changes_nothing_before_it(learner):
    world = {"network": "small_world(n=20, k=4)", "n_actions": 3, "max_cycles": 12, "runs": 2}
    plain, scheduled = (
        gcl_env.run(learner, events=each, **world) for each in (None, {12: {"game": 8 * np.eye(3) - 4}})
    )
    assert np.array_equal(plain.shares[:, :11], scheduled.shares[:, :11])
