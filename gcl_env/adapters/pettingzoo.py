"""What the PettingZoo envs of all worlds share."""

from typing import Any, ClassVar

import pettingzoo
from gymnasium.spaces import Space

from gcl_env.adapters.episodes import EpisodeSeeds, Rendered, not_running
from gcl_env.adapters.options import EnvOptions, check_reset_options, split_options
from gcl_env.core.errors import InputError, InputTypeError, shown
from gcl_env.core.kernels.actions import checked_action
from gcl_env.core.world import World

Info = dict[str, Any]


class WorldEnv(Rendered, pettingzoo.ParallelEnv):
    """One run of a world's array core, behind dicts."""

    world_class: ClassVar[type[World]]
    options_class: ClassVar[type[EnvOptions]] = EnvOptions
    core: Any
    """The array API, holding a single run."""

    def __init__(self, **options: object) -> None:
        self.env_options, self.world = split_options(options, self.options_class, self.world_class)
        self.render_mode = self.env_options.render_mode
        self.agents: list[str] = []
        self.episode_seed: int | None = None
        self._seeds = EpisodeSeeds()

    @property
    def max_cycles(self) -> int:
        return self.core.max_cycles

    @max_cycles.setter
    def max_cycles(self, value: int) -> None:
        self.set_max_cycles(self.world.options["max_cycles"].check("max_cycles", value))

    def set_max_cycles(self, value: int) -> None:
        self.core.max_cycles = value

    @property
    def observation_parts(self) -> dict[str, Any]:
        """The columns that each part of an observation has, by name."""
        return self.core.spec.observation_parts

    @property
    def observation_spaces(self) -> dict[str, Space[Any]]:
        return dict.fromkeys(self.possible_agents, self.core.spec.observation_space)

    @property
    def action_spaces(self) -> dict[str, Space[Any]]:
        return dict.fromkeys(self.possible_agents, self.core.spec.action_space)

    def observation_space(self, agent: str) -> Space[Any]:
        return self.core.spec.observation_space

    def action_space(self, agent: str) -> Space[Any]:
        return self.core.spec.action_space

    def view(self) -> Any:
        """The array view, on which learners for a population act."""
        return self.core.view

    def check_reset_options(self, options: object, *taken: str) -> None:
        """For `reset` and the views built on this env. `taken` are the keys that the caller acts on."""
        check_reset_options(options, [*self.options_class.options, *self.world_class.options], taken)

    def checked_action(self, action: object, agent: str) -> Any:
        return checked_action(action, self.core.spec.n_actions, agent)

    def _actions_of(self, living: list[str], actions: Any) -> list[object]:
        """The actions of the living, not yet checked. Those of other possible agents are ignored."""
        if not self.agents:
            raise not_running(self.episode_seed is not None)
        if not hasattr(actions, "keys"):
            raise InputTypeError(f"step() takes a dict from agents to actions, not {shown(actions)}")
        if type(actions) is dict and list(actions) == living:
            return list(actions.values())
        try:
            listed = list(map(actions.__getitem__, living))
        except KeyError as error:
            raise InputError(f"no action was given for {error.args[0]}") from None
        if len(actions) > len(living) and (strangers := actions.keys() - self.possible_agents):
            raise InputError(f"{shown(strangers.pop())} is not one of this env's possible_agents")
        return listed
