"""Branches, loops and errors, and the variables on each path through them."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial, reduce

from gcl_env.agents.compiler.kinds import NONE, NOTHING, Constant, Either, Inference, Kind, Value
from gcl_env.agents.compiler.sources import CompileError, Line
from gcl_env.agents.compiler.translation.assembly import Assembly, bare, literal

Scopes = list[dict[str, Value]]
Branch = Callable[[], Value | None]
Failure = tuple[type[BaseException], str, Line]


class Unreachable(Exception):
    """The path that is being translated has ended, as after `return` or an error."""


class Flow(Assembly):
    def __init__(self, inference: Inference, line: Line) -> None:
        super().__init__(inference)
        self.line = self.last_line = line
        """The user's line that is being translated."""
        self.scopes: Scopes = []
        self.path = 0
        """Tells apart the copies of one piece of code, and is the same in each round."""
        self.failures: dict[Failure, int] = {}
        """What can go wrong in a run, with the number that the machine code then returns."""
        self.refusals: list[Failure] = []

    @contextmanager
    def within(self, step: Hashable) -> Iterator[None]:
        outer, self.path = self.path, self.inference.number((self.path, step))
        try:
            yield
        finally:
            self.path = outer

    def fail(self, error: type[BaseException], message: str) -> Unreachable:
        """Raise this error if a run gets here."""
        self.do(f"ret i64 {self.failures.setdefault((error, message, self.line), len(self.failures) + 1)}")
        return Unreachable()

    def refuse(self, reason: str) -> Unreachable:
        """Raise an error before any run."""
        self.refusals.append((CompileError, reason, self.line))
        return self.fail(CompileError, reason)

    def require(self, condition: str, error: type[BaseException], message: str) -> None:
        self.unless(condition, lambda: self.fail(error, message))

    def unless(self, usual: str, rare: Callable[[], object]) -> None:
        aside, after = self.new_block(), self.new_block()
        self.do(f'br {usual}, label %{after}, label %{aside}, !prof !{{!"branch_weights", i32 9999, i32 1}}')
        self.block = aside
        if not isinstance(rare(), Unreachable):
            self.do(f"br label %{after}")
        self.block = after

    def choose(self, test: Value, then: Branch, otherwise: Branch = lambda: None) -> Value:
        if isinstance(test.kind, Constant):
            return (then() if test.kind.value else otherwise()) or NONE
        return self._switch(test.words[0], {1: then, 0: otherwise})

    def split(self, values: Sequence[Value], then: Callable[..., Value | None]) -> Value:
        """Write `then(*values)` once for each thing that they may be.

        What is refused for only some of those becomes an error in the run, since such a value may never get here.
        """
        place = next((place for place, value in enumerate(values) if isinstance(value.kind, Either)), None)
        if place is None:
            return then(*values) or NONE
        (either, words), earlier, accepted = values[place], len(self.refusals), []
        assert isinstance(either, Either)

        def case(option: Kind) -> Value:
            before = len(self.refusals)
            with self.within(option.key):
                result = self.split(
                    [*values[:place], Value(option, either.words_of(option, words)), *values[place + 1 :]], then
                )
            accepted.append(len(self.refusals) == before)
            return result

        if either is NOTHING:
            raise self.fail(LookupError, "there is no item")
        result = self._switch(words[0], {self.tag(each): partial(case, each) for each in either.choices})
        if any(accepted):
            del self.refusals[earlier:]
        return result

    def loop(self, body: Branch) -> None:
        """Repeat the body. Only a jump to a `Meeting` leaves it."""
        changing = self.inference.loops.setdefault(self.path, {})
        entry, header, heads = self.block, self.new_block(), {}
        for (depth, name), kind in changing.items():
            if first := self.scopes[depth].get(name):
                kind = changing[depth, name] = self.inference.joined(kind, first.kind)
                head = self.scopes[depth][name] = Value(kind, tuple(map(self.new_name, kind.slots)))
                heads[depth, name] = head, [(self.widened(first, kind), entry)]
        self.do(f"br label %{header}")
        self.block, before = header, copied(self.scopes)
        with suppress(Unreachable):
            body()
            for depth, scope in enumerate(before):
                for name, head in scope.items():
                    if (last := self.scopes[depth].get(name, head)) != head:
                        kind = changing[depth, name] = self.inference.joined(head.kind, last.kind)
                        if kind is not head.kind or (head.words and (depth, name) not in heads):
                            self.inference.has_changed = True
                            continue
                    if (depth, name) in heads:
                        heads[depth, name][1].append((self.widened(last, head.kind), self.block))
            self.do(f"br label %{header}")
        for head, arrivals in heads.values():
            self.blocks[header][:0] = [_phi(word, place, arrivals) for place, word in enumerate(head.words)]

    def merged(self, values: list[Value], blocks: list[str], target: str) -> Value:
        """One value for those that come from these blocks."""
        if all(value == values[0] for value in values):
            return values[0]
        kind, arrivals = reduce(self.inference.joined, [value.kind for value in values]), []
        for value, self.block in zip(values, blocks, strict=True):
            arrivals.append((self.widened(value, kind), self.block))
        words = list(arrivals[0][0])
        for place, slot in enumerate(kind.slots):
            if any(other[place] != words[place] for other, _ in arrivals):
                words[place] = self.new_name(slot)
                self.blocks[target].append(_phi(words[place], place, arrivals))
        return Value(kind, tuple(words))

    def _switch(self, word: str, cases: dict[int, Branch]) -> Value:
        labels, before, meeting = {number: self.new_block() for number in cases}, self.scopes, Meeting(self)
        *others, last = labels
        targets = " ".join(f"{literal(number)}, label %{labels[number]}" for number in others)
        self.do(f"switch {word}, label %{labels[last]} [{targets}]")
        for number, case in cases.items():
            self.block, self.scopes = labels[number], copied(before)
            meeting.after(case)
        return meeting.resume()


class Meeting:
    """A place where paths come together."""

    def __init__(self, flow: Flow) -> None:
        self.flow, self.depth = flow, len(flow.scopes)
        self.arrivals: list[tuple[str, Scopes, Value]] = []

    def jump(self, value: Value = NONE) -> Unreachable:
        self.arrivals.append((self.flow.block, copied(self.flow.scopes[: self.depth]), value))
        return Unreachable()

    def after(self, branch: Branch) -> "Meeting":
        with suppress(Unreachable):
            self.jump(branch() or NONE)
        return self

    def resume(self) -> Value:
        """Go on from here, with the value that the paths brought."""
        flow = self.flow
        if not self.arrivals:
            raise Unreachable
        if len(self.arrivals) == 1:
            flow.block, flow.scopes, value = self.arrivals[0]
            return value
        blocks, all_scopes, values = map(list, zip(*self.arrivals, strict=True))
        target, flow.scopes = flow.new_block(), []
        for first, *others in zip(*all_scopes, strict=True):
            if any(other != first for other in others):
                names = [name for name in first if all(name in other for other in others)]
                first = {name: flow.merged([each[name] for each in (first, *others)], blocks, target) for name in names}
            flow.scopes.append(first)
        value = flow.merged(values, blocks, target)
        for block in blocks:
            flow.blocks[block].append(f"br label %{target}")
        flow.block = target
        return value


def copied(scopes: Scopes) -> Scopes:
    return [scope.copy() for scope in scopes]


def _phi(word: str, place: int, arrivals: list[tuple[list[str], str]]) -> str:
    sources = ", ".join(f"[{bare(words[place])}, %{block}]" for words, block in arrivals)
    return f"{bare(word)} = phi {word.partition(' ')[0]} {sources}"
