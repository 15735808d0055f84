"""A learner whose rule was found by evolution, and is the same in every world."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import NONE, Ints, Keys
from gcl_env.core.memory import MAX_TABLE_CELLS, AgentMemory, LinkMemory, Memory
from gcl_env.core.options import option
from gcl_env.worlds.coordination.view.population import SocietySpec, SocietyView
from learners.base import LearnerBase
from learners.evolved.cell import N_ROWS, think
from learners.evolved.senses import ACTION_NOTES, AGENT_NOTES, LINK_NOTES, WIDTH, EvolvedState, Round
from learners.evolved.weights import ACCEPTED, Weights, read_weights


class Evolved(LearnerBase):
    """A small recurrent rule that arrives trained on a wide family of worlds, and treats all labels alike."""

    batched = arrives_trained = True
    options_by_run = ("weights",)

    weights: Weights = option("v2", "the cell's weights", read=read_weights, accepts=ACCEPTED)

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        numbers = self.weights.numbers
        if numbers.ndim == 2 and len(numbers) != len(seeds):
            raise InputError(f"evolved has weights for {len(numbers)} runs, but its batch has {len(seeds)}")
        self._memories = [_RoleMemory(spec.n_actions) for _ in range(spec.n_roles)]
        self._last_heard = 0

    def act(self, view: SocietyView) -> Ints:
        if view.n_agents * self.checked_n_actions(view) * WIDTH > MAX_TABLE_CELLS:
            raise InputError(f"evolved takes at most {MAX_TABLE_CELLS // WIDTH:,} for agents times actions")
        if view.generation != self._last_heard:  # No round is heard twice.
            for role, memory in enumerate(self._memories):
                keys = self.chance.keys(view, f"chance in role {role}")
                memory.hear(view.for_role(role) if len(self._memories) > 1 else view, self.weights, keys)
            self._last_heard = view.generation

        notes = [memory.agents.of(view) for memory in self._memories]
        acting = notes[0] if len(notes) == 1 else np.where(view.role == 0, *notes)
        actions = acting["choice"] - 1
        if actions.min(initial=0) == NONE:  # It has seen nobody yet.
            actions = np.where(actions == NONE, view.behavior, actions)
        if not self.spec.chooses_links:
            return actions
        judging = notes[0] if len(notes) == 1 else np.where(view.played_role == 0, *notes)
        return np.column_stack([actions, judging["leaves"]])


class _RoleMemory:
    """What agents remember, of one role if the game has two."""

    def __init__(self, n_actions: int) -> None:
        self.agents, self.links = _Packed(AgentMemory, AGENT_NOTES), _Packed(LinkMemory, LINK_NOTES)
        self.actions = _Packed(AgentMemory, ACTION_NOTES, n_actions)
        self.hidden = _Packed(AgentMemory, np.dtype(np.float32), n_actions, WIDTH)

    def hear(self, view: SocietyView, weights: Weights, keys: Keys) -> None:
        notes = EvolvedState(self.agents.of(view), self.actions.of(view), self.links.of(view))
        hidden, sets = self.hidden.of(view), weights.numbers.reshape(-1, N_ROWS, WIDTH)
        think(_last_round(view, keys), notes, hidden, sets, owner=view.run * np.int32(len(sets) > 1))


class _Packed:
    """A memory with agents or links on the first axis. Each one's entries are one block of bytes, which moves fast."""

    def __init__(self, kind: type[Memory], dtype: np.dtype[Any], *shape: int) -> None:
        self.dtype, self.shape = dtype, shape
        self.memory = kind(dtype=f"V{dtype.itemsize * math.prod(shape)}", fill=b"")

    def of(self, view: SocietyView) -> Any:
        return self.memory.of(view).view(self.dtype).reshape(-1, *self.shape)


def _last_round(view: SocietyView, keys: Keys) -> Round:
    """Before the first round, behaviors stand in for what was played."""
    least, most = view.payoff_range
    is_first = view.generation == 1
    return Round(
        played=view.behavior if is_first else view.played,
        offsets=view.offsets,
        link_id=view.link_id,
        neighbor_played=view.neighbor_behavior if is_first else view.neighbor_played,
        link_played=view.link_played,
        link_reward=view.link_reward,
        least_pay=float(least),
        pay_scale=1 / (most - least) if most - least > 1e-300 else 0.0,
        clock=10 / (5 + view.generation),
        in_pairs=view.spec.in_pairs,
        keys=keys,
        neighbor_degree=view.neighbor_degree,
        neighbor_payoff=view.neighbor_cumulative_payoff,
        rounds_counted=view.rounds_counted,
        has_roles=view.spec.n_roles > 1,
    )
