"""The PettingZoo and Gymnasium envs, and that every way to play gives the same run."""

import copy
import pickle
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as pettingzoo_test
from PIL import Image

import gcl_env
from gcl_env import minefield_v0
from gcl_env.core.errors import InputError
from gcl_env.experiments.train import train

LEARNERS = [
    "random",
    "steer_and_avoid",
    "tabular_q",
    "falcon(attention=adaptive, period=10, imitation=bidirectional)",
    "falcon(attention=fixed, imitation=like_attracts_like)",
    "falcon(imitation=elitist)",
]


class Cautious:
    """A learner for one agent, which notes what it is told."""

    def __init__(self, rng):
        self.rng, self.endings, self.chosen = rng, 0, None

    def act(self, me):
        self.chosen = self.rng.choice([a for a in me.legal_actions if me.observation[a] < 1] or me.legal_actions)
        return self.chosen

    def learn(self, me):
        assert me.played == self.chosen
        self.endings += me.terminated or me.truncated


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_agents", [1, 4])
def test_pettingzoo_checks(n_agents):
    pettingzoo_test.parallel_api_test(minefield_v0.parallel_env(n_agents=n_agents), 200)
    pettingzoo_test.api_test(minefield_v0.env(n_agents=n_agents), 200)
    pettingzoo_test.parallel_seed_test(lambda: minefield_v0.parallel_env(n_agents=n_agents))
    pettingzoo_test.seed_test(lambda: minefield_v0.env(n_agents=n_agents))
    pettingzoo_test.state_test(minefield_v0.env(n_agents=n_agents), minefield_v0.parallel_env(n_agents=n_agents))


@pytest.mark.filterwarnings("error")
def test_gymnasium_checks():
    check_env(gymnasium.make("gcl_env/Minefield-v0").unwrapped)
    with pytest.raises(InputError, match="has 1 agent, not 2"):
        gymnasium.make("gcl_env/Minefield-v0", n_agents=2)


def test_gymnasium_reports_success_and_the_mask():
    env = gymnasium.make("gcl_env/Minefield-v0", mines=0)
    _, info = env.reset(options={"layout": {"agents": [(0, 0, 2)], "target": (1, 0), "mines": []}})
    assert info["action_mask"].tolist() == env.unwrapped.action_masks().tolist() == [0, 0, 1, 1, 1]
    assert not info["is_success"] and env.step(2)[4]["is_success"]


@pytest.mark.parametrize("learner", [*LEARNERS, Cautious])
def test_a_run_is_the_same_alone_in_a_batch_and_through_dicts(learner):
    options = {"n_agents": 3, "size": 7, "mines": 3, "trials": 30, "reward": "delayed"}
    batch = gcl_env.run(learner, env="minefield", runs=3, workers=1, **options)
    alone = gcl_env.run(learner, env="minefield", seeds=batch.seeds[2:], **options)
    for name, values in batch.records.items():
        assert np.array_equal(values[2:], alone.records[name]), name
    for env in minefield_v0.parallel_env(**options), minefield_v0.env(**options):
        assert train(learner, env, 30, batch.seeds[2]).returns == pytest.approx(batch.success[2])


def test_a_learner_drives_the_envs_own_view_as_in_run():
    result = gcl_env.run("falcon", env="minefield", seeds=[5], trials=40, n_agents=2)
    env, learner = minefield_v0.parallel_env(n_agents=2), gcl_env.make_learner("falcon")
    learner.reset(env.core.spec, [5])
    for trial in range(40):
        env.reset(seed=None if trial else 5)
        while env.agents:
            env.step(dict(zip(env.possible_agents, learner.act(env.view()), strict=True)))
            learner.learn(env.view())
    assert learner.records()["memotypes"] == result.memotypes


def test_a_learner_for_one_agent_sees_each_of_its_endings():
    trained = train(Cautious, minefield_v0.parallel_env(n_agents=3), 12).learner
    assert [agent.endings for agent in trained.agents] == [12] * 3


