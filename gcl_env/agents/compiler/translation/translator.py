"""Translating a class's loops over agents, again and again until the kinds of all values have settled."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from gcl_env.agents.compiler.conversion import Converter, LinkNumbers
from gcl_env.agents.compiler.facts import Facts
from gcl_env.agents.compiler.heap import ROW
from gcl_env.agents.compiler.kinds import POINTER, WHOLE, Number, Reference, Value, constant, holds
from gcl_env.agents.compiler.replacements import Dynamic, Function
from gcl_env.agents.compiler.sources import CompileError, Line
from gcl_env.agents.compiler.translation.flow import Branch, Unreachable
from gcl_env.agents.compiler.translation.objects import ASK, WORKSPACE
from gcl_env.agents.compiler.translation.operations import GLOBAL_GENERATORS
from gcl_env.agents.compiler.translation.syntax import Syntax

LookUp = Callable[[str], object]
MOST_ROUNDS = 40


class Column(NamedTuple):
    """An array that the machine code is handed. Its name is a path of the view, or one that the learner knows."""

    number: int
    dtype: np.dtype[np.generic]
    row_shape: tuple[int, ...]

    @staticmethod
    def of(number: int, values: Dynamic) -> "Column":
        return Column(number, np.asarray(values).dtype, np.shape(values)[1:])


@contextmanager
def _deep_stack() -> Iterator[None]:
    """Each call within a call takes dozens of the translator's own."""
    sys.setrecursionlimit((usual := sys.getrecursionlimit()) + 10_000)
    try:
        yield
    finally:
        sys.setrecursionlimit(usual)


