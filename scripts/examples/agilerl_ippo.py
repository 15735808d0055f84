"""AgileRL's IPPO on the fixed roster. Names that share the prefix `agent` share a policy. Needs `agilerl`.

AgileRL passes empty slots on as if they were agents, so a tight `max_agents` keeps them few.
"""

import argparse
from typing import Any

import numpy as np
import torch
from agilerl.algorithms import IPPO
from agilerl.training.train_multi_agent_on_policy import train_multi_agent_on_policy
from agilerl.vector.pz_async_vec_env import AsyncPettingZooVecEnv

from gcl_env import coordination_v0

WORLD: dict[str, Any] = {
    "network": "small_world(n=12, k=4)", "n_actions": 3, "max_agents": 14, "max_cycles": 20, "private_labels": True,
}  # fmt: skip


def make_env() -> Any:
    return coordination_v0.parallel_env(roster="fixed", reward="mean", **WORLD)


def main(episodes: int, seed: int) -> float:
    """Train, and return the mean reward of a slot's step in a last episode."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    np.random.seed(seed)
    one, envs = make_env(), AsyncPettingZooVecEnv([make_env] * 2)
    agents, steps = one.possible_agents, envs.num_envs * one.max_cycles
    ippo = IPPO(
        list(one.observation_spaces.values()), list(one.action_spaces.values()), agents,
        learn_step=steps, batch_size=140, lr=3e-3, gamma=0.5,
    )  # fmt: skip
    try:
        envs.reset(seed=seed)
        _, scores = train_multi_agent_on_policy(
            envs, "coordination", "IPPO", [ippo], max_steps=episodes * steps, evo_steps=episodes * steps, verbose=False
        )
    finally:
        envs.close()
    return float(np.mean(scores[-1])) / (len(agents) * one.max_cycles)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    print(f"mean reward {main(**vars(parser.parse_args())):.2f}")
