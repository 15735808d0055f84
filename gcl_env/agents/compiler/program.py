"""A class's machine code, with all that is needed to call it."""

import ctypes
import random
from collections import deque
from collections.abc import Sequence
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
from gcl_env.agents.compiler.translation.translator import LookUp, Translator
from gcl_env.agents.declared import PerLink, declarations

ASK = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64)
_PROGRAMS: deque["Program"] = deque(maxlen=64)


class Program:
    """The samples show what agents hold at first, and which of that they share."""

    def __init__(self, samples: Sequence[turns.Birth], sources: Sources, facts: Facts) -> None:
        self.samples, self.sources, self.facts, self.inference = samples, sources, facts, Inference()
        self.kind: Dynamic = type(samples[0].agent)
        self.converter = Converter(self.inference, sources, held_by_several(samples))
        self.in_python = samples[0].in_python
        for each in samples if self.in_python else samples[:1]:
            birth: Dynamic = self.converter.kind(each, "birth", keeps_integers=not self.in_python)
        per_link = [name for name, held in declarations(self.kind).items() if isinstance(held, PerLink)]
        starts = {name: getattr(samples[0].agent, name).start for name in per_link}
        self.link_arrays = {name: start for name, start in starts.items() if np.ndim(start)}
        self.first_link = SimpleNamespace(**{name: start for name, start in starts.items() if not np.ndim(start)})
        self.objects: dict[str, Dynamic] = {
            "birth": birth,
            "agents": birth.site.fields["agent"],
            "links": self.converter.kind(self.first_link, "links"),
            "constants": self.inference.reference("constants", SimpleNamespace, {}, is_shared=True),
        }
        self.stand_ins: dict[int, object] = {}
        """For the ids of the samples' constants, their equals in a program that was translated earlier."""
        self.fingerprint = Fingerprint(self.objects, facts)
        self.steps_played = {"bear": 0, "act": 0, "learn": 0}
        self.birth: tuple[Image, list[int]]
        self.refusal: tuple[str, Line] | None = None

    def translated(self, look_up: LookUp) -> "Program":
        """It with machine code, which is that of an earlier program if nothing has changed."""
        digest = self.fingerprint.digest
        alike = (each for each in _PROGRAMS.copy() if digest and each.fingerprint.digest == digest)
        if earlier := next((each for each in alike if each.code.fits(look_up)), None):
            program = copy(earlier)
            program.samples = self.samples
            program.converter = Converter(earlier.inference, self.sources, self.converter.shared)
            program.stand_ins = dict(zip(self.converter.constants, earlier.converter.constants.values(), strict=True))
        else:
            self._translate(look_up)
            _PROGRAMS.append(program := self)
        if program.refusal:
            raise self.error(*program.refusal)
        program.birth = program.image(self.samples[:1], program.objects["birth"])
        return program

    def plays_like(self, other: "Program") -> bool:
        contents = [(each.text, each.constants[0].words, each.birth[0].words) for each in (self, other)]
        return contents[0] == contents[1]

    def image(self, values: Sequence[object], kind: Kind) -> tuple[Image, list[int]]:
        """Of some objects, with the offset of each."""
        image = Image(self.converter, self.stand_ins)
        return image, [image.add(value, kind)[0] for value in values]

    def error(self, reason: str, line: Line) -> CompileError:
        return CompileError(f"{self.kind.__name__} cannot be compiled: {reason}\n{line}")

    def first_line(self, method: str) -> Line:
        code = getattr(getattr(self.kind, method, None), "__code__", self.kind.act.__code__)
        return self.sources.line(self.sources.file_of(code), code.co_firstlineno)

    def _translate(self, look_up: LookUp) -> None:
        generators = SimpleNamespace(random=random.Random(), numpy=np.random.RandomState(0))
        self.objects["generators"] = self.converter.kind(generators, "generators")
        names = self.fingerprint.names | {"id"} if self.fingerprint.digest else None
        code = self.code = Translator(self.converter, self.facts, names, self.objects, self.first_line("act"))
        methods = [name for name in turns.LOOPS if name != "learn" or hasattr(self.samples[0].agent, name)]
        self.text = code.translate({name: (turns.LOOPS[name], self.first_line(name)) for name in methods}, look_up)
        if code.refusals:
            self.refusal = code.refusals[0][1:]
            return
        self.machine_code, shared = machine_code(self.text), Image(code.frozen)
        self.constants = shared, shared.add(code.shared, self.objects["constants"])
        columns = [ctypes.py_object] * len(code.columns)
        signature = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64, ctypes.c_void_p, ASK, *columns)
        self.loops = {name: signature(self.machine_code.engine.get_function_address(name)) for name in methods}
        self.read = {
            method: {name: each for name, each in code.columns.items() if str(each.number) in numbers}
            for method, numbers in self.machine_code.read.items()
        }
        """For each loop, the columns that it needs."""
        self.draws_globally, self.slow_calls = "generators" in code.columns, set[str]()
