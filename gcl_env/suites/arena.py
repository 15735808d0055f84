"""An arena: one world, who else lives in it, and how a learner is scored there."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from gcl_env.core.result import Result
from gcl_env.kernels.arrays import Floats
from gcl_env.learning.loading import LearnerSource, learner_source

CONSENSUS, PAYOFF = "mean_consensus", "payoff"
OWN_PAYOFF = "own_payoff"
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
        return learner_source("mixed", options={"learners": [learner, *self.others], "shares": self.shares})

    def measure_for(self, label: str) -> str:
        """What results call the measure, for the learner with this label."""
        return f"payoff of {label}" if self.measure == OWN_PAYOFF else self.measure

    def scores(self, values: Floats) -> Floats:
        """Values of the measure on the scale from floor to ceiling, if the arena has one."""
        if self.floor is None or self.ceiling is None:
            return values
        return (values - self.floor) / (self.ceiling - self.floor)

    def scores_in(self, result: Result, label: str) -> Floats:
        return self.scores(result.measures()[self.measure_for(label)])


def matches_pay(payoffs: list[float], mismatch: float = 0.0) -> list[list[float]]:
    """The game in which a match on action i pays `payoffs[i]`."""
    actions = range(len(payoffs))
    return [[payoffs[own] if own == other else mismatch for other in actions] for own in actions]
