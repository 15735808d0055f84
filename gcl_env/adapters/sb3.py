"""A vector env with a slot for each agent, as a VecEnv of Stable-Baselines3.

SB3 has no mask: it learns from every slot at every step, and samples slots when it reports returns. So the
wait for a birth is made an episode of its own, from which nothing can be learned and which is never reported.
"""

import time
from typing import Any

import numpy as np
from stable_baselines3.common.monitor import Monitor, ResultsWriter
from stable_baselines3.common.vec_env import VecEnv

from gcl_env.adapters.slots import check_one_per_slot
from gcl_env.config.errors import InputError
from gcl_env.config.seeds import checked_seed, stream_key
from gcl_env.kernels.arrays import Bools, Floats


class WaitEnded(dict[str, Any]):
    """The info of a slot that has just been filled. VecMonitor takes every end for an agent's, and this declines."""

    def copy(self) -> "WaitEnded":
        return WaitEnded(self)

    def __setitem__(self, key: str, value: Any) -> None:
        if key == "episode":
            value.clear()  # VecMonitor hands this same dict to its writer.
        else:
            super().__setitem__(key, value)


def _write_unless_declined(
    writer: ResultsWriter, epinfo: dict[str, float], write_row: Any = ResultsWriter.write_row
) -> None:
    if epinfo:
        write_row(writer, epinfo)


# VecMonitor writes a row for every end flag, and an env has no say in that. Only `WaitEnded` leaves a row empty, so
# the files of other envs stay as they are.
ResultsWriter.write_row = _write_unless_declined  # type: ignore[method-assign, assignment, unused-ignore]


class SlotVecEnv(VecEnv):
    """`agent_i` sits in slot `slots[i]`. Each life ends in a truncation, with its return in `info["episode"]`.

    Seats are shuffled for each episode, because SB3's logger and `evaluate_policy` look at the last slots
    only. In order of birth those would hold the youngest agents, or nobody.
    """

    def __init__(self, vector_env: Any) -> None:
        """`vector_env` resets in the same step, and marks the slots that act in `info["active"]`."""
        self.vector_env, self.society = vector_env, vector_env.society
        super().__init__(vector_env.num_envs, vector_env.single_observation_space, vector_env.single_action_space)
        self.metadata["render_fps"] = vector_env.metadata["render_fps"]
        self._next_seed: int | None = None
        self._active: Bools | None = None
        self._started = time.time()

    def seed(self, seed: int | None = None) -> list[int | None]:
        """All slots are one society, so they have one seed. It takes effect at the next reset."""
        self._next_seed = None if seed is None else checked_seed(seed)
        return [self._next_seed] * self.num_envs

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """The society's `reset` takes none, so they are checked at once and not kept."""
        for given in options if isinstance(options, list) else [options]:
            self.society.check_reset_options(given)

    def reset(self) -> Floats:
        observations, info = self.vector_env.reset(seed=self._next_seed)
        self._next_seed = None
        self._begin_episode()
        self._active = info["active"][self._seated]
        return observations[self._seated]

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[Floats, Floats, Bools, list[dict[str, Any]]]:
        if self._active is None:
            raise InputError("the episode has not begun: call reset() first")
        check_one_per_slot(self._actions, self.num_envs)
        # Converting a list as a whole could hide which of its entries is bad.
        actions = np.fromiter(self._actions, object) if isinstance(self._actions, list | tuple) else self._actions
        observations, rewards, _, truncations, info = self.vector_env.step(actions[self.slots])
        rewards, dones = rewards[self._seated], truncations[self._seated]
        self._returns += rewards
        self._lengths += self._active

        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        if "final_obs" in info:
            for slot in np.flatnonzero(dones).tolist():
                infos[slot] = self._life_ended(slot, info["final_obs"][self._seated[slot]])
            self._begin_episode()

        # Ending the wait keeps what a newborn earns from being credited to the empty steps before it.
        active = info["active"][self._seated]
        for slot in np.flatnonzero(active & ~self._active).tolist():
            dones[slot] = True
            infos[slot] = WaitEnded(terminal_observation=np.zeros_like(observations[0]))
        self._active = active
        return observations[self._seated], rewards.astype(np.float32), dones, infos

    def render(self, mode: str | None = None) -> Any:
        return self.society.render()

    def close(self) -> None:
        self.vector_env.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.society, attr_name)] * self._count(indices)

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.society, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> list[Any]:
        """Calls the society's method once, however many slots are asked."""
        return [getattr(self.society, method_name)(*args, **kwargs)] * self._count(indices)

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        # It reports returns as Monitor does. SB3 then trusts those, and not every end flag.
        return [wrapper_class is Monitor] * self._count(indices)

    def _begin_episode(self) -> None:
        self.slots = np.random.default_rng(stream_key(self.society.episode_seed, "slots")).permutation(self.num_envs)
        self._seated = self.slots.argsort()
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)

    def _life_ended(self, slot: int, last_observation: Floats) -> dict[str, Any]:
        life = {"r": float(self._returns[slot]), "l": int(self._lengths[slot]), "t": time.time() - self._started}
        return {"terminal_observation": last_observation, "TimeLimit.truncated": True, "episode": life}

    def _count(self, indices: Any) -> int:
        return len(list(self._get_indices(indices)))
