"""What the PettingZoo envs of all worlds share."""

import warnings
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
import pettingzoo
from gymnasium.spaces import Discrete, Space
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from gcl_env.adapters.reset_options import check_reset_options
from gcl_env.config.errors import InputError, InputTypeError, shown, unknown
from gcl_env.config.options import Configured, option
from gcl_env.config.seeds import SEED_LIMIT, checked_seed
from gcl_env.core.world import World
from gcl_env.kernels.actions import checked_action, checked_actions
from gcl_env.kernels.arrays import Ints

if TYPE_CHECKING:
    from PIL.Image import Image

RENDER_MODES = ["human", "rgb_array", "ansi"]


class EnvOptions(Configured):
    """The options that only a PettingZoo env has."""

    render_mode: Literal["human", "rgb_array", "ansi"] | None = option(None, "what render() does")


class EpisodeSeeds:
    """The seed of each episode: the one given, or else the next of a stream that the last given seed began."""

    def __init__(self) -> None:
        # Only a given seed begins a stream. Libraries reset an env and then copy it, and those copies must differ.
        self._stream: np.random.Generator | None = None

    def next(self, seed: int | None) -> int:
        if seed is not None:
            self._stream = np.random.default_rng(checked_seed(seed))
            return int(seed)
        return int((self._stream or np.random.default_rng()).integers(SEED_LIMIT))


class WorldEnv(pettingzoo.ParallelEnv, ABC):
    """One run of a world's array core, behind dicts."""

    world_class: ClassVar[type[World]]
    options_class: ClassVar[type[EnvOptions]] = EnvOptions
    core: Any
    """The array API, holding a single run."""

    def __init__(self, **options: Any) -> None:
        own = self.options_class.options
        for key in options.keys() - own.keys() - self.world_class.options.keys():
            raise unknown("option", key, [*own, *self.world_class.options])
        self.world_class.refuse_run_options(options)
        self.env_options: Any = self.options_class(**{key: options.pop(key) for key in own if key in options})
        self.world: Any = self.world_class(**options)
        self.render_mode = self.env_options.render_mode
        self.agents: list[str] = []
        self.episode_seed: int | None = None
        self._seeds = EpisodeSeeds()

    @property
    def max_cycles(self) -> int:
        return self.core.max_cycles

    @max_cycles.setter
    def max_cycles(self, value: int) -> None:
        self.core.max_cycles = self.world.options["max_cycles"].check("max_cycles", value)

    def check_reset_options(self, options: Any, *taken: str) -> None:
        """For `reset` and the views built on this env. `taken` are the keys that the caller acts on."""
        check_reset_options(options, [*self.options_class.options, *self.world_class.options], taken)

    def view(self) -> Any:
        """The array view, on which learners for a population act."""
        return self.core.view

    def observation_space(self, agent: str) -> Space[Any]:
        return self.core.spec.observation_space

    def action_space(self, agent: str) -> Discrete:
        return self.core.spec.action_space

    @abstractmethod
    def picture(self) -> "Image": ...

    @abstractmethod
    def text(self) -> str: ...

    def render(self) -> Any:
        if self.render_mode is None:
            warnings.warn("render() does nothing without a render_mode", stacklevel=2)
        elif self.render_mode == "ansi":
            return self.text()
        elif self.render_mode == "rgb_array":
            return np.array(self.picture())
        else:
            from gcl_env.plotting.window import show

            show(self.picture(), self._window_title)
        return None

    def close(self) -> None:
        if self.render_mode == "human":
            from gcl_env.plotting.window import close

            close(self._window_title)

    @property
    def _window_title(self) -> str:
        return f"{self} at {id(self):#x}"

    def _begin(self, seed: int | None) -> Any:
        episode_seed = self._seeds.next(seed)
        view = self.core.reset([episode_seed])
        self.episode_seed = episode_seed
        return view

    def _refresh_window(self) -> None:
        if self.render_mode == "human":
            self.render()

    def _actions_of(self, living: list[str], actions: Any) -> Ints:
        """The actions of the living as an array. Those of other possible agents are ignored."""
        check_running(self)
        if not hasattr(actions, "keys"):
            raise InputTypeError(f"step() takes a dict from agents to actions, not {shown(actions)}")
        try:
            listed = list(map(actions.__getitem__, living))
        except KeyError as error:
            raise InputError(f"no action was given for {error.args[0]}") from None
        if len(actions) > len(living) and (strangers := actions.keys() - self.possible_agents):
            raise InputError(f"{shown(strangers.pop())} is not one of this env's possible_agents")
        return checked_actions(listed, len(living), self.core.spec.n_actions, living.__getitem__)


class TurnByTurn(parallel_to_aec_wrapper):
    """The AEC form. It refuses a bad action on the turn that it is given, before anything is changed."""

    agent_selection: str
    _anyone_left = False
    """Whether an agent has left since the last move."""

    def step(self, action: Any) -> None:
        if not getattr(self, "agents", None):
            check_running(self.unwrapped)
        agent = self.agent_selection
        if not (self.terminations[agent] or self.truncations[agent]):
            action = checked_action(action, self.unwrapped.core.spec.n_actions, agent)
            self._anyone_left = False
        elif action is not None:
            raise InputError(f"{agent} is done, so its action must be None, not {shown(action)}")
        super().step(action)

    def _was_dead_step(self, action: Any) -> None:
        # PettingZoo's own goes through all agents for each that leaves, which only the first and the last need.
        agent = self.agent_selection
        if self._anyone_left and agent != self.agents[-1]:
            for table in self.terminations, self.truncations, self.rewards, self._cumulative_rewards, self.infos:
                del table[agent]
            place = self.agents.index(agent)
            del self.agents[place]
            self.agent_selection = self.agents[place]  # Those that are done come last in the list.
        else:
            super()._was_dead_step(action)
        self._anyone_left = True


def check_running(env: WorldEnv) -> None:
    if not env.agents:
        when = "has not begun" if env.episode_seed is None else "has ended"
        raise InputError(f"the episode {when}: call reset() first")
