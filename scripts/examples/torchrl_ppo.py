"""TorchRL's PPO with one shared policy, on four societies at once. Needs the `torchrl` extra.

The `mask` of the agents picks the steps to learn from, so empty slots never enter a loss.
"""

import argparse

import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule, WrapModule
from torchrl.envs import EnvBase
from torchrl.modules import MLP, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from gcl_env import coordination_v0


def make_env(seed: int) -> EnvBase:
    env = coordination_v0.torchrl_env(
        societies=4, network="small_world(n=20, k=6)", n_actions=3, max_agents=40, max_cycles=20,
        private_labels=True, reward="mean",
    )  # fmt: skip
    env.set_seed(seed)
    return env


def main(episodes: int, seed: int) -> list[float]:
    """Train, and return each episode's mean reward for a living agent's step."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    env = make_env(seed)
    n_inputs = env.observation_spec["agents", "observation"].shape[-1]
    n_actions = env.full_action_spec["agents", "action"].space.n
    actor = ProbabilisticActor(
        TensorDictModule(MLP(n_inputs, n_actions, num_cells=[64]), ["observation"], ["logits"]),
        in_keys=["logits"], distribution_class=torch.distributions.Categorical, return_log_prob=True,
    )  # fmt: skip
    critic = TensorDictModule(MLP(n_inputs, 1, num_cells=[64]), ["observation"], ["state_value"])
    estimate_advantage = GAE(gamma=0.5, lmbda=0.95, value_network=critic)
    ppo_loss = ClipPPOLoss(actor, critic, normalize_advantage=True)
    optimizer = torch.optim.Adam(ppo_loss.parameters(), lr=1e-2)

    def act(step: TensorDict) -> TensorDict:
        actor(step["agents"])
        return step

    mean_rewards = []
    for _ in range(episodes):
        with torch.no_grad():
            episode = env.rollout(env.society.max_cycles, WrapModule(act))
            # One trajectory for each slot, with time last.
            slots = episode["agents"].set("next", episode["next", "agents"]).permute(0, 2, 1)
            slots.rename_key_(("next", "life_done"), ("next", "done"))
            slots.rename_key_(("next", "life_terminated"), ("next", "terminated"))
            estimate_advantage(slots)
        living = slots[slots["mask"]]
        for _ in range(8):
            losses = ppo_loss(living)
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
        mean_rewards.append(living["next", "reward"].mean().item())
    return mean_rewards


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    for number, reward in enumerate(main(**vars(parser.parse_args())), 1):
        print(f"episode {number}: mean reward {reward:.2f}")
