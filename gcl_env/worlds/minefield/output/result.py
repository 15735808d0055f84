"""The results of minefield runs."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from gcl_env.core.kernels.arrays import Floats, Ints
from gcl_env.core.result import Records
from gcl_env.core.stats.measures import COUNT, SHARE, Measure
from gcl_env.worlds.minefield.state import COLLIDED, HIT_MINE, SUCCEEDED, TIMED_OUT
from gcl_env.worlds.result import WorldResult

LAST_TRIALS = 100
"""The trials that final measures are taken over."""

_MEASURES = {
    "final_success": Measure(
        "final success",
        better=1,
        within=SHARE,
        definition="The share of agents who reach the target, in the last 100 learning trials.",
    ),
    "mean_success": Measure(
        "mean success",
        better=1,
        within=SHARE,
        definition="The share of agents who reach the target, over all learning trials.",
    ),
    "solo_success": Measure(
        "solo success",
        better=1,
        within=SHARE,
        definition="The share of agents who reach the target in further trials without learning or advice.",
    ),
    "final_mine_hits": Measure(
        "final mine hits",
        better=-1,
        within=SHARE,
        definition="The share of agents who step on a mine, in the last 100 learning trials.",
    ),
    "final_collisions": Measure(
        "final collisions",
        better=-1,
        within=SHARE,
        definition="The share of agents who run into another agent, in the last 100 learning trials.",
    ),
    "final_timeouts": Measure(
        "final time-outs",
        better=-1,
        within=SHARE,
        definition="The share of agents who run out of steps, in the last 100 learning trials.",
    ),
    "memotypes": Measure(
        "memotypes",
        within=COUNT,
        unit=1,
        definition="The rules that an agent has stored by the end. It is 0 for learners that keep no count.",
    ),
    "imitations": Measure(
        "imitations",
        within=COUNT,
        unit=1,
        definition="The steps on which an agent took advice. It is 0 for learners that keep no count.",
    ),
    "attention_mine": Measure(
        "final attention to mines", within=SHARE, definition="How much an agent heeds its sonar for mines, at the end."
    ),
    "attention_target": Measure(
        "final attention to the target",
        within=SHARE,
        definition="How much an agent heeds the target's bearing, at the end.",
    ),
    "attention_agent": Measure(
        "final attention to agents",
        within=SHARE,
        definition="How much an agent heeds its sonar for other agents, at the end.",
    ),
}


def block_ends(trials: int) -> Ints:
    """The last trial of each block of the curves, counting from 1. A block is 100 trials, or a tenth of a short run."""
    length = min(max(trials // 10, 1), LAST_TRIALS)
    return np.arange(trials, 0, -length)[::-1]


class MinefieldResult(WorldResult):
    """Arrays have one row for each run and one column for each trial. Solo trials are not among them."""

    env = "minefield"
    time_unit = "trial"
    meanings = _MEASURES
    curve_meanings: ClassVar = {
        "success_rate": Measure(
            within=SHARE, definition="The share of agents who reach the target, in blocks of trials."
        ),
        "moves_per_trial": Measure(
            within=COUNT, unit=1, definition="The moves that an agent makes before its trial ends, in blocks of trials."
        ),
    }

    @cached_property
    def shares(self) -> Floats:
        """The share of agents who succeeded, hit a mine, collided and ran out of time: (runs, trials, 4)."""
        return self.records["outcomes"] / self.options["n_agents"]

    @property
    def success(self) -> Floats:
        """The share of agents who reached the target."""
        return self.shares[:, :, SUCCEEDED]

    @property
    def moves(self) -> Floats:
        """The mean number of moves that an agent made."""
        return self.records["moves"] / self.options["n_agents"]

    @property
    def memotypes(self) -> Floats:
        """For each run, the committed nodes per agent at the end. Learners that keep no count have 0."""
        return self.records.get("memotypes", np.zeros(len(self.seeds)))

    @property
    def imitations(self) -> Floats:
        """For each run, the advised steps per agent. Learners that keep no count have 0."""
        return self.records.get("imitations", np.zeros(len(self.seeds)))

    def world_measures(self) -> Records:
        final = self.shares[:, -LAST_TRIALS:].mean(axis=1)
        return {
            "final_success": final[:, SUCCEEDED],
            "mean_success": self.success.mean(axis=1),
            "final_mine_hits": final[:, HIT_MINE],
            "final_collisions": final[:, COLLIDED],
            "final_timeouts": final[:, TIMED_OUT],
            **{name: self.records[name] for name in _MEASURES if name in self.records},
        }

    @property
    def times(self) -> Ints:
        return block_ends(self.success.shape[1])

    def curves(self) -> Records:
        edges = np.append(0, self.times)
        by_trial = {"success_rate": self.success, "moves_per_trial": self.moves}
        return {name: np.add.reduceat(values, edges[:-1], axis=1) / np.diff(edges) for name, values in by_trial.items()}
