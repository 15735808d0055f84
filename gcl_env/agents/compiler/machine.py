"""A program with the memory of one learner's agents, and the means to run its loops on a view."""

import ctypes
import random
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from operator import attrgetter
from types import SimpleNamespace

import numpy as np

from gcl_env.agents.compiler.conversion import Block, Reader
from gcl_env.agents.compiler.heap import ANSWER, ROW, Heap, Workspace, too_much_memory
from gcl_env.agents.compiler.program import ASK, LookUp, Program
from gcl_env.agents.compiler.replacements import Dynamic
from gcl_env.agents.compiler.sources import CompileError
from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.memory import MAX_TABLE_CELLS, AgentMemory, LinkMemory
from gcl_env.core.seeds import stream_key
from gcl_env.core.user_code.global_generators import GlobalGenerators

View = Dynamic
"""The array view of any world that has `agent_facts`."""
_OWN_COLUMNS = "agents constants generators keys numbers seeds turn actions link_actions roots"

_TURNS: dict[int, "Machine | BaseException"] = {}
"""By the address of a workspace, who is using it, or the error that Python has met in answering for it."""


class Machine:
    def __init__(self, find_program: Callable[[LookUp], Program], view: View, seeds: Sequence[int]) -> None:
        self.columns: dict[str, Ints] = {name: np.zeros(0, np.int64) for name in _OWN_COLUMNS.split()}
        self.view, self.heap, self.founders = view, Heap(), np.zeros(0, np.int64)
        self._links: dict[str, LinkMemory] = {}
        self._saved: tuple[str, int] | None = None
        self._find_program, self.program = find_program, find_program(self.look_up)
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

    def wake(self) -> None:
        """After it has been unpickled or copied, it needs its program again, and its objects have moved."""
        if self._saved:
            (text, start), self.program = self._saved, self._find_program(self.look_up)
            if self.program.text != text:
                raise CompileError(f"{self.program.kind.__name__} has changed since these agents were saved")
            self.columns["agents"], self._saved = self._agents.table[: self._agents.size], None
            self._collect(self.heap.chunks[0].ctypes.data - start)

    def begin(self, seeds: Sequence[int]) -> None:
        """An episode, without any agent or link yet."""
        self.columns["keys"] = np.array([stream_key(seed, "learner") for seed in seeds], np.uint64).view(np.int64)
        self.wake()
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
        self.wake()
        self.view = view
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
        if name in self.columns:
            return self.columns[name]
        if name == "links" or name.startswith("links."):
            return self._links[name].table.view(np.uint8) if name in self._links else np.zeros(0, np.uint8)
        return attrgetter(name)(self.view)

    def place(self, values: Sequence[object], kind_name: str) -> Ints:
        image, offsets = self.program.image(values, self.program.objects[kind_name])
        return self.heap.place(image) + offsets

    def read(self, name: str, place: int) -> Dynamic:
        return Reader(self.program.inference).value(self.program.objects[name], [int(self.columns[name][place])])

    def agents(self) -> list[object]:
        self.wake()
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
        program = self.program
        arrays: list[object] = [None] * len(program.code.columns)
        for name, column in program.read[method].items():
            arrays[column.number] = array = np.ascontiguousarray(self.look_up(name))
            if array.dtype != column.dtype:
                arrays[column.number] = converted = array.astype(column.dtype)
                if not np.array_equal(converted, array, equal_nan=True):
                    raise CompileError(f"the view's {name} no longer fits the type that it had at first")
        return partial(self._take_turns, program.loops[method], arrays)

    def _take_turns(self, loop: Callable[..., int], arrays: list[object], first: int, last: int) -> None:
        workspace = self.heap.take_workspace()
        _TURNS[address := ctypes.addressof(workspace)] = self
        failure, outcome = loop(first, last, workspace, _answer, *arrays), _TURNS.pop(address)
        if not failure:
            return self.heap.hand_back(workspace)
        cls, message, line = list(self.program.code.failures)[failure - 1]
        error = self.program.error(message, line) if cls is CompileError else cls(message)
        error = outcome if isinstance(outcome, BaseException) else error
        turn = f"This was the turn of {self.view.name_of(workspace[ROW])}."
        error.add_note(turn if cls is CompileError else f"{line}\n{turn}")
        raise error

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

        def copy_reachable(workspace: Workspace) -> None:
            for table, *layout in layouts:
                arrays = [np.array([table.ctypes.data, *layout, shift])] * len(program.code.columns)
                program.loops["collect"](0, len(table), workspace, ASK(), *arrays)

        self.heap.collect(copy_reachable)

    def __getstate__(self) -> dict[str, object]:
        self.wake()
        self._collect()
        return vars(self) | {"program": None, "_saved": (self.program.text, self.heap.chunks[0].ctypes.data)}


@ASK
def _answer(address: int, request: int, word: int) -> None:
    try:
        machine, workspace = _TURNS[address], Workspace.from_address(address)
        assert isinstance(machine, Machine)
        is_call = request >= 0
        workspace[ANSWER] = (
            machine._call(request, word) if is_call else machine.heap.refill(workspace, -1 - request, word)
        )
    except BaseException as error:  # It cannot pass through machine code.
        _TURNS[address] = error


def _global_generators(seed: int) -> SimpleNamespace:
    """As the plain class finds them in a run with this seed."""
    made = SimpleNamespace(random=random.Random(), numpy=np.random.RandomState(0))
    with GlobalGenerators(stream_key(0, str(seed)), "learner"):
        made.random.setstate(random.getstate())
        made.numpy.set_state(np.random.get_state())
    return made
