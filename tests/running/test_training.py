import networkx as nx
import numpy as np
import pytest

import gcl_env
from gcl_env import coordination_v0

WORLD = {"network": "small_world(n=12, k=4)", "n_actions": 4, "max_cycles": 12}


class Sums:
    total = 0.0

    def act(self, me):
        return me.behavior

    def learn(self, me):
        self.total += me.reward


@pytest.mark.parametrize("make", [coordination_v0.parallel_env, coordination_v0.env])
def test_training_on_a_society_plays_the_run_of_its_seed(make):
    training = gcl_env.train("collective_q", env := make(**WORLD), 1, seed=5)
    kept = gcl_env.run("collective_q", seeds=[4, 5], keep_learners=True, **WORLD).learners[1]
    view = env.unwrapped.view()
    assert np.array_equal(training.learner.act(view), kept.act(view))
    assert training.agents == [f"agent_{number}" for number in range(view.n_agents)]


@pytest.mark.parametrize(("reward", "expected"), [("sum", 5 * 2), ("mean", 5)])
def test_returns_in_a_society_that_agrees(reward, expected):
    options = {"network": nx.cycle_graph(6), "initial_behavior": [1] * 6, "reproduction": False, "max_cycles": 5}
    training = gcl_env.train(Sums, coordination_v0.parallel_env(reward=reward, **options), 2)
    assert training.returns.tolist() == [expected] * 2
    assert [agent.total for agent in training.learner.agents] == [10] * 6


def test_what_reset_leaves_carries_on_from_episode_to_episode():
    class Counts:
        steps = 0

        def reset(self, spec, seeds):
            pass

        def act(self, view):
            return view.behavior

        def learn(self, view):
            self.steps += 1

    assert gcl_env.train(Counts, coordination_v0.parallel_env(death_rate=0, **WORLD), 3).learner.steps == 36


def test_a_run_hands_back_its_learner_and_is_otherwise_the_same():
    kept, usual = (gcl_env.run(Sums, runs=3, keep_learners=keeps, **WORLD) for keeps in (True, False))
    assert [len(learner.agents) for learner in kept.learners] == kept.population[:, -1].tolist()
    assert usual.learners == [] and kept.records.keys() == usual.records.keys()
    assert np.array_equal(kept.shares, usual.shares)


@pytest.mark.parametrize("options", [{"reward": "consensus"}, {"others": "mixed(learners=[follower, random])"}])
def test_options_that_the_worlds_own_view_would_ignore_are_refused(options):
    with pytest.raises(ValueError, match="cannot use the env's others or its reward"):
        gcl_env.train(Sums, coordination_v0.parallel_env(**options), 1)
