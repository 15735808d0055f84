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
from gcl_env.adapters.torchrl_steps import GROUP, LIFE_ENDS, StepResult, restart_sums
from gcl_env.core.errors import InputError
from gcl_env.core.seeds import checked_seed

ENDS = ("done", "terminated", "truncated")


class BatchEnv(EnvBase):
    """The group `agents` has a row for each slot, and its `mask` marks those whose next action will be played.

    `done` is a society's. One agent's life begins with `is_init`, and ends with `life_done` and `life_terminated`,
    since collectors would cut a society's trajectory at any `done`. Each measure is NaN until its society ends.
    """

    def __init__(self, batch: Batch, with_state: bool = False) -> None:
        super().__init__(device="cpu", batch_size=[batch.n_societies])
        self.society, self.observation_parts, self._with_state = batch, batch.observation_parts, with_state
        self._slots = batch.n_societies, batch.n_slots
        self._next_seed: int | None = None
        self._has_acted = np.zeros(batch.size, bool)
        """Per slot: whether it holds an agent who is past its first step."""
        self._truncations = np.zeros(batch.size, bool)
        """Per slot, from the latest step in which its society moved."""

        whole, slots, space = self.batch_size, self._slots, batch.action_space
        seen = {"observation": _bounded(batch.observation_space, slots), "mask": _flags(*slots)}
        seen |= {name: _flags(*slots, 1) for name in ("is_init", *LIFE_ENDS.values())}
        seen |= {"action_mask": _flags(*slots, space.n)} if batch.masks_actions else {}
        known: dict[str, object] = {name: Unbounded((*whole, 1)) for name in batch.measure_names}
        known |= {"state": _bounded(batch.state_space, whole)} if with_state else {}
        self.observation_spec = Composite({GROUP: Composite(seen, shape=slots), **known}, shape=whole)
        if isinstance(space, Discrete):
            action: object = Categorical(int(space.n), slots)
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

    def _reset(
        self, tensordict: TensorDictBase | None = None, seed: object = None, **ignored: object
    ) -> TensorDictBase:
        batch, chosen = self.society, None if tensordict is None else tensordict.get("_reset", None)
        if chosen is None or chosen.all():
            batch.reset(self._next_seed if seed is None else seed)
            self._next_seed, self._has_acted[:] = None, False
        elif batch.restarts_as_a_whole and chosen.any():
            raise InputError("these societies restart together, so _reset must mark all of them or none")
        elif chosen.any():
            batch.restart(chosen.numpy().ravel())
            self._has_acted[batch.slots_of(chosen.numpy().ravel())] = False
        return self._shown(None)

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        batch = self.society
        if batch.ended.all():
            raise not_running(True)
        actions = tensordict.get((GROUP, "action")).detach().cpu().numpy()
        if actions.shape[:2] != self._slots:
            raise InputError(
                f"expected actions for {self._slots} societies and slots, but got the shape {actions.shape}"
            )
        marked, was_active = tensordict.get("_step", None), batch.active.copy()
        moving = None if marked is None else marked.numpy().reshape(batch.n_societies)
        outcome = batch.step(actions.reshape(batch.size, *actions.shape[2:]), moving)
        has_moved = np.True_ if moving is None else batch.slots_of(moving)
        survivors = was_active & batch.active & has_moved
        np.copyto(self._has_acted, survivors, where=has_moved)
        np.copyto(self._truncations, outcome.truncations, where=has_moved)
        if (is_filled := batch.active & ~was_active).any():
            restart_sums(tensordict, is_filled.reshape(self._slots))
        return StepResult.of(self._shown(outcome), survivors.reshape(self._slots))

    def _shown(self, outcome: Outcome | None) -> TensorDictBase:
        batch, slots = self.society, self._slots
        none = np.zeros(batch.size, bool)
        terminations, truncations = (none, none) if outcome is None else outcome[1:]
        agents = {"observation": batch.observe(), "mask": batch.active.copy(), **batch.extras()}
        agents |= {"is_init": (batch.active & ~self._has_acted)[:, None]}
        agents |= {"life_done": (terminations | truncations)[:, None], "life_terminated": terminations[:, None]}
        agents |= {} if outcome is None else {"reward": outcome.rewards.astype(np.float32)[:, None]}

        ends = np.zeros((len(ENDS), batch.n_societies, 1), bool)
        measures = np.full((len(batch.measure_names), batch.n_societies, 1), np.nan, np.float32)
        if (done := batch.ended).any():
            truncated, values = done & self._truncations.reshape(slots).any(axis=1), batch.measures()
            ends[..., 0] = done, done & ~truncated, truncated
            measures[:, done, 0] = [values[name][done] for name in batch.measure_names]
        whole = zip((*ENDS, *batch.measure_names), (*ends, *measures), strict=True)
        entries: dict[str, object] = {name: torch.from_numpy(column) for name, column in whole}
        entries |= {"state": torch.from_numpy(batch.states())} if self._with_state else {}
        tensors = {name: torch.from_numpy(rows.reshape(*slots, *rows.shape[1:])) for name, rows in agents.items()}
        return TensorDict({GROUP: TensorDict(tensors, slots, "cpu"), **entries}, slots[:1], "cpu")


def _flags(*shape: int) -> Categorical:
    return Categorical(2, tuple(map(int, shape)), dtype=torch.bool)


def _bounded(space: Box, shape: Any) -> Bounded:
    return Bounded(torch.tensor(space.low), torch.tensor(space.high), space.shape).expand(*shape, *space.shape)
