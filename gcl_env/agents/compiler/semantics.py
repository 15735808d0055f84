"""What translated code calls wherever Numba would otherwise fail, or differ from Python.

Each function exists only in compiled code, where the types of its arguments decide what it does.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic, overload, register_jitable

from gcl_env.core.kernels.arrays import NONE

OPENING, CLOSING = "<reason>", "</reason>"
"""They mark our own words within Numba's long messages."""


def refusal(reason: str) -> Exception:
    return numba.TypingError(f"{OPENING}{reason}{CLOSING}")


def by_type(choose: Callable[..., Any]) -> Any:
    """`choose` gets the types of the arguments, and returns the function to call with their values."""
    overload(choose, strict=False, jit_options={"forceinline": True})(choose)
    return choose


def bare(kind: Any) -> Any:
    """A type without its None."""
    return types.unliteral(kind.type if isinstance(kind, types.Optional) else kind)


def is_link(kind: Any) -> bool:
    return isinstance(kind, types.BaseNamedTuple) and str(kind).startswith("Link_id_")


@by_type
def present(value: Any) -> Any:
    """A value that may not be None here."""
    if isinstance(value, types.NoneType):
        raise refusal("this is always None")
    if isinstance(value, types.Optional) and (
        isinstance(value.type, types.Number | types.Boolean) or is_link(value.type)
    ):
        return lambda value: _unwrapped(value)  # type: ignore[call-arg]
    return lambda value: value


@intrinsic
def _unwrapped(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.cast(builder, arguments[0], value, value.type)  # None raises a TypeError.

    return value.type(value), generate


@intrinsic
def pointer(typing: Any, address: Any, example: Any) -> Any:
    """To values like `example`. A `carray` on it counts no references, which would cost more than most agents' work."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.CPointer(example.dtype if isinstance(example, types.Array) else example)(address, example), generate


@register_jitable(forceinline=True)
def or_none(action: int) -> int | None:
    return None if action == NONE else action


@register_jitable(forceinline=True)
def back_in(where: Any, line: int, result: Any) -> Any:
    """Note the caller's line again after a call."""
    where.line = line
    return result


@register_jitable(forceinline=True)
def if_set(is_set: bool, value: Any) -> Any:
    """Numba would give 0 for a variable that has no value yet."""
    if not is_set:
        raise UnboundLocalError("a variable is read here before it has been given a value")
    return value


@register_jitable(forceinline=True)
def within_domain(function: Any, number: Any) -> Any:
    """One of `math`'s functions, which in Numba gives NaN or infinity where Python raises an error."""
    result = function(number)
    if math.isfinite(number) and not math.isfinite(result):
        raise ValueError("math domain or range error")
    return result


@register_jitable
def in_order(items: Any, keys: Any, reverse: bool) -> Any:
    order = [(keys[place], -place if reverse else place) for place in range(len(items))]
    order.sort()
    return [items[abs(place)] for _, place in (order[::-1] if reverse else order)]


@by_type
def zero_of(array: Any) -> Any:
    return (lambda array: 0.0) if isinstance(array.dtype, types.Float) else lambda array: np.int64(0)


@by_type
def widened(value: Any) -> Any:
    return (lambda value: np.int64(value)) if isinstance(value, types.Integer) else lambda value: value


@by_type
def truth(value: Any) -> Any:
    if isinstance(value, types.Optional):
        return lambda value: value is not None and truth(present(value))
    if is_link(value):
        return lambda value: True
    if isinstance(value, types.Array) and is_link(value.dtype):
        return lambda value: len(value) > 0
    return lambda value: bool(value)


@by_type
def equal(one: Any, other: Any) -> Any:
    if isinstance(one, types.NoneType) or isinstance(other, types.NoneType):
        return lambda one, other: one is None and other is None
    if isinstance(one, types.Optional):
        return lambda one, other: other is None if one is None else equal(present(one), other)
    if isinstance(other, types.Optional):
        return lambda one, other: equal(other, one)
    if is_link(one):
        return lambda one, other: one.id == other.id
    return lambda one, other: one == other


@by_type
def unequal(one: Any, other: Any) -> Any:
    if any(isinstance(kind, types.NoneType | types.Optional) or is_link(kind) for kind in (one, other)):
        return lambda one, other: not equal(one, other)
    return lambda one, other: one != other


@by_type
def power(base: Any, exponent: Any) -> Any:
    def of_integers(base: Any, exponent: Any) -> Any:
        if exponent < 0:
            raise ValueError("an integer has no negative powers: write the base as a float, as in 2.0 ** -n")
        return base**exponent

    is_whole = isinstance(bare(base), types.Integer) and isinstance(bare(exponent), types.Integer)
    if isinstance(bare(base), types.Float):  # Numba would multiply repeatedly, which rounds differently.
        return lambda base, exponent: base ** (exponent * 1.0)
    return of_integers if is_whole else lambda base, exponent: base**exponent


@by_type
def overwrite(target: Any, value: Any) -> Any:
    """`target[:] = value`. Numba's own way is slow for arrays as short as an agent's."""

    def with_a_number(target: Any, value: Any) -> None:
        for place in range(len(target)):
            target[place] = value

    def with_anything(target: Any, value: Any) -> None:
        target[:] = value

    is_row = isinstance(target, types.Array) and target.ndim == 1
    return with_a_number if is_row and isinstance(value, types.Number) else with_anything


@by_type
def slot_of(link: Any) -> Any:
    if not is_link(bare(link)):
        raise refusal("memory per link is indexed by one of me.links")
    return lambda link: np.uint64(link.slot)


@cache
def storing(name: str, kind: type, is_optional: bool, advice: str) -> Any:
    """A function that lets through only what this memory can hold. Numba would cut any number to fit."""
    fitting = {bool: (types.Boolean,), int: (types.Boolean, types.Integer)}.get(kind, (types.Boolean, types.Number))

    @by_type
    def stored(value: Any) -> Any:
        if is_optional and isinstance(value, types.NoneType):
            return lambda value: False
        if not isinstance(bare(value), fitting):
            found = "a link, whose id would do" if is_link(bare(value)) else bare(value)
            raise refusal(f"self.{name} holds {kind.__name__}, and cannot take {found}. {advice}")
        if is_optional and isinstance(value, types.Optional):
            return lambda value: False if value is None else present(value)
        return lambda value: present(value)

    return stored


@by_type
def as_whole(number: Any) -> Any:
    if isinstance(number, types.Integer | types.Boolean):
        return lambda number: np.int64(number)
    if not isinstance(bare(number), types.Number | types.Boolean):
        raise refusal(f"an action must be a whole number, not {bare(number)}")
    return lambda number: _whole(present(number))


@register_jitable
def _whole(number: Any) -> Any:
    if not (abs(number) < 2.0**62 and number == int(number)):
        raise ValueError("an action must be a whole number")
    return np.int64(number)


@by_type
def as_wish(wish: Any) -> Any:
    """The second part of an action. A link carries the number that stands for leaving it."""
    if isinstance(wish, types.NoneType):
        return lambda wish: 0
    if isinstance(wish, types.Optional):
        return lambda wish: 0 if wish is None else as_wish(present(wish))
    return (lambda wish: wish.wish) if is_link(wish) else lambda wish: as_whole(wish)


@by_type
def as_choice(choice: Any) -> Any:
    """Whatever `act` returns as one type: the action, its second part, and whether it had one."""
    if isinstance(choice, types.BaseTuple) and len(choice) == 2:
        return lambda choice: (as_whole(choice[0]), as_wish(choice[1]), True)
    return lambda choice: (as_whole(choice), 0, False)
