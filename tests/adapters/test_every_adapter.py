"""Faults that users of other environments have met, tested through every adapter."""

import copy
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from drivers import DRIVERS, MORTAL, SMALL, Growing, SingleAgent, episode, is_installed, play, policy
from numpy.testing import assert_array_equal, assert_equal

import gcl_env
from gcl_env import coordination_v0

FOUNDERS, CYCLES, SEED = 8, SMALL["max_cycles"], 3
WORLDS = {"immortal": SMALL, "mortal": MORTAL}
COPIERS = {"pickle": lambda env: pickle.loads(pickle.dumps(env)), "deepcopy": copy.deepcopy}


@pytest.fixture(params=DRIVERS, ids=lambda kind: kind.__name__)
def kind(request):
    if not is_installed(request.param):
        pytest.skip(f"needs {' and '.join(request.param.needs)}")
    return request.param


@pytest.fixture(params=WORLDS)
def world(request, kind):
    if kind is SingleAgent and request.param != "immortal":
        pytest.skip("its episode ends with its agent, which has a test of its own")
    return WORLDS[request.param]


def assert_same_steps(kind, steps, expected):
    shown = slice(1) if kind is SingleAgent else slice(None)
    assert len(steps) == len(expected)
    for step, reference in zip(steps, expected, strict=True):
        assert_equal(tuple(step), (*(column[shown] for column in reference[:4]), reference[4]))


def after_a_birth(driver):
    """Plays until the society has grown, and returns the observations then."""
    observations = driver.reset(SEED)
    while driver.society.view().n_agents == FOUNDERS:
        observations = driver.step(policy(observations)).observations
    assert driver.society.view().generation < CYCLES - 1
    return observations


def test_a_newborn_appears_without_reward_or_end_flag_and_acts_next(kind, world):
    if kind is SingleAgent:
        pytest.skip("shows one founder only")
    driver = kind(**world)
    observations = driver.reset(SEED)
    while driver.numbers[-1] < FOUNDERS:
        observations, rewards, terminated, truncated, _ = driver.step(policy(observations))
    assert len(observations) == driver.society.view().n_agents
    assert not (rewards[driver.numbers >= FOUNDERS].any() or terminated.any() or truncated.any())
    actions = np.arange(len(observations)) % 3
    acting, dead = driver.numbers, driver.step(actions).last_rewards
    survivors = np.flatnonzero(~np.isin(acting, list(dead)))
    assert_array_equal(driver.society.view().played[: len(survivors)], actions[survivors])


def test_twice_max_cycles_steps_end_two_episodes_as_truncations(kind, world):
    driver, reference = kind(**world), Growing(**world)
    steps = episode(driver, SEED)
    steps += play(driver, driver.next_episode(), CYCLES)
    assert [number for number, step in enumerate(steps, 1) if step.truncated.any()] == [CYCLES, 2 * CYCLES]
    assert steps[CYCLES - 1].truncated.all() and steps[-1].truncated.all()
    assert not any(step.terminated.any() for step in steps)
    assert any(step.last_rewards for step in steps) == (world is MORTAL)
    assert not np.array_equal(steps[CYCLES - 1].observations, steps[-1].observations)
    assert_same_steps(kind, steps, episode(reference, SEED) + episode(reference, None))


@pytest.mark.parametrize("options", [{}, {"observation": "neighbors(max_degree=19)"}, {"max_agents": 9}], ids=str)
def test_living_agents_see_and_earn_what_the_array_api_gives(kind, world, options):
    societies = coordination_v0.array_env(**world | options)
    view, expected = societies.reset([SEED]), []
    while not view.done:
        view = societies.step(policy(view.observations))
        flags = np.zeros(view.n_agents, bool)
        acted = zip(societies.played.number.tolist(), societies.played.reward, strict=True)
        dead = {number: reward for number, reward in acted if number not in view.number}
        expected.append((view.observations, view.reward, flags, flags | view.done, dead))
    assert view.number[-1] >= FOUNDERS
    assert_same_steps(kind, episode(kind(**world | options), SEED), expected)


def test_a_seed_of_a_result_replays_that_run():
    result = gcl_env.run(policy, runs=3, workers=1, **SMALL)
    driver = Growing(**SMALL)
    observations, shares = driver.reset(result.seeds[2]), []
    for _ in range(CYCLES):
        observations = driver.step(policy(observations)).observations
        played = driver.society.state()[-3:]
        shares.append(played / played.sum())
    np.testing.assert_allclose(shares, result.shares[2], atol=1e-6)


