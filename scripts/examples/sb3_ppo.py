"""Train one shared policy with Stable-Baselines3's PPO, freeze it, and compare it with the built-in learners.

Private labels rule out winning by always playing one action. Needs the `sb3` extra. The settings were chosen on the
seeds 0 and 1.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from stable_baselines3 import PPO

import gcl_env
from gcl_env import coordination_v0
from gcl_env.adapters.sb3_training import LivingRolloutBuffer

BASELINES = ["local_majority", "cascade", "collective_q", "follower"]


def make_model(seed: int, **options: Any) -> PPO:
    env = coordination_v0.sb3_env(private_labels=True, reward="mean", **options)
    # SB3's defaults suit a handful of slots. With hundreds, one episode is plenty for an update.
    # The policy is linear. With SB3's two hidden layers, most seeds stall at a low consensus.
    return PPO(
        "MlpPolicy", env, n_steps=env.society.max_cycles, batch_size=env.num_envs * 2, n_epochs=4,
        learning_rate=0.03, gamma=0.5, seed=seed, rollout_buffer_class=LivingRolloutBuffer,
        policy_kwargs={"net_arch": {"pi": [], "vf": [64]}},
    )  # fmt: skip


def frozen(model: PPO) -> Callable[[np.ndarray], np.ndarray]:
    """The model's policy, always playing its most likely action."""
    return lambda observations: model.predict(observations, deterministic=True)[0]


def evaluate(learners: dict[str, Any], runs: int, **options: Any) -> pd.DataFrame:
    """Means and standard errors over runs. Their seeds come from another stream than those of training."""
    rows = {}
    for name, learner in learners.items():
        result = gcl_env.run(learner, runs=runs, seed=1000, workers=1, private_labels=True, **options)
        measures = pd.DataFrame(result.measures())[["final_consensus", "mean_consensus"]]
        rows[name] = measures.agg(["mean", "sem"]).unstack()
    return pd.DataFrame(rows).T


def main(episodes: int, runs: int, seed: int, **options: Any) -> pd.DataFrame:
    torch.set_num_threads(1)
    untrained, model = frozen(make_model(seed, **options)), make_model(seed, **options)
    start = time.process_time()
    model.learn(episodes * model.n_steps * model.n_envs)
    print(f"trained for {episodes} episodes in {time.process_time() - start:.0f} s of CPU time")
    learners = {"ppo": frozen(model), "untrained": untrained} | {name: name for name in BASELINES}
    return evaluate(learners, runs, **options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=60)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--imitation", default="all_neighbors")
    print(main(**vars(parser.parse_args())).round(3))
