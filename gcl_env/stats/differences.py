"""Tables of differences, between learners or between scenarios, corrected for the number of tests in them."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from gcl_env.kernels.arrays import Floats
from gcl_env.stats.measures import Measure
from gcl_env.stats.paired import LEVEL, paired_differences, share_higher
from gcl_env.stats.trainings import observations
from gcl_env.stats.unpaired import unpaired_difference

COLUMNS = [
    "scenario", "measure", "learner", "other", "difference", "low", "high", "p_value",
    "probability_of_improvement", "verdict", "confidence", "unit", "needed",
]  # fmt: skip


def difference_table(
    samples: Mapping[tuple[str, str], Mapping[str, Floats]],
    ranking: Container[tuple[str, str]],
    meaning_of: Callable[[str, str], Measure],
    trainings_of: Callable[[str, str], int] = lambda place, name: 1,
    reference: str | None = None,
    are_one_method: bool = False,
) -> pd.DataFrame:
    """A row for each ordered pair of names in each of the `samples`, which are by place and measure.

    Half of LEVEL goes to the pairs in the samples that decide the `ranking`, and half to all the rest. With a
    `reference`, only the pairs that end in it are taken. If the names `are_one_method`, they share their trainings.
    """
    family_sizes: Counter[bool] = Counter()
    for key, by_name in samples.items():
        family_sizes[key in ranking] += (len(by_name) - 1) * (len(by_name) if reference is None else 2) // 2
    rows = []
    for key, by_name in samples.items():
        tests, meaning = len(family_sizes) * family_sizes[key in ranking], meaning_of(*key)
        names = sorted(by_name, key=lambda name: name != reference)
        values, trainings = np.array([by_name[name] for name in names]), [trainings_of(key[0], name) for name in names]
        words = ["not separated", *(["better", "worse"][:: meaning.better] if meaning.better else ["higher", "lower"])]
        for first, name in enumerate(names[: -1 if reference is None else 1]):
            found = _against_later(values[first:], trainings[first:], meaning, tests, are_one_method)
            for other, (gap, low, high, p, sign, needed, higher, unit) in zip(names[first + 1 :], found, strict=True):
                wins, basis = 1 - higher if meaning.better < 0 else higher, (1 - LEVEL / tests, unit, needed)
                if reference is None:
                    rows.append((*key, name, other, gap, low, high, p, wins, words[sign], *basis))
                rows.append((*key, other, name, -gap, -high, -low, p, 1 - wins, words[-sign], *basis))
    return pd.DataFrame(rows, columns=COLUMNS)


def _against_later(
    values: Floats, trainings: list[int], meaning: Measure, tests: int, are_one_method: bool
) -> Iterator[tuple[Any, ...]]:
    """The first row's differences from each later one. Neighbors with equally many trainings are tested at once."""
    one, own = values[0], trainings[0]
    for theirs, places in groupby(range(1, len(values)), trainings.__getitem__):
        others = values[list(places)]
        if are_one_method or 1 in (own, theirs):  # The side without trainings is cut into the other's blocks.
            cut = observations(np.column_stack([one, *others]), max(own, theirs), meaning).T
            found = paired_differences(cut[0], cut[1:], meaning, tests)
            columns = [found[name] for name in ("difference", "low", "high", "p_value", "sign", "needed")]
            tested = list(zip(*columns, strict=True))
        else:
            mine = observations(one, own, meaning)
            tested = [unpaired_difference(mine, observations(row, theirs, meaning), meaning, tests) for row in others]
        for facts, higher in zip(tested, share_higher(one, others), strict=True):
            yield *facts, higher, "run" if own == theirs == 1 else "training"
