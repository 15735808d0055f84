"""Many societies behind the vector interfaces. Each must be exactly the run with its seed."""

import networkx as nx
import numpy as np
import pytest
from drivers import MORTAL, SMALL, policy
from gymnasium.wrappers import vector as wrappers
from numpy.testing import assert_allclose, assert_array_equal

import gcl_env
from gcl_env import coordination_v0, minefield_v0
from gcl_env.core.errors import InputError

MIXED = "mixed(learners=[{}, collective_q, zealot(action=1)], shares=[0.5, 0.375, 0.125])"
WORLDS = {
    "births": SMALL,
    "heirs": MORTAL,
    "extinctions": SMALL | {"death_rate": 0.4},
    "pairs": MORTAL | {"encounters": "pairs", "game": (np.eye(3), np.eye(3)[::-1]), "rewiring": "leave_worst"},
    "events": MORTAL | {"events": {3: {"death_rate": 0.5, "zealots": {"share": 0.3, "action": 1}}}},
}


class Alone:
    """A learner for a population that must have an instance for each run."""

    handles_turnover = True

    def reset(self, spec, seeds):
        [self.seed] = seeds

    def act(self, view):
        return (view.behavior + self.seed % 3) % 3

    def learn(self, view):
        pass


def one_episode(env, seed):
    """Each step's observations, rewards and active slots, and then the last info."""
    (observations, info), steps = env.reset(seed=seed), []
    while "final_consensus" not in info.get("final_info", info):
        acting = info["active"]
        after, rewards, *_, info = env.step(policy(observations))
        steps.append((observations, rewards, acting))
        observations = after
    return steps, info.get("final_info", info)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("world", WORLDS)
