"""The few functions that the rest of the library cannot write in Python."""

from gcl_env.agents.compiler.conversion import Block, Bytes
from gcl_env.agents.compiler.kinds import (
    FALSE,
    FLOATS,
    NOTHING,
    NUMBERS,
    REAL,
    WHOLE,
    Constant,
    Number,
    Reference,
    Value,
    as_tuple,
    constant,
    record,
)
from gcl_env.agents.compiler.replacements import CLASSES, primitive, primitive_by_kind, replaces
from gcl_env.agents.compiler.translation.assembly import literal
from gcl_env.agents.compiler.translation.objects import stored_as
from gcl_env.agents.compiler.translation.operations import python_type
from gcl_env.agents.compiler.translation.syntax import Syntax


@primitive
def refuse(code: Syntax, reason: Value) -> None:
    raise code.refuse(reason.known)


@primitive
def new(code: Syntax, cls: Value, /, **fields: Value) -> Value:
    return record(cls.known, fields) if hasattr(cls.known, "is_record") else code.new(cls.known, fields)


@primitive
def each(code: Syntax, function: Value, *tuples: Value) -> Value:
    """`map` for tuples of a fixed length, which gives another."""
    results = []
    for place, items in enumerate(zip(*(one.parts.values() for one in tuples), strict=True)):
        with code.within(place):
            results.append(code.call(function, *items))
    return as_tuple(results)


@primitive
def is_constant(code: Syntax, value: Value) -> Value:
    return constant(isinstance(value.kind, Constant))


@primitive_by_kind
def variable(code: Syntax, number: Value) -> Value:
    """A number that is going to change. To say so spares a round of translation."""
    return Value(Number(number.kind.cls), (code.word(number),))


@primitive_by_kind
def cast(code: Syntax, number: Value, cls: Value) -> Value:
    if (number := code.usable(number)).kind.cls not in NUMBERS:
        problem = f"a number is needed here, not {python_type(number).__name__}"
        raise code.fail(TypeError, problem) if number.is_constant(None) else code.refuse(problem)
    return code.cast(number, cls.known)


@primitive_by_kind
def instruction(code: Syntax, name: Value, one: Value, other: Value) -> Value:
    """One of LLVM's on integers, without any check."""
    return Value(Number(int), (code.binary(name.known, code.word(one), code.word(other)),))


@primitive_by_kind
def c_function(code: Syntax, name: Value, *numbers: Value) -> Value:
    """A function of floats from the C library, which Python calls too, or one of LLVM's own."""
    words = [code.word(code.cast(number, float)) for number in numbers]
    attributes = "" if "." in name.known else "nobuiltin readnone willreturn"
    if name.known == "powf":
        single = code.call_c("float", "powf", [code.convert("fptrunc", word, "float") for word in words], attributes)
        return Value(Number(float), (code.convert("fpext", single, REAL),))
    return Value(Number(float), (code.call_c(REAL, name.known, words, attributes),))


@primitive
def block(code: Syntax, count: Value) -> Value:
    return code.allocate(code.inference.reference(code.path, Block, {"item": NOTHING}), code.word(count))


@replaces(Block)
class BlockMethods:
    """They check no bounds."""

    @primitive
    def __getitem__(code: Syntax, items: Value, place: Value) -> Value:
        return code.read_field(_item(code, items, place), "item")

    @primitive
    def __setitem__(code: Syntax, items: Value, place: Value, item: Value) -> None:
        item = code.kept(item)
        code.write_field(_item(code, items, place), "item", item)


def _item(code: Syntax, items: Value, place: Value) -> Value:
    assert isinstance(items.kind, Reference) and place.kind.cls is int
    stride = literal(8 * items.kind.site.layout()[1])
    return Value(items.kind, (code.offset(items.words[0], code.binary("mul", code.word(place), stride)),))


@primitive
def raw_words(code: Syntax, count: Value) -> Value:
    return code.allocate(code.inference.reference("numbers", Bytes, {}), code.word(count))


@primitive
def peek(code: Syntax, numbers: Value, cls: Value, place: Value) -> Value:
    return Value(Number(cls.known), (code.number_at(numbers.words[0], cls.known, place, stored_as(cls.known)),))


@primitive_by_kind
def poke(code: Syntax, numbers: Value, cls: Value, place: Value, number: Value) -> None:
    word, slot = code.word(code.call(constant(cast), number, cls)), stored_as(cls.known)
    if slot not in (REAL, WHOLE):
        word = code.convert("fptrunc" if cls.known in FLOATS else "trunc", word, slot)
    code.store(word, code.address(numbers.words[0], cls.known, place), 0, slot)


@replaces(type)
@primitive_by_kind
def type_of(code: Syntax, value: Value) -> Value:
    return constant(python_type(value))


@replaces(isinstance)
@primitive_by_kind
def is_instance(code: Syntax, value: Value, classes: Value) -> Value:
    own = CLASSES.get(cls, cls) if isinstance(cls := value.kind.cls, type) else object
    return constant(issubclass(python_type(value), classes.known) or issubclass(own, classes.known))


@replaces(getattr)
@primitive_by_kind
def attribute(code: Syntax, holder: Value, name: Value, default: Value | None = None) -> Value:
    return code.attribute(holder, name.known, default and (lambda: default))


@replaces(hasattr)
@primitive
def has_attribute(code: Syntax, holder: Value, name: Value) -> Value:
    absent = constant(has_attribute)
    return code.negation(code.identity(code.attribute(holder, name.known, lambda: absent), absent))


@replaces(bool)
@primitive
def truth(code: Syntax, value: Value = FALSE) -> Value:
    return code.truth(value)


@primitive
def special(code: Syntax, holder: Value, name: Value, *arguments: Value) -> Value:
    """The result of a special method, or NotImplemented if there is none."""
    return code.split(
        [holder], lambda one: code.special(code.usable(one), name.known, *arguments) or constant(NotImplemented)
    )


@replaces(len)
@primitive
def length(code: Syntax, items: Value) -> Value:
    return code.method(items, "__len__")


@replaces(setattr)
@primitive
def set_attribute(code: Syntax, holder: Value, name: Value, value: Value) -> None:
    code.set_attribute(holder, name.known, value)
