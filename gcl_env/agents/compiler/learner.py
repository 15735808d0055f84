"""A compiled class as a learner for a population."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from gcl_env.agents.compiler.births import program_for
from gcl_env.agents.compiler.fingerprint import Fingerprint
from gcl_env.agents.compiler.guard import play
from gcl_env.agents.compiler.machine import Machine, View
from gcl_env.agents.compiler.program import LookUp, Program
from gcl_env.agents.compiler.sources import CompileError, Sources
from gcl_env.agents.instances import Births, Blueprint, instance_numbers, next_seeds, seed_of_agent
from gcl_env.agents.per_agent import ForOneAgent
from gcl_env.agents.sharing import digest_of
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.user_code.global_generators import USERS_CODE
from gcl_env.core.view import Spec


class Compilation:
    """What all the learners that are built from one class share."""

    def __init__(self, blueprint: Blueprint, sources: Sources) -> None:
        self.blueprint, self.sources = blueprint, Sources(sources)
        if blueprint.shared:
            raise CompileError(f"{blueprint.name} cannot be compiled, as it uses per_society: remove the decorator")
        for code in Fingerprint(blueprint.given, blueprint.options).codes:
            self.sources[self.sources.file_of(code)]  # A worker may lack these files, and has no notebook's cells.
        self._last: tuple[object, bytes | None, Program] | None = None

    def digest(self) -> bytes | None:
        """Of the class, its options and the global values that it uses, as they are now."""
        return Fingerprint(self.blueprint.given, self.blueprint.options).digest

    def program(self, spec: Spec, look_up: LookUp) -> Program:
        with USERS_CODE:
            if self._last is None or self._last[0] is not spec or self._last[1] != self.digest():
                program = program_for(self.blueprint, self.sources, spec, look_up)
                self._last = spec, self.digest(), program
            return self._last[2]

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_last": None}

    def __deepcopy__(self, copies: dict[int, object]) -> "Compilation":
        return self


class Compiled(ForOneAgent):
    """An agent can reach nothing but its own objects, so threads can play it side by side."""

    batched = True

    def __init__(self, compilation: Compilation) -> None:
        self.compilation, self.blueprint = compilation, compilation.blueprint
        self._machine: Machine | None = None
        self._digest: bytes | None = None
        self._copies: tuple[list[object], int | None] | None = None
        """What `agents` has handed out since the last step, with its digest."""

    def reset(self, spec: Spec, seeds: Sequence[int]) -> None:
        if not hasattr(spec, "agent_facts"):
            raise InputError(f"{self.blueprint.name} cannot be compiled for {spec.env}: remove the decorator")
        self._spec, self._seeds, self._machine, self._copies = spec, list(seeds), None, None
        self._founders: list[tuple[int, int]] = []
        self._first_view: View = None

    def act(self, view: View) -> Ints:
        self._refuse_edited_copies()
        if self._machine is None:
            self._machine = Machine(partial(self.compilation.program, self._spec), view, self._seeds)
            self._digest = self.compilation.digest()
        elif int(view.generation).bit_count() == 1:  # In every step, a large table would take too long.
            self._refuse_edited_values(self._machine)
        machine, is_first = self._machine, view.generation == 1 or self._first_view is None
        if goes_on := is_first and self._first_view is not None:  # In a new episode, with the same founders.
            self._seeds = next_seeds(self._seeds)
            machine.begin(self._seeds)
        agents = machine.show(view)
        if goes_on:
            names = [*self._founders, *_names_in(self._first_view)]
            pointers = dict(zip(names, machine.founders.tolist(), strict=True))
            self._founders, machine.founders = list(pointers), np.array([*pointers.values()])
            agents[:] = [pointers.get(name, 0) for name in _names_in(view)]
        if not agents.all():
            self._bear(machine, np.flatnonzero(agents == 0))
        if is_first:
            self._first_view, machine.founders = view, np.concatenate([machine.founders, agents])
        machine.columns["actions"], machine.columns["link_actions"] = choices = np.empty((2, len(agents)), np.int64)
        play(machine, "act", 0, len(agents))
        return choices.T if view.spec.chooses_links else choices[0]

    def learn(self, view: View) -> None:
        self._refuse_edited_copies()
        if machine := self._machine:
            agents = machine.show(view)
            if "learn" in machine.program.loops:
                play(machine, "learn", 0, len(agents))

    @property
    def agents(self) -> list[object]:  # type: ignore[override]
        """Plain copies with what the agents now remember, in the order of the view's rows."""
        if not self._copies:
            agents = self._machine.agents() if self._machine else []
            self._copies = agents, digest_of(agents)
        return self._copies[0]

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_copies": None}

    def _refuse_edited_copies(self) -> None:
        copies, self._copies = self._copies, None
        if copies and digest_of(copies[0]) != copies[1]:
            raise self._edit_error("learner.agents has only copies of compiled agents, and one has been changed")

    def _refuse_edited_values(self, machine: Machine) -> None:
        if (digest := self.compilation.digest()) != self._digest:
            machine.wake()
            if not self.compilation.program(self._spec, machine.look_up).plays_like(machine.program):
                raise self._edit_error("the class, an option or a global value that it uses has changed since reset")
            self._digest = digest

    def _edit_error(self, edit: str) -> CompileError:
        return CompileError(
            f"{self.blueprint.name} cannot play on: {edit}. That does not reach compiled agents. Let the agents make "
            "the change themselves, as with self.eps *= 0.99 in learn, or remove the decorator"
        )

    def _bear(self, machine: Machine, rows: Ints) -> None:
        program, view, agents = machine.program, machine.view, machine.columns["agents"]
        numbers = machine.columns["numbers"] = instance_numbers(view).astype(np.int64)

        def in_python(rows: Ints | list[int]) -> list[object]:
            births = Births(self.blueprint, self._spec, self._seeds)
            return births.agents(view.run[rows].tolist(), numbers[rows].tolist())

        if program.in_python:
            agents[rows] = machine.place(in_python(rows), "agents")
            return
        image, (offset,) = program.birth
        agents[rows] = machine.heap.place(image, len(rows)) + offset
        if "seeds" in program.read["bear"]:
            machine.columns["seeds"] = seeds = np.zeros(len(agents), np.int64)
            names = zip(view.run[rows].tolist(), numbers[rows].tolist(), strict=True)
            seeds[rows] = [seed_of_agent(self._seeds[run], number) for run, number in names]
        are_adjacent = rows[-1] - rows[0] < len(rows)
        for stretch in [rows] if are_adjacent else np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1):
            play(machine, "bear", int(stretch[0]), int(stretch[-1]) + 1, lambda row: in_python([row])[0])


def _names_in(view: View) -> Iterator[tuple[int, int]]:
    return zip(view.run.tolist(), view.number.tolist(), strict=True)
