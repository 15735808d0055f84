"""PPO in one file, in the order it runs, on the Gymnasium vector env. Needs torch alone.

All agents share one policy. Each update learns from one episode, and from its active slots only. Some seeds stall at a
mean reward of 0.
"""

import argparse
from typing import Any

import torch
from torch import nn
from torch.distributions import Categorical

from gcl_env import coordination_v0

DISCOUNT, GAE_LAMBDA, CLIP, ENTROPY_BONUS = 0.5, 0.95, 0.2, 0.01
LEARNING_RATE, EPOCHS, MINIBATCHES = 3e-3, 4, 8


def network(n_inputs: int, n_outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(n_inputs, 64), nn.Tanh(), nn.Linear(64, n_outputs))


@torch.no_grad()
def collect(env: Any, actor: nn.Module, critic: nn.Module, seed: int | None) -> dict[str, torch.Tensor]:
    """One episode, as a table with a row for each step of each living agent."""
    steps: list[dict[str, torch.Tensor]] = []
    observations, info = env.reset(seed=seed)
    while info["active"].any():
        step = {"observation": torch.from_numpy(observations), "active": torch.from_numpy(info["active"])}
        policy = Categorical(logits=actor(step["observation"]))
        step["action"] = policy.sample()
        step["log_prob"] = policy.log_prob(step["action"])
        observations, rewards, died, _, info = env.step(step["action"].numpy())
        steps.append(step | {"reward": torch.from_numpy(rewards).float(), "lives_on": torch.from_numpy(~died)})

    # The episode is truncated, not terminated, so the value of its last observation counts.
    next_value, advantage = critic(torch.from_numpy(observations)).squeeze(1), torch.zeros(env.num_envs)
    for step in reversed(steps):
        value = critic(step["observation"]).squeeze(1)
        advantage = step["reward"] + DISCOUNT * step["lives_on"] * (next_value + GAE_LAMBDA * advantage) - value
        step["advantage"], step["target"], next_value = advantage, advantage + value, value
    return {name: torch.cat([step[name][step["active"]] for step in steps]) for name in steps[0]}


def ppo_loss(actor: nn.Module, critic: nn.Module, batch: dict[str, torch.Tensor]) -> torch.Tensor:
    policy = Categorical(logits=actor(batch["observation"]))
    ratio = (policy.log_prob(batch["action"]) - batch["log_prob"]).exp()
    advantage = (batch["advantage"] - batch["advantage"].mean()) / (batch["advantage"].std() + 1e-8)
    gain = torch.minimum(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage).mean()
    value_error = nn.functional.mse_loss(critic(batch["observation"]).squeeze(1), batch["target"])
    return value_error - gain - ENTROPY_BONUS * policy.entropy().mean()


def main(episodes: int, seed: int, **options: Any) -> list[float]:
    """Train, and return each episode's mean reward for a living agent's step."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    env: Any = coordination_v0.vector_env(private_labels=True, reward="mean", **options)
    n_inputs = env.single_observation_space.shape[0]
    actor, critic = network(n_inputs, env.single_action_space.n), network(n_inputs, 1)
    optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], lr=LEARNING_RATE)

    mean_rewards = []
    for episode in range(episodes):
        table = collect(env, actor, critic, seed if episode == 0 else None)
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(table["reward"])).chunk(MINIBATCHES):
                optimizer.zero_grad()
                ppo_loss(actor, critic, {name: column[rows] for name, column in table.items()}).backward()
                optimizer.step()
        mean_rewards.append(table["reward"].mean().item())
    return mean_rewards


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=30)
    parser.add_argument("--n-actions", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    for number, reward in enumerate(main(**vars(parser.parse_args())), 1):
        print(f"episode {number}: mean reward {reward:.2f}")
