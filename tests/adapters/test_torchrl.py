"""The native TorchRL env, with TorchRL's own checker."""

import numpy as np
import pytest
from drivers import MORTAL, SMALL, policy
from numpy.testing import assert_allclose, assert_array_equal

import gcl_env
from gcl_env import coordination_v0, minefield_v0
from gcl_env.core.errors import InputError

torch = pytest.importorskip("torch")
envs = pytest.importorskip("torchrl.envs")


@pytest.importorskip("tensordict.nn").WrapModule
def act(step):
    observations = step["agents", "observation"]
    actions = policy(observations.flatten(0, 1).numpy())
    return step.set(("agents", "action"), torch.tensor(actions).reshape(observations.shape[:2]))


@pytest.mark.parametrize(
    ("world", "options"),
    [(coordination_v0, MORTAL), (coordination_v0, SMALL | {"rewiring": "chosen"}), (minefield_v0, {"n_agents": 2})],
)
@pytest.mark.parametrize("societies", [1, 3])
def test_the_specs_hold(world, options, societies):
    envs.check_env_specs(world.torchrl_env(societies=societies, with_state=True, **options))


def test_a_rollout_holds_the_runs_with_the_envs_seeds_and_goes_on_after_them():
    env = coordination_v0.torchrl_env(societies=3, **MORTAL)
    env.set_seed(5)
    steps = env.rollout(20, act, break_when_any_done=False)
    assert steps["next", "truncated"][0].flatten().nonzero().flatten().tolist() == [7, 15]
    twin = coordination_v0.vector_env(societies=3, **MORTAL)
    twin.reset(seed=5)
    result = gcl_env.run(policy, seeds=twin.seeds, workers=1, **MORTAL)
    assert_array_equal(steps["agents", "mask"][:, :8].sum(dim=2), result.population)
    assert_allclose(steps["next", "final_consensus"][:, 7, 0], result.consensus[:, -1], rtol=1e-6)
    assert steps["next", "final_consensus"][:, :7].isnan().all()


def test_fields_restart_one_by_one_as_in_the_vector_env():
    options = {"societies": 4, "size": 6, "mines": 4, "max_cycles": 5}
    env, twin = minefield_v0.torchrl_env(**options), minefield_v0.vector_env("SameStep", **options)
    env.set_seed(0)
    steps, seen = env.rollout(20, act, break_when_any_done=False), twin.reset(seed=0)[0]
    for step in steps.unbind(1):
        assert_array_equal(step["agents", "observation"][:, 0], seen)
        seen, rewards, terminations, truncations, _ = twin.step(policy(seen))
        assert_allclose(step["next", "agents", "reward"].flatten(), rewards, rtol=1e-6)
        assert_array_equal(step["next", "terminated"].flatten(), terminations)
        assert_array_equal(step["next", "truncated"].flatten(), truncations)
    assert len(np.unique(steps["next", "done"].numpy(), axis=0)) > 1


WORLDS = {
    "heirs": (coordination_v0, MORTAL),
    "births": (coordination_v0, SMALL),
    "teams": (minefield_v0, {"n_agents": 3, "size": 6, "mines": 6, "max_cycles": 8}),
}


def transformed(name, *transforms):
    world, options = WORLDS[name]
    env = envs.TransformedEnv(world.torchrl_env(societies=3, **options), envs.Compose(*transforms))
    env.set_seed(0)
    return env


def assert_lives_end_with_their_societies(steps):
    lives_on = steps["next", "agents", "mask"] & ~steps["next", "done"]
    assert_array_equal(steps["next", "agents", "life_done"][..., 0], steps["agents", "mask"] & ~lives_on)


def test_returns_stop_at_a_step_counters_limit():
    from torchrl.objectives.value.functional import reward2go

    world = {"network": "complete(n=3)", "game": np.ones((3, 3)), "reproduction": False, "reward": "mean"}
    env = envs.TransformedEnv(coordination_v0.torchrl_env(**world), envs.StepCounter(4))
    agents = env.rollout(8, act, break_when_any_done=False)["next", "agents"][0, :, 0]
    assert reward2go(agents["reward"], agents["life_done"], 1.0).flatten().tolist() == [4, 3, 2, 1] * 2
    assert agents["life_done"][-1] and not agents["life_terminated"].any()


