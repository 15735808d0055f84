"""The coordination world as a PettingZoo ParallelEnv."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from gymnasium.spaces import Box

from gcl_env.arrays import NONE, Floats
from gcl_env.coordination.observations import payoff_bounds
from gcl_env.coordination.societies import Societies
from gcl_env.coordination.view import View
from gcl_env.coordination.world import Coordination
from gcl_env.errors import InputError
from gcl_env.options import option
from gcl_env.views.pettingzoo import RENDER_MODES, EnvOptions, WorldEnv

if TYPE_CHECKING:
    import networkx as nx
    from PIL.Image import Image

    from gcl_env.coordination.drawing import SocietyPainter


class CoordinationEnvOptions(EnvOptions):
    roster: Literal["growing", "fixed"] = option("growing", "agents appear at birth, or every slot is always listed")


class CoordinationEnv(WorldEnv):
    """Agents `agent_0`, `agent_1`, ... play one generation in each step, until truncation at `max_cycles`."""

    metadata: ClassVar = {"name": "coordination_v0", "render_modes": RENDER_MODES, "render_fps": 10}
    world_class = Coordination
    options_class = CoordinationEnvOptions
    core: Societies

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.core = Societies(self.world)
        cap = self.world.agent_cap(self.world.network.expected_size[0])
        self.possible_agents = [f"agent_{number}" for number in range(cap)]
        self._fixed_roster = self.env_options.roster == "fixed"
        self._painter: SocietyPainter | None = None

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        view = self._begin(seed)
        self._make_room(int(self.core.growth.max_agents[0]))
        self._painter = None
        self.agents = self._listed(view)
        self._refresh_window()
        return self._observations(view), {agent: {} for agent in self.agents}

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        view = self.core.step(self._actions_of(self.possible_agents[: self.core.view.n_agents], actions))
        listed = self.agents = self._listed(view)
        observations = self._observations(view)
        rewards = view.reward.tolist() + [0.0] * (len(listed) - view.n_agents)
        terminations = dict.fromkeys(observations, False)
        truncations = dict.fromkeys(observations, True) if view.done else terminations.copy()
        infos: dict[str, Any] = {agent: {} for agent in listed}
        if view.done:
            self.agents = []
        self._refresh_window()
        return observations, dict(zip(listed, rewards, strict=True)), terminations, truncations, infos

    @cached_property
    def state_space(self) -> Box:
        low = np.zeros(3 + 2 * self.world.n_actions, np.float32)
        high = np.ones_like(low)
        low[2], high[2] = payoff_bounds(self.core.spec)
        return Box(low, high)

    def state(self) -> Floats:
        """1 / generation, population / cap, payoff per link end, then true shares per behavior and last action."""
        state, n_actions = self.core.state, self.world.n_actions
        n = len(state.run)
        payoff = state.reward.sum() / max(len(state.neighbor), 1)
        behaviors = np.bincount(state.behavior, minlength=n_actions) / n
        played = np.bincount(state.played[state.played != NONE], minlength=n_actions) / n
        scalars = [1 / state.generation, n / self.core.growth.max_agents[0], payoff]
        return np.concatenate([scalars, behaviors, played], dtype=np.float32)

    def graph(self) -> "nx.Graph":
        """A snapshot of the society. Nodes carry `agent`, `behavior`, `played` and `cumulative_payoff`."""
        return self.core.graph()

    def picture(self) -> "Image":
        from gcl_env.coordination.drawing import SocietyPainter

        self._painter = self._painter or SocietyPainter(self.core)
        return self._painter.paint(self.core.state, self.core.state.behavior)

    def text(self) -> str:
        state = self.core.state
        counts = np.bincount(state.behavior)
        lines = [f"generation {state.generation}: {len(state.run)} agents, {state.n_edges[0]} edges"]
        for action in np.flatnonzero(counts):
            share = counts[action] / len(state.run)
            lines.append(f"behavior {action:>3} {share:>4.0%} {'#' * round(40 * share)}")
        return "\n".join(lines)

    def _listed(self, view: View) -> list[str]:
        return self.possible_agents[: None if self._fixed_roster else view.n_agents]

    def _observations(self, view: View) -> dict[str, Floats]:
        rows = self.world.observation.observe(view)
        if self._fixed_roster:
            rows = np.concatenate([rows, np.zeros((len(self.agents) - len(rows), rows.shape[1]), rows.dtype)])
        return dict(zip(self.agents, rows, strict=True))

    def _make_room(self, cap: int) -> None:
        """A user's network function may give graphs of varying size, and with them varying default caps."""
        known = len(self.possible_agents)
        if cap > known and self._fixed_roster:
            self.agents = []
            raise InputError(f"this graph needs {cap} slots, but the fixed roster has {known}: set max_agents")
        self.possible_agents += [f"agent_{number}" for number in range(known, cap)]
