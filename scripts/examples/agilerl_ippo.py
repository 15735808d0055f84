"""AgileRL's IPPO on the fixed roster. Names that share the prefix `agent` share a policy. Needs `agilerl`, `peft`.

AgileRL passes empty slots on as if they were agents, so a tight `max_agents` keeps them few.
"""

import argparse
from typing import Any

import numpy as np
import torch
from agilerl.algorithms import IPPO

from gcl_env import coordination_v0

WORLD: dict[str, Any] = {
    "network": "small_world(n=12, k=4)", "n_actions": 3, "max_agents": 14, "max_cycles": 20, "private_labels": True,
}  # fmt: skip


def batch_of_one(by_agent: dict[str, Any]) -> dict[str, np.ndarray]:
    return {agent: np.array([value]) for agent, value in by_agent.items()}


def main(episodes: int, seed: int) -> list[float]:
    """Train, and return each episode's mean payoff per link end."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    np.random.seed(seed)
    env = coordination_v0.parallel_env(roster="fixed", reward="mean", **WORLD)
    agents = env.possible_agents
    spaces = list(env.observation_spaces.values()), list(env.action_spaces.values())
    ippo = IPPO(*spaces, agents, batch_size=70, lr=3e-3, gamma=0.5)

    payoffs, not_done = [], batch_of_one(dict.fromkeys(agents, 0.0))
    for episode in range(episodes):
        seen, steps = batch_of_one(env.reset(seed=None if episode else seed)[0]), []
        while env.agents:
            actions, log_probs, _, values = ippo.get_action(seen)
            after, rewards, _, _, infos = env.step({agent: actions[agent].item() for agent in agents})
            steps.append((seen, actions, log_probs, batch_of_one(rewards), not_done, values))
            seen = batch_of_one(after)
        columns = [{agent: [step[agent] for step in column] for agent in agents} for column in zip(*steps, strict=True)]
        ippo.learn((*columns, seen, not_done))  # The episode is truncated, so the last observations' values count.
        payoffs.append(infos["agent_0"]["payoff"])
    return payoffs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    for number, payoff in enumerate(main(**vars(parser.parse_args())), 1):
        print(f"episode {number}: mean payoff {payoff:.2f}")
