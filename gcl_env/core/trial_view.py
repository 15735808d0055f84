"""What agents may know in a task of many trials. Learners see the minefield, and outside envs, through this alone."""

from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, read_only

Table = NDArray[np.record]
"""A structured array. Kernels read its fields by name, as in `table[row].reward`."""
Plain = tuple[Any, ...]
"""A named tuple's fields. A kernel that Python calls at each step takes these and names them, which is quicker."""


def row_type(**fields: object) -> np.dtype:
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


SITUATION = row_type(
    reward=np.float64, run=np.int32, number=np.int32, trial=np.int32, step=np.int32, played=np.int32,
    acts=np.bool_, terminated=np.bool_, truncated=np.bool_, solo=np.bool_,
)  # fmt: skip


class Channel(NamedTuple):
    """Neighboring columns of an observation that come from one sense."""

    name: str
    size: int
    one_hot: bool = False


@dataclass
class TrialSpec:
    """What holds for all trials."""

    env: str
    observation_space: Box
    action_space: Discrete
    channels: tuple[Channel, ...]

    def __post_init__(self) -> None:
        self.n_actions = int(self.action_space.n)

    @property
    def observation_parts(self) -> dict[str, slice]:
        ends = accumulate(channel.size for channel in self.channels)
        return {each.name: slice(end - each.size, end) for each, end in zip(self.channels, ends, strict=True)}


class ViewArrays(NamedTuple):
    """The arrays of a view, as kernels take them."""

    situation: Table
    observations: Floats
    action_mask: Bools


class TrialAgentView(NamedTuple):
    """One agent's own part of the view, in plain Python values. `played` is None if it did not just move."""

    observation: Floats
    legal_actions: list[int]
    played: int | None
    reward: float
    trial: int
    step: int
    acts: bool
    terminated: bool
    truncated: bool
    solo: bool


class TrialView:
    """One moment of a batch of runs, as read-only arrays that never change. An agent keeps its row."""

    def __init__(self, spec: TrialSpec, situation: Table, observations: Floats, action_mask: Bools, done: bool) -> None:
        for array in situation, observations, action_mask:
            array.setflags(write=False)
        self.spec, self.done, self.n_agents = spec, done, len(situation)
        self.situation = situation
        """The per-agent arrays below as the fields of one table, which is cheaper to hand to a kernel."""
        self.observations = observations
        """Per agent: its observation as one row."""
        self.action_mask = action_mask
        """Per agent and action: whether the action is legal."""

    def __reduce__(self) -> tuple[Any, ...]:
        return TrialView, (self.spec, self.situation, self.observations, self.action_mask, self.done)

    @property
    def seen(self) -> Plain:
        """The fields of `ViewArrays`."""
        return self.situation, self.observations, self.action_mask

    @read_only
    def run(self) -> Ints:
        """The index of the agent's run among the seeds."""
        return self.situation["run"]

    @read_only
    def number(self) -> Ints:
        """The agent's place in its own run."""
        return self.situation["number"]

    @read_only
    def trial(self) -> Ints:
        """The trial that its run is in, from 0. Runs of one batch drift apart, as their trials differ in length."""
        return self.situation["trial"]

    @read_only
    def step(self) -> Ints:
        """The steps that this trial has had."""
        return self.situation["step"]

    @read_only
    def acts(self) -> Bools:
        """Whether the agent has a move to make. The actions of the others are ignored."""
        return self.situation["acts"]

    @read_only
    def played(self) -> Ints:
        """The action that led here, or -1 if the agent did not just move."""
        return self.situation["played"]

    @read_only
    def reward(self) -> Floats:
        """What that action paid."""
        return self.situation["reward"]

    @read_only
    def terminated(self) -> Bools:
        """Whether that action ended the agent's trial."""
        return self.situation["terminated"]

    @read_only
    def truncated(self) -> Bools:
        """Whether time ran out with that action."""
        return self.situation["truncated"]

    @read_only
    def solo(self) -> Bools:
        """Whether this trial is a test, in which learners should not explore, learn or take advice."""
        return self.situation["solo"]

    def for_agents(self) -> list[TrialAgentView]:
        legal = [[action for action, allowed in enumerate(mask) if allowed] for mask in self.action_mask.tolist()]
        played = [None if action == NONE else action for action in self.played.tolist()]
        plain = [self.situation[field].tolist() for field in TrialAgentView._fields[3:]]
        return list(map(TrialAgentView, self.observations, legal, played, *plain))

    def name_of(self, row: int) -> str:
        """How messages call an agent."""
        return f"agent_{self.number[row]}" + (f" in run {self.run[row]}" if self.run.any() else "")
