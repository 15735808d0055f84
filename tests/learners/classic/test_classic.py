import math

import networkx as nx
import numpy as np
import pytest
from societies import STILL, by_agent, learner_in, shares_of, society, star, teach

import gcl_env
from gcl_env import coordination_v0

STAG_HUNT = [[4, 0], [3, 2]]


def hub_plays(env, learner):
    return by_agent(env, learner.act(env.view))[0]


def test_follower_plays_its_behavior():
    env = society(star(2), [3, 1, 1])
    assert learner_in(env, "follower").act(env.view).tolist() == [3, 1, 1]


def test_local_majority():
    env = society(star(3), [3, 1, 1, 2])
    assert learner_in(env, "local_majority").act(env.view).tolist() == [1, 3, 3, 3]


def test_independent_q_learns_from_the_mean_payoff_per_link():
    env = society(star(4), [0] * 5, n_actions=3)
    learner = learner_in(env, "independent_q(alpha=0.5, epsilon=0)")
    teach(env, learner, [1, 1, 1, 1, 0], [2, 0, 0, 0, 0])
    assert learner.q.of(env.view)[:, 0].tolist() == [0, 0.25, -0.5]
    assert hub_plays(env, learner) == [1]


def test_independent_q_divides_by_the_links_that_played():
    env = society(nx.path_graph(2), [0, 0], reproduction=True, birth_rate=99)
    learner = learner_in(env, "independent_q(alpha=1)")
    teach(env, learner, [0, 0])
    assert learner.q.of(env.view)[0, :4].tolist() == [1, 1, 0, 0]


def test_epsilon_greedy_explores_at_its_rate():
    env = society(star(1), [2, 2], runs=5000, n_actions=4)
    plays = hub_plays(env, learner_in(env, "independent_q(epsilon=0.4)"))
    assert shares_of(plays, 4) == pytest.approx([0.1, 0.1, 0.7, 0.1], abs=0.025)


def test_wolf_phc_climbs_fast_while_losing_and_slowly_while_winning():
    env = society(star(1), [0, 0], runs=4000, n_actions=2)
    learner = learner_in(env, "wolf_phc(delta_win=0.1, delta_lose=0.3)")
    teach(env, learner, [1, 1])  # The policy equals its mean, so it is not winning.
    assert learner.policy.of(env.view)[:, 0] == pytest.approx([0.2, 0.8])
    teach(env, learner, [1, 1])  # Its mean is (0.35, 0.65), which it beats.
    assert learner.policy.of(env.view)[:, 0] == pytest.approx([0.1, 0.9])
    assert hub_plays(env, learner).mean() == pytest.approx(0.9, abs=0.02)
    teach(env, learner, [1, 1], [1, 1], [1, 1])
    assert learner.policy.of(env.view)[:, 0] == pytest.approx([0, 1])


@pytest.mark.parametrize(("leaves", "reply"), [([0, 0, 0, 1], 0), ([0, 0, 1, 1], 1)])
def test_best_response_hunts_the_stag_only_if_two_thirds_do(leaves, reply):
    env = society(star(4), [1 - reply] * 5, game=STAG_HUNT)
    learner = learner_in(env, "best_response")
    assert hub_plays(env, learner) == [1 - reply]  # Nothing seen yet.
    teach(env, learner, [0] * 5, [1 - reply, *leaves])
    assert hub_plays(env, learner) == [reply]


def test_best_response_avoids_its_neighbors_where_matching_costs():
    env = society(star(3), [0] * 4, game=np.eye(3) * -1)
    learner = learner_in(env, "best_response")
    teach(env, learner, [0, 0, 2, 2])
    assert hub_plays(env, learner) == [1]


def test_fictitious_play_replies_to_everything_it_has_seen():
    env = society(star(1), [0, 0], n_actions=3)
    learner = learner_in(env, "fictitious_play")
    teach(env, learner, [0, 2], [0, 2], [0, 1])
    assert learner.counts.of(env.view)[:, 0].tolist() == [0, 1, 2]
    assert hub_plays(env, learner) == [2]


def test_a_best_reply_needs_a_game_that_it_can_know():
    with pytest.raises(ValueError, match="private_labels"):
        gcl_env.run("fictitious_play", game=STAG_HUNT, private_labels=True, runs=1)


def test_highest_cumulative_reward_switches_only_to_a_strictly_higher_sum_and_forgets():
    env = society(star(1), [0, 0], n_actions=2)
    learner = learner_in(env, "highest_cumulative_reward(memory=3)")
    teach(env, learner, [0, 0], [0, 0], [1, 1])
    assert hub_plays(env, learner) == [0]  # 2 against 1.
    teach(env, learner, [1, 1])
    assert hub_plays(env, learner) == [1]  # The first round is forgotten: 1 against 2.
    teach(env, learner, [0, 0], [1, 0], [0, 1])
    assert hub_plays(env, learner) == [0]  # 0 against -1.


def test_highest_cumulative_reward_keeps_its_behavior_on_a_tie():
    env = society(star(1), [0, 0], runs=20, n_actions=2)
    learner = learner_in(env, "highest_cumulative_reward")
    teach(env, learner, [0, 0], [1, 1])
    assert set(hub_plays(env, learner)) == {1}


def test_generalized_majority_is_delgados_rule_for_two_actions():
    env = society(star(4), [0, 1, 1, 1, 0], runs=5000, n_actions=2)
    switches = hub_plays(env, learner_in(env, "generalized_majority(beta=1)")).mean()
    assert switches == pytest.approx(1 / (1 + math.exp(-2 * (2 * 0.75 - 1))), abs=0.02)


@pytest.mark.parametrize("name", ["independent_q", "wolf_phc", "fictitious_play", "highest_cumulative_reward"])
def test_a_small_group_agrees_by_learning_alone(name):
    result = gcl_env.run(name, network=nx.complete_graph(9), n_actions=2, runs=50, private_labels=True, **STILL)
    assert result.consensus[:, -1].mean() > 0.9


@pytest.mark.parametrize("learner", ["best_response", "fictitious_play"])
def test_a_best_reply_counts_each_neighbor_by_its_weight(learner):
    """The hub earns 5 - 2 by siding with the heavy link, and more still by differing from the hostile one."""
    star = nx.Graph([(0, leaf, {"weight": weight}) for leaf, weight in enumerate([5, 1, 1, -4], 1)])
    world = {"network": star, "weighted": True, "n_actions": 2, "reproduction": False, "imitation": "off"}
    env, player = coordination_v0.array_env(**world), gcl_env.make_learner(learner)
    player.reset(env.reset([0]).spec, [0])
    player.learn(view := env.step(np.array([1, 0, 1, 1, 1])))
    assert player.act(view)[0] == 0
