"""The coordination world as a PettingZoo ParallelEnv."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from gymnasium.spaces import Box

from gcl_env.adapters.pettingzoo import RENDER_MODES, EnvOptions, WorldEnv
from gcl_env.config.errors import InputError
from gcl_env.config.options import option
from gcl_env.coordination.engine import CoordinationEngine
from gcl_env.coordination.view.observations import unit_box
from gcl_env.coordination.view.population import SocietyView
from gcl_env.coordination.world import Coordination
from gcl_env.kernels.arrays import NONE, Floats

if TYPE_CHECKING:
    import networkx as nx
    from PIL.Image import Image

    from gcl_env.coordination.output.drawing import SocietyPainter


class CoordinationEnvOptions(EnvOptions):
    reward: Literal["sum", "mean"] = option("sum", "the round's payoff summed or averaged over the neighbors")


class CoordinationEnv(WorldEnv):
    """Agents `agent_0`, `agent_1`, ... play one generation in each step, until truncation at `max_cycles`."""

    metadata: ClassVar = {"name": "coordination_v0", "render_modes": RENDER_MODES, "render_fps": 10}
    world_class = Coordination
    options_class = CoordinationEnvOptions
    core: CoordinationEngine

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.core = CoordinationEngine(self.world)
        cap = self.world.agent_cap(self.world.network.expected_size[0])
        self.possible_agents = [f"agent_{number}" for number in range(cap)]
        self._fixed_roster = self.world.roster == "fixed"
        self._painter: SocietyPainter | None = None

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        self.check_reset_options(options)
        observations = self._observations(self.begin(seed))
        self.agents = list(observations)
        return observations, {agent: {} for agent in observations}

    def step(self, actions: dict[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        checked = self._actions_of(self.possible_agents[: self.core.view.n_agents], actions)
        self.agents = []  # If no observation can be made of what follows, the episode is over.
        view, rewards = self.advance(checked)
        observations = self._observations(view)
        terminations = dict.fromkeys(observations, False)
        truncations = dict.fromkeys(observations, True) if view.done else terminations.copy()
        infos: dict[str, Any] = {agent: {} for agent in observations}
        if not view.done:
            self.agents = self.possible_agents[: len(observations)]
        elif self._fixed_roster:
            # SuperSuit passes this key on, and SB3 bootstraps its values only where it finds it.
            infos = {agent: {"TimeLimit.truncated": True} for agent in observations}
        return observations, dict(zip(observations, rewards.tolist(), strict=True)), terminations, truncations, infos

    # The same without dicts, on which the Gymnasium views are built. Arrays have a row for each listed agent.

    def begin(self, seed: int | None) -> SocietyView:
        view = self._begin(seed)
        self.agents, self._painter = [], None
        self._make_room(int(self.core.growth.max_agents[0]))
        self._refresh_window()
        return view

    def advance(self, actions: Any) -> tuple[SocietyView, Floats]:
        """Play one action for each living agent. Returns the next view and the rewards."""
        before = self.core.view
        view = self.core.step(actions)
        rewards = np.zeros(self._n_listed(view))
        rewards[: view.n_agents] = view.reward
        if self.env_options.reward == "mean":
            # Links to this step's newborns have paid nothing yet, so the degrees are those from before.
            rewards[: before.n_agents] /= np.maximum(before.degree, 1)
        self._refresh_window()
        return view, rewards

    def observation_rows(self, view: SocietyView) -> Floats:
        return self.world.observation.observe(view, self._n_listed(view))

    @cached_property
    def state_space(self) -> Box:
        return unit_box(self.core.spec, 3 + 2 * self.world.n_actions, payoffs=[2])

    def state(self) -> Floats:
        """1 / generation, population / cap, payoff per link end, then true shares per behavior and last action."""
        state, n_actions = self.core.state, self.world.n_actions
        n, has_played = len(state.run), state.played != NONE
        paid_ends = np.count_nonzero(has_played[state.neighbor] & has_played.repeat(np.diff(state.offsets)))
        behaviors = np.bincount(state.behavior, minlength=n_actions) / n
        played = np.bincount(state.played[has_played], minlength=n_actions) / n
        scalars = [1 / state.generation, n / self.core.growth.max_agents[0], state.reward.sum() / max(paid_ends, 1)]
        return np.concatenate([scalars, behaviors, played], dtype=np.float32)

    def graph(self) -> "nx.Graph":
        """A snapshot of the society. Nodes carry `agent`, `behavior`, `played` and `cumulative_payoff`."""
        return self.core.graph()

    def picture(self) -> "Image":
        from gcl_env.coordination.output.drawing import SocietyPainter

        self._painter = self._painter or SocietyPainter(self.core)
        return self._painter.paint(self._painter.sketch(self.core.state, self.core.state.behavior))

    def text(self) -> str:
        state = self.core.state
        counts = np.bincount(state.behavior)
        lines = [f"generation {state.generation}: {len(state.run)} agents, {state.n_edges[0]} edges"]
        for action in np.flatnonzero(counts):
            share = counts[action] / len(state.run)
            lines.append(f"behavior {action:>3} {share:>4.0%} {'#' * round(40 * share)}")
        return "\n".join(lines)

    def _n_listed(self, view: SocietyView) -> int:
        return len(self.possible_agents) if self._fixed_roster else view.n_agents

    def _observations(self, view: SocietyView) -> dict[str, Floats]:
        return dict(zip(self.possible_agents, self.observation_rows(view), strict=False))

    def _make_room(self, cap: int) -> None:
        """A user's network function may give graphs of varying size, and with them varying default caps."""
        known = len(self.possible_agents)
        if cap > known and self._fixed_roster:
            raise InputError(f"this graph needs {cap} slots, but the fixed roster has {known}: set max_agents")
        self.possible_agents += [f"agent_{number}" for number in range(known, cap)]
