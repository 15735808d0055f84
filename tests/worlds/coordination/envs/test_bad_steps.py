"""Bad input to `step` is refused with its cause and its agent, and changes nothing."""

import re

import numpy as np
import pytest
from drivers import SMALL, Aec, Fixed, Growing, Rllib, Sb3, SingleAgent, Vector, episode, play
from numpy.testing import assert_equal

from gcl_env import coordination_v0
from gcl_env.core.errors import InputError

BAD_ACTIONS = [1.5, -1, 3, 2**40, float("nan"), None, "1", [1, 2]]


def build(kind, **options):
    for module in kind.needs:
        pytest.importorskip(module)
    return kind(**SMALL | options)


def assert_unharmed(driver, observations):
    expected = episode(type(driver)(**SMALL), 0)
    assert_equal(play(driver, observations, SMALL["max_cycles"]), expected)


def refused(bad, agent):
    return pytest.raises(InputError, match=re.escape(f"{agent} must be a whole number from 0 to 2, not {bad!r}"))


@pytest.mark.parametrize("bad", BAD_ACTIONS, ids=repr)
@pytest.mark.parametrize("kind", [Growing, Fixed, Rllib])
def test_bad_action_in_a_dict(kind, bad):
    driver = build(kind)
    observations = driver.reset(0)
    with refused(bad, "agent_5"):
        driver.env.step(dict.fromkeys(driver.env.agents, 0) | {"agent_5": bad})
    assert_unharmed(driver, observations)


@pytest.mark.parametrize("kind", [Growing, Fixed, Rllib])
def test_malformed_dicts(kind):
    driver = build(kind)
    observations, good = driver.reset(0), dict.fromkeys(driver.env.agents, 0)
    for actions, message in [
        ({agent: 0 for agent in good if agent != "agent_5"}, "no action was given for agent_5"),
        (good | {"bob": 0}, "'bob' is not one of this env's possible_agents"),
        ([0] * len(good), "takes a dict from agents to actions"),
    ]:
        with pytest.raises(InputError, match=message):
            driver.env.step(actions)
    assert_unharmed(driver, observations)


@pytest.mark.parametrize("bad", BAD_ACTIONS, ids=repr)
@pytest.mark.parametrize("turn", [0, 3, 7])
def test_bad_action_on_a_turn(turn, bad):
    env, reference = coordination_v0.env(**SMALL), coordination_v0.env(**SMALL)
    env.reset(seed=0), reference.reset(seed=0)
    for number in range(8):
        if number == turn:
            with refused(bad, f"agent_{turn}"):
                env.step(bad)
        env.step(number % 3), reference.step(number % 3)
    assert env.unwrapped.view().generation == 2
    assert_equal(env.unwrapped.view().observations, reference.unwrapped.view().observations)


@pytest.mark.parametrize("bad", BAD_ACTIONS, ids=repr)
@pytest.mark.parametrize("kind", [Vector, Sb3])
def test_bad_action_in_a_slot(kind, bad):
    driver = build(kind)
    observations, actions = driver.reset(0), [0] * 20
    actions[driver.slots[5] if kind is Sb3 else 5] = bad
    with refused(bad, "agent_5"):
        driver.env.step(actions)
    assert_unharmed(driver, observations)


@pytest.mark.parametrize("kind", [Vector, Sb3])
def test_wrong_number_of_slots(kind):
    driver = build(kind)
    observations = driver.reset(0)
    for actions, message in [(np.zeros(8), "expected 20 actions, one for each slot, but got 8"), (1, "an array")]:
        with pytest.raises(InputError, match=message):
            driver.env.step(actions)
    assert_unharmed(driver, observations)


@pytest.mark.parametrize("bad", BAD_ACTIONS, ids=repr)
def test_bad_action_of_the_single_agent(bad):
    driver = build(SingleAgent)
    observations = driver.reset(0)
    with refused(bad, "agent_0"):
        driver.env.step(bad)
    assert_unharmed(driver, observations)


@pytest.mark.parametrize("good", [1, 1.0, np.int8(1), np.uint64(1), np.float32(1), np.array(1)], ids=repr)
def test_any_whole_number_is_accepted(good):
    env = coordination_v0.parallel_env(**SMALL)
    env.reset(seed=0)
    env.step(dict.fromkeys(env.agents, good))
    assert env.view().played[:8].tolist() == [1] * 8


@pytest.mark.parametrize(
    ("kind", "actions"), [(Growing, {}), (Rllib, {}), (Aec, 0), (SingleAgent, 0), (Vector, [0] * 20), (Sb3, [0] * 20)]
)
def test_step_before_reset(kind, actions):
    with pytest.raises(InputError, match=r"has not begun: call reset\(\)"):
        build(kind).env.step(actions)


@pytest.mark.parametrize(
    ("kind", "actions", "options"),
    [(Growing, {}, {}), (Rllib, {}, {}), (SingleAgent, 0, {}), (Vector, [0] * 20, {"autoreset_mode": "Disabled"})],
)
def test_step_after_the_end(kind, actions, options):
    driver = build(kind, **options)
    episode(driver, 0)
    view = driver.society.view()
    with pytest.raises(InputError, match=r"ended.*call reset\(\)"):
        driver.env.step(actions)
    assert driver.society.view() is view


def test_turns_after_the_end():
    driver = build(Aec)
    episode(driver, 0)
    with pytest.raises(InputError, match=r"agent_\d+ is done, so its action must be None"):
        driver.env.step(0)
    for _ in driver.env.agent_iter():
        driver.env.step(None)
    with pytest.raises(InputError, match=r"has ended: call reset\(\)"):
        driver.env.step(None)


@pytest.mark.parametrize("seed", [-1, 1.5, "1"])
@pytest.mark.parametrize("kind", [Growing, Aec, Vector, SingleAgent, Sb3])
def test_bad_seed(kind, seed):
    driver = build(kind)
    observations = driver.reset(0)
    with pytest.raises(InputError, match="a seed must be an integer"):
        driver.reset(seed)
    assert_unharmed(driver, observations)


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (coordination_v0.parallel_env, {"rooster": "fixed"}, "did you mean 'roster'"),
        (coordination_v0.parallel_env, {"reward": "average"}, "Accepted: consensus, mean, sum"),
        (coordination_v0.vector_env, {"roster": "growing"}, "always 'fixed'"),
        (coordination_v0.vector_env, {"autoreset_mode": "same_step"}, "did you mean 'SameStep'"),
        (coordination_v0.single_agent_env, {"others": "folower"}, "did you mean 'follower'"),
    ],
)
def test_bad_options(make, options, message):
    with pytest.raises(InputError, match=message):
        make(**options)
