import math
import warnings

import networkx as nx
import numpy as np
import pytest
from societies import STILL, by_agent, learner_in, shares_of, society, star, teach

import gcl_env
from learners import CollectiveQ, Exploration, LocalExploration, NeighborQ, Vote
from learners.collective_q.voting import PerformanceVote, RandomVote, StructureVote

GREEDY = "collective_q(exploration=off)"


def ready(part, env):
    part.reset(env.spec, env.seeds)
    return part


class TestQLearning:
    def test_each_link_is_updated_at_the_action_played(self):
        env = society(star(2), [0, 0, 0], n_actions=3)
        learner = learner_in(env, GREEDY)
        teach(env, learner, [1, 1, 2], [1, 0, 1])
        # The hub's first link paid +1 and then -1; its second -1 and then +1.
        expected = [[0, 0.1 + 0.1 * (-1 - 0.1), 0], [0, -0.1 + 0.1 * (1 + 0.1), 0], [-0.1, 0.1, 0], [0, 0.1, -0.1]]
        assert learner.values.values(env.view) == pytest.approx(np.array(expected), abs=1e-6)

    def test_ten_equal_rewards(self):
        env = society(nx.path_graph(2), [0, 0])
        learner = learner_in(env, GREEDY)
        teach(env, learner, *[[3, 3]] * 10)
        assert learner.values.values(env.view)[0, 3] == pytest.approx(1 - 0.9**10, abs=1e-6)

    def test_discount_adds_the_best_value(self):
        env = society(nx.path_graph(2), [0, 0], n_actions=2)
        learner = learner_in(env, GREEDY, alpha=0.5, discount=0.5)
        teach(env, learner, [0, 0], [1, 0])
        assert learner.values.values(env.view)[0].tolist() == [0.5, 0.5 * (-1 + 0.5 * 0.5)]

    def test_a_new_link_starts_at_zero_and_old_ones_keep_their_values(self):
        env = society(nx.path_graph(2), [0, 0], n_actions=2, reproduction=True, birth_rate=99)
        learner = learner_in(env, GREEDY, discount=0.9)
        teach(env, learner, [0, 0])
        assert learner.values.values(env.view)[:, 0] == pytest.approx([0.1, 0, 0.1, 0, 0, 0])

    def test_a_tied_ballot_goes_to_the_own_behavior_if_that_is_among_the_best(self):
        env = society(nx.path_graph(2), [2, 3], runs=3000, n_actions=4)
        learner = learner_in(env, GREEDY)
        assert set(by_agent(env, learner.values.ballots(env.view))[0]) == {2}
        teach(env, learner, [2, 3])
        ballots = by_agent(env, learner.values.ballots(env.view))[0]
        assert shares_of(ballots, 4) == pytest.approx([1 / 3, 1 / 3, 0, 1 / 3], abs=0.03)

    @pytest.mark.parametrize(
        ("name", "options"),
        [
            ("collective_q", {"birth_rate": 5, "mutation_rate": 0.2}),
            ("collective_q(exploration=global, discount=0.5)", {"n_actions": 3}),
            ("collective_q(alpha=1)", {"game": [[-1, -3], [-3, -2]], "habit": 0.2}),
        ],
    )
    def test_ballots_are_always_those_of_a_plain_look_at_every_value(self, name, options):
        env = gcl_env.coordination_v0.array_env(max_cycles=60, **options)
        view, learner = env.reset([0, 1]), learner_in(env, name)
        while not view.done:
            q, ballots, own = learner.values.values(view), learner.values.ballots(view), view.behavior[view.owner]
            is_best, links = q == q.max(axis=1, keepdims=True), np.arange(view.n_links)
            assert is_best[links, ballots].all() and (ballots == own)[is_best[links, own]].all()
            view = env.step(learner.act(view))
            learner.learn(view)


