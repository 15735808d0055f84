"""How functions become Numba kernels: compiled on first use, cached on disk, and free of the GIL.

Rules for writing one:

- Draw from keys (chance.py), never by an agent's row or from earlier draws, so that a run is the same in any batch.
- Check input before it reaches the kernel, as with `checked_actions`. After an edit, test with `NUMBA_BOUNDSCHECK=1`.
- In an inner loop, index with `links_of` and `unsigned`, which spares Numba its test for negative indices. Slice arrays
  or take them from named tuples there only in an `inlined` helper, since Numba counts references anywhere else.
- A named tuple slows each call from Python, so the kernels of the default world take plain ones, named by type aliases.
- To let idle cores share a kernel, end its arguments with a range of agents, and call it through `in_pieces`.
"""

import gc
import hashlib
import sys
import time
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.extending import overload

from gcl_env.core.kernels.cache import KernelFiles

Function = TypeVar("Function", bound=Callable[..., Any])
# No kernel is called from C, and that wrapper takes time to compile.
_FLAGS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function on arrays. It checks no bounds, so its callers check what users hand in."""
    return _compiled(function)


def brief_kernel(function: Function) -> Function:
    """A kernel that keeps the GIL, as it ends sooner than another thread could take that over and hand it back."""
    return _compiled(function, nogil=False)


def inlined(function: Function, **flags: Any) -> Function:
    """Compile a helper into the kernels that call it. It may not allocate, and so counts no references.

    That makes it the place for inner loops over named tuples, whose arrays Numba would otherwise count at each use.
    """
    # `_nrt` is private to Numba, but FALCON takes twice as long without it.
    alone = _compiled(function, _nrt=False, **flags)
    if alone is function:
        return function

    @wraps(function)
    def helper(*arguments: Any) -> Any:
        return alone(*arguments)

    # Kernels call it as an overload, which spares compiling an entry for Python that few helpers need.
    options: Any = {"forceinline": True, "_nrt": False, **_FLAGS, **flags}
    overload(helper, jit_options=options, strict=False)(lambda *arguments, **named: function)
    helper.py_func = function  # type: ignore[attr-defined]
    return helper  # type: ignore[return-value]


def simplified(function: Function) -> Function:
    """An inlined formula in which the compiler may drop a term that is multiplied by 0. It rounds as it is written."""
    return inlined(function, fastmath={"nnan", "ninf", "nsz"})


def _compiled(function: Any, **flags: Any) -> Any:
    flags = {**_FLAGS, **flags}
    try:
        compiled = _cached(function, flags)
    except (RuntimeError, OSError):  # No folder can be written to, or the function has no source file.
        compiled = numba.njit(function, **flags)
    _NOTICE.kernels.add(compiled)
    return compiled


def _cached(function: Any, flags: dict[str, Any]) -> Any:
    # Numba renews a cached kernel only when its own file changes. Counting what the file imports as its source keeps
    # an edited rule from being hidden by stale code.
    code = function.__code__
    settings = {name: sorted(value) if isinstance(value, set) else value for name, value in flags.items()}
    parts = {
        _source(code.co_filename),
        f"{code.co_firstlineno} {settings}".encode(),
        *_borrowed(function.__globals__),
    }
    compiled: Any = numba.njit(function, cache=True, **flags)
    if compiled is not function:  # NUMBA_DISABLE_JIT leaves it as it is.
        name, source = f"{function.__module__}.{function.__name__}", hashlib.sha256(b"".join(sorted(parts))).digest()
        # Numba has no public way to choose the store.
        compiled._cache._cache_file = KernelFiles(compiled.stats.cache_path, name, source)
    return compiled


def _borrowed(namespace: dict[str, Any]) -> set[bytes]:
    """A module's constants and named tuples, the source of the kernels that it imports, and so on through theirs."""
    constants = {name: value for name, value in namespace.items() if isinstance(value, int | float | np.dtype)}
    tuples = {name: kind for name, kind in namespace.items() if isinstance(kind, type) and issubclass(kind, tuple)}
    constants |= {name: getattr(kind, "_fields", 0) for name, kind in tuples.items()}
    found = {f"{name}={value}".encode() for name, value in constants.items()}
    lenders = {value.__module__: value.py_func for value in namespace.values() if _is_compiled(value)}
    for function in lenders.values():
        if function.__globals__ is not namespace:
            found |= {_source(function.__code__.co_filename), *_borrowed(function.__globals__)}
    return found


def _is_compiled(value: Any) -> bool:
    return callable(value) and isinstance(getattr(value, "py_func", None), FunctionType)


@cache
def _source(file: str) -> bytes:
    return hashlib.sha256(Path(file).read_bytes()).digest()


class _CompileNotice(event.Listener):
    """Says once why the program pauses. Numba sends this event only when its cache has no answer."""

    def __init__(self) -> None:
        self.kernels: set[Any] = set()
        self.given = False

    def on_start(self, event: Any) -> None:
        if not self.given and event.data["dispatcher"] in self.kernels:
            self.given = True
            kept = event.data["dispatcher"].stats.cache_path is not None
            outlook = "later runs load them from a cache" if kept else "to keep them, set NUMBA_CACHE_DIR to a folder"
            print(f"gcl-env is compiling its kernels; {outlook}.", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


class _FewerCollections(event.Listener):
    """Compiling makes millions of objects, and a tenth of its time would go into looking among them for garbage."""

    def __init__(self) -> None:
        self.outer: list[tuple[int, ...]] = []

    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"] in _NOTICE.kernels:
            self.outer.append(thresholds := gc.get_threshold())
            gc.set_threshold(thresholds[0] and max(thresholds[0], 100_000))

    def on_end(self, event: Any) -> None:
        if event.data["dispatcher"] in _NOTICE.kernels:
            gc.set_threshold(*self.outer.pop())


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
event.register("numba:compile", _FewerCollections())
event.register("numba:compiler_lock", _CLOCK)
