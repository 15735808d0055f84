"""The other two forms of a learner, each made to look like a learner for a population."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gcl_env.config.errors import InputError, InputTypeError
from gcl_env.config.seeds import stream_key
from gcl_env.config.user_code.global_generators import in_force
from gcl_env.core.memory import RollCall
from gcl_env.isolation.isolated import Isolation
from gcl_env.isolation.remembered import Remembered
from gcl_env.learning.instances import Births, wanted_by


class PerAgent:
    """One instance of a plain class for each agent, built at its birth.

    The class has `act(me)` and, if it learns, `learn(me)`, where `me` is that agent's own part of the view.
    Its constructor gets whichever of `n_actions`, `spec` and `rng` it names. Given an instance, each agent gets a copy.
    """

    def __init__(self, isolation: Isolation) -> None:
        self.isolation = isolation
        envs = getattr(isolation.given, "envs", None)  # RL code also keeps env objects under this name.
        if isinstance(envs, list | tuple) and {type(env) for env in envs} == {str}:
            self.envs = envs

    def reset(self, spec: Any, seeds: Sequence[int]) -> None:
        self._births = Births(self.isolation, spec, seeds)
        self.agents: list[Any] = []
        self._asked: list[Any] = []
        self._roll = RollCall() if getattr(spec, "has_turnover", False) else None
        self._in_pairs = getattr(spec, "in_pairs", False)
        self._seen: tuple[Any, list[Any]] = None, []

    def act(self, view: Any) -> list[Any]:
        self._forget_the_dead(view)
        if (known := len(self.agents)) < view.n_agents:
            self.agents += map(self._births.agent, view.run[known:].tolist(), view.number[known:].tolist())
        self._asked = self._parts(view)
        try:
            return [agent.act(me) if me.acts else 0 for agent, me in zip(self.agents, self._asked, strict=True)]
        except AttributeError as error:
            if isinstance(error.obj, type(self._asked[0])):
                error.add_note("A class without reset(spec, seeds) is a learner for one agent, and sees only its part.")
            raise

    def learn(self, view: Any) -> None:
        self._forget_the_dead(view)
        if self.agents and hasattr(self.agents[0], "learn"):
            # Newborns are left out, and so are those who sat out: they have done nothing to learn from.
            in_pairs = self._in_pairs
            for agent, before, me in zip(self.agents, self._asked, self._parts(view), strict=False):
                if before.acts and not (in_pairs and me.played is None):
                    agent.learn(me)

    def _forget_the_dead(self, view: Any) -> None:
        if self._roll and (survivors := self._roll.survivors(view)) is not None:
            rows = survivors[survivors < len(self.agents)].tolist()
            self.agents, self._asked = [self.agents[row] for row in rows], [self._asked[row] for row in rows]

    def _parts(self, view: Any) -> list[Any]:
        if self._seen[0] is not view:
            self._seen = view, view.for_agents()
        return self._seen[1]


class Frozen:
    """A function from a matrix of observations, one row for each agent, to their actions. It never learns.

    If it names a parameter `rng`, it gets a generator seeded by the run.
    """

    def __init__(self, isolation: Isolation) -> None:
        self.isolation = isolation
        self.wanted = wanted_by(isolation.given, "rng")

    def reset(self, spec: Any, seeds: Sequence[int]) -> None:
        rng = np.random.default_rng([stream_key(seed, "learner") for seed in seeds])
        # A network with a memory must begin each run without one.
        try:
            self.policy = self.isolation.copier.copy(self.isolation.given)
        except (TypeError, RuntimeError) as error:  # A lock or a socket, or a tensor that training has left behind.
            raise InputTypeError(
                f"each run needs its own copy of {self.isolation.name}, which cannot be made. "
                f"Give gcl_env.Policy({self.isolation.name}) instead, which shares it"
            ) from error
        in_force().reseed(self.isolation.copier.generators_in(self.policy))
        self.extras = dict.fromkeys(self.wanted, rng)
        may_mix_up = getattr(spec, "has_turnover", False) and not getattr(self.policy, "handles_turnover", False)
        self._roll: RollCall | None = RollCall() if may_mix_up else None
        self._at_first = self._memory() if may_mix_up else 0

    def act(self, view: Any) -> Any:
        if self._roll and self._roll.survivors(view) is not None and self._memory() != self._at_first:
            raise InputError(
                f"{self.isolation.name} keeps something between calls, but an agent has died and the rows have moved, "
                "so it could take one agent's memory for another's. Let it take the state as a second argument and "
                "return (actions, state), and give it as gcl_env.Policy(...). If it keeps nothing by row, set "
                "handles_turnover = True on it"
            )
        try:
            actions = self.policy(view.observations.copy(), **self.extras)  # Torch wants arrays it may write to.
        except (TypeError, AttributeError) as error:
            error.add_note(
                "A model that takes tensors or a state, or that returns logits, needs gcl_env.Policy(model)."
            )
            raise
        if hasattr(actions, "detach"):
            actions = actions.detach().cpu()
        if getattr(actions, "ndim", 0) == 2 and np.asarray(actions).dtype.kind == "f" and (actions % 1).any():
            raise InputError(f"{self.isolation.name} must return actions. For logits, give gcl_env.Policy(model)")
        if isinstance(actions, int | np.integer):
            raise InputError(
                f"a frozen policy gets all {view.n_agents} observations as the rows of one matrix, "
                f"and must return an action for each, not the single action {actions}"
            )
        return actions

    def learn(self, view: Any) -> None:
        pass

    def _memory(self) -> int:
        return Remembered(self.policy, self.isolation.watch.survey, self.policy).digest
