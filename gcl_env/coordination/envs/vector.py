"""One society as a Gymnasium VectorEnv, with a slot for each agent that it may come to hold."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gcl_env.adapters.slots import check_one_per_slot
from gcl_env.config.errors import InputError, shown, unknown
from gcl_env.coordination.envs.parallel import CoordinationEnv
from gcl_env.coordination.view.population import SocietyView
from gcl_env.kernels.arrays import Bools, Floats


class CoordinationVectorEnv(VectorEnv):
    """Slot i holds `agent_i`. Until its birth the slot has a zero observation, no reward and no end flag.

    `info["active"]` marks the slots whose next action will be played. Only those steps are worth learning from.
    """

    def __init__(self, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP, **options: Any) -> None:
        if options.setdefault("roster", "fixed") != "fixed":
            raise InputError(f"a vector env's roster is always 'fixed', not {shown(options['roster'])}")
        try:
            self._autoreset = AutoresetMode(autoreset_mode)
        except ValueError:
            raise unknown("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode]) from None
        self.society = CoordinationEnv(**options)
        self.metadata = self.society.metadata | {"autoreset_mode": self._autoreset}
        self.render_mode = self.society.render_mode
        self.num_envs = len(self.society.possible_agents)
        self.single_observation_space = self.society.core.spec.observation_space
        self.single_action_space = self.society.core.spec.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, Any]:
        self.society.check_reset_options(options, "reset_mask")
        if options and "reset_mask" in options:
            self._check_covers_everyone(np.asarray(options["reset_mask"]))
        view = self.society.begin(seed)
        super().reset(seed=None if seed is None else int(seed))
        return self.society.observation_rows(view), {"active": self._first(view.n_agents), "_active": self._all()}

    def step(self, actions: Any) -> tuple[Floats, Floats, Bools, Bools, Any]:
        before: SocietyView = self.society.core.view
        check_one_per_slot(actions, self.num_envs)
        if before.done and self._autoreset is AutoresetMode.NEXT_STEP:
            observations, info = self.reset()
            return observations, np.zeros(self.num_envs), self._first(0), self._first(0), info

        view, rewards = self.society.advance(actions[: before.n_agents])
        observations = self.society.observation_rows(view)
        truncations = self._first(view.n_agents if view.done else 0)
        info = {"active": self._first(0 if view.done else view.n_agents), "_active": self._all()}
        if view.done and self._autoreset is AutoresetMode.SAME_STEP:
            ending: dict[str, Any] = {"final_obs": observations, "_final_obs": truncations.copy()}
            ending |= {"final_info": info, "_final_info": truncations.copy()}
            observations, info = self.reset()
            info |= ending
        return observations, rewards, self._first(0), truncations, info

    def render(self) -> Any:
        """One frame for the whole society."""
        frame = self.society.render()
        return None if frame is None else (frame,)

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "society"):  # Gymnasium 1.2 also closes an env whose options were refused.
            self.society.close()

    def _check_covers_everyone(self, mask: Bools) -> None:
        """The last step's truncations do, as empty slots have no episode to keep."""
        if mask.dtype != bool or mask.shape != (self.num_envs,):
            raise InputError(f"reset_mask must be {self.num_envs:,} booleans, one for each slot, not {shown(mask)}")
        n_agents = self.num_envs if self.society.episode_seed is None else self.society.view().n_agents
        if not mask[:n_agents].all():
            raise InputError(
                f"reset_mask leaves out slot {mask.argmin()}, but all slots are one society, which restarts as a whole"
            )

    def _first(self, count: int) -> Bools:
        mask = np.zeros(self.num_envs, bool)
        mask[:count] = True
        return mask

    def _all(self) -> Bools:
        return self._first(self.num_envs)
