"""What the worlds of many trials have in common."""

from abc import abstractmethod
from collections.abc import Sequence

from gymnasium.spaces import Box, Discrete

from gcl_env.core.engine import Engine, after_reset
from gcl_env.core.trial_view import Channel, TrialSpec, TrialView
from gcl_env.core.world import World


class TrialEngine(Engine):
    """The array API: `reset(seeds)` starts one run for each seed, and `step(actions)` moves them all.

    Agent i of run r has row `r * n_agents + i`. The step after the last one of a trial ignores that run's actions
    and lays out its next trial, so learners see every last observation. A run that has had all its trials waits.
    """

    view: TrialView = after_reset("the run")
    """What the agents may know now."""

    def __init__(self, env: str, channels: tuple[Channel, ...], n_actions: int, max_cycles: int) -> None:
        super().__init__()
        observation_space = Box(0, 1, (sum(channel.size for channel in channels),))
        self.spec, self.max_cycles = TrialSpec(env, observation_space, Discrete(n_actions), channels), max_cycles

    @abstractmethod
    def reset(self, seeds: Sequence[int]) -> TrialView: ...

    @abstractmethod
    def next_trial(self) -> TrialView:
        """Begin the next trial of every run, whether or not this one has ended or was the last."""


class TrialWorld(World):
    baseline = "random"
    n_agents: int

    @abstractmethod
    def engine(self) -> TrialEngine:
        """One that has not begun."""

    def start(self, seeds: Sequence[int]) -> TrialEngine:
        engine = self.engine()
        engine.reset(seeds)
        return engine
