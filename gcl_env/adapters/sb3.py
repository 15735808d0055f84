"""A vector env with a slot for each agent, as a VecEnv of Stable-Baselines3.

SB3 has no mask: it learns from every slot at every step. So the wait for a birth is made an episode of its own,
from which nothing can be learned and whose return is never reported.
"""

import math
import time
from collections import defaultdict, deque
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv

from gcl_env.adapters.episodes import not_running
from gcl_env.adapters.pettingzoo import Info
from gcl_env.adapters.sb3_training import marked
from gcl_env.adapters.slots import Batch, one_per_slot
from gcl_env.adapters.vector import SlotVectorEnv
from gcl_env.core.kernels.arrays import Bools, Floats, Ints, unsigned
from gcl_env.core.kernels.compiling import kernel
from gcl_env.core.seeds import checked_seed, stream_key


class EndInfo(Info):
    """The info beside an end flag. VecMonitor would overwrite its "episode", and take a wait for a life."""

    __slots__ = ()

    def copy(self) -> "EndInfo":
        return EndInfo(self)

    def __setitem__(self, key: str, value: Any) -> None:
        if key != "episode":
            super().__setitem__(key, value)
        elif "life" not in self:
            value.clear()  # VecMonitor writes this same dict to its file, where a wait must not pass for a return of 0.


