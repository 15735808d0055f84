"""Methods that were trained several times. Each training plays a block of the runs, and counts as one observation."""

from itertools import pairwise
from typing import Any

import numpy as np

from gcl_env.core.stats.measures import Measure
from gcl_env.core.stats.samples import mean_of_present, median_of_present


def blocks(runs: int, trainings: int) -> list[range]:
    """The runs of each training."""
    return [range(*ends) for ends in pairwise(runs * training // trainings for training in range(trainings + 1))]


def training_of(run: int, runs: int, trainings: int) -> int:
    return next(training for training, block in enumerate(blocks(runs, trainings)) if range(runs)[run] in block)


def observations(values: np.ndarray, trainings: int | None, meaning: Measure) -> np.ndarray:
    """The independent values behind these runs: the runs themselves, or each training's mean, or median time."""
    if trainings is None:
        return values
    summarize: Any = median_of_present if meaning.is_time else mean_of_present
    return np.array([summarize(values[block.start : block.stop]) for block in blocks(len(values), trainings)])