class TestVoting:
    def hub_votes(self, vote, ballots, behavior, graph=None, runs=1):
        graph = graph or star(len(ballots))
        env = society(graph, [behavior] * len(graph), runs, n_actions=4)
        every = np.tile(np.pad(ballots, (0, 2 * len(graph.edges) - len(ballots))), runs).astype(np.int32)
        return by_agent(env, ready(vote, env).decide(every, env.view))[0]

    @pytest.mark.parametrize(
        ("ballots", "behavior", "winner"),
        [([1, 1, 2], 0, 1), ([1, 1, 2], 2, 1), ([1, 1, 2, 2], 2, 2), ([0, 1, 2], 1, 1), ([3, 3, 0, 1, 2], 3, 3)],
    )
    def test_majority(self, ballots, behavior, winner):
        assert set(self.hub_votes(Vote(), ballots, behavior, runs=20)) == {winner}

    def test_a_tie_without_the_own_behavior_is_uniform(self):
        votes = self.hub_votes(Vote(), [1, 1, 0, 3, 3], 0, runs=3000)
        assert shares_of(votes, 4) == pytest.approx([0, 0.5, 0, 0.5], abs=0.03)

    def test_structure_weighs_by_the_neighbors_degree(self):
        graph = nx.Graph([(0, 1), (0, 2), (0, 3), (3, 4), (3, 5)])
        assert self.hub_votes(StructureVote(), [1, 1, 2], 0, graph) == [2]

    def test_random_takes_one_uniform_ballot(self):
        votes = self.hub_votes(RandomVote(), [1, 1, 1, 2], 0, runs=3000)
        assert shares_of(votes, 4) == pytest.approx([0, 0.75, 0.25, 0], abs=0.03)

    def test_trust_starts_at_one_over_the_degree_and_follows_success(self):
        env = society(star(2), [0, 0, 0])
        vote = ready(PerformanceVote(), env)
        assert vote.weights(env.view).tolist() == [0.5, 0.5, 1, 1]
        vote.learn(env.step([0, 0, 1]))
        assert vote.weights(env.view) == pytest.approx([0.55, 0.45, 1, 0.9])

    def test_a_payoff_of_zero_is_no_success(self):
        env = society(star(2), [0, 0, 0], game="coordination(match=1, mismatch=0)")
        vote = ready(PerformanceVote(), env)
        vote.weights(env.view)
        vote.learn(env.step([0, 0, 1]))
        assert vote.weights(env.view) == pytest.approx([0.55, 0.45, 1, 0.9])

    def test_trust_in_a_child_starts_from_the_degree_at_its_first_vote(self):
        env = society(nx.path_graph(2), [0, 0], reproduction=True, birth_rate=99)
        vote = ready(PerformanceVote(), env)
        vote.weights(env.view)
        vote.learn(env.step([0, 0]))
        assert vote.weights(env.view).tolist() == [1, 0.5, 1, 0.5, 1, 1]

    @pytest.mark.parametrize("voting", ["majority", "structure", "performance", "random"])
    def test_an_isolated_agent_plays_its_behavior(self, voting):
        env = society(nx.empty_graph(3), [4, 0, 9])
        assert learner_in(env, "collective_q", voting=voting).act(env.view).tolist() == [4, 0, 9]


