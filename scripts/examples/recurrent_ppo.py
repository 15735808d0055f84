"""sb3-contrib's RecurrentPPO, in which each agent has a memory of its own. Needs the `sb3` extra and `sb3-contrib`.

Each life is an episode of its slot, so an heir starts with an empty memory. Without births, no slot is ever empty.
"""

import argparse

import numpy as np
import torch
from sb3_contrib import RecurrentPPO

from gcl_env import coordination_v0


def main(episodes: int, seed: int) -> list[float]:
    """Train, and return the mean consensus of each episode."""
    torch.set_num_threads(1)
    env = coordination_v0.sb3_env(
        societies=2, network="small_world(n=20, k=6)", n_actions=3, max_cycles=20, reproduction=False,
        death_rate=0.02, successor="stranger", private_labels=True, reward="mean",
    )  # fmt: skip
    model = RecurrentPPO(
        "MlpLstmPolicy", env, n_steps=20, batch_size=200, n_epochs=4, learning_rate=3e-3, gamma=0.5, seed=seed,
        policy_kwargs={"lstm_hidden_size": 32, "net_arch": []},
    )  # fmt: skip
    consensus = []
    for episode in range(episodes):
        model.learn(model.n_steps * model.n_envs, reset_num_timesteps=episode == 0)
        consensus.append(float(np.mean([measures["mean_consensus"] for measures in list(env.finished)[-2:]])))
    return consensus


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    for number, consensus in enumerate(main(**vars(parser.parse_args())), 1):
        print(f"episode {number}: mean consensus {consensus:.2f}")
