import networkx as nx
import numpy as np
import pytest
from societies import STILL, shares_of, society

import gcl_env
from gcl_env import coordination_v0

DILEMMA = {"game": "prisoners_dilemma(R=1, S=-1, T=2, P=0)"}
PATH = nx.path_graph(6)


def neighbors(env, agent, runs):
    return [sorted(env.graph(run)[agent]) for run in range(runs)]


def test_an_agent_leaves_its_worst_link_for_a_neighbor_of_a_neighbor():
    # Agent 2 is paid 2 by its left neighbor and 0 by its right. All others get the game's best, which is 2.
    game = [[2, 2, 2], [2, 2, 0], [2, 2, 2]]
    env = society(PATH, [0] * 6, 400, game=game, rewiring="leave_worst(rate=1)")
    view = env.step(np.tile([0, 0, 1, 2, 0, 0], 400))
    found = neighbors(env, 2, 400)
    assert {tuple(each) for each in found} == {(0, 1), (1, 4)}
    assert found.count([0, 1]) / 400 == pytest.approx(0.5, abs=0.08)
    assert view.link_played.sum() == 8 * 400 and set(view.neighbor_played[~view.link_played]) == {-1}


def test_anyone_is_a_uniform_stranger_and_the_rate_is_the_chance_of_a_move():
    env = society(PATH, [0] * 6, 3000, game=[[1, 1], [0, 1]], rewiring="leave_worst(rate=0.6, to=anyone)")
    view = env.step(np.tile([1, 0, 0, 0, 0, 0], 3000))
    joined = env.state.number[env.state.neighbor[view.offsets[:-1][view.number == 0]]]
    assert shares_of(joined, 6) == pytest.approx([0, 0.4, 0.15, 0.15, 0.15, 0.15], abs=0.03)


@pytest.mark.parametrize("to", ["friend", "anyone"])
@pytest.mark.parametrize("network", ["random(n=12, p=0.3)", "random(n=8, p=0.9)", "star(n=9)", "complete(n=4)"])
def test_the_edge_count_is_kept_and_the_graph_stays_simple(to, network):
    env = society(network, None, 20, rewiring=f"leave_worst(rate=1, to={to})", max_cycles=15)
    first, rng = env.state.n_edges, np.random.default_rng(0)
    while not env.done:
        view = env.step(rng.integers(10, size=env.view.n_agents))
        ends = set(zip(view.owner.tolist(), env.state.neighbor.tolist(), strict=True))
        assert len(ends) == view.n_links and ends == {(b, a) for a, b in ends if a != b and view.run[a] == view.run[b]}
        assert np.bincount(view.run[view.owner], minlength=20).tolist() == (2 * first).tolist()


def test_a_rate_of_zero_is_the_static_run():
    static, idle = (gcl_env.run(runs=3, max_cycles=20, rewiring=rule) for rule in ("off", "leave_worst(rate=0)"))
    assert np.array_equal(static.shares, idle.shares) and np.array_equal(static.payoff, idle.payoff)


def test_cooperation_goes_from_lost_to_dominant_as_defectors_are_left():
    def cooperation(rate):
        options = {"network": "random_regular(n=200, k=8)", "imitation": "one_neighbor", "imitation_noise": 30}
        game = "prisoners_dilemma(R=1, S=-0.1, T=1.1, P=0)"
        result = gcl_env.run(
            "follower", runs=20, max_cycles=600, reproduction=False, game=game, rewiring=f"leave_worst(rate={rate})",
            until="absorbed", **options,
        )  # fmt: skip
        return result.shares[:, -1, 0].mean()

    assert cooperation(0) < 0.1 and cooperation(1) > 0.8


class TestChosen:
    def step(self, choices):
        env = society(PATH, [0] * 6, rewiring="chosen", n_actions=2)
        env.step(choices)
        return sorted(env.graph()[2])

    def test_an_action_alone_keeps_the_links(self):
        assert self.step([0, 0, 0, 1, 0, 0]) == self.step(np.zeros((6, 2), int)) == [1, 3]

    def test_the_second_part_names_the_link(self):
        assert 3 not in self.step([0, 0, (0, 1), 1, 0, 0])
        assert 1 not in self.step([0, 0, (0, 2), 1, 0, 0])
        assert self.step([0, 0, (0, 4), 1, 0, 0]) == [1, 3]  # It has no third link.

    def test_a_class_for_one_agent_hands_in_the_link_itself(self):
        class Shuns:
            def act(self, me):
                return 0, next((link for link in me.links if link.played == 1), None)

        mixed = gcl_env.Mixed(learners=[Shuns, "zealot(action=1)"], shares=[0.8, 0.2])
        result = gcl_env.run(mixed, rewiring="chosen(to=anyone)", runs=2, max_cycles=40, **DILEMMA, **STILL)
        payoff = result.groups["Shuns"]["payoff"]
        assert payoff[:, 0].max() < 0.7 and payoff[:, -1].min() > 0.99

    def test_the_action_space_has_both_parts(self):
        def parts(**options):
            return coordination_v0.array_env(rewiring="chosen", **options).spec.action_space.nvec.tolist()

        assert parts() == [10, 2] and parts(observation="neighbors(max_degree=30)") == [10, 32]

    @pytest.mark.parametrize("bad", [(0, -1), (0, 0.5), (0, 1, 2), (2, 0)])
    def test_a_bad_choice_names_its_agent(self, bad):
        with pytest.raises(ValueError, match="agent_2"):
            self.step([0, 0, bad, 0, 0, 0])


class TestOwnRule:
    def edges_after(self, moves):
        env = society(nx.path_graph(4), [0] * 4, rewiring=lambda society, rng: moves)
        env.step([0] * 4)
        return sorted(map(sorted, env.graph().edges))

    def test_its_moves_are_made(self):
        assert self.edges_after([(0, 1, 3)]) == [[0, 3], [1, 2], [2, 3]]

    @pytest.mark.parametrize("moves", [[], [(1, 0, 1)], [(1, 0, 2)]])
    def test_no_loop_or_duplicate_is_made(self, moves):
        assert self.edges_after(moves) == [[0, 1], [1, 2], [2, 3]]

    def test_of_two_moves_that_clash_one_is_made(self):
        assert len(self.edges_after([(0, 1, 3), (3, 2, 0)])) == len(self.edges_after([(0, 1, 2), (1, 0, 3)])) == 3

    @pytest.mark.parametrize(
        ("moves", "message"), [([(0, 2, 3)], "not its neighbor"), ([(0, 1, 4)], "from 0 to 3"), ([1, 2], "a list of")]
    )
    def test_a_bad_answer_names_the_rule(self, moves, message):
        with pytest.raises(ValueError, match=f"rewiring rule .* in generation 1: .*{message}"):
            self.edges_after(moves)
