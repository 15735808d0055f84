"""The minefield's options."""

from typing import Literal

from gcl_env.core.errors import InputError, counted
from gcl_env.core.options import Configured, option

MAX_SIZE = 10_000
MAX_AGENTS = 1_000_000
MAX_STEPS = MAX_TRIALS = 100_000_000
MAX_BATCH_BYTES = 8 * 10**9


class MinefieldOptions(Configured):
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
        if runs * self.state_bytes > MAX_BATCH_BYTES:
            raise InputError(
                f"{runs:,} such fields would take {runs * self.state_bytes / 1e9:,.0f} GB, and the limit for one "
                f"batch is {MAX_BATCH_BYTES // 10**9} GB: give fewer seeds at a time"
            )

    @property
    def state_bytes(self) -> int:
        return 4 * self.size**2 + 8 * self.mines + 150 * self.n_agents
