"""Many minefields in slots. Each plays its own trials at its own pace, and an agent keeps its slot."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gcl_env.adapters.episodes import not_running
from gcl_env.adapters.slots import Batch, Outcome, actions_in
from gcl_env.core.kernels.actions import checked_actions
from gcl_env.core.kernels.arrays import Bools, Floats, Ints
from gcl_env.core.kernels.compiling import kernel
from gcl_env.worlds.minefield.engine import MinefieldEngine
from gcl_env.worlds.minefield.envs import overview
from gcl_env.worlds.minefield.envs.one_field import METADATA
from gcl_env.worlds.minefield.options import MAX_TRIALS
from gcl_env.worlds.minefield.rules.placement import begin_trial
from gcl_env.worlds.minefield.rules.senses import sense
from gcl_env.worlds.minefield.state import N_ACTIONS, SUCCEEDED, FieldState
from gcl_env.worlds.minefield.world import Minefield

if TYPE_CHECKING:
    from PIL.Image import Image


class EngineSlots(NamedTuple):
    """The fields that one engine steps."""

    core: MinefieldEngine
    fields: Ints
    """For each of the engine's runs."""
    slots: Ints
    """For each of its rows."""


class MinefieldBatch(Batch):
    """An episode is a trial. A seed begins a run, whose later trials follow without end and in the same world."""

    metadata = METADATA
    world_class = Minefield
    measure_names = ("success",)
    restarts_as_a_whole, masks_actions = False, True

    def __init__(self, refills_at_once: bool = False, **options: object) -> None:
        super().__init__(refills_at_once, **options)
        worlds = [world for _, world in self.worlds]
        for world in worlds:
            world.check_batch(self.n_societies)
            world.trials = MAX_TRIALS
        specs = [world.engine().spec for world in worlds]
        state_spaces = [overview.state_space(world) for world in worlds]
        self.declare(specs, state_spaces, max(world.n_agents for world in worlds))
        self.observation_parts = specs[0].observation_parts
        self._parts: list[EngineSlots] = []

    def start(self, seeds: list[int], drawn_worlds: Ints) -> None:
        self._parts = []
        for place in dict.fromkeys(drawn_worlds.tolist()):
            world, fields = self.worlds[place][1], np.flatnonzero(drawn_worlds == place)
            slots = (fields[:, None] * self.n_slots + np.arange(world.n_agents)).ravel()
            self._parts.append(EngineSlots(world.start([seeds[field] for field in fields]), fields, slots))
        self._observations = np.zeros((self.size, *self.observation_space.shape), np.float32)
        self._legal, self.active = np.zeros((self.size, N_ACTIONS), bool), np.zeros(self.size, bool)
        for part in self._parts:
            self._look(part)

    def advance(self, actions: np.ndarray, outcome: Outcome) -> None:
        """The engine begins the next trial of a field that had ended, which is the restart that was due."""
        acting, played = np.flatnonzero(self.active), np.zeros(self.size, np.int32)
        played[acting] = checked_actions(actions_in(acting, actions), len(acting), N_ACTIONS, self._namer(acting))
        for part in self._parts:
            view, slots = part.core.step(played[part.slots]), part.slots
            outcome.rewards[slots], outcome.terminations[slots] = view.reward, view.terminated
            outcome.truncations[slots] = view.truncated
            self.ended[part.fields] = part.core.state.trials["under_way"] == 0
            self._look(part)

    def advance_only(self, societies: Bools, actions: np.ndarray, outcome: Outcome) -> None:
        """An engine moves all its fields, so the others are put back. Their chance depends on their state alone."""
        waiting, slots = ~societies, self.slots_of(~societies)
        places: list[tuple[np.ndarray, Bools]]
        places = [(array, waiting[fields]) for core, fields, _ in self._parts for array in core.state]
        places += [(self.ended, waiting)]
        places += [(array, slots) for array in (self._observations, self._legal, self.active, *outcome)]
        before = [array[rows] for array, rows in places]
        self.active[slots] = False  # Their actions are not even checked.
        try:
            self.advance(actions, outcome)
        finally:
            for (array, rows), values in zip(places, before, strict=True):
                array[rows] = values

    def restart(self, societies: Bools) -> None:
        for core, fields, slots in self._parts:
            _next_trials(core.state, societies[fields], slots, self._observations, self._legal, self.active)
        self.ended = self.ended & ~societies

    def observe(self) -> Floats:
        return self._observations.copy()

    def extras(self) -> dict[str, np.ndarray]:
        """An empty slot may take any action, so that a masked policy always has one."""
        return {"action_mask": self._legal | ~self.active[:, None]}

    def states(self) -> Floats:
        if not self._parts:
            raise not_running(False)
        rows = np.zeros((self.n_societies, *self.state_space.shape), np.float32)
        for core, fields, _ in self._parts:
            states = overview.states(core)
            rows[fields, : states.shape[1]] = states
        return rows

    def measures(self) -> dict[str, Floats]:
        success = np.zeros(self.n_societies)
        for core, fields, _ in self._parts:
            success[fields] = (core.state.agents["outcome"] == SUCCEEDED).mean(axis=1)
        return {"success": success}

    def picture(self) -> "Image":
        return overview.picture(self._first_state)

    def text(self) -> str:
        return overview.as_text(self._first_state)

    @property
    def _first_state(self) -> FieldState:
        if not self._parts:
            raise not_running(False)
        return self._parts[0].core.state

    def _look(self, part: EngineSlots) -> None:
        view, slots = part.core.view, part.slots
        self._observations[slots], self._legal[slots], self.active[slots] = (
            view.observations,
            view.action_mask,
            view.acts,
        )

    def _namer(self, slots: Ints) -> Callable[[int], str]:
        return lambda place: "agent_{1} in field {0}".format(*divmod(slots[place], self.n_slots))


@kernel
def _next_trials(
    state: FieldState, runs: Bools, slots: Ints, observations: Floats, legal: Bools, active: Bools
) -> None:
    n_agents = state.agents.shape[1]
    for run in range(len(runs)):
        if not runs[run]:
            continue
        begin_trial(state, run)
        for number in range(n_agents):
            slot = slots[run * n_agents + number]
            observations[slot], legal[slot], active[slot] = 0, False, True
            sense(state, run, state.agents[run, number], observations[slot], legal[slot])
