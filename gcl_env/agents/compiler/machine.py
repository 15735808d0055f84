"""A program with the memory of one learner's agents, and the means to run its loops on a view."""

import random
import warnings
from collections.abc import Callable, Sequence
from itertools import product
from operator import attrgetter
from types import SimpleNamespace

import numpy as np

from gcl_env.agents.compiler.conversion import Block, Reader
from gcl_env.agents.compiler.heap import ANSWER, ROW, Heap, too_much_memory
from gcl_env.agents.compiler.program import ASK, LookUp, Program
from gcl_env.agents.compiler.replacements import Dynamic
from gcl_env.agents.compiler.sources import CompileError
from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.memory import MAX_TABLE_CELLS, AgentMemory, LinkMemory
from gcl_env.core.seeds import stream_key
from gcl_env.core.user_code.global_generators import GlobalGenerators

View = Dynamic
"""The array view of any world that has `agent_facts`."""
_OWN_COLUMNS = "agents", "constants", "generators", "keys", "seeds", "turn", "actions", "link_actions", "roots"


class Machine:
    def __init__(self, find_program: Callable[[LookUp], Program], view: View, seeds: Sequence[int]) -> None:
        self.columns: dict[str, Ints] = {name: np.zeros(0, np.int64) for name in _OWN_COLUMNS}
        self.view, self.heap, self.founders = view, Heap(), np.zeros(0, np.int64)
        self._links: dict[str, LinkMemory] = {}
        self._find_program, self._program = find_program, find_program(self.look_up)
        image, (offset,) = self.program.constants
        self.columns |= {"constants": self.heap.place(image) + offset, "turn": np.zeros(1, np.int64)}
        if self.program.draws_globally:
            if hasattr(view, "rows"):  # The groups would have to take turns at one stream.
                raise CompileError(
                    f"{self.program.kind.__name__} cannot be compiled for a mixed society, as it draws from a global "
                    "generator. Use self.rng"
                )
            self.columns["generators"] = self.place([_global_generators(seed) for seed in seeds], "generators")
        self.begin(seeds)

    @property
    def program(self) -> Program:
        if isinstance(self._program, tuple):  # It has been unpickled, and its objects have moved.
            (text, start), program = self._program, self._find_program(self.look_up)
            if program.text != text:
                raise CompileError(f"{program.kind.__name__} has changed since these agents were saved")
            self._program, self.columns["agents"] = program, self._agents.table[: self._agents.size]
            self._collect(self.heap.chunks[0].ctypes.data - start)
        return self._program

    def begin(self, seeds: Sequence[int]) -> None:
        """An episode, without any agent or link yet."""
        self.columns["keys"] = np.array([stream_key(seed, "learner") for seed in seeds], np.uint64).view(np.int64)
        program, self._agents = self.program, AgentMemory(dtype=np.int64)
        firsts = {f"links.{name}": start.tobytes() for name, start in program.link_arrays.items()}
        firsts["links"] = program.image([program.first_link], program.objects["links"])[0].words[1:].tobytes()
        self._links = {  # NumPy moves bytes many times as fast as it does records.
            name: LinkMemory(dtype=f"V{len(first)}", fill=first)
            for name, first in firsts.items()
            if name in program.code.columns
        }

    def show(self, view: View) -> Ints:
        """Move on to this view. The result points to each agent, and is 0 for one that is yet to be born."""
        self.view, _ = view, self.program
        self.columns["turn"] += 1
        self.columns["agents"] = self._agents.of(view)
        for memory in self._links.values():
            if view.link_capacity * memory.table.itemsize > 8 * MAX_TABLE_CELLS:
                raise too_much_memory()
            memory.of(view)
        if self.heap.is_untidy:
            self._collect()
        return self.columns["agents"]

    def look_up(self, name: str) -> Dynamic:
        if name.partition(".")[0] == "links":
            return self._links[name].table.view(np.uint8) if name in self._links else np.zeros(0, np.uint8)
        return self.columns[name] if name in self.columns else attrgetter(name)(self.view)

    def place(self, values: Sequence[object], kind_name: str) -> Ints:
        image, offsets = self.program.image(values, self.program.objects[kind_name])
        return self.heap.place(image) + offsets

    def read(self, name: str, place: int) -> Dynamic:
        return Reader(self.program.inference).value(self.program.objects[name], [int(self.columns[name][place])])

    def agents(self) -> list[object]:
        return [self.agent(row) for row in range(self.view.n_agents) if self._agents.table[row]]

    def agent(self, row: int) -> object:
        """A plain instance with what this agent now remembers."""
        program, view, reader = self.program, self.view, Reader(self.program.inference)
        agent = reader.value(program.objects["agents"], [int(self.columns["agents"][row])])
        for (column, memory), place in product(self._links.items(), range(*view.offsets[row : row + 2])):
            words, name = memory.table[view.link_id[place] :][:1], column.partition(".")[2]
            values = (
                {name: words.view(program.link_arrays[name].dtype).copy()}
                if name
                else reader.fields(program.objects["links"], words.ctypes.data)
            )
            for name, value in values.items():
                getattr(agent, name).by_id[int(self.look_up(program.facts.link["id"])[place])] = value
        return agent

    def loop(self, method: str) -> Callable[[int, int], None]:
        """What plays the turns of a range of rows. Several threads may call it at once."""
        program, columns = self.program, self.program.code.columns
        arrays: list[object] = [None] * len(columns)
        for name in program.read[method]:
            arrays[columns[name].number] = array = np.ascontiguousarray(
                given := self.look_up(name), columns[name].dtype
            )
            if array.dtype != getattr(given, "dtype", array.dtype) and not np.array_equal(
                array, np.atleast_1d(given), equal_nan=True
            ):
                raise CompileError(f"the view's {name} no longer fits the type that it had at first")

        def take_turns(first: int, last: int) -> None:
            errors: list[BaseException] = []

            def answer(request: int, word: int) -> None:
                try:
                    words[ANSWER] = (
                        self.heap.refill(words, -1 - request, word) if request < 0 else self._call(request, word)
                    )
                except BaseException as error:  # It cannot pass through machine code.
                    errors.append(error)

            with self.heap.workspace() as words:
                if failure := program.loops[method](first, last, words.ctypes.data, ASK(answer), *arrays):
                    cls, message, line = list(program.code.failures)[failure - 1]
                    error = (
                        errors[0] if errors else program.error(message, line) if cls is CompileError else cls(message)
                    )
                    turn = f"This was the turn of {self.view.name_of(words[ROW])}."
                    error.add_note(turn if cls is CompileError else f"{line}\n{turn}")
                    raise error

        return take_turns

    def _call(self, number: int, address: int) -> int:
        program, call = self.program, self.program.code.python_calls[number]
        if call.name not in program.slow_calls:
            program.slow_calls.add(call.name)
            message = f"{program.kind.__name__} is slow here, since Python has to call {call.name} for it"
            warnings.warn_explicit(message, UserWarning, call.line.file, call.line.number)
        result = call(Reader(program.inference).fields(call.arguments, address)["values"])
        image, (offset,) = program.image([Block([(result,)])], call.result)
        return int(self.heap.place(image)[0]) + offset

    def _collect(self, shift: int = 0) -> None:
        program, (_, stride, n_pointers) = self.program, self.program.objects["links"].site.layout()
        tables = [self._agents.table, self.founders, self.columns["constants"], self.columns["generators"]]
        layouts = [(table, 1, 8) for table in tables]
        layouts += [(self._links["links"].table, n_pointers, 8 * stride)] if "links" in self._links else []

        def copy_reachable(workspace: int) -> None:
            for table, *layout in layouts:
                arrays = [np.array([table.ctypes.data, *layout, shift])] * len(program.code.columns)
                program.loops["collect"](0, len(table), workspace, ASK(), *arrays)

        self.heap.collect(copy_reachable)

    def __getstate__(self) -> dict[str, object]:
        self._collect()
        return vars(self) | {"_program": (self.program.text, self.heap.chunks[0].ctypes.data)}


def _global_generators(seed: int) -> SimpleNamespace:
    """As the plain class finds them in a run with this seed."""
    made = SimpleNamespace(random=random.Random(), numpy=np.random.RandomState(0))
    with GlobalGenerators(stream_key(0, str(seed)), "learner"):
        made.random.setstate(random.getstate())
        made.numpy.set_state(np.random.get_state())
    return made
