"""The measures that these studies add. Each gets the result of one run."""

from typing import Any


def tipped(result: Any) -> bool:
    """Whether the committed minority's word has taken over."""
    return result.shares[0, -1, 1] > 0.9


def column_goes(result: Any) -> bool:
    """Whether most column players go in the last round, which tells the two norms apart."""
    go, give_way = result.records["column_counts"][0, -1]
    return go > give_way


def invaders(result: Any) -> float:
    """The final share of a mixed society's last group."""
    *_, last = result.groups.values()
    return last["agents"][0, -1] / result.population[0, -1]
