"""The minefield world's options."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from gcl_env.config.errors import InputError, counted
from gcl_env.config.options import option
from gcl_env.core.world import Film, World
from gcl_env.minefield.output.recording import RecordedFields
from gcl_env.minefield.output.result import MinefieldResult

MAX_SIZE = 10_000
MAX_AGENTS = 1_000_000
MAX_STEPS = MAX_TRIALS = 100_000_000
MAX_BATCH_BYTES = 8 * 10**9
BATCH_AGENTS = 160
"""Agents in a batch: enough to hide Python's cost per step, few enough for their learners to stay in cache."""


class Minefield(World):
    """Agents with sonars look for a target among mines, on a new field in each trial."""

    result_class = MinefieldResult
    default_learner = "falcon"
    baseline = "random"
    small: ClassVar = {"size": 8, "mines": 3, "n_agents": 2, "trials": 12}

    size: int = option(16, "cells along each side of the field", ge=2, le=MAX_SIZE)
    mines: int = option(10, "number of mines", ge=0)
    n_agents: int = option(1, "number of agents", ge=1, le=MAX_AGENTS)
    max_cycles: int = option(30, "steps in a trial, at most", ge=1, le=MAX_STEPS)
    reward: Literal["immediate", "delayed"] = option("immediate", "whether steps on the way pay 1 / (1 + distance)")
    paid_timeout: bool = option(False, "whether the step on which time runs out pays as one on the way does")
    agent_sonar: bool = option(None, "whether agents sense one another: true if there are several")
    trials: int = option(2000, "learning trials in a run", ge=1, le=MAX_TRIALS)
    solo_trials: int = option(0, "further trials without exploration, learning or advice", ge=0, le=MAX_TRIALS)

    def check(self) -> None:
        if self.agent_sonar is None:
            self.agent_sonar = self.n_agents > 1
        needed = self.mines + self.n_agents + 1
        if needed > self.size**2:
            raise InputError(
                f"a field of size {self.size} has {self.size**2:,} cells, but {counted(self.mines, 'mine')}, "
                f"{counted(self.n_agents, 'agent')} and the target need {needed:,}: raise size, or lower mines "
                "or n_agents"
            )

    def check_batch(self, runs: int) -> None:
        if runs * self._state_bytes > MAX_BATCH_BYTES:
            raise InputError(
                f"{runs:,} such fields would take {runs * self._state_bytes / 1e9:,.0f} GB, and the limit for one "
                f"batch is {MAX_BATCH_BYTES // 10**9} GB: give fewer seeds at a time"
            )

    @property
    def _state_bytes(self) -> int:
        return 4 * self.size**2 + 8 * self.mines + 150 * self.n_agents

    # How the runner plays this world.

    def start(self, seeds: Sequence[int]) -> RecordedFields:
        return RecordedFields(self, seeds)

    def film(self, batch: RecordedFields) -> Film:
        from gcl_env.minefield.output.drawing import FieldFilm

        return FieldFilm(batch)

    @property
    def headline(self) -> list[str]:
        solo, team = ["solo_success"] * (self.solo_trials > 0), ["final_collisions", "imitations"] * (self.n_agents > 1)
        return ["final_success", "mean_success", *solo, "memotypes", *team]

    @property
    def batch_size(self) -> int:
        return max(1, min(BATCH_AGENTS // self.n_agents, 100_000_000 // (self._state_bytes + self.bytes_per_run)))

    @property
    def bytes_per_run(self) -> int:
        return 40 * (self.trials + self.solo_trials)
