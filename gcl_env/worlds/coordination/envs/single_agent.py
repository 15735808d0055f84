"""The coordination world as a Gymnasium env: the user plays one founder, and a learner plays everyone else."""

from typing import Any, Unpack

import gymnasium
import numpy as np

from gcl_env.adapters.episodes import not_running
from gcl_env.adapters.options import takes_options
from gcl_env.agents.loading import LearnerSource
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import NONE, Bools, Floats
from gcl_env.core.options import option
from gcl_env.worlds.coordination.envs.controlled_agents import ControlledAgents, PaidOptions, read_others
from gcl_env.worlds.coordination.envs.keywords import SingleAgentKeywords
from gcl_env.worlds.coordination.envs.parallel import METADATA, CoordinationEnv
from gcl_env.worlds.coordination.view.population import SocietyView
from gcl_env.worlds.coordination.world import Coordination


class SingleAgentOptions(PaidOptions):
    others: LearnerSource = option(
        "collective_q", "who plays the other agents", read=read_others, accepts="any learner"
    )
    agent: int | None = option(None, "number of the founder that you play; the first that is no zealot", ge=0)


class _OneAmongOthers(ControlledAgents):
    follows_group = False

    def choose_agents(self) -> None:
        """A zealot would ignore the user's actions."""
        state, wanted = self.core.state, self.options.agent
        n = state.n_agents
        free = np.arange(n) if state.fixed_action is None else np.flatnonzero(state.fixed_action == NONE)
        if len(free) == 0:
            raise InputError("every founder is a zealot, so none is left for you to play")
        if wanted is not None and wanted not in free:
            reason = "is a zealot in this episode" if wanted < n else f"is not among the {n:,} founders"
            raise InputError(f"agent_{wanted} {reason}: choose another agent, or leave that option out")
        self.agent = int(free[0]) if wanted is None else wanted

    def is_yours(self, view: SocietyView) -> Bools:
        return view.number == self.agent


class _WithOthers(CoordinationEnv):
    options_class = SingleAgentOptions  # type: ignore[assignment]
    controlled_class = _OneAmongOthers


@takes_options(Coordination, SingleAgentOptions)
class SingleAgentEnv(gymnasium.Env[Floats, Any]):
    """You play one founder, until it dies or time is up. Each episode has a fresh learner, seeded as in `run`."""

    metadata = METADATA

    def __init__(self, **options: Unpack[SingleAgentKeywords]) -> None:
        if options.get("roster") == "fixed":  # With one agent there is nothing to list.
            del options["roster"]
        self.society: Any = _WithOthers(**options)
        self.render_mode, self.observation_parts = self.society.render_mode, self.society.observation_parts
        self.observation_space = self.society.core.spec.observation_space
        self.action_space = self.society.core.spec.action_space

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        observations, _ = self.society.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        self.agent: int = self.society.controlled.agent
        return observations[f"agent_{self.agent}"], {}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        society, controlled = self.society, self.society.controlled
        if not society.agents:
            raise not_running(society.episode_seed is not None)
        controlled.play([action])
        agents, society.agents = society.agents, []  # If no reward or observation can be made, the episode is over.
        reward, is_alive = controlled.collect_rewards()[0].item(), controlled.yours.n_agents == 1
        rows = np.zeros((1, *controlled.core.spec.observation_space.shape), np.float32)
        controlled.observe(rows)
        society.refresh_window()
        if is_alive and not controlled.core.done:
            society.agents = agents
        return rows[0], reward, not is_alive, is_alive and controlled.core.done, society.last_info()

    def render(self) -> Any:
        return self.society.render()

    def close(self) -> None:
        self.society.close()
