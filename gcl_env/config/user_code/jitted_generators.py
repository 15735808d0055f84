"""The generators that `random` and `np.random` stand for inside a function that Numba has compiled.

Numba's public means can seed them, at the cost of a compilation, but can neither save nor restore them.
"""

import ctypes
from functools import cache
from importlib import import_module
from typing import Any

_WORDS = 624


class _State(ctypes.Structure):
    """The start of Numba's `rnd_state_t`. Its `rnd_get_state` leaves out the normal deviate that is kept in reserve."""

    _fields_ = (
        ("index", ctypes.c_int),
        ("words", ctypes.c_uint * _WORDS),
        ("has_gauss", ctypes.c_int),
        ("gauss", ctypes.c_double),
    )


class JittedGenerator:
    """The calling thread's generator for "py" or "np", with the methods of a `random.Random`."""

    def __init__(self, module: str) -> None:
        self.module = module

    def _address(self) -> int:
        return getattr(_helpers(), f"rnd_get_{self.module}_state_ptr")()

    def seed(self, key: int) -> None:
        _helpers().rnd_seed(self._address(), key.to_bytes(8, "little"))

    def getstate(self) -> bytes:
        return ctypes.string_at(self._address(), ctypes.sizeof(_State))

    def setstate(self, state: bytes) -> None:
        ctypes.memmove(self._address(), state, ctypes.sizeof(_State))

    @property
    def was_drawn_from(self) -> bool:
        return _State.from_address(self._address()).index != _WORDS


@cache
def _helpers() -> Any:
    return import_module("numba._helperlib")


JITTED = JittedGenerator("py"), JittedGenerator("np")
