"""An arena: one world, who else lives in it, and how a learner is scored there."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from gcl_env.agents.loading import LearnerSource, learner_source
from gcl_env.core.kernels.arrays import Floats
from gcl_env.core.notation import parse_value
from gcl_env.core.result import Result

CONSENSUS, PAYOFF = "mean_consensus", "payoff"
OWN_GROUP = "the learner"
OWN_PAYOFF = f"payoff of {OWN_GROUP}"
"""The mean payoff of the learner's own agents, in an arena with others."""


@dataclass(frozen=True)
class Arena:
    options: Mapping[str, Any]
    """The world's."""
    measure: str
    floor: float | None = None
    """The value of the measure that scores 0, which is what `random` gets on average."""
    ceiling: float | None = None
    """The value that scores 1, which no learner passes on average."""
    others: Mapping[str, float] = field(default_factory=dict)
    """Learners and zealots that play some of the agents, each with its share of the founders."""

    @property
    def shares(self) -> list[float]:
        """Of the learner, and then of the others."""
        return [round(1 - sum(self.others.values()), 12), *self.others.values()]

    def society(self, learner: LearnerSource) -> LearnerSource:
        """What plays all the agents: the learner, beside the others if there are any."""
        if not self.others:
            return learner
        members = [replace(learner, label=OWN_GROUP), *self.others]
        mixed = learner_source("mixed", options={"learners": members, "shares": self.shares})
        has_text = learner.expression.startswith(("'", '"'))
        text = self.society_text(parse_value(learner.expression) if has_text else learner.label)
        return replace(mixed, label=text, expression=repr(text) if has_text else "")

    def society_text(self, learner: str) -> str:
        return f"mixed(learners=[{', '.join([learner, *self.others])}], shares={self.shares})"

    def scores(self, values: Floats) -> Floats:
        """Values of the measure on the scale from floor to ceiling, if the arena has one."""
        if self.floor is None or self.ceiling is None:
            return values
        return (values - self.floor) / (self.ceiling - self.floor)

    def scores_in(self, result: Result) -> Floats:
        return self.scores(result.measures()[self.measure])


Tasks = dict[str, dict[str, Arena]]
"""For each task, its arenas by name. The only arena of a task has no name."""


def matches_pay(payoffs: list[float], mismatch: float = 0.0) -> list[list[float]]:
    """The game in which a match on action i pays `payoffs[i]`."""
    actions = range(len(payoffs))
    return [[payoffs[own] if own == other else mismatch for other in actions] for own in actions]
