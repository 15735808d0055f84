"""FALCON's equations, attention and imitation, on networks small enough to work by hand."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import gcl_env
from gcl_env import minefield_v0
from gcl_env.core.errors import InputError
from gcl_env.core.trial_view import SITUATION, Channel, TrialSpec, TrialView
from gcl_env.experiments.train import train
from learners.falcon import Attention, Falcon, Imitation, choice, network
from learners.falcon.attention import adapted, memory_intensity
from learners.falcon.updating import BOUNDED, DIRECT, PLAIN, value_to_learn

TABLE = [[0.5, 0.25, 1, 0, 0.8, 0.1], [0.25, 0.75, 0, 1, 0.3, 0.7]]


class Fixture:
    """A learner with two actions, whose agents are given their nodes and shown views that are made by hand."""

    def __init__(self, *tables, channels=1, fitness=0, **options):
        senses = tuple(Channel(f"sense{i}", 1) for i in range(channels))
        self.spec, self.n = TrialSpec("outside", Box(0, 1, (channels,)), Discrete(2), senses), len(tables)
        self.falcon = Falcon(**{"epsilon": 0} | options)
        self.falcon.reset(self.spec, [0])
        self.team = self.falcon.team
        self.team.add_agents(self.view(0))
        for agent, table in enumerate(tables):
            self.team.nets.weights[agent, :, : len(table)] = np.transpose(table)
            self.team.nets.committed[agent] = len(table)
        network.measure_all(self.team.nets, 0)
        self.team.members["fitness"] = fitness

    def view(self, observation, legal=(True, True), **facts):
        situation = np.zeros(self.n, SITUATION)
        for name, value in ({"number": range(self.n), "played": -1, "acts": True} | facts).items():
            situation[name] = value
        observations = np.full((self.n, *self.spec.observation_space.shape), observation, np.float32)
        return TrialView(self.spec, situation, observations, np.full((self.n, 2), legal), False)

    def act(self, observation, **facts):
        return self.falcon.act(self.view(observation, **facts)).tolist()

    def step(self, observation, played, reward, after=0.4, **facts):
        self.act(observation)
        self.falcon.learn(self.view(after, played=played, reward=reward, **facts))
        return self.falcon.agent().weights

    def choice(self, state, action):
        nets, scratch = self.team.nets, network.new_scratch(self.team.nets)
        choice.evaluate(nets, 0, np.array(state, float), np.arange(2) == action, scratch)
        return scratch.choice[: nets.committed[0] + 1]


def test_choice_and_prediction():
    fixture = Fixture(TABLE)
    assert fixture.choice([0.4, 0.6], 0) == pytest.approx([0.8369, 0.3864, 0.4762], abs=5e-5)
    assert fixture.act(0.4) == [0] and fixture.team.q[0].tolist() == [0.8, 0.3]
    assert fixture.act(0.4, legal=(False, True)) == [1]


def test_the_reward_field_counts_if_it_is_given_weight():
    gain = Fixture(TABLE, contribution=[0.5, 0.5, 1]).choice([0.4, 0.6], 0) - Fixture(TABLE).choice([0.4, 0.6], 0)
    assert gain == pytest.approx([0.9 / 1.0, 1 / 1.1, 2 / 2.1])


def test_the_uncommitted_node_predicts_a_half_and_the_first_of_equal_nodes_wins():
    fixture = Fixture([TABLE[0], [*TABLE[0][:4], 0.2, 0.1]])
    fixture.act(0.4)
    assert fixture.team.q[0].tolist() == [0.8, 0.5] and fixture.team.winner[0].tolist() == [0, 2]


def test_the_value_to_learn():
    values = [value_to_learn(rule, 0.5, 0.1, 0.8, 0.25, 0.8) for rule in (BOUNDED, PLAIN, DIRECT)]
    assert values == pytest.approx([0.753, 0.565, 0.25])
    assert value_to_learn(PLAIN, 1.0, 0.9, 0.5, 1.0, 1.0) == 1


@pytest.mark.parametrize(
    ("options", "step", "expected"),
    [
        ({}, (0.4, 0, 0.25), [[0.4, 0.25, 1, 0, 0.753, 0.1], TABLE[1]]),
        ({"rule": "direct"}, (0.4, 0, 0.1), [*TABLE, [0.4, 0.6, 1, 0, 0.1, 0.9]]),
        ({"rule": "direct"}, (0.25, 1, 0.9), [TABLE[0], [0.25, 0.75, 0, 1, 0.9, 0.1]]),
        ({"learning_rate": [0.5, 1, 0]}, (0.4, 0, 0.25), [[0.45, 0.25, 1, 0, 0.8, 0.1], TABLE[1]]),
    ],
    ids=["resonance", "new node", "overwrite", "slow learning"],
)
def test_learning(options, step, expected):
    assert Fixture(TABLE, **options).step(*step) == pytest.approx(np.array(expected))


def test_only_under_the_platforms_rule_does_one_action_overwrite_anothers_node():
    new = [0.25, 0.75, 1, 0, 0.9, 0.1]
    options = {"rule": "direct", "contribution": [0.9, 0.1, 0]}
    assert Fixture(TABLE[1:], overwrite="any_action", **options).step(0.25, 0, 0.9) == pytest.approx(np.array([new]))
    assert Fixture(TABLE[1:], **options).step(0.25, 0, 0.9) == pytest.approx(np.array([TABLE[1], new]))


def test_match_tracking_bars_a_looser_node_that_would_otherwise_learn():
    loose = [0.3, 0.0, 1, 0, 0.1, 0.9]
    assert len(Fixture([loose], rule="direct").step(0.4, 0, 0.1)) == 1
    assert len(Fixture([TABLE[0], loose], rule="direct").step(0.4, 0, 0.1)) == 3


@pytest.mark.parametrize(
    ("reward", "facts", "future"),
    [
        (1, {"terminated": True}, 1),
        (0, {"terminated": True}, 0),
        (0, {"truncated": True}, 0.8),
        (0, {"legal": (False, True)}, 0.3),
    ],
)
def test_what_the_next_state_is_worth(reward, facts, future):
    value = 0.8 + 0.5 * (reward + 0.1 * future - 0.8) * 0.2
    fixture = Fixture([[*TABLE[0][:4], 0.8, 1], TABLE[1]])
    assert fixture.step(0.4, 0, reward, **facts)[0, -2:] == pytest.approx([min(value, 0.8), 1 - value])


@pytest.mark.parametrize(("trial", "epsilon"), [(0, 0.5), (600, 0.2), (5000, 0.005)])
def test_exploration_falls_by_the_trial(trial, epsilon):
    fixture = Fixture(*[TABLE] * 2000, epsilon=0.5)
    assert np.mean(fixture.act(0.4, trial=trial)) == pytest.approx(epsilon / 2, abs=4 * (epsilon / 4000) ** 0.5)
    assert not any(fixture.act(0.4, trial=trial, solo=True))


def test_solo_trials_and_frozen_agents_learn_nothing():
    assert Fixture(TABLE).step(0.4, 0, 0.25, solo=True).tolist() == TABLE
    assert Fixture(TABLE, frozen=True).step(0.4, 0, 0.25).tolist() == TABLE


def test_fitness_is_the_share_of_the_last_100_trials():
    fixture, fitness = Fixture(TABLE), []
    for trial in range(120):
        fixture.step(0.4, 0, float(trial < 30), terminated=True)
        fitness.append(fixture.team.members["fitness"][0])
    assert [fitness[i] for i in (0, 59, 119)] == [1, 0.5, 0.1]


def test_the_network_grows_as_the_numpy_version_does_on_the_same_inputs():
    peer = runpy.run_path(str(Path(__file__).parents[3] / "scripts/benchmarks/peers/falcon_numpy.py"))["Network"](6)
    spec = TrialSpec("outside", Box(0, 1, (3,)), Discrete(5), (Channel("x", 3),))
    falcon, rng = Falcon(rule="direct", overwrite="any_action"), np.random.default_rng(0)
    falcon.reset(spec, [0])
    for _ in range(600):
        seen, situation = rng.random((1, 3), np.float32), np.zeros(1, SITUATION)
        action, value = rng.integers(5), rng.random()
        situation["acts"], situation["played"], situation["reward"] = True, action, value
        view, x = (
            TrialView(spec, situation, seen, np.ones((1, 5), bool), False),
            np.append(seen, 1 - seen.astype(float)),
        )
        falcon.act(view)
        assert falcon.team.q[0].tolist() == peer.values(peer.evaluate(x)[1])
        falcon.learn(view)
        peer.learn(x, action, value, *peer.evaluate(x))
    assert len(peer.state) > 3 * network.STRIDE
    assert np.array_equal(falcon.agent().weights, np.hstack([peer.state, peer.action, peer.reward])[:-1])


# Attention.

ATTENDED = [[0.5, 0.25, 1, 0, 1, 0, 0.8, 0.1]]


def test_the_worked_example_of_attention():
    fixture, state = Fixture(ATTENDED, channels=2, attention="fixed", delta=[0.2, 0.8]), np.array([0.4, 0.6, 1, 0])
    assert fixture.choice(state, 1)[0] / 0.5 == pytest.approx(0.8857, abs=5e-5)
    intensities = [memory_intensity(fixture.team.nets, 0, 0, state, channel) for channel in range(2)]
    assert intensities == pytest.approx([0.6897, 1], abs=5e-5)
    assert adapted(np.array([0.5, 0.5]), np.array([intensities]), 0.5) == pytest.approx([0.4541, 0.5459], abs=5e-5)


def test_only_successful_trials_move_attention_and_only_each_period():
    fixture = Fixture(ATTENDED, channels=2, attention="adaptive", period=2, learning_rate=[0] * 3, vigilance=[0] * 3)
    fixture.step([0.5, 0.7], 0, 0, terminated=True, trial=0)
    assert fixture.team.nets.delta[0].tolist() == [0.5, 0.5]
    fixture.step([0.4, 1], 0, 1, terminated=True, trial=1)
    for trial in 2, 3:
        fixture.step([0.5, 0.7], 0, 0, terminated=True, trial=trial)
    assert fixture.team.nets.delta[0] == pytest.approx([0.4541, 0.5459], abs=5e-5)


# Imitation.


def knowing(first, second, state=(0.4, 0.6)):
    """Nodes that give the two actions these values."""
    return [[*state, 1, 0, first, 0], [*state, 0, 1, second, 0]]


def test_only_the_strictly_fitter_elite_teaches_even_when_it_has_finished():
    tables = knowing(0.9, 0.1), knowing(0.1, 0.9), knowing(0.9, 0.1), knowing(0.9, 0.1)
    fixture = Fixture(*tables, fitness=[0.2, 0.7, 0.7, 0.5], imitation="elitist", p=1)
    assert fixture.act(0.4, acts=[True, False, True, True]) == [1, 0, 0, 1]
    assert fixture.team.members["imitations"].tolist() == [1, 0, 0, 1]
    assert fixture.act(0.4, solo=True) == [0, 1, 0, 0]
    assert fixture.team.opinions([1, 0, 0, 0])[0].tolist() == [0.1, 0.9]


def test_advice_comes_with_chance_p_and_never_replaces_exploration():
    fixture = Fixture(*[TABLE] * 2001, fitness=[1] + [0] * 2000, imitation="elitist", epsilon=0.5)
    fixture.act(0.4)
    assert fixture.team.members["imitations"].mean() == pytest.approx(0.5 * 0.35, abs=0.03)


@pytest.mark.parametrize(("fitness", "action"), [(0.6, 0), (0.4, 1)])
def test_like_attracts_like_trades_likeness_against_fitness(fitness, action):
    # The elite scores 0.5 · 0.5 + 0.5 = 0.75, and the twin 0.5 + 0.5 · its fitness.
    tables = knowing(0.8, 0.2), knowing(0.3, 0.7), knowing(0.8, 0.2)
    fixture = Fixture(*tables, fitness=[0.1, 1, fitness], imitation="like_attracts_like", p=1)
    assert fixture.act(0.4)[0] == action


@pytest.mark.parametrize(
    ("student", "elite", "followed"),
    [
        (knowing(0.6, 0.5, (0.2, 0.3)), knowing(0.5, 0.6), True),
        (knowing(0.6, 0.5, (0.3, 0.4)), knowing(0.5, 0.6), False),
        (knowing(0.6, 0.5, (0.2, 0.3)), knowing(0.5, 0.6, (0.2, 0.2)), False),
        (knowing(0.6, 0.1)[1:], knowing(0.5, 0.6, (0.2, 0.2)), True),
        (knowing(0.6, 0.5), knowing(0.3, 0.6), True),
        (knowing(0.6, 0.5), knowing(0.6, 0.3), False),
    ],
    ids=["asks", "sure enough", "elite less sure", "no node for it", "is offered", "agrees already"],
)
def test_bidirectional_imitation(student, elite, followed):
    fixture = Fixture(student, elite, fitness=[0, 1], imitation="bidirectional")
    assert fixture.act(0.4)[0] == fixture.team.members["imitations"][0] == followed


# Parts of a user's own, and bad input.


def test_own_parts_plug_in():
    class TargetOnly(Attention):
        def adapt(self, team, view):
            team.nets.delta[:] = 0, 1

    class Straight(Imitation):
        def advise(self, team, view, actions, students):
            return np.full(view.n_agents, 2)

    learner = Falcon(attention=TargetOnly, imitation=Straight, epsilon=0)
    result = gcl_env.run(learner, env="minefield", runs=2, trials=5)
    assert result.records["attention_mine"].tolist() == [0, 0]
    assert np.array_equal(result.imitations, result.moves.sum(axis=1))


def test_a_teacher_who_does_not_exist_is_refused():
    with pytest.raises(InputError, match="teachers"):
        Fixture(TABLE).team.opinions([1])


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        ("falcon(vigilance=[0.2, 0.2])", "3 numbers from 0 to 1"),
        ("falcon(choice=[0, 1, 1])", "3 numbers above 0"),
        ("falcon(reward_range=[1, 0])", "a lower and a higher"),
        ("falcon(attention=fixed, delta=[0.5, 0.6])", "sum to 1"),
        ("falcon(attention=fixed, delta=[0.5, 0.25, 0.25])", "channels mine, target"),
        ("falcon(imitation=elitst)", "did you mean 'elitist'"),
        ("tabular_q(reach=100)", "lower reach"),
        ("collective_q", "cannot play minefield"),
    ],
)
def test_bad_learners_are_refused(learner, message):
    with pytest.raises(InputError, match=message):
        gcl_env.run(learner, env="minefield", runs=1, trials=1)


@pytest.mark.parametrize("name", ["falcon", "tabular_q"])
def test_a_view_that_does_not_fit_is_refused(name):
    learner = train(name, minefield_v0.parallel_env(), 1).learner
    with pytest.raises(InputError, match="was reset for"):
        learner.act(minefield_v0.array_env(n_agents=2).reset([0]))
    with pytest.raises(ValueError, match=r"more runs than|has tables for"):
        learner.act(minefield_v0.array_env().reset([0, 1]))


def test_none_names_a_part():
    assert repr(gcl_env.make_learner("falcon(attention=none, imitation=none)")) == "falcon"
