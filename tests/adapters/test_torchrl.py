"""The native TorchRL env, with TorchRL's own checker."""

import numpy as np
import pytest
from drivers import MORTAL, SMALL, policy
from numpy.testing import assert_allclose, assert_array_equal

import gcl_env
from gcl_env import coordination_v0, minefield_v0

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