class Translator(Syntax):
    def __init__(
        self, converter: Converter, facts: Facts, names: set[str] | None, objects: dict[str, Reference], line: Line
    ) -> None:
        """`names` are those in the user's code, if known. `objects` are those that the learner hands in."""
        super().__init__(converter.inference, line)
        self.sources, self.facts, self.names, self.objects = converter.sources, facts, names, objects
        self.columns: dict[str, Column] = {}
        self.assumed: dict[str, object] = {}
        """The facts that have become constants."""
        self.shared, self.frozen = SimpleNamespace(), Converter(self.inference, self.sources, frozen=True)
        self.attributes = {}

    @_deep_stack()
    def translate(self, loops: dict[str, tuple[Function, Line]], look_up: LookUp) -> str:
        """A module with a function for each loop. If `refusals` has any afterward, it is not to be run."""
        self.look_up = look_up
        try:
            for _ in range(MOST_ROUNDS):
                self.inference.has_changed = False
                self.failures, self.refusals, self.python_calls, self.declarations = {}, [], [], {}
                bodies = {name: self._loop(name, *loop) for name, loop in loops.items()}
                if not self.inference.has_changed:
                    break
            else:
                raise CompileError("a tuple keeps growing. Use a list")
            if any(holds(self.objects[name], LinkNumbers, set()) for name in ("agents", "links")):
                raise CompileError("an agent keeps the array of a link elsewhere in its memory. Keep a copy")
        except (CompileError, OverflowError, LookupError, TypeError, AttributeError, AssertionError) as error:
            reason = (
                str(error) if isinstance(error, CompileError | OverflowError) else f"it has no translation ({error!r})"
            )
            self.refusals = [(CompileError, reason, self.last_line)]
            return ""
        finally:
            del self.look_up, self.blocks  # A program is kept for long, and must not keep a society alive.
        columns = [f"i8* %column{number}" for number in range(len(self.columns))]
        return self.module(bodies, ["i64 %first", "i64 %last", WORKSPACE, ASK, *columns])

    def _loop(self, name: str, loop: Function, line: Line) -> dict[str, list[str]]:
        self.blocks, self.scopes, self.line, self.changes_pointers = {}, [], line, False
        self.block, self.path = self.new_block(), self.inference.number(name)
        self._pointers: dict[str, str] = {}
        with suppress(Unreachable):
            self.call(constant(loop), *(Value(Number(int), (f"i64 %{end}",)) for end in ("first", "last")))
            self.do("ret i64 0")
        return self.blocks

    def attribute(self, holder: Value, name: str, missing: Branch | None = None) -> Value:
        """A fact that was left out may be named by an option or a global text. The next round then has it."""
        if self.names is not None and name not in self.names and name in self.facts.names:
            self.names, self.inference.has_changed = self.names | {name}, True
        return super().attribute(holder, name, missing)

    def fits(self, look_up: LookUp) -> bool:
        """Whether the translation holds for another view."""
        has_same_facts = all(look_up(path) == value for path, value in self.assumed.items())
        return has_same_facts and all(Column.of(old.number, look_up(name)) == old for name, old in self.columns.items())

    def column(self, name: str) -> Column:
        if name not in self.columns:
            self.columns[name] = Column.of(len(self.columns), self.look_up(name))
        return self.columns[name]

    def cell(self, name: Value, place: Value) -> Value:
        """An entry of a column, as one of Python's numbers."""
        dtype = self.column(name.known).dtype
        word = self.number_at(self._pointer(name.known), dtype.type, place, f"column {name.known}")
        return Value(Number({"f": float, "b": bool}.get(dtype.kind, int)), (word,))

    def set_cell(self, name: Value, place: Value, value: Value) -> None:
        word = (
            self.convert("ptrtoint", value.words[0], WHOLE) if isinstance(value.kind, Reference) else self.word(value)
        )
        self.store(word, self.address(self._pointer(name.known), np.int64, place), 0, f"column {name.known}")

    def object_in(self, name: Value, place: Value, kind_name: Value | None = None) -> Value:
        """The links' objects lie in their column. The other columns point to theirs."""
        kind = self.objects[(kind_name or name).known]
        if name.known == "links":
            first_word = self.calculate("mul", place, constant(kind.site.layout()[1]))
            return Value(kind, (self.address(self._pointer("links"), np.int64, first_word),))
        return Value(kind, (self.convert("inttoptr", self.cell(name, place).words[0], POINTER),))

    def numbers_in(self, name: Value) -> Value:
        return Value(self.inference.reference("links", LinkNumbers, {}), (self._pointer(name.known),))

    def begin_turn(self, row: Value | None = None) -> Value:
        """The row whose turn it is."""
        if row:
            self.store(self.word(row), WORKSPACE, ROW, "row")
        return Value(Number(int), (self.load(WHOLE, WORKSPACE, ROW, "row"),))

    def shared_fact(self, path: str) -> Value:
        if path.startswith("spec."):  # It holds for a whole episode.
            return constant(self.assumed.setdefault(path, self.look_up(path)))
        return self.cell(constant(path), constant(0))

    def shared_object(self, value: object) -> Value:
        for name, generator in GLOBAL_GENERATORS.items():
            if value is generator:
                run = self.cell(constant("run"), self.begin_turn())
                return self.read_field(self.object_in(constant("generators"), run), name)
        held = vars(self.shared)
        name = next((name for name in held if held[name] is value), f"constant {len(held)}")
        if name not in held:
            held[name], self.inference.has_changed = value, True
            self.objects["constants"].site.fields[name] = self.frozen.kind(value, name)
        return self.read_field(self.object_in(constant("constants"), constant(0)), name)

    def construct(self, agent: Value, arguments: Value) -> None:
        assert isinstance(arguments.kind, Reference)
        named = {name: self.read_field(arguments, name) for name in arguments.kind.site.fields}
        self.initialize(agent, (), named)

    def _pointer(self, name: str) -> str:
        """To a column's numbers. The function is handed the array itself, whose first field that is."""
        if name not in self._pointers:
            block, self.block, array = self.block, self.new_block(), f"i8* %column{self.column(name).number}"
            self._pointers[name] = self.load(POINTER, array, object.__basicsize__ // 8, "array")
            self.blocks["b0"][:0], self.block = self.blocks.pop(self.block), block
        return self._pointers[name]
