"""The measures that these studies add. Each gets the result of one run."""

from typing import Any


def tipped(result: Any) -> bool:
    """Whether the committed minority's word has taken over."""
    return result.shares[0, -1, 1] > 0.9


def column_goes(result: Any) -> bool:
    """Whether most column players go in the last round, which tells the two norms apart."""
    go, give_way = result.records["column_counts"][0, -1]
    return go > give_way
