"""How the library says what its functions and classes stand for in compiled code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

Dynamic: TypeAlias = Any
"""Whatever a user's code passes. Its type is found when that code is translated."""
Function: TypeAlias = Callable[..., Dynamic]
Decorated = TypeVar("Decorated", bound=Function)

CALLS: dict[object, Function] = {}
CLASSES: dict[type, Dynamic] = {}
"""For each of Python's and NumPy's classes, the library's class that has its methods."""
KNOWN_AHEAD: set[object] = set()
BY_KIND: set[object] = set()


def replaces(*originals: object) -> Callable[[Decorated], Decorated]:
    """Calls of the originals go to this function. Or their instances get the methods of this class.

    A class that holds data has `of`, which gives the fields for an original, and `plain`, which gives an original back.
    Those two run in Python. With `is_record = True` its instances never change, and are passed by value.
    """

    def register(replacement: Dynamic) -> Dynamic:
        table: Dynamic = CLASSES if isinstance(replacement, type) else CALLS
        table.update(dict.fromkeys(originals, replacement))
        replacement.original_ = originals[0]
        return replacement

    return register


def known_ahead(function: Decorated) -> Decorated:
    """A function of constants, such as types, that runs in Python while the code is translated."""
    KNOWN_AHEAD.add(function)
    return function


@dataclass(eq=False)
class Primitive:
    """A function that writes machine code. It gets the translator, and then the `Value` of each argument."""

    write: Function
    splits: bool
    """Whether it is written once for each combination of what the arguments may be."""

    def __call__(self, *arguments: object, **named: object) -> Dynamic:
        raise TypeError(f"{self.write.__name__} exists only in compiled code")


def primitive(write: Function) -> Function:
    return Primitive(write, splits=False)


def primitive_by_kind(write: Function) -> Function:
    return Primitive(write, splits=True)


def by_kind(function: Decorated) -> Decorated:
    """A function of the library that is translated apart for each combination of what its arguments may be."""
    BY_KIND.add(function)
    return function
