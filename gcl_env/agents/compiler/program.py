"""A class's machine code, with all that is needed to call it."""

import ctypes
import random
from collections import deque
from collections.abc import Callable, Sequence
from copy import copy
from types import SimpleNamespace

import numpy as np

from gcl_env.agents.compiler.conversion import Converter, Image, held_by_several
from gcl_env.agents.compiler.facts import Facts
from gcl_env.agents.compiler.fingerprint import Fingerprint
from gcl_env.agents.compiler.kinds import Inference, Kind
from gcl_env.agents.compiler.library import turns
from gcl_env.agents.compiler.replacements import Dynamic
from gcl_env.agents.compiler.sources import CompileError, Line, Sources
from gcl_env.agents.compiler.translation.assembly import machine_code
from gcl_env.agents.compiler.translation.translator import Translator
from gcl_env.agents.declared import PerLink, declarations

ASK = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.c_int64)
LookUp = Callable[[str], object]
_PROGRAMS: deque["Program"] = deque(maxlen=64)


class Program:
    """`samples` are `Birth`s, which show what agents hold at first and which of that they share."""

    def __init__(
        self, kind: type, samples: Sequence[SimpleNamespace], are_alike: bool, sources: Sources, facts: Facts
    ) -> None:
        self.kind, self.sources, self.facts, self.sample = kind, sources, facts, samples[0]
        self.inference = Inference()
        self.converter = Converter(self.inference, sources, held_by_several(samples))
        births: Dynamic = [
            self.converter.kind(each, "birth", are_alike) for each in samples[: 1 if are_alike else None]
        ]
        per_link = [name for name, held in declarations(kind).items() if isinstance(held, PerLink)]
        starts = {name: getattr(self.sample.agent, name).start for name in per_link}
        self.link_arrays = {name: start for name, start in starts.items() if np.ndim(start)}
        self.first_link = SimpleNamespace(**{name: start for name, start in starts.items() if not np.ndim(start)})
        self.objects: dict[str, Dynamic] = {
            "birth": births[0],
            "agents": births[0].site.fields["agent"],
            "links": self.converter.kind(self.first_link, "links"),
            "constants": self.inference.reference("constants", SimpleNamespace, {}, is_shared=True),
        }
        self.fingerprint = Fingerprint(kind, self.objects, facts)
        self.steps_played = {"bear": 0, "act": 0, "learn": 0}

    def translated(self, look_up: LookUp) -> "Program":
        """It with machine code, or an earlier one that is the same."""
        for earlier in reversed(_PROGRAMS.copy() if self.fingerprint.digest else ()):
            if earlier.fingerprint.digest == self.fingerprint.digest and earlier.fits(look_up):
                same = copy(earlier)
                same.sample, same.converter = (
                    self.sample,
                    Converter(earlier.inference, self.sources, self.converter.shared),
                )
                same.stand_ins = dict(zip(self.converter.constants, earlier.converter.constants.values(), strict=True))
                same.birth = same.image([same.sample], same.objects["birth"])
                return same
        self._translate(look_up)
        _PROGRAMS.append(self)
        return self

    def fits(self, look_up: LookUp) -> bool:
        columns = ((np.atleast_1d(look_up(name)), column) for name, column in self.code.columns.items())  # type: ignore[call-overload]
        return all(look_up(path) == value for path, value in self.code.assumed.items()) and all(
            (array.dtype, array.shape[1:]) == (column.dtype, (column.width,) * (column.ndim - 1))
            for array, column in columns
        )

    def image(self, values: Sequence[object], kind: Kind) -> tuple[Image, list[int]]:
        """Of some objects, with the offset of each."""
        image = Image(self.converter, self.stand_ins)
        return image, [image.add(value, kind)[0] for value in values]

    def error(self, reason: str, line: Line) -> CompileError:
        return CompileError(f"{self.kind.__name__} cannot be compiled: {reason}\n{line}")

    def first_line(self, method: str) -> Line:
        code = getattr(getattr(self.kind, method, None), "__code__", self.kind.act.__code__)  # type: ignore[attr-defined]
        return self.sources.line(code.co_filename, code.co_firstlineno)

    def _translate(self, look_up: LookUp) -> None:
        generators = SimpleNamespace(random=random.Random(), numpy=np.random.RandomState(0))
        self.objects["generators"], self.stand_ins = self.converter.kind(generators, "generators"), {}
        code = self.code = Translator(
            self.converter,
            self.facts,
            self.fingerprint.names if self.fingerprint.digest else None,
            look_up,
            self.first_line("act"),
        )
        code.objects = self.objects
        methods = [name for name in turns.LOOPS if name != "learn" or hasattr(self.sample.agent, name)]
        try:
            self.text = code.translate({name: (turns.LOOPS[name], self.first_line(name)) for name in methods})
        except (CompileError, OverflowError, LookupError, TypeError, AttributeError, AssertionError) as error:
            reason = (
                str(error) if isinstance(error, CompileError | OverflowError) else f"it has no translation ({error!r})"
            )
            raise self.error(reason, code.last_line) from error
        for _, reason, line in code.refusals:
            raise self.error(reason, line)
        self.machine = machine_code(self.text)
        shared = Image(code._frozen)
        self.constants = shared, shared.add(code.shared, self.objects["constants"])
        columns = [ctypes.py_object] * len(code.columns)
        signature = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64, ctypes.c_void_p, ASK, *columns)
        self.loops = {name: signature(self.machine.engine.get_function_address(name)) for name in methods}
        self.read = {
            method: [name for name, column in code.columns.items() if str(column.number) in self.machine.read[method]]
            for method in methods
        }
        """For each loop, the columns that it needs."""
        self.birth, self.slow_calls = self.image([self.sample], self.objects["birth"]), set[str]()
        self.draws_globally = "generators" in code.columns
