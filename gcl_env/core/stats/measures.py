"""What statistics and summaries need to know about a measure."""

from math import inf
from typing import NamedTuple

SHARE, COUNT = (0, 1), (0, inf)


class Measure(NamedTuple):
    """How to read a number that each run yields."""

    label: str = ""
    better: int = 0
    """1 if more is better, -1 if less is, and 0 if neither."""
    is_time: bool = False
    """The time until something happens. It is infinite for a run in which it never did, a censored run."""
    within: tuple[float, float] = (-inf, inf)
    """The values that it can take."""
    unit: float = 0
    """1 for a count: a run that differs from the others does so by at least that much."""
    group: str = ""
    """The part of the population that it is about, if not the whole."""
    definition: str = ""
    """A sentence that tells a newcomer what it is. Reports show it beside the numbers."""

    @property
    def of_difference(self) -> "Measure":
        """The same for one run's value minus another's."""
        span = self.within[1] - self.within[0]
        return self._replace(within=(-span, span))
