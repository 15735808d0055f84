"""A batch of societies as a Gymnasium VectorEnv."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gcl_env.adapters.episodes import not_running
from gcl_env.adapters.pettingzoo import Info
from gcl_env.adapters.slots import Batch
from gcl_env.core.errors import InputError, shown, unknown
from gcl_env.core.kernels.arrays import Bools, Floats, Ints


class SharedFrame(Sequence[Any]):
    """The first society's frame, once for each slot, as Gymnasium's wrappers expect."""

    def __init__(self, frame: Any, n_slots: int) -> None:
        self._frames = (frame,) * n_slots

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: Any) -> Any:
        return self._frames[index]

    def __array__(self, *arguments: object, **options: object) -> Any:
        """Tiled, the copies of one picture would take gigabytes in each episode."""
        raise InputError("all slots share one frame: take render()[0], or give RecordVideo record_first_only=True")


class SlotVectorEnv(VectorEnv):
    """Each slot holds one agent at a time. An empty one has a zero observation, no reward and no end flag.

    `info["active"]` marks the slots whose next action will be played. Only those steps are worth learning from.
    """

    def __init__(
        self, batch_class: type[Batch], autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP, **options: object
    ) -> None:
        try:
            self._autoreset = AutoresetMode(autoreset_mode)
        except ValueError:
            raise unknown("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode]) from None
        batch: Any = batch_class(self._autoreset is AutoresetMode.SAME_STEP, **options)
        self.society = batch
        """All societies, with what belongs to their world alone, such as `graph()`."""
        self.metadata = batch.metadata | {"autoreset_mode": self._autoreset}
        self.render_mode, self.num_envs = batch.render_mode, batch.size
        self.single_observation_space, self.single_action_space = batch.observation_space, batch.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_parts, self.single_state_space = batch.observation_parts, batch.state_space
        self.state_space = batch_space(batch.state_space, batch.n_societies)
        self._everyone = np.ones(self.num_envs, bool)
        self._truncated = ~self._everyone

    @property
    def seeds(self) -> list[int]:
        """The seed of each society's run."""
        return list(self.society.seeds)

    def state(self) -> Floats:
        """A row of global knowledge for each society."""
        return self.society.states()

    def edge_index(self) -> Ints:
        """The links between the slots, as graph networks take them. It needs `edge_index=True`."""
        return self.society.edge_index()

    def reset(self, *, seed: object = None, options: Info | None = None) -> tuple[Floats, Info]:
        batch = self.society
        batch.check_reset_options(options, "reset_mask")
        chosen = self._societies_in(np.asarray(options["reset_mask"])) if options and "reset_mask" in options else None
        if chosen is None or chosen.all():
            batch.reset(seed)
        elif seed is None:
            batch.restart(chosen)
        else:
            raise InputError("a seed starts every society anew, so it cannot go with a reset_mask that leaves some out")
        self._truncated = ~self._everyone
        super().reset(seed=None if seed is None else batch.episode_seed)
        return batch.observe(), self._info()

    def step(self, actions: Any) -> tuple[Floats, Floats, Bools, Bools, Info]:
        batch = self.society
        if self._autoreset is AutoresetMode.DISABLED and batch.ended.any():
            raise not_running(True)
        rewards, terminations, truncations = batch.step(actions)
        observations, info = batch.observe(), self._info()
        if np.count_nonzero(batch.ended):
            has_ended = batch.slots_of(batch.ended)
            for name, values in batch.measures().items():
                info[name], info[f"_{name}"] = np.where(has_ended, batch.slots_of(values), 0), has_ended.copy()
        if self._autoreset is AutoresetMode.SAME_STEP:
            observations, info = self._carry_on(observations, info, terminations | truncations)
        else:
            self._truncated = truncations.copy()
        return observations, rewards, terminations, truncations, info

    def render(self) -> Any:
        frame = self.society.render()
        return None if frame is None else SharedFrame(frame, self.num_envs)

    def close_extras(self, **kwargs: object) -> None:
        if hasattr(self, "society"):  # Gymnasium 1.2 also closes an env whose options were refused.
            self.society.close()

    def _info(self) -> Info:
        info = {"active": self.society.active.copy(), "_active": self._everyone.copy()}
        for name, values in self.society.extras().items():
            info[name], info[f"_{name}"] = values, self._everyone.copy()
        return info

    def _carry_on(self, observations: Floats, info: Info, is_done: Bools) -> tuple[Floats, Info]:
        """Move what has ended into the info, and restart the societies that are over."""
        batch = self.society
        if not (is_done.any() or batch.ended.any()):
            return observations, info
        gone, final = np.flatnonzero(is_done & ~batch.active), np.zeros(observations.shape, observations.dtype)
        final[gone] = observations[gone]
        ending = {"final_obs": final, "_final_obs": is_done, "final_info": info, "_final_info": is_done.copy()}
        if batch.ended.any():
            batch.restart(batch.ended.copy())
            observations = batch.observe()
        observations[gone[~batch.active[gone]]] = 0
        return observations, self._info() | ending

    def _societies_in(self, mask: Bools) -> Bools:
        """Those that a reset_mask restarts. It need not mark empty slots, which have no episode to keep."""
        batch = self.society
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be {self.num_envs:,} booleans, one for each slot, not {shown(mask)}")
        chosen = mask.reshape(batch.n_societies, -1).any(axis=1) | batch.restarts_as_a_whole | (not batch.seeds)
        is_held = batch.active | self._truncated if batch.seeds else self._everyone
        if (is_left := is_held & batch.slots_of(chosen) & ~mask).any():
            raise InputError(f"reset_mask leaves out slot {is_left.argmax()}, whose agent must restart with the others")
        return chosen
