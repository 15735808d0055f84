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
    assert [agent.total for agent in training.learner.agents] == [20] * 6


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


class Veteran:
    age: int = 0
    luck: float = 0.0
    met = gcl_env.per_link(0)

    def act(self, me):
        self.age += 1
        self.luck += self.rng.random()
        for link in me.links:
            self.met[link] += 1
        return (self.age + sum(self.met[link] for link in me.links) + int(self.luck)) % me.n_actions


FastVeteran = gcl_env.compiled(type("FastVeteran", (Veteran,), {}))


def test_founders_keep_their_memory_while_newborns_and_links_are_new():
    training = gcl_env.train(
        Veteran, coordination_v0.parallel_env(**WORLD | {"reproduction": True, "birth_rate": 3}), 3
    )
    founders, newborns = training.learner.agents[:12], training.learner.agents[12:]
    assert {agent.age for agent in founders} == {36} and 0 < max(agent.age for agent in newborns) < 12
    assert {max(agent.met.by_id.values()) for agent in founders} == {12}
    with pytest.raises(ValueError, match="have already played"):
        gcl_env.run(training.learner)


@pytest.mark.parametrize(
    "more", [{}, {"death_rate": 0.1, "successor": "stranger"}, {"network": lambda seed: nx.cycle_graph(5 + seed % 9)}]
)
def test_your_own_loop_and_a_compiled_class_train_in_the_same_way(more):
    options = WORLD | more | {"private_labels": True}
    env, learner = coordination_v0.parallel_env(label_seed=5, **options), gcl_env.make_learner(Veteran)
    for episode in range(4):
        env.reset(seed=None if episode else 5)
        if episode == 0:
            learner.reset(env.view().spec, [5])
        while env.agents:
            env.step(dict(zip(env.agents, learner.act(env.view()), strict=True)))
            learner.learn(env.view())
    for kind in Veteran, FastVeteran:
        agents = gcl_env.train(kind, other := coordination_v0.parallel_env(**options), 4, seed=5).learner.agents
        assert [(each.age, each.luck) for each in agents] == [(each.age, each.luck) for each in learner.agents]
        assert np.array_equal(other.view().reward, env.view().reward) and other.core.label_seed is None


def test_a_convention_that_was_learned_in_private_labels_holds_in_the_next_episode():
    class Settles:
        """Follows its behavior for one episode, and then plays what it had come to."""

        steps = 0

        def act(self, me):
            self.steps += 1
            self.action = me.behavior if self.steps <= 5 else self.action
            return self.action

    options = {"network": nx.cycle_graph(6), "initial_behavior": [1] * 6, "reproduction": False, "max_cycles": 5}
    env = coordination_v0.parallel_env(private_labels=True, **options)
    assert gcl_env.train(Settles, env, 3).returns.tolist() == [10] * 3
    with pytest.raises(ValueError, match="label_seed would have no effect"):
        coordination_v0.parallel_env(label_seed=1)


@pytest.mark.parametrize("society", [lambda kind: kind, lambda kind: gcl_env.Mixed(learners=["random", kind])])
def test_learn_finds_the_rows_that_act_saw(society):
    deaths = []

    class PairsThemUp:
        handles_turnover = True

        def reset(self, spec, seeds):
            pass

        def act(self, view):
            self.before, self.actions = view, view.number % 2
            return self.actions

        def learn(self, view):
            # Action 1 pays 1 on each link, whatever the other does.
            assert np.array_equal(view.acted_reward, self.actions * self.before.degree)
            lives = view.acted_row >= 0
            assert np.array_equal(view.number[view.acted_row[lives]], self.before.number[lives])
            assert not np.isin(self.before.number[~lives], view.number).any()
            deaths.append((~lives).sum())

    options = WORLD | {"game": [[0, 0], [1, 1]], "n_actions": 2, "death_rate": 0.1, "birth_rate": 3}
    options["reproduction"] = True
    gcl_env.run(society(PairsThemUp), runs=2, workers=1, **options)
    assert sum(deaths) > 5


def test_a_learner_that_trips_over_newborns_is_told_where_to_look():
    class Trips:
        def reset(self, spec, seeds):
            pass

        def act(self, view):
            self.log_probabilities = np.zeros(view.n_agents)
            return view.behavior

        def learn(self, view):
            self.loss = self.log_probabilities * view.reward

    with pytest.raises(ValueError, match=r"view\.acted_reward"):
        gcl_env.run(Trips, runs=1, **WORLD | {"reproduction": True, "birth_rate": 3})
