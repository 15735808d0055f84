"""Many societies in slots. A newborn takes the lowest free slot of its society, and keeps it for life."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from gcl_env.adapters.episodes import not_running
from gcl_env.adapters.slots import Batch, Outcome, actions_in
from gcl_env.core.errors import InputError, shown
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, unsigned
from gcl_env.core.kernels.compiling import brief_kernel
from gcl_env.worlds.coordination.envs import overview
from gcl_env.worlds.coordination.envs.controlled_agents import ControlledAgents, CoordinationEnvOptions
from gcl_env.worlds.coordination.envs.parallel import METADATA
from gcl_env.worlds.coordination.envs.rewards import MEASURES
from gcl_env.worlds.coordination.view.choices import checked_choices
from gcl_env.worlds.coordination.view.population import SocietyView
from gcl_env.worlds.coordination.world import Coordination

if TYPE_CHECKING:
    import networkx as nx
    from PIL.Image import Image


@dataclass
class EngineSlots:
    """The societies that one engine steps."""

    controlled: ControlledAgents
    societies: Ints
    """For each of the engine's runs."""
    slots: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """For each of the user's agents."""


class CoordinationBatch(Batch):
    """A society that ends early, by extinction or in a shorter world, stays empty until all have ended."""

    metadata = METADATA
    world_class = Coordination
    options_class = CoordinationEnvOptions
    measure_names = MEASURES
    restarts_as_a_whole = True

    def __init__(self, refills_at_once: bool = False, **options: Any) -> None:
        if options.get("roster", "fixed") != "fixed":
            raise InputError(f"a vector env's roster is always 'fixed', not {shown(options['roster'])}")
        super().__init__(refills_at_once, **options)
        worlds = [world for _, world in self.worlds]
        for world in worlds:
            world.check_batch(self.n_societies)
        specs = [world.spec for world in worlds]
        self.declare(specs, [overview.state_space(spec) for spec in specs], max(map(self._slots_needed, worlds)))
        self.observation_parts = specs[0].observation_parts
        self.masks_actions = "action_mask" in self.observation_parts and not specs[0].chooses_links
        self._parts: list[EngineSlots] = []

    def start(self, seeds: list[int], drawn_worlds: Ints) -> None:
        sharing: dict[Any, list[int]] = {}
        for society, place in enumerate(drawn_worlds.tolist()):
            others = self.worlds[place][0].others
            # The painter draws a whole engine, and a learner that is not batched plays one run.
            is_alone = (society == 0 and self.render_mode is not None) or not (others is None or others.batched)
            sharing.setdefault((place, society if is_alone else None), []).append(society)
        parts, active = [], np.zeros(self.size, bool)
        for (place, _), societies in sharing.items():
            options, world = self.worlds[place]
            parts.append(part := EngineSlots(ControlledAgents(world, options), np.array(societies)))
            part.controlled.begin([seeds[society] for society in societies])
            if (cap := part.controlled.core.growth.max_agents.max()) > self.n_slots:
                raise InputError(f"this run needs {cap} slots, but the fixed roster has {self.n_slots}: set max_agents")
            self._seat_newborns(part, active)
        self._parts, self.active = parts, active

    def restart(self, societies: Bools) -> None:
        self.begin(None)

    def advance(self, actions: Any, outcome: Outcome) -> None:
        if self.ended[0]:
            self.begin(None)
            return
        for part in self._parts:
            if part.controlled.core.done:  # Its last observations have been shown.
                part.slots = part.slots[:0]
        running = [(part, actions_in(part.slots, actions)) for part in self._parts if not part.controlled.core.done]
        if len(self._parts) > 1:  # No part may move before all actions are known to be good.
            for part, chosen in running:
                try:
                    checked_choices(chosen, part.controlled.yours)
                except InputError as error:
                    raise type(error)(f"among the societies {shown(part.societies.tolist())}: {error}") from None
        seeds, is_over = self.seeds, True
        for part, chosen in running:
            part.controlled.play(chosen)
            self.seeds = []  # If no reward can be made of the round, the episode cannot go on.
            self._collect_rewards(part, outcome)
            is_over &= part.controlled.core.done
        self.seeds = seeds
        if is_over:
            self.ended = np.ones(self.n_societies, bool)

    def observe(self) -> Floats:
        rows = np.zeros((self.size, *self.observation_space.shape), np.float32)
        for part in self._parts:
            if len(part.slots):
                part.controlled.observe(rows, part.slots)
        return rows

    def extras(self) -> dict[str, Any]:
        if not self.masks_actions:
            return {}
        mask = np.ones((self.size, self.worlds[0][1].spec.n_choices), bool)  # An empty slot must allow something.
        for part in self._parts:
            mask[part.slots, part.controlled.core.spec.n_actions :] = False
        return {"action_mask": mask}

    def states(self) -> Floats:
        return self._by_society([overview.states(part.controlled.core) for part in self._begun()])

    def measures(self) -> dict[str, Floats]:
        each = [part.controlled.measures() for part in self._begun()]
        return {name: self._by_society([measures[name] for measures in each]) for name in MEASURES}

    def edge_index(self) -> Ints:
        links = [part.slots[part.controlled.yours.edge_index] for part in self._begun() if len(part.slots)]
        return np.concatenate([np.zeros((2, 0), np.int64), *links], axis=1)

    def numbers(self) -> Ints:
        """Per slot: the number in the name of the agent that it shows, or -1."""
        numbers = np.full(self.size, NONE)
        for part in self._parts:
            numbers[part.slots] = part.controlled.yours.number[: len(part.slots)]
        return numbers

    # One society at a time.

    def state(self, society: int = 0) -> Floats:
        return self.states()[society]

    def view(self, society: int = 0) -> SocietyView:
        """The array view of this society, and of any that are stepped with it."""
        return self._find(society)[0].core.view

    def graph(self, society: int = 0) -> "nx.Graph":
        controlled, run = self._find(society)
        return controlled.core.graph(run)

    def picture(self) -> "Image":
        return self._find(0)[0].picture()

    def text(self) -> str:
        return overview.as_text(self._find(0)[0].core.state)

    def _collect_rewards(self, part: EngineSlots, outcome: Outcome) -> None:
        acted = part.slots
        outcome.rewards[acted], survivors = part.controlled.collect_rewards()
        dead = None
        if survivors is not None:
            dead, part.slots = np.delete(acted, survivors), acted[survivors]
            outcome.terminations[dead], self.active[dead] = True, not self.refills_at_once
        if part.controlled.yours.n_agents > len(part.slots):
            self._seat_newborns(part, self.active)
        if dead is not None and not self.refills_at_once:
            self.active[dead] = False
        if part.controlled.core.done:
            outcome.truncations[part.slots], self.active[part.slots] = True, False

    def _seat_newborns(self, part: EngineSlots, is_taken: Bools) -> None:
        part.slots, all_fit = _with_newborns(
            part.slots, part.controlled.yours.run, part.societies, is_taken, self.n_slots
        )
        if not all_fit:
            raise InputError(f"a society has outgrown its {self.n_slots:,} slots: set max_agents")

    def _slots_needed(self, world: Coordination) -> int:
        """Where a dead agent's slot rests for a step, there are spare ones for eight standard deviations of deaths."""
        n_founders = world.network.expected_size[0]
        cap = world.agent_cap(n_founders)
        if self.refills_at_once or world.name_count(n_founders) == cap:
            return cap
        deaths = cap * max(world.ever("death_rate"))
        return cap + min(cap, math.ceil(deaths + 8 * math.sqrt(deaths) + 20))

    def _begun(self) -> list[EngineSlots]:
        if not self._parts:
            raise not_running(False)
        return self._parts

    def _find(self, society: int) -> tuple[ControlledAgents, int]:
        society = range(self.n_societies)[society]
        part = next(part for part in self._begun() if society in part.societies)
        return part.controlled, part.societies.tolist().index(society)

    def _by_society(self, by_part: list[Floats]) -> Floats:
        return np.concatenate(by_part)[np.concatenate([part.societies for part in self._parts]).argsort()]


@brief_kernel
def _with_newborns(seated: Ints, run: Ints, societies: Ints, is_taken: Bools, n_slots: int) -> tuple[Ints, bool]:
    """The slots of all agents, given those of the first ones, and whether there was room."""
    slots, next_slot = np.empty(len(run), np.int64), societies * n_slots
    for agent in range(len(seated)):
        slots[agent] = seated[agent]
    for agent in range(len(seated), len(run)):
        slot, end = next_slot[run[agent]], (societies[run[agent]] + 1) * n_slots
        while slot < end and is_taken[unsigned(slot)]:
            slot += 1
        if slot == end:
            return seated, False
        slots[agent], is_taken[slot], next_slot[run[agent]] = slot, True, slot + 1
    return slots, True
