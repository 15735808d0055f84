"""BenchMARL's IPPO on the native TorchRL env. Needs `benchmarl`, which brings its own version of TorchRL.

BenchMARL takes every slot for an agent, so this world has no births. Give it a virtual environment of its own, since
it needs a TorchRL below 0.12.
"""

import argparse
import tempfile
from collections.abc import Callable
from typing import Any

from benchmarl.algorithms import IppoConfig
from benchmarl.environments.common import TaskClass
from benchmarl.experiment import Experiment, ExperimentConfig
from benchmarl.models import MlpConfig
from torchrl.data import Composite

from gcl_env import coordination_v0

WORLD = {
    "network": "small_world(n=20, k=6)", "n_actions": 3, "max_cycles": 20, "reproduction": False,
    "private_labels": True, "reward": "mean",
}  # fmt: skip


class Coordination(TaskClass):
    def get_env_fun(self, num_envs: int, continuous_actions: bool, seed: int | None, device: Any) -> Callable[[], Any]:
        def make() -> Any:
            env = coordination_v0.torchrl_env(societies=num_envs, with_state=True, **self.config)
            env.set_seed(seed)
            return env

        return make

    def supports_continuous_actions(self) -> bool:
        return False

    def supports_discrete_actions(self) -> bool:
        return True

    def has_render(self, env: Any) -> bool:
        return False

    def max_steps(self, env: Any) -> int:
        return env.society.max_cycles

    def group_map(self, env: Any) -> dict[str, list[str]]:
        return {"agents": [f"slot_{slot}" for slot in range(env.society.n_slots)]}

    def observation_spec(self, env: Any) -> Composite:
        rows = env.full_observation_spec_unbatched["agents", "observation"]
        return Composite(agents=Composite(observation=rows, shape=rows.shape[:1]))

    def state_spec(self, env: Any) -> Composite:
        return Composite(state=env.full_observation_spec_unbatched["state"])

    def action_spec(self, env: Any) -> Composite:
        return env.full_action_spec_unbatched

    def info_spec(self, env: Any) -> None:
        return None

    def action_mask_spec(self, env: Any) -> None:
        return None

    @staticmethod
    def env_name() -> str:
        return "gcl_env"


def main(updates: int, seed: int) -> float:
    """Train, and return the mean reward of an agent's step in the last episodes."""
    config, societies = ExperimentConfig.get_from_yaml(), 4
    config.on_policy_n_envs_per_worker, config.max_n_iters = societies, updates
    config.on_policy_collected_frames_per_batch = config.on_policy_minibatch_size = societies * WORLD["max_cycles"]
    config.on_policy_n_minibatch_iters, config.lr, config.gamma = 8, 3e-3, 0.5
    config.evaluation, config.loggers, config.create_json = False, [], False
    with tempfile.TemporaryDirectory() as config.save_folder:
        experiment = Experiment(
            Coordination("coordination", WORLD), IppoConfig.get_from_yaml(), MlpConfig.get_from_yaml(), seed, config
        )
        experiment.run()
    return experiment.mean_return / WORLD["max_cycles"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    print(f"mean reward {main(**vars(parser.parse_args())):.2f}")
