"""A batch of societies as a TorchRL env, whose batch size is the number of societies."""

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from tensordict import TensorDict, TensorDictBase
from torchrl.data import Bounded, Categorical, Composite, MultiCategorical, Unbounded
from torchrl.envs import EnvBase

from gcl_env.adapters.episodes import not_running
from gcl_env.adapters.slots import Batch, Outcome
from gcl_env.config.errors import InputError
from gcl_env.config.seeds import checked_seed

GROUP = "agents"
ENDS = ("done", "terminated", "truncated")


class BatchEnv(EnvBase):
    """The group `agents` has a row for each slot, and its `mask` marks those whose next action will be played.

    `done` is a society's. The end of one agent's life is in `life_done` and `life_terminated`, since TorchRL would
    reset the env at any `done`. Each measure is NaN until the step that ends its society's episode.
    """

    def __init__(self, batch: Batch, with_state: bool = False) -> None:
        super().__init__(device="cpu", batch_size=[batch.n_societies])
        self.society, self.observation_parts, self._with_state = batch, batch.observation_parts, with_state
        self._slots = batch.n_societies, batch.n_slots
        self._next_seed: int | None = None

        whole, slots, space = self.batch_size, self._slots, batch.action_space
        seen = {"observation": _bounded(batch.observation_space, slots), "mask": _flags(*slots)}
        seen |= {name: _flags(*slots, 1) for name in ("life_done", "life_terminated")}
        seen |= {"action_mask": _flags(*slots, space.n)} if batch.masks_actions else {}
        known: dict[str, Any] = {name: Unbounded((*whole, 1)) for name in batch.measure_names}
        known |= {"state": _bounded(batch.state_space, whole)} if with_state else {}
        self.observation_spec = Composite({GROUP: Composite(seen, shape=slots), **known}, shape=whole)
        if isinstance(space, Discrete):
            action: Any = Categorical(int(space.n), slots)
        else:
            action = MultiCategorical(space.nvec.tolist(), (*slots, len(space.nvec)))
        self.action_spec = Composite({GROUP: Composite(action=action, shape=slots)}, shape=whole)
        self.reward_spec = Composite({GROUP: Composite(reward=Unbounded((*slots, 1)), shape=slots)}, shape=whole)
        self.done_spec = Composite({name: _flags(*whole, 1) for name in ENDS}, shape=whole)

    def render(self) -> Any:
        return self.society.render()

    def close(self, *, raise_if_closed: bool = True) -> None:
        self.society.close()
        super().close(raise_if_closed=raise_if_closed)

    def _set_seed(self, seed: int | None) -> None:
        self._next_seed = None if seed is None else checked_seed(seed)

    def _reset(self, tensordict: TensorDictBase | None = None, seed: Any = None, **ignored: Any) -> TensorDictBase:
        batch, chosen = self.society, None if tensordict is None else tensordict.get("_reset", None)
        if chosen is None or chosen.all():
            batch.reset(self._next_seed if seed is None else seed)
            self._next_seed = None
        elif batch.restarts_as_a_whole and chosen.any():
            raise InputError("these societies restart together, so _reset must mark all of them or none")
        elif chosen.any():
            batch.restart(chosen.numpy().ravel())
        return self._shown(None)

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        if self.society.ended.all():
            raise not_running(True)
        actions = tensordict.get((GROUP, "action")).detach().cpu().numpy()
        if actions.shape[:2] != self._slots:
            raise InputError(
                f"expected actions for {self._slots} societies and slots, but got the shape {actions.shape}"
            )
        return self._shown(self.society.step(actions.reshape(self.society.size, *actions.shape[2:])))

    def _shown(self, outcome: Outcome | None) -> TensorDictBase:
        batch, slots = self.society, self._slots
        none = np.zeros(batch.size, bool)
        terminations, truncations = (none, none) if outcome is None else outcome[1:]
        agents = {"observation": batch.observe(), "mask": batch.active.copy(), **batch.extras()}
        agents |= {"life_done": (terminations | truncations)[:, None], "life_terminated": terminations[:, None]}
        agents |= {} if outcome is None else {"reward": outcome.rewards.astype(np.float32)[:, None]}

        done = batch.ended.copy()
        truncated = done & truncations.reshape(slots).any(axis=1)
        whole = dict(zip(ENDS, (done, done & ~truncated, truncated), strict=True))
        measures = batch.measures() if done.any() else dict.fromkeys(batch.measure_names, 0)
        whole |= {name: np.where(done, values, np.nan).astype(np.float32) for name, values in measures.items()}
        entries: dict[str, Any] = {name: torch.from_numpy(values[:, None]) for name, values in whole.items()}
        entries |= {"state": torch.from_numpy(batch.states())} if self._with_state else {}
        tensors = {name: torch.from_numpy(rows.reshape(*slots, *rows.shape[1:])) for name, rows in agents.items()}
        return TensorDict({GROUP: TensorDict(tensors, slots, "cpu"), **entries}, self.batch_size, "cpu")


def _flags(*shape: int) -> Categorical:
    return Categorical(2, tuple(map(int, shape)), dtype=torch.bool)


def _bounded(space: Box, shape: Any) -> Bounded:
    return Bounded(torch.tensor(space.low), torch.tensor(space.high), space.shape).expand(*shape, *space.shape)
