"""A compiled class as a learner for a population."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gcl_env.agents.compiler import draws
from gcl_env.agents.compiler.layout import Layout
from gcl_env.agents.compiler.sources import CompileError, Sources, is_users_function
from gcl_env.agents.compiler.statements import translate
from gcl_env.agents.compiler.sweep import Sweep
from gcl_env.agents.compiler.unit import Unit
from gcl_env.agents.instances import Births, Blueprint, next_seeds, own_generator
from gcl_env.agents.sharing import unchanged
from gcl_env.core.errors import InputError
from gcl_env.core.memory import MAX_TABLE_CELLS, AgentMemory, LinkMemory, Memory
from gcl_env.core.seeds import stream_key
from gcl_env.core.user_code.global_generators import USERS_CODE, GlobalGenerators, state_of

MAX_BYTES = 8 * MAX_TABLE_CELLS


class Program:
    """A class's kernels for one spec."""

    def __init__(self, blueprint: Blueprint, sources: Sources, spec: Any) -> None:
        self.blueprint, self.spec = blueprint, spec
        (newborn,), births = self.born([0], [0], [0])
        handed = [] if births.handed is None else [births.handed]
        self.layout, facts, sweeps = Layout(newborn), spec.agent_facts, {}
        for method in filter(lambda name: hasattr(newborn, name), ("act", "learn")):
            unit = Unit(self.layout, sources, facts.optional)
            sweeps[method] = unit, translate(unit, getattr(type(newborn), method), chooses=method == "act")
        self.sweeps = {method: Sweep(*sweeps[method], facts, method == "act") for method in sweeps}
        self.generators = [field for field in self.layout.fields.values() if field.is_generator]
        held, unused = [getattr(newborn, field.name) for field in self.generators], own_generator(0, 0)
        self.are_born_alike = (
            "seed" not in births.wanted
            and all(state_of(each) == state_of(unused) for each in [*handed, *held])
            and not any(each.bit_generator.seed_seq.n_children_spawned for each in handed)
        )
        """If the constructor has drawn nothing, it need not run again. Otherwise it runs in Python for each agent."""

    def born(self, seeds: Sequence[int], runs: list[int], numbers: list[int]) -> tuple[list[Any], Any]:
        """Agents as the plain class would have them, and their `Births`."""
        with GlobalGenerators(0, "births") as others, unchanged([self.blueprint.given]):
            births = Births(self.blueprint, self.spec, seeds)
            agents = births.founders(runs, numbers)
        if others.were_used:
            raise CompileError(
                f"{self.blueprint.name} cannot be compiled, as it draws from a global generator. "
                "Use self.rng, or let the constructor take rng"
            )
        return agents, births


class Compilation:
    """What all the learners that are built from one class share."""

    def __init__(self, blueprint: Blueprint, sources: Sources) -> None:
        self.blueprint, self.sources = blueprint, Sources(sources)
        if blueprint.shared:
            raise CompileError(f"{blueprint.name} cannot be compiled, as it uses per_society: remove the decorator")
        methods = [held for kind in blueprint.kind.__mro__ for held in vars(kind).values() if inspect.isfunction(held)]
        for held in [*methods, *(held for method in methods for held in method.__globals__.values())]:
            if is_users_function(held):  # A worker may lack these files, and has no notebook's cells.
                self.sources[getattr(held, "py_func", held).__code__.co_filename]
        self._program: Program | None = None

    def program(self, spec: Any) -> Program:
        with USERS_CODE:
            if self._program is None or self._program.spec is not spec:
                self._program = Program(self.blueprint, self.sources, spec)
            return self._program

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_program": None}

    def __deepcopy__(self, copies: dict[int, Any]) -> "Compilation":
        return self


