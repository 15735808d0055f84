"""What an agent is shown in its turn, and the loops that give each agent one."""

from collections.abc import Iterator
from types import SimpleNamespace

import numpy as np

from gcl_env.agents.compiler.kinds import UNSET, Value, constant, record
from gcl_env.agents.compiler.library.arrays import Array, empty
from gcl_env.agents.compiler.library.collector import cell, collect, end_turn
from gcl_env.agents.compiler.library.numbers import NUMBER
from gcl_env.agents.compiler.library.primitives import instruction, new, refuse
from gcl_env.agents.compiler.library.sequences import Sequence
from gcl_env.agents.compiler.replacements import Dynamic, primitive, primitive_by_kind, replaces
from gcl_env.agents.compiler.sources import CompileError
from gcl_env.agents.compiler.translation.translator import Translator
from gcl_env.agents.declared import LinkValues
from gcl_env.core.errors import unknown

set_cell = primitive_by_kind(Translator.set_cell)
object_in = primitive(Translator.object_in)
numbers_in = primitive(Translator.numbers_in)
begin_turn = primitive(Translator.begin_turn)
world_facts = primitive(lambda code: constant(code.facts))


class Known:
    """Facts of the world. Those that the user's code never names are left out."""

    is_record = True

    @primitive
    def missing_(code: Translator, holder: Value, name: Value) -> None:
        whose, known = holder.part("name_").known, [each for each in holder.parts if not each.endswith("_")]
        raise code.refuse(str(unknown(f"attribute of {whose}", name.known, known + ["links"] * (whose == "me"))))


class Group(Known):
    """Facts whose keys begin alike, such as traits."""

    def __getitem__(self, name: str) -> Dynamic:
        return getattr(self, name)


class Link(Known):
    id: int
    place_: int
    slot_: int
    turn_: int

    def __eq__(self, other: object) -> Dynamic:
        if not isinstance(other, Link):
            return NotImplemented
        if self.id == other.id and self.turn_ != other.turn_:
            raise CompileError("a link shows one moment, so it cannot be compared with an earlier one. Use link.id")
        return self.id == other.id

    def __lt__(self, other: "Link") -> bool:
        return self != other and self.id < other.id

    def __is__(self, other: "Link") -> bool:
        return self.id == other.id and self.turn_ == other.turn_

    def hash_(self) -> int:
        return self.id

    __hash__ = hash_

    def as_now(self) -> "Link":
        """The same link in this turn. Since an earlier one, its place and its slot may have gone to another."""
        if self.turn_ == cell("turn", 0):
            return self
        for link in links_of(begin_turn()):
            if link.id == self.id:
                return link
        raise CompileError("this link is gone, and so is what a compiled agent kept for it. Use a dict by link.id")


class Links(Sequence):
    """`me.links`, which becomes a list only if it is kept."""

    is_record, original_ = True, list
    first_: int

    def at(self, place: int) -> Link:
        slot, turn = cell("link_id", self.first_ + place), cell("turn", 0)
        return facts_at(Link, "link", self.first_ + place, place_=place, slot_=slot, turn_=turn)

    def __kept__(self) -> list[Link]:
        return list(self)


class Me(Known):
    row_: int
    turn_: int

    @property
    def links(self) -> Links:
        if self.turn_ != cell("turn", 0):
            raise CompileError("compiled code cannot read the links of an earlier turn. Keep me.links itself")
        return links_of(self.row_)


def links_of(row: int) -> Links:
    return new(Links, first_=(first := cell("offsets", row)), size=cell("offsets", row + 1) - first)


@primitive
def facts_at(code: Translator, cls: Value, whose: Value, place: Value, **more: Value) -> Value:
    facts, is_me = code.facts, cls.known is Me
    paths = facts.shared | facts.own | facts.one_link if is_me else facts.link
    groups: dict[str, dict[str, Value]] = {}
    for key, path in paths.items():
        group, _, name = key.rpartition(".")
        if code.names is not None and name not in code.names:
            value = UNSET
        elif is_me and key in facts.shared:
            value = code.shared_fact(path)
        else:
            reader = _one_link if is_me and key in facts.one_link else _row if code.column(path).row_shape else _number
            with code.within(key):
                value = code.call(constant(reader), constant(path), place, constant(key in facts.optional))
        groups.setdefault(group, {"name_": constant(f"{whose.known}.{group}".rstrip("."))})[name] = value
    own = groups.pop("", {"name_": whose})
    return record(cls.known, own | {group: record(Group, parts) for group, parts in groups.items()} | more)


def _number(path: str, place: int, is_optional: bool) -> float | None:
    number = cell(path, place)
    return None if is_optional and number == -1 else number


