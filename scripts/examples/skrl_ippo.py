"""skrl's IPPO on the fixed roster, with one policy for all slots. Needs `skrl`.

skrl passes empty slots on as if they were agents, so a tight `max_agents` keeps them few.
"""

import argparse
from typing import Any

import torch
from skrl.envs.wrappers.torch import wrap_env
from skrl.memories.torch import RandomMemory
from skrl.multi_agents.torch.ippo import IPPO
from skrl.trainers.torch import SequentialTrainer
from skrl.utils import set_seed
from skrl.utils.model_instantiators.torch import categorical_model, deterministic_model

import gcl_env
from gcl_env import coordination_v0

WORLD: dict[str, Any] = {
    "network": "small_world(n=8, k=4)", "n_actions": 3, "max_agents": 10, "max_cycles": 20, "private_labels": True,
}  # fmt: skip


def main(episodes: int, seed: int) -> float:
    """The trained policy's mean payoff per link end."""
    torch.set_num_threads(1)
    set_seed(seed)
    env = wrap_env(coordination_v0.parallel_env(roster="fixed", reward="mean", **WORLD), "pettingzoo")
    agents, steps = env.possible_agents, WORLD["max_cycles"]
    layers = [{"name": "net", "input": "OBSERVATIONS", "layers": [64], "activations": "tanh"}]
    shape = {"observation_space": env.observation_space(agents[0]), "action_space": env.action_space(agents[0])}
    models = {
        "policy": categorical_model(network=layers, output="ACTIONS", **shape),
        "value": deterministic_model(network=layers, output="ONE", **shape),
    }
    settings = {"rollouts": steps, "learning_epochs": 2, "mini_batches": 1, "learning_rate": 3e-3}
    settings |= {"discount_factor": 0.5, "experiment": {"write_interval": 0, "checkpoint_interval": 0}}
    for part in "learning_rate_scheduler", "observation_preprocessor", "state_preprocessor", "value_preprocessor":
        settings[f"{part}_kwargs"] = {agent: {} for agent in agents}  # skrl 2.1 refuses its own defaults for these.
    ippo = IPPO(
        possible_agents=agents, models=dict.fromkeys(agents, models), cfg=settings,
        memories={agent: RandomMemory(memory_size=steps) for agent in agents},
        observation_spaces=env.observation_spaces, state_spaces=env.state_spaces, action_spaces=env.action_spaces,
    )  # fmt: skip
    SequentialTrainer(env=env, agents=ippo, cfg={"timesteps": episodes * steps, "headless": True}).train()

    def policy(observations: Any) -> Any:
        logits = models["policy"].compute({"observations": torch.tensor(observations)})[0]
        return logits.argmax(dim=1).numpy()

    return float(gcl_env.run(policy, runs=20, seed=1000, workers=1, **WORLD).payoff.mean())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    print(f"mean payoff {main(**vars(parser.parse_args())):.2f}")