class Compiled:
    """It can reach nothing but its agents' records, so threads can play it side by side."""

    batched = True

    def __init__(self, compilation: Compilation) -> None:
        self.compilation, self.blueprint = compilation, compilation.blueprint
        self._program: Program | None = None
        self._view: Any = None

    @property
    def program(self) -> Program:
        self._program = self._program or self.compilation.program(self._spec)
        return self._program

    def reset(self, spec: Any, seeds: Sequence[int]) -> None:
        if not hasattr(spec, "agent_facts"):
            raise InputError(f"{self.blueprint.name} cannot be compiled for {spec.env}: remove the decorator")
        self._spec, self._program = spec, None
        self._founders: dict[tuple[int, int], Any] = {}
        """By run and number, the records that they had when their last episode ended, or when they died."""
        self._begin(list(seeds))

    def _begin(self, seeds: list[int]) -> None:
        self._seeds = seeds
        self._keys = np.array([stream_key(seed, "learner") for seed in seeds], np.uint64)
        layout = self.program.layout
        self._agents, self._links = (
            _Records(memory, np.array(layout.record(layout.newborn, per_link), layout.dtype(per_link)))
            for memory, per_link in ((AgentMemory, False), (LinkMemory, True))
        )
        self._has_link_memory = any(field.is_per_link for field in layout.fields.values())
        self._last_id, self._view = -1, None
        self._first_view: Any = None
        self._first_records: Any = None

    def act(self, view: Any) -> Any:
        if view.generation == 1 and self._first_view is not None:
            self._note_founders(self._records(self._view)[0], self._view)
            self._founders |= zip(_names_in(self._first_view), self._first_records, strict=True)
            self._begin(next_seeds(self._seeds))
        agents, links, known = self._records(view)
        if known < view.n_agents:
            self._bear(agents[known:], view.run[known:], view.number[known:])
            self._last_id = view.agent_id[-1]
        if self._first_view is None:
            for row, name in enumerate(_names_in(view) if self._founders else ()):
                agents[row] = self._founders.get(name, agents[row])
            self._first_view, self._first_records = view, agents.copy()
        choices = self.program.sweeps["act"](agents, links, view)
        if view.spec.has_turnover:
            self._note_founders(agents, view)
        return choices.T if view.spec.chooses_links else choices[0]

    def learn(self, view: Any) -> None:
        agents, links, known = self._records(view)
        if "learn" in self.program.sweeps:
            self.program.sweeps["learn"](agents[:known], links, view)

    @property
    def agents(self) -> list[Any]:
        """Plain instances with what the agents now remember, in the order of the view's rows."""
        view = self._view
        if view is None:
            return []
        records, links, known = self._records(view)
        agents, _ = self.program.born(self._seeds, view.run[:known].tolist(), view.number[:known].tolist())
        for row, agent in enumerate(agents):
            own = slice(view.offsets[row], view.offsets[row + 1])
            for name, field in self.program.layout.fields.items():
                if field.is_per_link:
                    values = map(field.unpacked, links[view.link_id[own]])
                    getattr(agent, name).by_id = dict(zip(view.link_number[own].tolist(), values, strict=True))
                else:
                    setattr(agent, name, field.unpacked(records[row]))
        return agents

    def _records(self, view: Any) -> tuple[Any, Any, int]:
        """Those of the agents and of the links, and the number of agents who have acted before."""
        self._view, known = view, int(view.agent_id.searchsorted(self._last_id, "right"))
        links = self._links.of(view, view.link_capacity) if self._has_link_memory else self._links.none
        return self._agents.of(view, view.n_agents), links, known

    def _note_founders(self, agents: Any, view: Any) -> None:
        ids, as_bytes = self._first_view.agent_id, f"V{agents.itemsize}"
        living = view.agent_id[: view.agent_id.searchsorted(ids[-1], "right")]
        self._first_records.view(as_bytes)[ids.searchsorted(living)] = agents[: len(living)].view(as_bytes)

    def _bear(self, records: Any, runs: Any, numbers: Any) -> None:
        """The records already hold what all newborns have in common."""
        program = self.program
        if not program.are_born_alike:
            agents, _ = program.born(self._seeds, runs.tolist(), numbers.tolist())
            records[:] = [program.layout.record(agent, per_link=False) for agent in agents]
        elif program.generators:
            records[program.generators[0].key] = draws.seeded(self._keys[runs], numbers)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_program": None}


def _names_in(view: Any) -> Iterator[tuple[int, int]]:
    return zip(view.run.tolist(), view.number.tolist(), strict=True)


class _Records:
    """A memory of records. It holds them as bytes, which NumPy moves many times as fast."""

    def __init__(self, kind: type[Memory], first: Any) -> None:
        self.none = np.zeros(0, first.dtype)
        self.memory = kind(dtype=f"V{first.itemsize}", fill=first.tobytes())

    def of(self, view: Any, size: int) -> Any:
        if (needed := size * self.none.itemsize) > MAX_BYTES:
            raise InputError(f"the agents' memory would take {needed / 1e9:,.0f} GB; the limit is {MAX_BYTES // 10**9}")
        return self.memory.of(view).view(self.none.dtype)
