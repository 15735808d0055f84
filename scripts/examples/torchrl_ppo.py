"""TorchRL's PPO with one shared policy, on the fixed roster. Needs the `torchrl` extra.

TorchRL's own mask takes every slot for an agent, so the `alive` column picks the steps to learn from.
"""

import argparse

import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule, WrapModule
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from gcl_env import coordination_v0
from gcl_env.coordination.view.observations import ALIVE


def make_env(seed: int) -> PettingZooWrapper:
    society = coordination_v0.parallel_env(
        network="small_world(n=20, k=6)", n_actions=3, max_agents=40, max_cycles=20,
        private_labels=True, roster="fixed", reward="mean",
    )  # fmt: skip
    return PettingZooWrapper(society, categorical_actions=True, seed=seed)


def main(episodes: int, seed: int) -> list[float]:
    """Train, and return each episode's mean reward for a living agent's step."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    env = make_env(seed)
    n_inputs = env.observation_spec["agent", "observation"].shape[-1]
    n_actions = env.full_action_spec["agent", "action"].space.n
    actor = ProbabilisticActor(
        TensorDictModule(MLP(n_inputs, n_actions, num_cells=[64]), ["observation"], ["logits"]),
        in_keys=["logits"], distribution_class=torch.distributions.Categorical, return_log_prob=True,
    )  # fmt: skip
    critic = TensorDictModule(MLP(n_inputs, 1, num_cells=[64]), ["observation"], ["state_value"])
    estimate_advantage = GAE(gamma=0.5, lmbda=0.95, value_network=critic)
    ppo_loss = ClipPPOLoss(actor, critic, normalize_advantage=True)
    optimizer = torch.optim.Adam(ppo_loss.parameters(), lr=1e-2)

    def act(step: TensorDict) -> TensorDict:
        actor(step["agent"])
        return step

    mean_rewards = []
    for _ in range(episodes):
        with torch.no_grad():
            episode = env.rollout(env.max_cycles, WrapModule(act))
            # One trajectory for each slot, with time last.
            slots = episode["agent"].set("next", episode["next", "agent"]).permute(1, 0)
            estimate_advantage(slots)
        living = slots[slots["observation"][..., ALIVE] == 1]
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
