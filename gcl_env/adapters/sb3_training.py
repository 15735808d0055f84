"""What makes Stable-Baselines3 learn from the living alone, and log how their societies fare."""

from collections.abc import Generator
from typing import Any

import numpy as np
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import RolloutBufferSamples
from torch import Tensor

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Bools, Floats, Ints
from gcl_env.core.stats.samples import mean_of_present


def marked(dones: Bools, acted: Bools) -> Bools:
    """A step's end flags, with a note of the slots in which an agent acted.

    SB3 gives a buffer no infos, and wrappers rewrite observations and rewards. Only the flags reach it as they are.
    """
    return dones.view(np.dtype(bool, metadata={"acted": acted}))


class LivingRolloutBuffer(RolloutBuffer):
    """A `rollout_buffer_class` for PPO and A2C on `sb3_env`, whose minibatches hold no step of an empty slot."""

    generator_ready: bool

    def reset(self) -> None:
        super().reset()
        self._acted = np.zeros((self.buffer_size, self.n_envs), bool)

    def add(
        self, obs: Floats, action: Ints, reward: Floats, episode_start: Bools, value: Tensor, log_prob: Tensor
    ) -> None:
        if self.pos:
            self._note_who_acted(episode_start)
        super().add(obs, action, reward, episode_start, value, log_prob)

    def compute_returns_and_advantage(self, last_values: Tensor, dones: Bools) -> None:
        self._note_who_acted(dones)
        super().compute_returns_and_advantage(last_values, dones)

    def get(self, batch_size: int | None = None) -> Generator[RolloutBufferSamples, None, None]:
        if not self.generator_ready:
            steps, slots = np.nonzero(self._acted)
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

    def _note_who_acted(self, dones: Bools) -> None:
        """From the end flags of the step that was added last."""
        notes = dones.dtype.metadata
        if notes is None or "acted" not in notes:
            raise InputError(
                "LivingRolloutBuffer cannot tell which slots are empty: train on sb3_env(), and let each wrapper "
                "return the array of dones that it was given, changed in place if need be"
            )
        self._acted[self.pos - 1] = notes["acted"]


class LogMeasures(BaseCallback):
    """Logs the mean of each measure over the latest episodes, such as `rollout/final_consensus`."""

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        env: Any = self.training_env.unwrapped
        finished = env.finished
        for name in finished[0] if finished else []:
            self.logger.record(f"rollout/{name}", mean_of_present(np.array([measures[name] for measures in finished])))
