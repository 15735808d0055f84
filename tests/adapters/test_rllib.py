"""The RLlib adapter, with RLlib's checker and episode store. Ray is never started."""

import pytest
from drivers import MORTAL, SMALL, Growing, episode, policy
from numpy.testing import assert_array_equal

from gcl_env import coordination_v0

ray = pytest.importorskip("ray")
episodes = pytest.importorskip("ray.rllib.env.multi_agent_episode")
checks = pytest.importorskip("ray.rllib.utils.pre_checks.env")


@pytest.fixture(autouse=True)
def ray_stays_off():
    yield
    assert not ray.is_initialized()


@pytest.mark.parametrize(
    "options", [{}, SMALL, MORTAL, SMALL | {"max_cycles": 1}], ids=["default", "small", "deaths", "one step"]
)
def test_rllibs_checker_passes_and_every_possible_agent_has_spaces(options):
    env = coordination_v0.rllib_env(options)
    checks.check_multiagent_environments(env)
    last = env.possible_agents[-1]
    assert env.get_action_space(last) is env.society.action_space(last)
    assert env.get_observation_space(last) is env.society.observation_space(last)


def test_rllibs_episode_holds_each_life_from_birth_to_truncation():
    env = coordination_v0.rllib_env(SMALL)
    store = episodes.MultiAgentEpisode(observation_space=env.observation_spaces, action_space=env.action_spaces)
    observations, infos = env.reset(seed=3)
    store.add_env_reset(observations=observations, infos=infos)
    while not store.is_done:
        actions = {agent: policy(observations[agent][None])[0] for agent in store.get_agents_to_act()}
        observations, rewards, terminateds, truncateds, infos = env.step(actions)
        store.add_env_step(observations, actions, rewards, infos, terminateds=terminateds, truncateds=truncateds)

    steps = episode(Growing(**SMALL), 3)
    assert store.is_truncated and not store.is_terminated and len(store) == SMALL["max_cycles"]
    assert len(store.agent_episodes) == len(steps[-1].rewards) > 8
    for number, last_observation in enumerate(steps[-1].observations):
        life = store.agent_episodes[f"agent_{number}"]
        rewards = [step.rewards[number] for step in steps if number < len(step.rewards)]
        assert life.get_rewards() == (rewards if number < 8 else rewards[1:])  # A newborn has not acted.
        assert life.is_truncated and not life.is_terminated
        assert_array_equal(life.get_observations(-1), last_observation)


@pytest.mark.parametrize("options", [MORTAL, SMALL | {"death_rate": 0.7}], ids=["heirs", "extinction"])
def test_rllibs_episode_takes_deaths(options):
    env = coordination_v0.rllib_env(options)
    store = episodes.MultiAgentEpisode(observation_space=env.observation_spaces, action_space=env.action_spaces)
    observations, infos = env.reset(seed=3)
    store.add_env_reset(observations=observations, infos=infos)
    while not store.is_done:
        actions = dict.fromkeys(store.get_agents_to_act(), 0)
        observations, rewards, terminateds, truncateds, infos = env.step(actions)
        store.add_env_step(observations, actions, rewards, infos, terminateds=terminateds, truncateds=truncateds)
    living = {f"agent_{number}" for number in env.society.view().number}
    assert store.is_truncated == bool(living) == (options is MORTAL)
    assert {agent for agent, life in store.agent_episodes.items() if not life.is_terminated} == living
