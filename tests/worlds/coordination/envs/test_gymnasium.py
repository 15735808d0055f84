"""The single-agent env and the vector env, with Gymnasium's own checker and wrappers."""

import pickle

import gymnasium
import matplotlib
import numpy as np
import pytest
from drivers import SMALL, Growing, episode, policy
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import vector as wrappers
from numpy.testing import assert_array_equal, assert_equal

import gcl_env
from gcl_env import coordination_v0
from gcl_env.core.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")
ZEALOTS = "mixed(learners=[follower, zealot(action=1)])"


@pytest.mark.parametrize(
    "options", [{}, SMALL | {"observation": "neighbors", "others": ZEALOTS}], ids=["default", "mixed"]
)
def test_check_env(options):
    matplotlib.use("agg")
    check_env(gymnasium.make("gcl_env/Coordination-v0", **options).unwrapped, skip_render_check=not options)


@pytest.mark.parametrize("others", ["collective_q", "local_majority", "random", ZEALOTS])
def test_playing_as_the_others_would_gives_the_run_of_that_learner(others):
    result = gcl_env.run(others, runs=1, **SMALL)
    env, twin = coordination_v0.single_agent_env(others=others, **SMALL), gcl_env.make_learner(others)
    env.reset(seed=99), env.step(0)  # Nothing of an earlier episode may remain.
    env.reset(seed=result.seeds[0])
    core = env.society.core
    if hasattr(twin, "seat"):
        twin.seat(core)
    twin.reset(core.spec, result.seeds)
    for shares, population in zip(result.shares[0], result.population[0], strict=True):
        env.step(twin.act(core.view)[env.agent])
        twin.learn(core.view)
        assert_array_equal(np.bincount(core.state.played[:population], minlength=3) / population, shares)


def test_the_user_plays_the_chosen_agent_and_no_other():
    env = coordination_v0.single_agent_env(
        others="follower", agent=3, network="small_world(n=8, k=4, p=0)", initial_behavior=[0] * 8, reproduction=False
    )
    env.reset(seed=0)
    observation, reward, *_ = env.step(7)
    assert env.society.view().played.tolist() == [0, 0, 0, 7, 0, 0, 0, 0]
    assert reward == -4
    assert_array_equal(observation, env.society.view().observations[3])


def test_the_user_is_never_a_zealot():
    env, agents = coordination_v0.single_agent_env(others=ZEALOTS, **SMALL), set()
    for seed in range(10):
        env.reset(seed=seed), env.step(seed % 3)
        assert env.society.view().played[env.agent] == seed % 3
        agents.add(env.agent)
    assert len(agents) > 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agent": 8}, "agent_8 is not among the 8 founders"),
        ({"others": "mixed(learners=[zealot])"}, "every founder is a zealot"),
        ({"others": "mixed(learners=[follower, zealot], shares=[0.125, 0.875])", "agent": 2}, "agent_2 is a zealot"),
    ],
)
def test_an_agent_that_cannot_be_played_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        coordination_v0.single_agent_env(**SMALL, **options).reset(seed=0)


def test_a_copy_takes_along_what_the_others_have_learned():
    env = coordination_v0.single_agent_env(**SMALL)
    env.reset(seed=0), env.step(0), env.step(1)
    twin = pickle.loads(pickle.dumps(env))
    assert_equal([twin.step(2) for _ in range(6)], [env.step(2) for _ in range(6)])


def test_make_can_collect_the_frames():
    env = gymnasium.make("gcl_env/Coordination-v0", render_mode="rgb_array_list", **SMALL)
    env.reset(seed=0), env.step(0)
    assert [frame.shape for frame in env.render()] == [(420, 420, 3)] * 2


def test_make_vec_gives_independent_societies():
    envs = gymnasium.make_vec("gcl_env/Coordination-v0", num_envs=2, **SMALL)
    envs.reset(seed=5)
    assert [society.episode_seed for society in envs.get_attr("society")] == [5, 6]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_active_marks_exactly_the_actions_that_are_played(mode):
    env = coordination_v0.vector_env(autoreset_mode=mode, **SMALL)
    env.action_space.seed(0)
    info, n_played = env.reset(seed=3)[1], 0
    for _ in range(20):
        before, active = env.society.view(), info["active"]
        assert_array_equal(active, np.arange(20) < (0 if before.done else before.n_agents))
        observations, rewards, terminations, truncations, info = env.step(env.action_space.sample())
        assert observations in env.observation_space
        assert not (rewards[~active].any() or truncations[~active].any() or terminations.any())
        n_played += active.any()
    assert n_played == {"NextStep": 18, "SameStep": 20}[mode]


def test_episode_statistics_hold_each_agents_return_and_no_empty_slot():
    reference, expected = Growing(**SMALL), []
    for seed in (3, None, None):
        steps = episode(reference, seed)
        n = len(steps[-1].rewards)
        expected += sum(np.pad(step.rewards, (0, n - len(step.rewards))) for step in steps).tolist()

    env = wrappers.RecordEpisodeStatistics(coordination_v0.vector_env(**SMALL))
    observations, _ = env.reset(seed=3)
    for _ in range(3 * 9 - 1):
        observations = env.step(policy(observations))[0]
    assert list(env.return_queue) == expected
    assert 3 * 8 < len(expected) < 3 * 20


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_infos_follow_the_format_that_wrappers_expect(mode):
    env = wrappers.DictInfoToList(coordination_v0.vector_env(autoreset_mode=mode, **SMALL))
    assert [info["active"] for info in env.reset(seed=0)[1]] == [True] * 8 + [False] * 12
    for _ in range(8):
        *_, truncations, infos = env.step(np.zeros(20, int))
    assert_array_equal(["final_obs" in info for info in infos], truncations & (mode == "SameStep"))
