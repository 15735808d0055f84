"""Stock PPO or RecurrentPPO, trained on all of learning-v1 and scored on it. Needs the `sb3` extra and `sb3-contrib`.

The settings were chosen in about a dozen short trainings on learning-v1.
"""

from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO

import gcl_env
from gcl_env import tasks_v0
from gcl_env.adapters.sb3_training import LivingRolloutBuffer

SETTINGS = {"n_steps": 20, "batch_size": 4000, "n_epochs": 3, "learning_rate": 0.01, "gamma": 0.5}


def trained(recurrent: bool, seed: int, steps: int) -> gcl_env.Policy:
    env = tasks_v0.sb3_env("learning-v1", societies=16)
    if recurrent:
        network = {"lstm_hidden_size": 32, "net_arch": []}
        model = RecurrentPPO("MlpLstmPolicy", env, seed=seed, policy_kwargs=network, **SETTINGS)
    else:
        model = PPO("MlpPolicy", env, seed=seed, rollout_buffer_class=LivingRolloutBuffer, **SETTINGS)
    return gcl_env.Policy(model.learn(steps))


if __name__ == "__main__":
    print(gcl_env.compare({"PPO": trained(False, seed=0, steps=4_000_000)}, suite="learning-v1", runs=10))
