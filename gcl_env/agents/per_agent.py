"""A class for one agent as a learner for a population."""

from collections.abc import Sequence
from typing import Any

from gcl_env.agents.instances import Births, Blueprint, instance_numbers
from gcl_env.agents.protocol import Hooks
from gcl_env.core.memory import Survivors
from gcl_env.core.view import AgentPart, Spec, View


class ForOneAgent:
    """A learner that plays a class for one agent, compiled or not."""

    blueprint: Blueprint
    agents: list[Any]


class PerAgent(ForOneAgent):
    """One instance of a plain class for each agent, built at its birth.

    The class has `act(me)` and, if it learns, `learn(me)`, where `me` is that agent's own part of the view.
    Its constructor gets whichever of `n_actions`, `spec`, `rng` and `seed` it names. An instance is copied.
    If a new episode begins without a `reset`, its founders are those of the earlier episodes, with all they know.
    """

    def __init__(self, blueprint: Blueprint) -> None:
        self.blueprint, self.envs = blueprint, Hooks(blueprint.given).envs
        self.agents: list[Any] = []
        self._asked: Sequence[AgentPart] = []

    def reset(self, spec: Spec, seeds: Sequence[int]) -> None:
        self._births = Births(self.blueprint, spec, seeds)
        self._founders: dict[tuple[int, int], Any] = {}
        self._in_pairs = getattr(spec, "in_pairs", False)
        self._seen: tuple[View | None, Sequence[AgentPart]] = None, []
        self._has_learned = False
        self._empty(spec)

    def act(self, view: View) -> list[object]:
        if self._founders and getattr(view, "generation", None) == 1:
            self._begin_again(view)
        self._forget_the_dead(view)
        if (known := len(self.agents)) < len(view.run):
            runs, numbers = view.run[known:].tolist(), instance_numbers(view)[known:].tolist()
            self.agents += (self._births.agents if self._founders else self._births.founders)(runs, numbers)
            self._founders = self._founders or dict(zip(zip(runs, numbers, strict=True), self.agents, strict=True))
        self._asked = self._parts(view)
        try:
            return [agent.act(me) if me.acts else 0 for agent, me in zip(self.agents, self._asked, strict=True)]
        except AttributeError as error:
            if isinstance(error.obj, type(self._asked[0])):
                error.add_note("A class without reset(spec, seeds) is a learner for one agent, and sees only its part.")
            raise

    def learn(self, view: View) -> None:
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

    def _empty(self, spec: Spec) -> None:
        self.agents = []
        self._asked = []
        self._survivors = Survivors() if getattr(spec, "has_turnover", False) else None

    def _begin_again(self, view: View) -> None:
        self._empty(view.spec)
        self._births.begin_again(self._founders.values())
        for run, number in zip(view.run.tolist(), view.number.tolist(), strict=True):
            if (run, number) not in self._founders:  # A network function may give a larger graph.
                (self._founders[run, number],) = self._births.agents([run], [number])
            self.agents.append(self._founders[run, number])

    def _forget_the_dead(self, view: View) -> None:
        if self._survivors and (survivors := self._survivors.rows(view)) is not None:
            rows = survivors[survivors < len(self.agents)].tolist()
            self.agents, self._asked = [self.agents[row] for row in rows], [self._asked[row] for row in rows]

    def _parts(self, view: View) -> Sequence[AgentPart]:
        if self._seen[0] is not view:
            self._seen = view, view.for_agents()
        return self._seen[1]
