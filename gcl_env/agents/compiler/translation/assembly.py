"""Writing LLVM's assembly for one function, and turning a module of them into machine code."""

import re
import struct
from collections.abc import Sequence
from functools import lru_cache

import llvmlite.binding as llvm
from numba.core import event

from gcl_env.agents.compiler.kinds import POINTER, REAL, WHOLE, Constant, Either, Inference, Kind, Record, Value

ZEROS = {WHOLE: "i64 0", REAL: "double 0.0", POINTER: "i8* null"}


def bare(operand: str) -> str:
    return operand.partition(" ")[2]


def literal(number: float, slot: str = WHOLE) -> str:
    return f"double 0x{struct.pack('>d', number).hex()}" if slot == REAL else f"i64 {int(number)}"


class Assembly:
    def __init__(self, inference: Inference) -> None:
        self.inference = inference
        self.declarations: dict[str, str] = {}
        self.regions: dict[str, int] = {}
        """Kinds of memory that never overlap, so that LLVM may keep one in a register while another is written."""
        self.blocks: dict[str, list[str]] = {}
        self.block = ""
        self._count = 0

    def new_block(self) -> str:
        self.blocks[label := f"b{len(self.blocks)}"] = []
        return label

    def do(self, instruction: str) -> None:
        self.blocks[self.block].append(instruction)

    def new_name(self, slot: str) -> str:
        self._count += 1
        return f"{slot} %v{self._count}"

    def emit(self, slot: str, instruction: str) -> str:
        self.do(f"{bare(name := self.new_name(slot))} = {instruction}")
        return name

    def binary(self, instruction: str, one: str, other: str) -> str:
        slot = "i1" if "cmp" in instruction else one.partition(" ")[0]
        return self.emit(slot, f"{instruction} {one}, {bare(other)}")

    def convert(self, instruction: str, operand: str, slot: str) -> str:
        return self.emit(slot, f"{instruction} {operand} to {slot}")

    def select(self, condition: str, one: str, other: str) -> str:
        return one if one == other else self.emit(one.partition(" ")[0], f"select {condition}, {one}, {other}")

    def call_c(self, slot: str, name: str, operands: Sequence[str], attributes: str = "") -> str:
        types = ", ".join(operand.partition(" ")[0] for operand in operands)
        self.declarations.setdefault(name, f"declare {slot} @{name}({types}) nounwind {attributes}")
        call = f"call {slot} @{name}({', '.join(operands)})"
        if slot == "void":
            self.do(call)
        return "" if slot == "void" else self.emit(slot, call)

    def offset(self, pointer: str, n_bytes: str) -> str:
        return self.emit(POINTER, f"getelementptr i8, {pointer}, {n_bytes}")

    def load(self, slot: str, pointer: str, place: int, region: str) -> str:
        return self.emit(slot, f"load {slot}, {self._typed(slot, pointer, place, region)}")

    def store(self, operand: str, pointer: str, place: int, region: str) -> None:
        self.do(f"store {operand}, {self._typed(operand.partition(' ')[0], pointer, place, region)}")

    def on_stack(self, operands: Sequence[str]) -> str:
        """A pointer to these words, for a function in C."""
        pointer = self.new_name(POINTER)
        self.blocks["b0"].insert(0, f"{bare(pointer)} = alloca i8, i64 {8 * len(operands)}, align 8")
        for place, operand in enumerate(operands):
            self.store(operand, pointer, place, "stack")
        return pointer

    def widened(self, value: Value, kind: Kind) -> list[str]:
        """Its words as those of a kind that holds its own."""
        source = value.kind
        if source is kind or not kind.slots:
            return list(value.words) if kind.slots else []
        if isinstance(kind, Either):
            tag = value.words[0] if isinstance(source, Either) and value.words else literal(self.tag(source))
            words = {0: tag}
            for key, option in source.options.items():
                own = source.words_of(option, value.words) if isinstance(source, Either) else value.words
                wider = kind.options[key]
                for place, word in zip(kind.places(wider), self.widened(Value(option, own), wider), strict=True):
                    if words.setdefault(place, word) != word:
                        is_it = self.binary("icmp eq", tag, literal(self.tag(option)))
                        words[place] = self.select(is_it, word, words[place])
            return [words.get(place, ZEROS[slot]) for place, slot in enumerate(kind.slots)]
        if isinstance(source, Either):  # Nothing gets here.
            return [ZEROS[slot] for slot in kind.slots]
        if isinstance(kind, Record):
            return [word for name, part in kind.fields.items() for word in self.widened(value.part(name), part)]
        return [literal(source.value, kind.slots[0])] if isinstance(source, Constant) else list(value.words)

    def tag(self, option: Kind) -> int:
        return self.inference.number(option.key)

    def module(self, functions: dict[str, dict[str, list[str]]], parameters: Sequence[str]) -> str:
        lines = [*self.declarations.values(), '!0 = !{!"memory"}']
        lines += [f'!{n} = !{{!"{n}", !0}}\n!{n + 1} = !{{!{n}, !{n}, i64 0}}' for n in self.regions.values()]
        for name, blocks in functions.items():
            lines.append(f"define i64 @{name}({', '.join(parameters)}) nounwind {{")
            lines += [line for label, block in blocks.items() for line in (f"{label}:", *block)]
            lines.append("}")
        return "\n".join(lines)

    def _typed(self, slot: str, pointer: str, place: int, region: str) -> str:
        pointer = self.offset(pointer, literal(8 * place)) if place else pointer
        number = self.regions.setdefault(region, 2 * len(self.regions) + 1)
        return f"{self.convert('bitcast', pointer, slot + '*')}, !tbaa !{number + 1}"


class MachineCode:
    def __init__(self, text: str) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        processor = {"cpu": llvm.get_host_cpu_name(), "features": llvm.get_host_cpu_features().flatten()}
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(**processor, jit=True)
        module = llvm.parse_assembly(text, llvm.create_context())
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_vectorization, tuning.slp_vectorization = False, True  # An agent's loops are too short.
        passes = llvm.create_pass_builder(machine, tuning)
        passes.getModulePassManager().run(module, passes)
        self.read = {
            each.name: set(re.findall(r"%column(\d+)", str(each).partition("{\n")[2])) for each in module.functions
        }
        """For each function, the numbers of the columns that it still reads."""
        self.engine = llvm.create_mcjit_compiler(module, machine)
        self.engine.finalize_object()


@lru_cache(64)
def machine_code(text: str) -> MachineCode:
    with event.trigger_event("numba:compiler_lock"):  # Those who time the runs then know of the pause.
        return MachineCode(text)
