"""The interfaces that trainers use, beside the array API and MAgent2. A missing library leaves its rows out."""

import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
from timing import Section, figure

from gcl_env import coordination_v0, minefield_v0

SOCIETIES, GENERATIONS, TRIES = 64, 100, 5
Step = Callable[[], tuple[Callable[[], Any], int]]
"""Draws the next actions. Returns the call that plays them, which alone is timed, and how many agents act."""


def training() -> Section:
    paths = {"the array API": _arrays, "`vector_env`": _vector}
    paths |= {"`sb3_env`": _sb3} if find_spec("stable_baselines3") else {}
    paths |= {"`torchrl_env`": _torchrl} if find_spec("torchrl") else {}
    steps = {name: path() for name, path in paths.items()}
    steps |= {"still": _arrays(reproduction=False), "vector, still": _vector(reproduction=False)}
    steps["minefield"] = _vector(minefield_v0)
    steps |= {"battle": _battle()} if find_spec("magent2") else {}
    rates = dict.fromkeys(steps, 0.0)
    for _ in range(TRIES):  # In turns, so that a busy moment of the machine favors none.
        rates = {name: max(rate, _rate(steps[name])) for name, rate in rates.items()}

    def row(path: str, name: str, peer: str, base: str) -> list[str]:
        ratio = rates[name] / rates[base] if base in rates else None
        beside = "" if ratio is None else f"**{figure(ratio)}×** {peer}"
        return [path, figure(rates[name] / 1e6), beside]

    rows = [row("the array API", "the array API", "MAgent2", "battle")]
    for name in "`vector_env`", "`sb3_env`", "`torchrl_env`":
        rows += [row(name, name, "the array API", "the array API")] if name in rates else []
    rows.append(row("`vector_env` without births", "vector, still", "the array API without", "still"))
    rows.append(row("the minefield's `vector_env`", "minefield", "", ""))
    rows += [row("MAgent2 `battle`, 1,000 agents", "battle", "", "")] if "battle" in rates else []
    if find_spec("stable_baselines3"):
        share = _share_of_ppo()
        rows.append(["`sb3_env` in a PPO training", "", f"**{share:.1%}** of its time"])
    method = f"""{SOCIETIES} societies of the default world take random actions on one core, and every step makes its
observations. Rates count the steps of living agents only, by CPU time, in the best of {TRIES} episodes. Ours include
their resets, and MAgent2's does not. The training is one update of SB3's PPO with `LivingRolloutBuffer`, on 8
societies, with its default network and four epochs."""
    return Section("Training", method, ["path", "million agent-steps/s", "ratio"], rows)


def _rate(step: Step) -> float:
    seconds, agent_steps = 0.0, 0
    for _ in range(GENERATIONS):
        play, n_agents = step()
        began = time.process_time()
        play()
        seconds, agent_steps = seconds + time.process_time() - began, agent_steps + n_agents
    return agent_steps / seconds


def _arrays(**options: Any) -> Step:
    env, rng = coordination_v0.array_env(**options), np.random.default_rng(0)
    env.reset(range(SOCIETIES))

    def play(actions: np.ndarray) -> Any:
        seen = env.step(actions).observations
        return env.reset(rng.integers(10**9, size=SOCIETIES)).observations if env.done else seen

    def step() -> Any:
        actions = rng.integers(env.spec.n_actions, size=env.view.n_agents)
        return lambda: play(actions), len(actions)

    return step


def _slots(env: Any, play: Callable[[Any], Any], convert: Callable[[np.ndarray], Any] = np.asarray) -> Step:
    batch, rng = env.society, np.random.default_rng(0)

    def step() -> Any:
        actions = convert(rng.integers(batch.action_space.n, size=batch.size))
        return lambda: play(actions), int(batch.active.sum())

    return step


def _vector(world: Any = coordination_v0, **options: Any) -> Step:
    env = world.vector_env("SameStep", societies=SOCIETIES, **options)
    env.reset(seed=0)
    return _slots(env, env.step)


def _sb3() -> Step:
    env = coordination_v0.sb3_env(societies=SOCIETIES)
    env.seed(0)
    env.reset()
    return _slots(env, env.step)


def _torchrl() -> Step:
    import torch

    torch.set_num_threads(1)
    env = coordination_v0.torchrl_env(societies=SOCIETIES)
    latest = [env.reset(seed=0)]

    def play(actions: Any) -> None:
        latest[0] = env.step_and_maybe_reset(latest[0].set(("agents", "action"), actions))[1]

    return _slots(env, play, lambda actions: torch.from_numpy(actions).reshape(SOCIETIES, -1))


def _battle() -> Step:
    from magent2.environments import battle_v4

    env, rng = battle_v4.parallel_env(map_size=112, max_cycles=GENERATIONS), np.random.default_rng(0)
    env.reset(seed=0)

    def step() -> Any:
        if not env.agents:
            env.reset()
        chosen = rng.integers(env.action_space(env.agents[0]).n, size=len(env.agents))
        actions = dict(zip(env.agents, chosen.tolist(), strict=True))
        return lambda: env.step(actions), len(actions)

    return step


def _share_of_ppo() -> float:
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecEnvWrapper

    from gcl_env.adapters.sb3_training import LivingRolloutBuffer

    class Timed(VecEnvWrapper):
        seconds = 0.0

        def reset(self) -> Any:
            return self.venv.reset()

        def step_wait(self) -> Any:
            began = time.process_time()
            outcome = self.venv.step_wait()
            self.seconds += time.process_time() - began
            return outcome

    torch.set_num_threads(1)
    env = Timed(coordination_v0.sb3_env(societies=8))
    model = PPO(
        "MlpPolicy", env, n_steps=GENERATIONS, batch_size=2 * env.num_envs, n_epochs=4, seed=0,
        rollout_buffer_class=LivingRolloutBuffer,
    )  # fmt: skip
    began = time.process_time()
    model.learn(GENERATIONS * env.num_envs)
    return env.seconds / (time.process_time() - began)