class SlotVecEnv(VecEnv):
    """Slot i of the vector env is `slots[i]` here. Each life is an episode, with its return in `info["life"]`.

    SB3 does not average all returns. Its logger takes the latest, which are those of survivors, and `evaluate_policy`
    the first ones of the last slots, which are those of founders. So seats are shuffled for each episode, and lives
    are held until their society ends. Then they go out in random order, in `info["episode"]` beside each end flag.
    """

    def __init__(self, batch_class: type[Batch], **options: object) -> None:
        vector_env = SlotVectorEnv(batch_class, AutoresetMode.SAME_STEP, **options)
        self.vector_env: Any = vector_env
        self.society = vector_env.society
        super().__init__(vector_env.num_envs, vector_env.single_observation_space, vector_env.single_action_space)
        self.metadata["render_fps"] = vector_env.metadata["render_fps"]
        self._next_seed: int | None = None
        self._shuffled_by: int | None = None
        self._active: Bools | None = None
        self._started = time.time()
        self._no_measures = dict.fromkeys(self.society.measure_names, math.nan)
        self.observation_parts = vector_env.observation_parts
        self.finished: deque[dict[str, float]] = deque(maxlen=max(100, self.society.n_societies))
        """The measures of the latest episodes, one entry for each society."""

    def seed(self, seed: int | None = None) -> list[int | None]:
        """The first society's seed, from which the others follow. It takes effect at the next reset."""
        self._next_seed = None if seed is None else checked_seed(seed)
        return [self._next_seed] * self.num_envs

    def set_options(self, options: list[Info] | Info | None = None) -> None:
        """The society's `reset` takes none, so they are checked at once and not kept."""
        for given in options if isinstance(options, list) else [options]:
            self.society.check_reset_options(given)

    def reset(self) -> Floats:
        observations, info = self.vector_env.reset(seed=self._next_seed)
        if self._next_seed is not None:
            self._next_seed = self._shuffled_by = None
        self._shuffle()
        self._active = info["active"]
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)
        self._held: defaultdict[int, list[dict[str, float]]] = defaultdict(list)
        """For each society, the lives that have ended in its current episode."""
        self._unreported: deque[dict[str, float]] = deque()
        return observations[self._seated]

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Floats, Floats, Bools, list[Info]]:
        if self._active is None:
            raise not_running(False)
        actions = one_per_slot(self._actions, self.num_envs).take(self.slots, axis=0)
        observations, rewards, terminations, truncations, info = self.vector_env.step(actions)
        self._returns += rewards
        self._lengths += self._active
        rewards, dones = rewards.astype(np.float32)[self._seated], (terminations | truncations)[self._seated]
        was_active = self._active[self._seated]

        # A dict for each empty slot would cost more than the step itself, so those share one.
        infos: list[Info] = [{}] * self.num_envs
        for slot in np.flatnonzero(was_active).tolist():
            infos[slot] = {}
        lives, over = self._end_lives(infos, truncations, info) if "final_obs" in info else ([], [])
        self._active = info["active"]

        # Ending the wait keeps what a newborn earns from being credited to the empty steps before it.
        filled = np.flatnonzero(self._active[self._seated] & ~was_active).tolist()
        if filled:
            dones[filled] = True
            for slot, nothing in zip(filled, np.zeros_like(observations[: len(filled)]), strict=True):
                infos[slot] = EndInfo(self._no_measures, terminal_observation=nothing)
        self._report(infos, lives, filled, over)
        shown = np.zeros(observations.shape, observations.dtype)
        _copy_to_seats(shown, observations, self.slots, self._active)
        return shown, rewards, marked(dones, was_active), infos

    def state(self) -> Floats:
        """A row of global knowledge for each society."""
        return self.vector_env.state()

    def edge_index(self) -> Ints:
        """The links between the slots, as graph networks take them. It needs `edge_index=True`."""
        return self.slots[self.vector_env.edge_index()]

    def action_masks(self) -> list[Bools]:
        """For each slot, the actions that it may take, as `MaskablePPO` asks for them."""
        return list(self.society.extras()["action_mask"][self._seated].astype(bool))

    def render(self, mode: str | None = None) -> Any:
        return self.society.render()

    def close(self) -> None:
        self.vector_env.close()

    def get_attr(self, attr_name: str, indices: object = None) -> list[Any]:
        owner = self if attr_name == "action_masks" and self.society.masks_actions else self.society
        return [getattr(owner, attr_name)] * self._count(indices)

    def set_attr(self, attr_name: str, value: object, indices: object = None) -> None:
        setattr(self.society, attr_name, value)

    def env_method(self, method_name: str, *args: object, indices: object = None, **kwargs: object) -> list[Any]:
        """Calls the society's method once, however many slots are asked."""
        if method_name == "action_masks" and self.society.masks_actions:
            return [*map(self.action_masks().__getitem__, self._get_indices(indices))]
        return [getattr(self.society, method_name)(*args, **kwargs)] * self._count(indices)

    def env_is_wrapped(self, wrapper_class: type, indices: object = None) -> list[bool]:
        # It reports returns as Monitor does. SB3 then trusts those, and not every end flag.
        return [wrapper_class is Monitor] * self._count(indices)

    def _shuffle(self) -> None:
        if self._shuffled_by != self.society.episode_seed:  # A minefield's trials share a seed, but not their order.
            self._shuffled_by = self.society.episode_seed
            self._rng = np.random.default_rng(stream_key(self.society.episode_seed, "slots"))
        self.slots = self._rng.permutation(self.num_envs)
        self._seated = self.slots.argsort()

    def _shuffle_within(self, societies: list[int]) -> None:
        """For those that restart alone and leave seats empty, at which `evaluate_policy` would wait forever."""
        seats = self.slots.reshape(self.society.n_societies, -1).copy()
        seats[societies] = self._rng.permuted(seats[societies], axis=1)
        self.slots, self._seated = seats.ravel(), seats.ravel().argsort()

    def _end_lives(self, infos: list[Info], truncations: Bools, info: Info) -> tuple[list[int], list[int]]:
        """Write the infos of the lives that have ended, and return their seats and the societies that have ended.

        Arrays are in the vector env's order.
        """
        ended, final, n_slots = np.flatnonzero(info["_final_obs"]), info["final_info"], self.society.n_slots
        measures, names = {}, self.society.measure_names
        if names[0] in final:
            for society in np.flatnonzero(final[f"_{names[0]}"][::n_slots]).tolist():
                measures[society] = {name: float(final[name][society * n_slots]) for name in names}
        self.finished += measures.values()

        seconds, seats = time.time() - self._started, self.slots[ended]
        columns = ended // n_slots, seats, truncations[ended], self._returns[ended], self._lengths[ended]
        lives = zip(info["final_obs"][ended], *(column.tolist() for column in columns), strict=True)
        for last, society, slot, is_truncated, earned, length in lives:
            life = {"r": earned, "l": length, "t": seconds}
            self._held[society].append(life)
            ending = {"terminal_observation": last, "TimeLimit.truncated": is_truncated, "life": life}
            infos[slot] = EndInfo(ending | measures.get(society, self._no_measures))
        self._returns[ended] = self._lengths[ended] = 0
        if len(measures) == self.society.n_societies:
            self._shuffle()
        elif measures and not info["active"].reshape(-1, n_slots)[list(measures)].all():
            self._shuffle_within(list(measures))
        return seats.tolist(), list(measures)

    def _report(self, infos: list[Info], lives: list[int], waits: list[int], over: list[int]) -> None:
        """Put one life of a society that has ended beside each end flag. Those left over wait for later flags."""
        if 0 < len(over) < self.society.n_societies:
            # Only their own seats, or a slot that ends early elsewhere would always get the lives of short episodes.
            own = set(self.slots.reshape(self.society.n_societies, -1)[over].ravel().tolist())
            lives, waits = ([slot for slot in seats if slot in own] for seats in (lives, waits))
        complete = [life for society in over for life in self._held.pop(society, [])]
        if len(complete) > len(lives):  # Otherwise each goes to its own seat, which is random already.
            self._rng.shuffle(complete)
        self._unreported += complete
        if len(lives) < len(self._unreported) < len(lives) + len(waits):  # Only some waits get one.
            self._rng.shuffle(waits)
        for slot in (lives + waits)[: len(self._unreported)]:
            infos[slot].update(episode=self._unreported.popleft())

    def _count(self, indices: object) -> int:
        return len(list(self._get_indices(indices)))


@kernel
def _copy_to_seats(shown: Floats, observations: Floats, seats: Ints, is_active: Bools) -> None:
    """Most slots are empty in a society that grows, and their rows are zeros already."""
    for slot in range(len(seats)):
        if is_active[slot]:
            for column in range(observations.shape[1]):
                shown[unsigned(seats[slot]), column] = observations[slot, column]