def _one_link(path: str, row: int, is_optional: bool) -> Link | None:
    return None if (place := cell(path, row)) == -1 else links_of(row)[place]


_row_layout = primitive(lambda code, path: constant(code.column(path.known)[1:]))


def _row(path: str, row: int, is_optional: bool) -> Array:
    dtype, (width,) = _row_layout(path)
    result = empty(width, dtype)
    for number in range(width):
        result.set(number, cell(path, row * width + number))
    return new(
        Array, numbers_=result.numbers_, type_=result.type_, start_=0, shape=(width,), steps_=(1,), is_writable=False
    )


@replaces(LinkValues)
class PerLink:
    """An attribute that `per_link` declares. Its values lie in a table of all links."""

    is_record, told_apart_by = True, ("name",)
    name: str
    first_: Dynamic

    @staticmethod
    def of(values: LinkValues) -> dict[str, object]:
        return {"name": values.name, "first_": values.start}

    def plain(self) -> LinkValues:
        return LinkValues(self.name, self.first_)

    def __getitem__(self, link: Dynamic) -> Dynamic:
        if isinstance(link, tuple):
            return self[link[0]][link[1]]
        if isinstance(first := self.first_, Array):
            numbers, start = numbers_in("links." + self.name), _slot_of(link) * first.size
            return new(
                Array,
                numbers_=numbers,
                type_=first.type_,
                start_=start,
                shape=first.shape,
                steps_=(1,),
                is_writable=True,
            )
        return getattr(object_in("links", _slot_of(link)), self.name)

    def __setitem__(self, link: Dynamic, value: object) -> None:
        if isinstance(link, tuple):
            self[link[0]][link[1]] = value
        elif isinstance(self.first_, Array):
            self[link][...] = value
        else:
            setattr(object_in("links", _slot_of(link)), self.name, value)


def _slot_of(link: object) -> int:
    return link.as_now().slot_ if isinstance(link, Link) else refuse("memory per link is indexed by one of me.links")


def _turns(first: int, last: int) -> Iterator[tuple[int, Dynamic, Me]]:
    for row in range(first, last):
        if cell("agents", row):  # Newborns have nothing to learn from.
            begin_turn(row)
            yield row, object_in("agents", row), facts_at(Me, "me", row, row_=row, turn_=cell("turn", 0), acts=True)
            end_turn()


def act(first: int, last: int) -> None:
    for row, agent, me in _turns(first, last):
        action, link_action = as_choice(agent.act(me), world_facts().first_link_action)
        set_cell("actions", row, action)
        set_cell("link_actions", row, link_action)


def learn(first: int, last: int) -> None:
    for row, agent, me in _turns(first, last):
        if cell("played", row) != -1:
            agent.learn(me)


class Birth(SimpleNamespace):
    """All that a newborn is made from."""

    agent: object
    rng: np.random.Generator
    arguments: SimpleNamespace | None = None
    """Those of the constructor, if that is yet to run."""
    wants_seed = wants_rng = False
    in_python = False
    """Whether this is only an example, as the constructor runs in Python for each agent."""


def bear(first: int, last: int) -> None:
    """Each row holds a copy of a `Birth`, and is left with the agent."""
    for row in range(first, last):
        begin_turn(row)
        birth, key, number = object_in("agents", row, "birth"), cell("keys", cell("run", row)), cell("numbers", row)
        low, high, rest = key & 0xFFFFFFFF, instruction("lshr", key, 32), (number & 0xFFFFFFFF, number >> 32)
        birth.rng.seed_([low, high, *rest] if high else [low, *rest, 0])
        if birth.arguments is not None:
            if birth.wants_seed:
                birth.arguments.seed = cell("seeds", row)
            construct(birth.agent, birth.arguments)
            if not (birth.wants_rng or hasattr(birth.agent, "rng")):
                birth.agent.rng = birth.rng
        set_cell("agents", row, birth.agent)
        end_turn()


construct = primitive(Translator.construct)


LOOPS = {"bear": bear, "act": act, "learn": learn, "collect": collect}


def as_choice(choice: Dynamic, first_link_action: int | None) -> tuple[int, int]:
    """What `act` returned, as the action and its second part. It runs in Python too."""
    if not isinstance(choice, tuple | list):
        return _whole(choice), 0
    if first_link_action is None:
        raise ValueError("an action has a second part only where agents choose their links")
    action, link = choice
    if isinstance(link, Link):
        return _whole(action), first_link_action + link.as_now().place_
    return _whole(action), 0 if link is None else _whole(link)


def _whole(number: Dynamic) -> int:
    if isinstance(number, NUMBER) and int(number) == number:
        return int(number)
    raise ValueError("an action must be a whole number")
