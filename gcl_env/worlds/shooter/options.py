"""The shooter's options."""

from typing import Literal

from gcl_env.core.options import Configured, option

MAX_GAMES = 64
"""In one batch. Each is a process."""
MAX_STEPS = MAX_TRIALS = 1_000_000


class ShooterOptions(Configured):
    arena: Literal["defend_the_center", "deathmatch"] = option(
        "defend_the_center", "the ViZDoom scenario, played alone"
    )
    n_agents: int = option(1, "number of agents, each in a game of its own", ge=1, le=MAX_GAMES)
    max_cycles: int = option(100, "steps in a trial, at most", ge=1, le=MAX_STEPS)
    reward: Literal["aim", "kills"] = option("aim", "whether moves that bring an enemy near the sights pay too")
    goal: int = option(8, "kills that make a trial a success", ge=1)
    trials: int = option(20, "trials in a run", ge=1, le=MAX_TRIALS)

    @property
    def is_roamed(self) -> bool:
        """Whether agents walk, and find items."""
        return self.arena == "deathmatch"
