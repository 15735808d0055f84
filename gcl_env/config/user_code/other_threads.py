"""Keeping other threads away from the generator of `random` while one thread has seeded it.

Libraries draw from it in the background: a Dask worker does so each time that it measures a result.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager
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


@contextmanager
def other_threads_diverted() -> Iterator[None]:
    """Within this block they go on with their stream in a spare generator. One thread may be in it at a time."""
    global _owner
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
