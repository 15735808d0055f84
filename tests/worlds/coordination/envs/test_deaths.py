"""Deaths, extinction and chosen links, as each interface shows them."""

import networkx as nx
import numpy as np
import pytest
from drivers import MORTAL, SMALL
from numpy.testing import assert_array_equal

from gcl_env import coordination_v0
from gcl_env.core.errors import InputError

PATH = {"network": nx.path_graph(3), "game": [[4, 1], [2, 0]], "reproduction": False, "death_rate": 1}
ACTIONS = {"agent_0": 0, "agent_1": 0, "agent_2": 1}


@pytest.mark.parametrize(
    ("reward", "expected"), [("sum", [4, 5, 2]), ("mean", [4, 2.5, 2]), ("consensus", [2 / 3] * 3)]
)
def test_the_dead_get_their_last_reward_and_heirs_get_new_names(reward, expected):
    env = coordination_v0.parallel_env(successor="stranger", reward=reward, **PATH)
    env.reset(seed=0)
    observations, rewards, terminations, truncations, _ = env.step(ACTIONS)
    assert rewards == {f"agent_{number}": paid for number, paid in enumerate([*expected, 0, 0, 0])}
    assert list(terminations.values()) == [True] * 3 + [False] * 3 and not any(truncations.values())
    assert [row.any() for row in observations.values()] == [False] * 3 + [True] * 3
    assert env.agents == ["agent_3", "agent_4", "agent_5"]


@pytest.mark.parametrize("roster", ["growing", "fixed"])
@pytest.mark.parametrize("render_mode", ["ansi", "rgb_array"])
def test_an_extinct_society_ends_its_episode(roster, render_mode):
    env = coordination_v0.parallel_env(roster=roster, render_mode=render_mode, **PATH)
    env.reset(seed=0)
    _, rewards, terminations, truncations, infos = env.step(ACTIONS)
    assert list(rewards.values()) == [4, 5, 2] and all(terminations.values()) and not any(truncations.values())
    assert env.agents == [] and env.state() in env.state_space and len(env.render())
    assert infos["agent_0"] == {"mean_consensus": 2 / 3, "payoff": 11 / 4, "population": 0}
    with pytest.raises(InputError, match="has ended"):
        env.step({})
    assert len(env.reset()[0]) == 3


def test_each_name_lives_once_and_ends_once():
    env = coordination_v0.parallel_env(**MORTAL | {"max_cycles": 60})
    seen, ended = set(env.reset(seed=0)[0]), []
    while env.agents:
        observations, _, terminations, truncations, _ = env.step(dict.fromkeys(env.agents, 0))
        assert not observations.keys() & ended
        seen |= observations.keys()
        ended += [agent for agent in observations if terminations[agent] or truncations[agent]]
    assert sorted(ended) == sorted(seen) and seen < set(env.possible_agents) and len(seen) > 100


def test_the_mean_reward_in_pairs_is_that_of_the_one_game():
    env = coordination_v0.parallel_env(
        network=nx.complete_graph(5), encounters="pairs", reward="mean", reproduction=False
    )
    env.reset(seed=0)
    assert sorted(env.step(dict.fromkeys(env.agents, 0))[1].values()) == [0, 1, 1, 1, 1]
    assert env.state()[2] == 1


def test_your_single_agent_may_die():
    env = coordination_v0.single_agent_env(
        others=lambda rows: np.zeros(len(rows)), agent=1, successor="stranger", **PATH
    )
    env.reset(seed=0)
    observation, reward, terminated, truncated, _ = env.step(1)
    assert (observation.any(), reward, terminated, truncated) == (False, 4, True, False)
    with pytest.raises(InputError, match="has ended"):
        env.step(0)


def test_your_single_agent_stays_the_same_when_its_elders_die():
    env, moved_up = coordination_v0.single_agent_env(agent=7, **MORTAL), 0
    for seed in range(5):
        env.reset(seed=seed)
        while True:
            observation, reward, terminated, truncated, _ = env.step(2)
            if terminated or truncated:
                break
            view = env.society.view()
            row = view.number.tolist().index(7)
            assert (view.played[row], view.reward[row]) == (2, reward)
            assert_array_equal(observation, view.observations[row])
            moved_up += row < 7
    assert moved_up


@pytest.mark.parametrize("form", ["parallel_env", "env", "vector_env", "single_agent_env"])
def test_the_second_part_of_an_action_moves_a_link(form):
    options = {"network": nx.path_graph(3), "rewiring": "chosen", "reproduction": False}
    env, actions = getattr(coordination_v0, form)(**options), np.array([[0, 1], [0, 0], [0, 0]])
    env.reset(seed=0)
    by_form = {"parallel_env": [dict(zip(ACTIONS, actions, strict=True))], "env": actions, "vector_env": [actions]}
    for given in by_form.get(form, actions[:1]):
        env.step(given)
    assert set(getattr(env, "society", env.unwrapped).graph().edges) == {(0, 2), (1, 2)}


def test_a_bad_second_part_is_refused_on_its_turn():
    env = coordination_v0.env(rewiring="chosen", **SMALL)
    env.reset(seed=0)
    for bad, message in ([0, -1], "agent_0's links"), ([0, 0, 0], "agent_0 must give"), ([3, 0], "from 0 to 2"):
        with pytest.raises(InputError, match=message):
            env.step(bad)
    assert env.agent_selection == "agent_0"


def test_in_the_next_step_mode_a_slot_rests_between_two_lives():
    env = coordination_v0.vector_env(successor="stranger", **PATH)
    env.reset(seed=0)
    for first, heirs in (slice(3), slice(3, 6)), (slice(3, 6), slice(3)):
        _, rewards, terminations, _, info = env.step(np.zeros(6, int))
        assert rewards[first].tolist() == [4, 8, 4] and terminations[first].all() and not info["active"][first].any()
        assert info["active"][heirs].all() and not (terminations[heirs].any() or rewards[heirs].any())


def test_in_the_same_step_mode_an_heir_takes_the_slot_at_once():
    env = coordination_v0.vector_env("SameStep", successor="stranger", **PATH)
    env.reset(seed=0)
    observations, rewards, terminations, _, info = env.step([0, 0, 1])
    assert rewards.tolist() == [4, 5, 2] and terminations.all() and info["active"].all() and info["_final_obs"].all()
    assert not info["final_obs"].any()
    assert_array_equal(observations, env.society.view().observations)