def test_unpickled_copies_of_a_new_env_play_different_episodes(kind):
    saved = pickle.dumps(kind(**SMALL))
    one, other = pickle.loads(saved), pickle.loads(saved)
    one.reset(None), other.reset(None)
    assert one.society.episode_seed != other.society.episode_seed
    assert not np.array_equal(one.society.view().observations, other.society.view().observations)


@pytest.fixture(scope="module")
def episodes_of_another_process(tmp_path_factory):
    file = tmp_path_factory.mktemp("replay") / "episodes.pickle"
    script = (
        "import pathlib, pickle, sys; from drivers import *\n"
        "cases = [(k, w) for k in filter(is_installed, DRIVERS) for w in [SMALL, MORTAL][: 2 - (k is SingleAgent)]]\n"
        f"found = {{(k.__name__, w is MORTAL): episode(k(**w), {SEED}) for k, w in cases}}\n"
        "pathlib.Path(sys.argv[1]).write_bytes(pickle.dumps(found))"
    )
    subprocess.run([sys.executable, "-c", script, file], cwd=Path(__file__).parents[1] / "support", check=True)
    return pickle.loads(file.read_bytes())


def test_an_episode_replays_in_another_process(kind, world, episodes_of_another_process):
    assert_same_steps(kind, episode(kind(**world), SEED), episodes_of_another_process[kind.__name__, world is MORTAL])


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_has_the_same_future_and_leaves_the_original_alone(kind, world, copier):
    driver = kind(**world)
    observations = after_a_birth(driver)
    state, left = driver.society.state(), CYCLES + 1 - driver.society.view().generation

    def future(driver):
        return play(driver, observations, left) + play(driver, driver.next_episode(), 2)

    future_of_copy = future(COPIERS[copier](driver))
    assert_array_equal(driver.society.state(), state)
    assert_same_steps(kind, future(driver), future_of_copy)


def test_returned_arrays_never_change_later(kind, world):
    driver = kind(render_mode="rgb_array", **world)
    observations = driver.reset(SEED)
    kept = [*driver.handed_out, driver.society.state(), driver.render()]
    copies = copy.deepcopy(kept)
    for _ in range(CYCLES):
        observations = driver.step(policy(observations)).observations
        newest = [*driver.handed_out, driver.society.state()]
        kept, copies = kept + newest, copies + copy.deepcopy(newest)
    driver.next_episode(), driver.render()
    assert_equal(kept, copies)


def test_overwriting_returned_arrays_does_not_change_the_run(kind, world):
    driver, reference = kind(render_mode="rgb_array", **world), kind(render_mode="rgb_array", **world)
    observations, steps = driver.reset(SEED), []
    driver.render().fill(1)
    for _ in range(CYCLES):
        for array in [*driver.handed_out, driver.society.state()]:
            array.fill(1)
        steps += play(driver, observations, 1)
        observations = steps[-1].observations
    assert_same_steps(kind, steps, episode(reference, SEED))
    assert_array_equal(driver.render(), reference.render())


def test_state_lies_in_its_space_at_reset_after_a_birth_and_at_the_cap(kind, world):
    driver = kind(**world | {"max_agents": 12, "max_cycles": 30, "game": [[5, -7, 0], [0, 5, -7], [-7, 0, 5]]})
    observations, populations = driver.reset(SEED), set()
    for _ in range(29):
        assert driver.society.state() in driver.society.state_space
        assert all(row in driver.society.view().spec.observation_space for row in observations)
        populations.add(driver.society.view().n_agents)
        observations = driver.step(policy(observations)).observations
    assert {FOUNDERS, 12} <= populations


def test_rendering_needs_no_display(kind, world, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    driver = kind(render_mode="rgb_array", **world)
    driver.reset(SEED)
    before = driver.render()
    after_a_birth(driver)
    after = driver.render()
    assert before.shape == after.shape == (420, 420, 3) and after.dtype == np.uint8
    assert not np.array_equal(before, after)


def test_rendering_without_a_mode_warns(kind):
    driver = kind(**SMALL)
    driver.reset(SEED)
    with pytest.warns(UserWarning, match="render_mode"):
        assert driver.render() is None
