"""The coordination world as a Gymnasium env: the user plays one founder, and a learner plays everyone else."""

from typing import Any, ClassVar

import gymnasium
import numpy as np

from gcl_env.config.errors import InputError
from gcl_env.config.options import option
from gcl_env.coordination.envs.parallel import CoordinationEnv, CoordinationEnvOptions
from gcl_env.coordination.view.population import SocietyView
from gcl_env.kernels.actions import checked_action, checked_actions
from gcl_env.kernels.arrays import NONE, Floats
from gcl_env.learning.loading import LearnerSource, learner_source
from gcl_env.learning.loop import prepare
from gcl_env.learning.protocol import Learner


class SingleAgentOptions(CoordinationEnvOptions):
    others: LearnerSource = option(
        "collective_q", "who plays the other agents", read=lambda given: learner_source(given, "coordination"),
        accepts="any learner",
    )  # fmt: skip
    agent: int | None = option(None, "number of the founder that you play; the first that is no zealot", ge=0)


class _WithOthers(CoordinationEnv):
    options_class = SingleAgentOptions


class SingleAgentEnv(gymnasium.Env[Floats, Any]):
    """Each episode has a fresh learner, which is seeded as in `gcl_env.run`."""

    metadata: ClassVar = CoordinationEnv.metadata  # type: ignore[misc]

    def __init__(self, **options: Any) -> None:
        self.society = _WithOthers(**options)
        self.render_mode = self.society.render_mode
        self.observation_space = self.society.core.spec.observation_space
        self.action_space = self.society.core.spec.action_space
        self._others: Learner | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        self.society.check_reset_options(options)
        self.society.begin(seed)
        super().reset(seed=None if seed is None else int(seed))
        self._others = None
        core, others = self.society.core, self.society.env_options.others.build()
        view = prepare(core, others, core.seeds)
        self.agent, self._others = self._choose_agent(), others
        return self._observation(view), {}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        view = self.society.core.view
        if self._others is None or view.done:
            raise InputError("the episode has ended: call reset() first")
        action = checked_action(action, view.spec.n_actions, view.name_of(self.agent))
        actions = checked_actions(self._others.act(view), view.n_agents, view.spec.n_actions, view.name_of)
        actions[self.agent] = action
        view, rewards = self.society.advance(actions)
        self._others.learn(view)
        return self._observation(view), float(rewards[self.agent]), False, view.done, {}

    def render(self) -> Any:
        return self.society.render()

    def close(self) -> None:
        self.society.close()

    def _observation(self, view: SocietyView) -> Floats:
        return view.observations[self.agent].copy()

    def _choose_agent(self) -> int:
        """A zealot would ignore the user's actions."""
        state, wanted = self.society.core.state, self.society.env_options.agent
        n = len(state.run)
        free = np.arange(n) if state.fixed_action is None else np.flatnonzero(state.fixed_action == NONE)
        if len(free) == 0:
            raise InputError("every founder is a zealot, so none is left for you to play")
        if wanted is not None and wanted not in free:
            reason = "is a zealot in this episode" if wanted < n else f"is not among the {n:,} founders"
            raise InputError(f"agent_{wanted} {reason}: choose another agent, or leave that option out")
        return int(free[0]) if wanted is None else wanted