class TestExploration:
    def test_the_schedule_averages_the_papers_rate(self):
        rate = LocalExploration().rate
        assert rate(9) == pytest.approx(0.144)
        assert np.mean([rate(t) for t in range(1, 101)]) == pytest.approx(0.1002, abs=5e-5)
        assert LocalExploration(mu0=5).rate(1) == 1

    def test_local_replaces_each_ballot_on_its_own(self):
        env = society(star(40), [0] * 41, runs=500, n_actions=4)
        view, rate = env.view, 0.144 / math.log10(2)
        ballots = ready(LocalExploration(), env).vary_ballots(
            np.zeros(view.n_links, np.int32), view.offsets, None, view
        )
        assert shares_of(ballots, 4) == pytest.approx([1 - rate * 3 / 4, *[rate / 4] * 3], abs=0.01)
        changed = (by_agent(env, ballots)[:40] > 0).sum(axis=0)
        assert changed.var() == pytest.approx(40 * 0.75 * rate * (1 - 0.75 * rate), rel=0.2)

    def test_global_leaves_what_theory_says_on_the_norm(self):
        start = {"network": nx.complete_graph(30), "initial_behavior": [0] * 30, "n_actions": 2, "max_cycles": 1}
        result = gcl_env.run(f"collective_q(exploration=global, mu0={0.1 * math.log10(2)})", runs=1000, **start)
        assert result.shares[..., 0].mean() == pytest.approx(0.95, abs=0.005)
        assert result.payoff.mean() == pytest.approx(0.81, abs=0.015)

    def test_no_rate_is_no_exploration(self):
        one, other = (gcl_env.run(name, runs=2, max_cycles=9) for name in (GREEDY, "collective_q(mu0=0)"))
        assert np.array_equal(one.shares, other.shares)

    def test_boltzmann_draws_ballots_by_their_values(self):
        env = society(nx.path_graph(2), [0, 0], runs=5000, n_actions=3)
        learner = learner_in(env, "collective_q(exploration=boltzmann, temperature=0.5, alpha=1)")
        teach(env, learner, [0, 0], [1, 2])
        weights = np.exp([2, -2, 0])
        assert shares_of(by_agent(env, learner.act(env.view))[0], 3) == pytest.approx(weights / weights.sum(), abs=0.02)


class TestReplacingAPart:
    def run(self, learner):
        return gcl_env.run(learner, runs=3, max_cycles=15).shares

    def test_a_new_vote(self):
        class ByDegree(Vote):
            def weights(self, view):
                return list(view.neighbor_degree)

        assert np.array_equal(self.run(CollectiveQ(voting=ByDegree)), self.run("collective_q(voting=structure)"))

    def test_a_new_schedule(self):
        class Constant(LocalExploration):
            def rate(self, generation):
                return 0.3

        builtin = "collective_q(exploration=epsilon_greedy(epsilon=0.3))"
        assert np.array_equal(self.run(CollectiveQ(exploration=Constant())), self.run(builtin))

    def test_new_values(self):
        class CopyNeighbor(NeighborQ):
            def ballots(self, view):
                return view.neighbor_behavior

        options = {"network": star(3), "initial_behavior": [0, 1, 1, 2], "runs": 1, "max_cycles": 1, **STILL}
        result = gcl_env.run(CollectiveQ(values=CopyNeighbor, exploration="off"), **options)
        assert result.shares[0, 0, :2].tolist() == [0.75, 0.25]

    def test_ballots_follow_a_subclasses_values(self):
        class Same(NeighborQ):
            pass

        class LikesSeven(NeighborQ):
            def values(self, view):
                return super().values(view) + 5 * (np.arange(10) == 7)

        assert np.array_equal(self.run(CollectiveQ(values=Same)), self.run("collective_q"))
        assert (self.run(CollectiveQ(values=LikesSeven, exploration="off"))[..., 7] == 1).all()

    def test_what_a_part_returns_is_checked(self):
        class Wild(Exploration):
            def vary_ballots(self, ballots, offsets, values, view):
                return ballots + 10**6

        class Abstains(Vote):
            def decide(self, ballots, view):
                return super().decide(view.neighbor_played, view)

        class Negative(Vote):
            def weights(self, view):
                return -np.ones(view.n_links)

        class Overflowing(Vote):
            def weights(self, view):
                return np.full(view.n_links, 1e308)

        with pytest.raises(ValueError, match="ballot 0 given to majority"):
            self.run(CollectiveQ(exploration=Wild))
        with pytest.raises(ValueError, match=r"given to abstains .* not -1"):
            self.run(CollectiveQ(voting=Abstains))
        with pytest.raises(ValueError, match="weight ≥ 0"):
            self.run(CollectiveQ(voting=Negative))
        with pytest.raises(ValueError, match="finite weight"), warnings.catch_warnings(action="ignore"):
            self.run(CollectiveQ(voting=Overflowing))
