"""What makes Stable-Baselines3 learn from the living alone, and log how their societies fare."""

from collections.abc import Generator
from typing import Any

import numpy as np
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import RolloutBufferSamples


class LivingRolloutBuffer(RolloutBuffer):
    """A `rollout_buffer_class` for PPO and A2C whose minibatches hold no step of an empty slot.

    It knows those by their observations, which are all zeros.
    """

    generator_ready: bool

    def get(self, batch_size: int | None = None) -> Generator[RolloutBufferSamples, None, None]:
        if not self.generator_ready:
            steps, slots = np.nonzero(self.observations.reshape(self.buffer_size, self.n_envs, -1).any(axis=2))
            for name in "observations", "actions", "values", "log_probs", "advantages", "returns":
                setattr(self, name, getattr(self, name)[steps, slots])
            self.generator_ready = True
        order = np.random.permutation(len(self.actions))
        size = batch_size or max(len(order), 1)
        # The number of living steps varies. Even parts keep a few leftover ones from making an update of their own.
        for rows in np.array_split(order, -(-len(order) // size)) if len(order) else []:
            columns = self.observations, self.actions, self.values, self.log_probs, self.advantages, self.returns
            observations, actions, *rest = (column[rows] for column in columns)
            yield RolloutBufferSamples(*map(self.to_torch, (observations, actions.astype(np.float32), *rest)))


class LogMeasures(BaseCallback):
    """Logs the mean of each measure over the latest episodes, such as `rollout/final_consensus`."""

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        env: Any = self.training_env.unwrapped
        finished = env.finished
        for name in finished[0] if finished else []:
            self.logger.record(f"rollout/{name}", np.mean([measures[name] for measures in finished]))