@pytest.mark.parametrize("name", WORLDS)
def test_a_time_limit_ends_the_lives_of_those_who_acted(name):
    from torchrl.collectors import Collector

    assert_lives_end_with_their_societies(
        transformed(name, envs.StepCounter(3)).rollout(12, act, break_when_any_done=False)
    )
    collector = Collector(transformed(name), act, frames_per_batch=36, total_frames=36, max_frames_per_traj=3)
    assert_lives_end_with_their_societies(next(iter(collector)))

    env = transformed(name, envs.ExcludeTransform(("agents", "is_init")), envs.StepCounter(1))
    step = env.step(act(env.reset()))
    assert step["next", "done"].all()
    assert_lives_end_with_their_societies(step)


def test_steps_are_saved_as_plain_tensordicts(tmp_path):
    steps = transformed("heirs", envs.StepCounter(3)).rollout(3, act)
    steps.memmap(tmp_path)
    assert_array_equal(type(steps).load_memmap(tmp_path)["next", "done"], steps["next", "done"])


@pytest.mark.parametrize("name", WORLDS)
@pytest.mark.parametrize("key", [("agents", "episode_reward"), "earned"])
def test_each_life_has_its_own_first_step_and_sum_of_rewards(name, key):
    env = transformed(name, envs.RewardSum([("agents", "reward")], [key]), envs.StepCounter(7))
    steps = env.rollout(20, act, break_when_any_done=False)
    earned, ages = np.zeros((2, 3, env.society.n_slots))
    for step in steps.unbind(1):
        acts, after = step["agents", "mask"].numpy(), step["next", "agents"]
        assert_array_equal(step["agents", "is_init"][..., 0], acts & (ages == 0))
        earned, ages = earned + after["reward"][..., 0].numpy(), ages + acts
        assert_allclose(step["next"][key][..., 0][acts], earned[acts], atol=1e-5)
        earned[after["life_done"][..., 0]] = ages[after["life_done"][..., 0]] = 0


@pytest.mark.parametrize("worlds", [None, [{"mines": 2}, {"n_agents": 2}]])
def test_fields_outside_the_step_mask_wait_and_then_go_on_as_if_they_had_not(worlds):
    def trials(share):
        """What each field shows in its own steps, and in the others."""
        env, rng = minefield_v0.torchrl_env(societies=4, worlds=worlds, **WORLDS["teams"][1]), np.random.default_rng(0)
        now, seen = env.reset(seed=0), [[] for _ in range(4)]
        while not now["done"].all():
            moving = torch.tensor(rng.random(4) < share) & ~now["done"][:, 0]
            if not moving.any():
                continue
            act(now)["agents", "action"][~moving] = -7
            after = env.step(now.clone().set("_step", moving))["next"]
            for key in ("agents", "observation"), ("agents", "mask"), ("agents", "is_init"), "truncated", "success":
                assert_array_equal(after[key][~moving], now[key][~moving])
            assert not (after["agents", "reward"][~moving].any() or after["agents", "life_done"][~moving].any())
            for field in moving.nonzero().flatten():
                seen[field].append([after["agents", key][field].tolist() for key in ("observation", "reward")])
            now = after
        return seen

    assert trials(0.4) == trials(1)


def test_societies_with_one_clock_refuse_a_step_mask_that_parts_them():
    env, twin = (coordination_v0.torchrl_env(societies=2, **MORTAL) for _ in range(2))
    now = act(env.reset(seed=0))
    with pytest.raises(InputError, match="all of them or none"):
        env.step(now.clone().set("_step", torch.tensor([True, False])))
    env.step(now.clone().set("_step", torch.tensor([False, False])))
    after = env.step(now.set("_step", torch.tensor([True, True])))["next", "agents"]
    assert (after == twin.step(act(twin.reset(seed=0)))["next", "agents"]).all()
