"""AgileRL's IPPO on the vector env, whose slots it takes for many copies of one agent. Needs `agilerl` and `peft`.

AgileRL takes every slot for an agent, so this world has no births. On a PettingZoo env whose agents share a policy, the
IPPO of 2.58 orders observations by agent and advantages by time, and so learns nothing.

Give AgileRL a virtual environment of its own: it needs a PettingZoo below 1.27, and a TensorDict that TorchRL cannot
use.
"""

import argparse
from typing import Any

import numpy as np
import torch
from agilerl.algorithms import IPPO

from gcl_env import coordination_v0

AGENT = "agent_0"


def main(episodes: int, seed: int) -> list[float]:
    """Train, and return each episode's mean payoff per link end."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    np.random.seed(seed)
    env: Any = coordination_v0.vector_env(
        societies=4, network="small_world(n=20, k=6)", n_actions=3, max_cycles=20, reproduction=False,
        private_labels=True, reward="mean",
    )  # fmt: skip
    ippo = IPPO([env.single_observation_space], [env.single_action_space], [AGENT], batch_size=400, lr=3e-3, gamma=0.5)

    payoffs, not_done = [], np.zeros(env.num_envs)
    for episode in range(episodes):
        (seen, info), steps = env.reset(seed=None if episode else seed), []
        while info["active"].any():
            actions, log_probs, _, values = (part[AGENT] for part in ippo.get_action({AGENT: seen}))
            after, rewards, _, _, info = env.step(actions.ravel())
            steps.append((seen, actions, log_probs, rewards, not_done, values))
            seen = after
        # The episode is truncated, not terminated, so the value of its last observation counts.
        ippo.learn(tuple({AGENT: part} for part in (*map(list, zip(*steps, strict=True)), seen, not_done)))
        payoffs.append(float(info["payoff"].mean()))
    return payoffs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    for number, payoff in enumerate(main(**vars(parser.parse_args())), 1):
        print(f"episode {number}: mean payoff {payoff:.2f}")
