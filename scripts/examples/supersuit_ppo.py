"""SB3's PPO through SuperSuit, on two societies at once. Needs the `supersuit` and `sb3` extras.

SuperSuit passes empty slots on as if they were agents, so a tight `max_agents` keeps them few. They also dilute the
returns that SB3 reports, so prefer `sb3_env`. Do not add `black_death_v3`, which cannot handle births.
"""

import argparse
from typing import Any

import numpy as np
import supersuit
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.utils import set_random_seed

import gcl_env
from gcl_env import coordination_v0

OPTIONS: dict[str, Any] = {
    "network": "small_world(n=30, k=6)",
    "n_actions": 3,
    "max_agents": 50,
    "max_cycles": 20,
    "private_labels": True,
}


def train(episodes: int, seed: int) -> PPO:
    env = coordination_v0.parallel_env(roster="fixed", reward="mean", **OPTIONS)
    slots = supersuit.pettingzoo_env_to_vec_env_v1(env)
    vec_env = supersuit.concat_vec_envs_v1(slots, 2, base_class="stable_baselines3")
    # PPO(seed=...) fails on SuperSuit's env, so both are seeded by hand.
    vec_env.venv.reset(seed=seed)
    set_random_seed(seed)
    model = PPO("MlpPolicy", vec_env, n_steps=env.max_cycles, batch_size=250, n_epochs=4, learning_rate=3e-3, gamma=0.5)
    return model.learn(episodes * model.n_steps * model.n_envs)


def main(episodes: int, seed: int) -> float:
    """The trained policy's mean payoff per link end, over living agents alone."""
    torch.set_num_threads(1)
    model = train(episodes, seed)

    def policy(observations: np.ndarray) -> np.ndarray:
        return model.predict(observations, deterministic=True)[0]

    return float(gcl_env.run(policy, runs=20, seed=1000, workers=1, **OPTIONS).payoff.mean())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    print(f"mean payoff {main(**vars(parser.parse_args())):.2f}")
