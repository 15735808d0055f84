"""Refusing code whose agents or runs share data that changes, or draw the same random numbers.

These checks look at what the code does, and never read or repair it. replay_check.py has one more.
Data that is only read is shared and never copied, and plain numbers on a class may change, to count steps.
"""

import inspect
import pickle
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import count, islice
from numbers import Number
from types import FunctionType, ModuleType
from typing import Any

from gcl_env.core.errors import InputError
from gcl_env.core.user_code.global_generators import is_generator, state_of
from gcl_env.core.user_code.ownership import is_ours

REMEDIES = """
- Make what an agent changes in its __init__, as in self.eps = args.eps, and give the class, not an instance.
- To let the agents of a run share something, write name = gcl_env.per_society(make) on the class, and use self.name.
- Keep a Policy's memory in its state. A rule can keep none.
- Keep a log in a global variable, and load a model before the run.
- For a client of a language model or the like, set live_client = True on the class, the function or the Policy."""
_NOTHING = -1


class SharingError(InputError):
    """Agents or runs that would not be independent."""


@contextmanager
def unchanged(code: Sequence[object]) -> Iterator[None]:
    """Refuse users' classes, functions and objects if their data is different after this block."""
    before = _digests(code)
    try:
        yield
    except Exception as error:
        if not isinstance(error, SharingError):  # The sharing may have caused it.
            _compare(before, _digests(code))
        raise
    _compare(before, _digests(code))


def _compare(before: dict[str, int | None], after: dict[str, int | None]) -> None:
    pairs = {name: (before.get(name, _NOTHING), digest) for name, digest in after.items()}
    if changed := [name for name, pair in pairs.items() if None not in pair and pair[0] != pair[1]]:
        raise SharingError(
            f"{' and '.join(changed)} changed during play. All agents and runs share that, so they would not be "
            f"independent.{REMEDIES}"
        )


def _digests(code: Sequence[object]) -> dict[str, int | None]:
    return {name: digest_of(value) for each in code for name, value in _data_of(each)}


def _data_of(code: Any) -> Iterator[tuple[str, object]]:
    if isinstance(code, partial):
        yield from _data_of(code.func)
        for name, value in [*enumerate(code.args), *code.keywords.items()]:
            yield f"the argument {name} of {name_of(code)}", value
        return
    code = code.__self__ if inspect.ismethod(code) else code
    code = code if isinstance(code, type) else inspect.unwrap(code)  # Compilers keep caches in their wrappers.
    if _is_network(code):
        yield f"the weights of {name_of(code)}", code
        return
    classes = (code if isinstance(code, type) else type(code)).__mro__
    for holder in [code, *(kind for kind in classes if not is_ours(kind))]:
        for name, value in _attributes(holder).items():
            if not hasattr(type(value), "__get__"):
                yield f"{name_of(holder)}.{name}", value


def digest_of(value: object) -> int | None:
    """None for what cannot be pickled, such as a file or a connection."""
    if isinstance(value, Number | count | str | None):  # It may serve a log. If it decides anything, the replay tells.
        return _NOTHING
    checksum = _Checksum()
    try:
        _Reader(checksum, protocol=5, buffer_callback=lambda buffer: checksum.write(buffer.raw())).dump(value)
    except Exception:  # Libraries refuse in many ways.
        return None
    return checksum.value


class _Checksum:
    value = 0

    def write(self, data: Any) -> None:
        self.value = zlib.crc32(data, self.value)


class _Reader(pickle.Pickler):
    """Pickle walks data at the speed of C. These bytes are never loaded, so code and caches are left out."""

    def reducer_override(self, value: Any) -> Any:
        torch = sys.modules.get("torch")
        if value is tuple:
            return NotImplemented
        if isinstance(value, type | FunctionType | ModuleType) or hasattr(value, "__wrapped__"):
            return tuple, ()
        if _is_network(value):
            return tuple, (list(value.state_dict().values()),)
        if torch and isinstance(value, torch.Tensor):
            return tuple, (value.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy(),)
        if any(isinstance(held, cached_property) for kind in type(value).__mro__ for held in vars(kind).values()):
            return tuple, (), _attributes(value)
        return NotImplemented


def _attributes(holder: object) -> dict[str, Any]:
    return {
        name: value
        for name, value in getattr(holder, "__dict__", {}).items()
        if not name.startswith("__") and not isinstance(getattr(type(holder), name, None), cached_property)
    }


def _is_network(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch.nn"), "Module", ()))


def name_of(code: object) -> str:
    code = code.func if isinstance(code, partial) else code
    return getattr(code, "__name__", type(code).__name__)


def parts_of(value: object, depth: int = 3) -> Iterator[Any]:
    """The value and what it holds, as far as a quick look goes."""
    yield value
    if depth and not isinstance(value, type | ModuleType):
        held = value if isinstance(value, dict | list | tuple) else getattr(value, "__dict__", ())
        for each in islice(held.values() if isinstance(held, dict) else held, 64):
            yield from parts_of(each, depth - 1)


def generators_in(holder: object) -> list[Any]:
    return list(filter(is_generator, parts_of(holder)))


def hold_equal_generators(one: object, other: object) -> bool:
    """Whether they hold two generators, not one and the same, that will give the same numbers."""
    theirs = generators_in(other)
    return any(own is not each and state_of(own) == state_of(each) for own in generators_in(one) for each in theirs)


def end_alike(*moments: list[Any]) -> bool:
    """From `global_states` before, between and after two calls: whether both seeded a generator in the same way."""
    return any(before != between == after for before, between, after in zip(*moments, strict=False))
