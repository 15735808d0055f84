"""How functions become Numba kernels: compiled on first use, cached on disk, and free of the GIL."""

import sys
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import is_jitted

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function on arrays. It checks no bounds, so its callers check what users hand in."""
    return _compiled(function)


def inlined(function: Function) -> Function:
    """Compile a helper into the kernels that call it. It may not allocate, and so counts no references."""
    return _compiled(function, forceinline=True, _nrt=False)


def _compiled(function: Any, **flags: Any) -> Any:
    # Numba renews a cached kernel only when its own file changes. Naming the cache entry after the
    # files of the kernels it may call keeps an edited rule from being hidden by stale code.
    borrowed = sorted(_borrowed_files(function.__globals__))
    function.__qualname__ += f"_{zlib.crc32(b''.join(Path(file).read_bytes() for file in borrowed)):08x}"
    compiled = numba.njit(function, cache=True, nogil=True, error_model="numpy", **flags)
    _NOTICE.kernels.add(compiled)
    return compiled


def _borrowed_files(namespace: dict[str, Any]) -> set[str]:
    files: set[str] = set()
    for value in namespace.values():
        if is_jitted(value) and value.py_func.__globals__ is not namespace:
            files |= {value.py_func.__code__.co_filename, *_borrowed_files(value.py_func.__globals__)}
    return files


class _CompileNotice(event.Listener):
    """Says once why the program pauses. Numba sends this event only when its cache has no answer."""

    def __init__(self) -> None:
        self.kernels: set[Any] = set()
        self.given = False

    def on_start(self, event: Any) -> None:
        if not self.given and event.data["dispatcher"] in self.kernels:
            self.given = True
            print("gcl-env is compiling its kernels; later runs load them from a cache.", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


class _CompilerClock(event.Listener):
    """Notes when Numba last worked, compiling or loading from its cache."""

    def __init__(self) -> None:
        self.jobs, self.last_end = 0, 0.0

    def on_start(self, event: Any) -> None:
        self.jobs += 1

    def on_end(self, event: Any) -> None:
        self.jobs, self.last_end = self.jobs - 1, time.monotonic()


def compiled_since(moment: float) -> bool:
    """Whether Numba has worked since this `time.monotonic()`, which makes timings since then misleading."""
    return _CLOCK.jobs > 0 or _CLOCK.last_end > moment


_NOTICE, _CLOCK = _CompileNotice(), _CompilerClock()
event.register("numba:compile", _NOTICE)
event.register("numba:compiler_lock", _CLOCK)