def test_a_frozen_policy_plays():
    def steer(observations):
        return np.array([2, 3, 4, 4, 4, 0, 0, 1])[observations[:, 5:].argmax(axis=1)]

    assert gcl_env.run(steer, env="minefield", runs=2, trials=20, mines=0).success.all()


def test_a_trial_does_not_depend_on_how_earlier_ones_were_played():
    played, skipped = minefield_v0.parallel_env(), minefield_v0.parallel_env()
    played.reset(3), skipped.reset(3)
    first = played.state()
    while played.agents:
        played.step({"agent_0": 2})
    played.reset(), skipped.reset()
    assert np.array_equal(played.state(), skipped.state()) and not np.array_equal(played.state(), first)


def test_copies_have_the_same_future_and_observations_are_the_callers():
    env = minefield_v0.parallel_env(n_agents=2)
    observations, _ = env.reset(1)
    view, seen = env.view(), observations["agent_0"].copy()
    observations["agent_0"][:] = 9
    for twin in copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env:
        assert np.array_equal(twin.view().observations[0], seen)
    twin = pickle.loads(pickle.dumps(env))
    actions = dict.fromkeys(env.agents, 2)
    assert twin.step(actions)[1] == env.step(actions)[1]
    assert np.array_equal(twin.state(), env.state()) and np.array_equal(view.observations[0], seen)


def test_steps_outside_a_run_are_refused():
    fields = minefield_v0.array_env(trials=1, max_cycles=1)
    with pytest.raises(InputError, match="has not begun"):
        fields.step([0])
    fields.reset([0])
    assert fields.step([2]).done
    with pytest.raises(InputError, match="has ended"):
        fields.step([2])


def test_rendering():
    layout = {"layout": {"agents": [(0, 2, 1)], "target": (2, 0), "mines": [(1, 2)]}}
    text, picture = (minefield_v0.parallel_env(size=3, mines=1, render_mode=mode) for mode in ("ansi", "rgb_array"))
    text.reset(0, layout), picture.reset(0, layout)
    assert text.render() == "trial 1, step 0\n. . T\n. . .\n↗ * ."
    assert picture.render()[343, 210].tolist() == [0x22] * 3  # The mine.


def test_watch_keeps_two_learners_in_step(tmp_path):
    out = gcl_env.watch(["falcon", "random"], tmp_path / "a.gif", env="minefield", trials=3, max_cycles=4, n_agents=2)
    with Image.open(out) as gif:
        assert gif.width == 3 * 420 and 3 < gif.n_frames <= 15


def test_compare_saves_and_loads_learners_with_different_records(tmp_path):
    options = {"env": "minefield", "runs": 6, "trials": 25, "n_agents": 2, "solo_trials": 5}
    comparison = gcl_env.compare(["steer_and_avoid", "falcon"], out=tmp_path, **options)
    assert comparison.learners == ["steer_and_avoid", "falcon", "random"] and "steer_and_avoid" in repr(comparison)
    direct, loaded = gcl_env.run("falcon", **options), gcl_env.load(tmp_path)["falcon"]
    assert np.array_equal(direct.success, loaded.success) and np.array_equal(direct.memotypes, loaded.memotypes)
    assert direct.success.shape == (6, 25) and np.allclose(direct.shares.sum(axis=2), 1)
    assert direct.times[[0, -1]].tolist() == [1, 25]
    assert direct.curves()["success_rate"][:, -1] == pytest.approx(direct.success[:, -2:].mean(axis=1))


def test_sb3_learns():
    pytest.importorskip("stable_baselines3")
    example = runpy.run_path(str(Path(__file__).parents[3] / "scripts/examples/minefield_sb3.py"))
    policy = example["trained_policy"](steps=10_000)
    assert gcl_env.run(policy, env="minefield", runs=2, trials=50, workers=1).success.mean() > 0.4
