"""The coordination world as a PettingZoo ParallelEnv."""

from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from gymnasium.spaces import Box

from gcl_env.adapters.episodes import RENDER_MODES
from gcl_env.adapters.pettingzoo import WorldEnv
from gcl_env.core.errors import InputError, shown
from gcl_env.core.kernels.actions import checked_action
from gcl_env.core.kernels.arrays import Floats, Ints
from gcl_env.worlds.coordination.engine import CoordinationEngine
from gcl_env.worlds.coordination.envs import overview
from gcl_env.worlds.coordination.envs.controlled_agents import ControlledAgents, CoordinationEnvOptions
from gcl_env.worlds.coordination.view.choices import MOST_LINK_ACTIONS
from gcl_env.worlds.coordination.world import Coordination

if TYPE_CHECKING:
    import networkx as nx
    from PIL.Image import Image

METADATA = {"name": "coordination_v0", "render_modes": RENDER_MODES, "render_fps": 10}


class CoordinationEnv(WorldEnv):
    """Agents `agent_0`, `agent_1`, ... play one generation in each step, until `max_cycles` or until none is left."""

    metadata = METADATA
    world_class = Coordination
    options_class = CoordinationEnvOptions
    controlled_class: ClassVar[type[ControlledAgents]] = ControlledAgents
    core: CoordinationEngine

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.controlled = self.controlled_class(self.world, self.env_options)
        self.core = self.controlled.core
        self.possible_agents: list[str] = []
        self._add_names(self.world.name_count(self.world.network.expected_size[0]))
        self._fixed_roster = self.world.roster == "fixed"
        if self.env_options.others and self.controlled.follows_group and self.world.transmission == "strategy":
            if "roster" in self.world.given and not self._fixed_roster:
                raise InputError("agents may leave your group and come back, which only roster='fixed' can show")
            self._fixed_roster = True
        self._living: list[str] = []

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self.check_reset_options(options)
        self.begin(seed)
        self._living = self._names(0)
        listed = self.possible_agents if self._fixed_roster else self._living
        self._flags = dict.fromkeys(listed, False)
        observations = self._by_agent(listed, self._observations(len(listed)))
        self.agents = listed.copy()
        return observations, {agent: {} for agent in listed}

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        controlled, acted = self.controlled, self._living
        chosen, before = self._actions_of(acted, actions), controlled.yours
        controlled.play(chosen)
        self.agents = []  # If no reward or observation can be made of what follows, the episode is over.
        paid, survivors = controlled.collect_rewards()
        living = acted if survivors is None else list(map(acted.__getitem__, survivors.tolist()))
        newborns = self._names(len(living)) if controlled.yours.n_agents > len(living) else []
        self._living = living = living + newborns

        if self._fixed_roster:
            listed, by_slot = self.possible_agents, np.zeros(len(self.possible_agents))
            by_slot[before.number] = paid
            rewards = by_slot.tolist()
            flags, rows, dead = self._flags, self._observations(len(listed)), []
        else:
            listed, rewards, flags = acted + newborns, paid.tolist(), self._flags
            for newborn in newborns:
                flags[newborn] = False
                rewards.append(0.0)
            places = None if survivors is None else np.append(survivors, np.arange(len(acted), len(listed)))
            rows = self._observations(len(listed), places)
            dead = [] if survivors is None else np.delete(np.arange(len(acted)), survivors).tolist()

        observations, by_agent = self._by_agent(listed, rows), self._by_agent(listed, rewards)
        terminations, truncations = flags.copy(), flags.copy()
        for place in dead:
            terminations[acted[place]] = True
            del flags[acted[place]]
        self.refresh_window()
        if living and not self.core.done:
            self.agents = (listed if self._fixed_roster else living).copy()
            return observations, by_agent, terminations, truncations, {agent: {} for agent in listed}
        (truncations if living else terminations).update(dict.fromkeys(listed, True))
        # SuperSuit passes this key on, and SB3 bootstraps its values only where it finds it.
        info = self.last_info() | ({"TimeLimit.truncated": True} if living and self._fixed_roster else {})
        return observations, by_agent, terminations, truncations, {agent: info.copy() for agent in listed}

    def begin(self, seed: int | None) -> None:
        episode_seed = self._seeds.next(seed)
        self.agents = []
        self.controlled.begin([episode_seed])
        self.episode_seed = episode_seed
        self._make_room(self.world.name_count(self.core.view.n_agents))
        self.refresh_window()

    def set_max_cycles(self, value: int) -> None:
        """A longer episode has more deaths, and so needs more names."""
        super().set_max_cycles(value)
        if not (self._fixed_roster and self.agents):
            longer = copy(self.world)
            n_founders = longer.network.expected_size[0]
            longer.max_agents, longer.max_cycles = longer.agent_cap(n_founders), value
            self._add_names(longer.name_count(n_founders))

    def last_info(self) -> dict[str, Any]:
        """The measures that the run has, unless it goes on without the user's agents."""
        measures = self.controlled.measures() if self.core.done else {}
        return {name: values.item() for name, values in measures.items() if not np.isnan(values)}

    def checked_action(self, action: Any, agent: str) -> Any:
        if not self.core.spec.chooses_links or (not isinstance(action, list | tuple) and np.ndim(action) == 0):
            return super().checked_action(action, agent)
        if len(action) != 2:
            raise InputError(f"{agent} must give an action, or that and a link to move, not {shown(action)}")
        return super().checked_action(action[0], agent), checked_action(
            action[1], MOST_LINK_ACTIONS, f"{agent}'s links"
        )

    @cached_property
    def state_space(self) -> Box:
        return overview.state_space(self.core.spec)

    def state(self) -> Floats:
        """1 / generation, population / cap, payoff per game, then true shares per behavior and last action."""
        return overview.states(self.core)[0]

    def edge_index(self) -> Ints:
        """The links between the places of `agents`, as graph networks take them. It needs `edge_index=True`."""
        yours = self.controlled.yours if self.episode_seed is not None else self.core.view
        return yours.number.astype(np.int64)[yours.edge_index] if self._fixed_roster else yours.edge_index.copy()

    def graph(self) -> "nx.Graph":
        """A snapshot of the society. Nodes carry `agent`, `behavior`, `played` and `cumulative_payoff`."""
        return self.core.graph()

    def picture(self) -> "Image":
        return self.controlled.picture()

    def text(self) -> str:
        return overview.as_text(self.core.state)

    def _names(self, first_row: int) -> list[str]:
        numbers = self.controlled.yours.number[first_row:].tolist()
        if numbers and max(numbers) >= len(self.possible_agents):
            self._make_room(max(numbers) + 1)
        return list(map(self.possible_agents.__getitem__, numbers))

    def _observations(self, n_rows: int, places: Ints | None = None) -> Floats:
        space: Any = self.core.spec.observation_space
        rows = np.zeros((n_rows, *space.shape), space.dtype)
        self.controlled.observe(rows, self.controlled.yours.number.astype(np.int64) if self._fixed_roster else places)
        return rows

    def _by_agent(self, listed: list[str], values: Any) -> dict[str, Any]:
        table: dict[str, Any] = self._flags.copy()  # It has these keys in this order, and so need not grow.
        table.update(zip(listed, values, strict=False))
        return table

    def _make_room(self, n_names: int) -> None:
        """A user's network function may give graphs of varying size, and a rate may be raised in mid-episode."""
        known = len(self.possible_agents)
        if n_names > known and self._fixed_roster:
            raise InputError(f"this run needs {n_names} slots, but the fixed roster has {known}: set max_agents")
        self._add_names(n_names)

    def _add_names(self, n_names: int) -> None:
        self.possible_agents += [f"agent_{number}" for number in range(len(self.possible_agents), n_names)]
