"""Train Stable-Baselines3's PPO on the Gymnasium env, then judge the policy with `run`, as any learner is judged."""

import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import gcl_env


def trained_policy(steps=40_000, seed=0):
    """A function from a matrix of observations to their actions."""
    envs = make_vec_env(lambda: gymnasium.make("gcl_env/Minefield-v0", reward="delayed"), n_envs=8, seed=seed)
    model = PPO("MlpPolicy", envs, n_steps=128, batch_size=256, gamma=0.9, learning_rate=3e-3, seed=seed, device="cpu")
    model.learn(steps)

    def ppo(observations):
        return model.predict(observations, deterministic=True)[0]

    return ppo


if __name__ == "__main__":
    for learner in "random", trained_policy():
        print(gcl_env.run(learner, env="minefield", runs=5, trials=100, workers=1), end="\n\n")
