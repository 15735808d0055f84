"""Keeping other threads away from the generator of `random` while one thread has seeded it.

Libraries draw from it in the background: a Dask worker does so each time that it measures a result.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from threading import get_ident
from typing import Any

_GLOBAL: Any = random.choice.__self__  # type: ignore[attr-defined]
_SPARE = random.Random()
_owner: int | None = None


# Every other function of `random` draws through these two.
def _random() -> float:
    return random.Random.random(_GLOBAL if _owner in (get_ident(), None) else _SPARE)


def _getrandbits(bits: int) -> int:
    return random.Random.getrandbits(_GLOBAL if _owner in (get_ident(), None) else _SPARE, bits)


@cache
def _introduce_to_numba() -> None:
    """Numba knows the functions of `random` by their identity, so it must meet both the usual ones and these."""
    from numba.extending import overload

    import_module("numba.cpython.randomimpl")
    usual_random, usual_getrandbits = random.random, random.getrandbits
    overload(_random, strict=False)(lambda: lambda: usual_random())
    overload(_getrandbits, strict=False)(lambda bits: lambda bits: usual_getrandbits(bits))


@contextmanager
def other_threads_diverted() -> Iterator[None]:
    """Within this block they go on with their stream in a spare generator. One thread may be in it at a time."""
    global _owner
    _introduce_to_numba()
    diverted = {"random": _random, "getrandbits": _getrandbits}
    usual = {name: getattr(random, name) for name in diverted}
    _SPARE.setstate(_GLOBAL.getstate())
    try:
        _owner = get_ident()
        vars(_GLOBAL).update(diverted)
        vars(random).update(diverted)
        yield
    finally:
        _GLOBAL.setstate(_SPARE.getstate())
        _owner = None
        vars(random).update(usual)
        for name in diverted:
            vars(_GLOBAL).pop(name, None)
