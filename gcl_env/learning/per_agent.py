"""A class for one agent as a learner for a population."""

from collections.abc import Sequence
from typing import Any

from gcl_env.core.memory import RollCall
from gcl_env.learning.instances import Births, Blueprint
from gcl_env.learning.protocol import extra


class PerAgent:
    """One instance of a plain class for each agent, built at its birth.

    The class has `act(me)` and, if it learns, `learn(me)`, where `me` is that agent's own part of the view.
    Its constructor gets whichever of `n_actions`, `spec`, `rng` and `seed` it names. An instance is copied.
    """

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint, self.envs = blueprint, extra(blueprint.given, "envs")
        self.agents: list[Any] = []

    def reset(self, spec: Any, seeds: Sequence[int]) -> None:
        self._births = Births(self.blueprint, spec, seeds)
        self.agents = []
        self._asked: list[Any] = []
        self._roll = RollCall() if getattr(spec, "has_turnover", False) else None
        self._in_pairs = getattr(spec, "in_pairs", False)
        self._seen: tuple[Any, list[Any]] = None, []
        self._has_learned = False

    def act(self, view: Any) -> list[Any]:
        self._forget_the_dead(view)
        if (known := len(self.agents)) < len(view.run):
            born = self._births.agents if self._has_learned else self._births.founders
            self.agents += born(view.run[known:].tolist(), view.number[known:].tolist())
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
        if not self._has_learned:  # An agent may make its generator only when it first needs one.
            self._has_learned = True
            self._births.check_generators(self.agents)

    def _forget_the_dead(self, view: Any) -> None:
        if self._roll and (survivors := self._roll.survivors(view)) is not None:
            rows = survivors[survivors < len(self.agents)].tolist()
            self.agents, self._asked = [self.agents[row] for row in rows], [self._asked[row] for row in rows]

    def _parts(self, view: Any) -> list[Any]:
        if self._seen[0] is not view:
            self._seen = view, view.for_agents()
        return self._seen[1]