def test_each_society_has_the_measures_of_the_run_with_its_seed(world, mode):
    result = gcl_env.run(policy, runs=6, workers=1, **WORLDS[world])
    env = coordination_v0.vector_env(mode, societies=6, reward="consensus", **WORLDS[world])
    steps, info = one_episode(env, result.seeds)
    for name in "final_consensus", "mean_consensus", "payoff", "population":
        assert_allclose(info[name][:: env.num_envs // 6], result.measures()[name], atol=1e-12)
    for generation, (_, rewards, acting) in enumerate(steps):
        assert_array_equal(acting.reshape(6, -1).sum(axis=1), result.population[:, generation])
        consensus = np.nan_to_num(result.consensus[:, generation, None], nan=1)  # A lone survivor is paid in full.
        assert_allclose(rewards.reshape(6, -1), acting.reshape(6, -1) * consensus)


def test_seeds_are_those_that_one_env_would_play_in_turn():
    one, many = coordination_v0.parallel_env(**SMALL), coordination_v0.vector_env(societies=3, **SMALL)
    expected, found = [], []
    for seed in 7, None:
        many.reset(seed=seed)
        found += many.seeds
        for society in range(3):
            one.reset(seed=None if society else seed)
            expected.append(one.episode_seed)
    assert found == expected and found[0] == 7 and len(set(found)) == 6
    with pytest.raises(InputError, match="one for each society, which is 3, not 2"):
        many.reset(seed=[1, 2])


@pytest.mark.parametrize("render_mode", [None, "ansi"])
def test_each_society_plays_the_world_that_it_drew_as_it_would_alone(render_mode):
    worlds = [
        {"max_cycles": 5, "reward": "mean"},
        MORTAL | {"network": "star(n=5)", "max_agents": 7, "others": gcl_env.Mixed(learners=["random", Alone])},
    ]
    env = coordination_v0.vector_env(societies=6, worlds=worlds, render_mode=render_mode, **SMALL)
    steps, _ = one_episode(env, 0)
    assert set(env.society.drawn_worlds) == {0, 1} and env.state() in env.state_space
    for society, (seed, place) in enumerate(zip(env.seeds, env.society.drawn_worlds, strict=True)):
        alone = coordination_v0.vector_env(**SMALL | worlds[place])
        expected, slots = one_episode(alone, seed)[0], society * env.society.n_slots + np.arange(alone.num_envs)
        for found, columns in zip(steps, expected, strict=False):
            for column, reference in zip(found, columns, strict=True):
                assert_array_equal(column[slots], reference)
        assert not any(column[slots].any() for step in steps[len(expected) + 1 :] for column in step)
        assert_array_equal(env.state()[society], alone.state()[0])
        assert nx.utils.graphs_equal(env.society.graph(society), alone.society.graph())


def test_a_bad_action_in_one_world_moves_no_other():
    env = coordination_v0.vector_env(societies=4, worlds=[{}, {"tremble": 0.1}], **SMALL)
    env.reset(seed=0)
    assert len(set(env.society.drawn_worlds)) == 2
    for society in range(4):
        with pytest.raises(InputError, match="among the societies"):
            env.step(np.where(np.arange(80) == 20 * society, 3, 0))
    assert env.state()[:, 0].tolist() == [1] * 4


@pytest.mark.parametrize("world", ["births", "heirs"])
def test_playing_one_group_gives_the_run_of_that_mixed_society(world):
    members = {"learners": ["collective_q", policy, "zealot(action=1)"], "shares": [0.375, 0.5, 0.125]}
    result = gcl_env.run(gcl_env.Mixed(**members), runs=4, workers=1, **WORLDS[world])
    others = gcl_env.Mixed(**members | {"learners": ["collective_q", "follower", "zealot(action=1)"]})
    steps, info = one_episode(
        coordination_v0.vector_env(societies=4, others=others, group=1, **WORLDS[world]), result.seeds
    )
    assert_allclose(info["payoff"].reshape(4, -1)[:, 0], result.payoff.mean(axis=1))
    assert steps[0][2].sum() == 4 * 4


def test_your_own_reward_sees_each_society_as_it_played():
    env = coordination_v0.vector_env(societies=2, reward=lambda society: society.number + society.played / 10, **MORTAL)
    env.reset(seed=0)
    for _ in range(5):
        numbers = env.society.numbers()
        view = env.society.view()
        rewards = env.step(np.zeros(env.num_envs, int))[1]
        assert_array_equal(rewards.astype(int), np.maximum(numbers, 0))
    assert view.number.max() >= view.n_agents / 2


@pytest.mark.parametrize("paid", [np.nan, [1, 2], "1", None], ids=repr)
def test_a_bad_reward_is_refused_and_ends_the_episode(paid):
    env = coordination_v0.vector_env(reward=lambda society: paid, **SMALL)
    env.reset(seed=0)
    for message in "the reward function must return", r"call reset\(\)":
        with pytest.raises(InputError, match=message):
            env.step(np.zeros(20, int))


def named_edges(graph):
    names = {node: int(name.removeprefix("agent_")) for node, name in graph.nodes(data="agent")}
    return sorted((names[one], names[other]) for one, other in graph.to_directed().edges)


def test_edge_index_links_the_slots_and_the_listed_agents_as_the_graph_does():
    options = MORTAL | {"edge_index": True, "rewiring": "leave_worst(rate=0.5)"}
    env = coordination_v0.vector_env(societies=3, **options)
    rosters = [coordination_v0.parallel_env(roster=roster, **options) for roster in ("growing", "fixed")]
    for each in env, *rosters:
        each.reset(seed=0)
    for _ in range(6):
        env.step(np.zeros(env.num_envs, int))
        edges, numbers = env.edge_index(), env.society.numbers()
        for society in range(3):
            own = edges[:, edges[0] // env.society.n_slots == society]
            assert sorted(map(tuple, numbers[own].T)) == named_edges(env.society.graph(society))
        for each in rosters:
            each.step(dict.fromkeys(each.agents, 0))
            numbers = np.array([int(agent.removeprefix("agent_")) for agent in each.agents])
            assert sorted(map(tuple, numbers[each.edge_index()].T)) == named_edges(each.graph())


def test_a_group_sees_only_the_edges_between_its_members_and_only_if_the_world_allows_it():
    options = {"network": nx.path_graph(4), "others": "mixed(learners=[follower, random], nodes=[[0, 2, 3], [1]])"}
    allowed, local = (coordination_v0.parallel_env(edge_index=flag, **options) for flag in (True, False))
    allowed.reset(seed=0), local.reset(seed=0)
    assert allowed.agents == ["agent_0", "agent_2", "agent_3"] and allowed.edge_index().tolist() == [[2, 1], [1, 2]]
    with pytest.raises(InputError, match="edge_index=True"):
        local.view().edge_index  # noqa: B018


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"societies": 0}, "societies must be an integer"),
        ({"societies": 100_000}, "ask for fewer societies"),
        ({"worlds": {"n_actions": 3}}, "a list with a dict"),
        ({"worlds": [{}, {"n_actions": 3}]}, r"worlds\[1\] has Discrete\(3\)"),
        ({"worlds": [{"render_mode": "ansi"}]}, "render_mode holds for all"),
        ({"group": 1}, "group needs a society of groups"),
        ({"others": "random"}, r"mixed\(learners=\[follower, random\]\)"),
        ({"others": MIXED.format("random"), "group": 2}, "group 2 are zealots"),
        ({"others": MIXED.format("random"), "group": 3}, "not among the 3 groups"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        coordination_v0.vector_env(**options).reset(seed=0)


def test_a_frame_is_given_for_each_slot_but_never_tiled():
    env = coordination_v0.vector_env(societies=2, render_mode="rgb_array", **SMALL)
    one = coordination_v0.parallel_env(render_mode="rgb_array", **SMALL)
    env.reset(seed=0), one.reset(seed=0)
    assert len(env.render()) == 40
    assert_array_equal(env.render()[0], one.render())
    with pytest.raises(InputError, match="record_first_only=True"):
        np.array(env.render())


FIELD = {"size": 6, "mines": 3, "n_agents": 2, "max_cycles": 7}


def moves_alone(seed, n_trials, **options):
    """For each agent, every move of its run: what it saw before and after, its reward and its flags."""
    env, moves = minefield_v0.parallel_env(**options), {}
    for trial in range(n_trials):
        seen = env.reset(seed=None if trial else seed)[0]
        while acting := env.agents:
            after, *outcome, _ = env.step({agent: policy(seen[agent][None])[0] for agent in acting})
            for agent in acting:
                move = seen[agent].tolist(), after[agent].tolist(), *(column[agent] for column in outcome)
                moves.setdefault(int(agent[6:]), []).append(move)
            seen = after
    return moves


@pytest.mark.parametrize("mode", ["NextStep", "SameStep", "Disabled"])
def test_each_field_plays_the_trials_of_the_run_with_its_seed(mode):
    worlds = [{}, {"n_agents": 3, "mines": 5}]
    env = minefield_v0.vector_env(mode, societies=4, worlds=worlds, trials=2, **FIELD)
    (seen, info), moves, n_ended = env.reset(seed=0), {}, 0
    for _ in range(30):
        acting = np.flatnonzero(info["active"])
        after, *outcome, info = env.step(policy(seen))
        for slot in acting:
            last = info["final_obs"] if "final_obs" in info and info["_final_obs"][slot] else after
            move = seen[slot].tolist(), last[slot].tolist(), *(column[slot] for column in outcome)
            moves.setdefault(slot, []).append(move)
        n_ended += "success" in info.get("final_info", info)
        if mode == "Disabled" and "success" in info:
            after, info = env.reset(options={"reset_mask": info["_success"]})
        seen = after
        assert env.state() in env.state_space and info["action_mask"].any(axis=1).all()
    assert n_ended > 5 and set(env.society.drawn_worlds) == {0, 1}
    for field, (seed, place) in enumerate(zip(env.seeds, env.society.drawn_worlds, strict=True)):
        for number, expected in moves_alone(seed, 30, **FIELD | worlds[place]).items():
            found = moves[3 * field + number]
            assert len(found) > 3 and found == expected[: len(found)]


def test_the_fields_report_the_success_of_their_runs():
    result = gcl_env.run(policy, env="minefield", runs=20, trials=1, workers=1, **FIELD)
    env, success = minefield_v0.vector_env(societies=20, **FIELD), {}
    seen = env.reset(seed=result.seeds)[0]
    while len(success) < 20:
        seen, *_, info = env.step(policy(seen))
        for field in np.flatnonzero(info.get("_success", [])[::2]):
            success.setdefault(field, info["success"][2 * field])
    assert [success[field] for field in range(20)] == result.success[:, 0].tolist() and result.success.any()


@pytest.mark.parametrize("world", [coordination_v0, minefield_v0])
def test_gymnasium_records_a_video(world, tmp_path):
    pytest.importorskip("moviepy")
    env = world.vector_env(societies=2, max_cycles=3, render_mode="rgb_array")
    env = wrappers.RecordVideo(env, str(tmp_path / "videos"), record_first_only=True, disable_logger=True)
    env.reset(seed=0), env.step(env.action_space.sample())
    assert [frame.shape for frame in env.recorded_frames] == [(420, 420, 3)] * 2
    env.close()
    assert [path.suffix for path in (tmp_path / "videos").iterdir()] == [".mp4"]
