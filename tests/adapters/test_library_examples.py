"""Each example runs briefly, and learns."""

import runpy
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import gcl_env

EXAMPLES = Path(__file__).parents[2] / "scripts" / "examples"
# Habit rewards heeding the neighbors from the first episode on, so a few episodes are enough.
EASY = {"network": "small_world(n=30, k=6)", "n_actions": 3, "max_cycles": 20, "max_agents": 60, "habit": 0.3}


def example(name, *needs):
    for module in needs:
        pytest.importorskip(module)
    return runpy.run_path(str(EXAMPLES / f"{name}.py"))


def test_sb3():
    table = example("sb3_ppo", "stable_baselines3")["main"](episodes=12, runs=10, seed=0, **EASY)
    consensus = table["mean_consensus", "mean"]
    assert list(table.index) == ["ppo", "untrained", "local_majority", "cascade", "collective_q", "follower"]
    assert consensus["ppo"] > consensus["untrained"] + 0.2


def test_supersuit():
    main = example("supersuit_ppo", "supersuit", "stable_baselines3")["main"]
    assert np.mean([main(episodes=30, seed=seed) for seed in range(2)]) > 0.2  # Random play earns -1/3.


def test_torchrl():
    from_file = example("torchrl_ppo", "torchrl")
    from torchrl.envs import check_env_specs

    check_env_specs(from_file["make_env"](seed=0))
    first, *_, last = np.mean([from_file["main"](episodes=10, seed=seed) for seed in range(2)], axis=0)
    assert last > first + 0.5


def test_cleanrl_style():
    main = example("cleanrl_style_ppo", "torch")["main"]
    first, *_, last = np.mean([main(episodes=10, seed=seed, **EASY) for seed in range(2)], axis=0)
    assert last > first + 0.5


def test_recurrent_ppo():
    consensus = example("recurrent_ppo", "sb3_contrib")["main"](episodes=24, seed=0)
    assert np.mean(consensus[-3:]) > np.mean(consensus[:3]) + 0.1


@pytest.mark.parametrize("recurrent", [False, True])
def test_stock_ppo_trains_on_the_whole_suite_and_is_scored_on_every_task(recurrent):
    script = example("suite_ppo", "sb3_contrib")
    policy = script["trained"](recurrent, seed=0, steps=50_000)
    board = gcl_env.compare({"PPO": policy}, suite="learning-v1", runs=2, baseline=False, workers=1)
    assert len(board.scores) == 13 and not board.scores["refusal"].any() and "local by construction" in repr(board)


@pytest.mark.parametrize("world", ["tasks_v0", "minefield_v0"])
def test_maskable_ppo_takes_only_the_actions_that_each_slot_may(world):
    kind, env = pytest.importorskip("sb3_contrib").MaskablePPO, import_module(f"gcl_env.{world}").sb3_env(societies=6)
    steps = kind("MlpPolicy", env, n_steps=8, batch_size=8 * env.num_envs, n_epochs=1, seed=0).learn(1).rollout_buffer
    masks = steps.action_masks.reshape(steps.actions.size, -1).astype(bool)
    assert not masks.all() and masks[np.arange(len(masks)), steps.actions.ravel().astype(int)].all()
    if world == "tasks_v0":
        shown = steps.observations.reshape(len(masks), -1)
        alive = shown[:, env.observation_parts["alive"]] == 1
        np.testing.assert_array_equal(masks[alive], shown[alive][:, env.observation_parts["action_mask"]])


def test_skrl():
    assert example("skrl_ippo", "skrl")["main"](episodes=15, seed=0) > 0  # Random play earns -1/3.


def test_benchmarl(monkeypatch):
    pytest.importorskip("benchmarl")
    monkeypatch.syspath_prepend(EXAMPLES)  # BenchMARL pickles the task, whose module it must be able to import.
    assert import_module("benchmarl_ippo").main(updates=10, seed=0) > 0.2


def test_agilerl():
    payoffs = example("agilerl_ippo", "agilerl")["main"](episodes=15, seed=0)
    assert np.mean(payoffs[-5:]) > np.mean(payoffs[:5]) + 0.3
