"""Fingerprints of learners and worlds, data and source code both, so that changed ones are never mixed with old."""

import hashlib
import inspect
import io
import pickle
import sys
import sysconfig
from pathlib import Path
from random import Random
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

_OURS = "gcl_env", "learners"
_LIBRARIES = [Path(sysconfig.get_path(name)).resolve() for name in ("stdlib", "purelib", "platlib")]


class Fingerprints:
    """Reads each source file once, however many fingerprints it enters."""

    def __init__(self) -> None:
        self._sources: dict[str, bytes] = {}

    def of(self, value: Any) -> str:
        stream = io.BytesIO()
        _Describer(stream, self).dump(value)
        return hashlib.sha256(stream.getbuffer()).hexdigest()

    def source(self, module_name: str | None) -> bytes:
        """A digest of a module's file, and of the files it draws on in its package or outside the libraries."""
        module = sys.modules.get(module_name or "")
        if module is None or not _file(module):
            return b""
        if module.__name__ not in self._sources:
            digests = sorted(hashlib.sha256(file.read_bytes()).digest() for file in _files_behind(module, set()))
            self._sources[module.__name__] = hashlib.sha256(b"".join(digests)).digest()
        return self._sources[module.__name__]


class _Describer(pickle.Pickler):
    """Pickles data as usual, and code as its name and source. The bytes are hashed, never loaded."""

    def __init__(self, stream: io.BytesIO, fingerprints: Fingerprints) -> None:
        super().__init__(stream, protocol=4)
        self.fingerprints = fingerprints
        self.seen: set[Any] = set()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, str):
            return value.encode(errors="replace")  # Pickle would tell equal strings from identical ones.
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))
        if isinstance(value, ModuleType):
            return [self.fingerprints.source(value.__name__)]
        if isinstance(value, np.random.Generator | np.random.RandomState | Random):
            return b"generator"  # Runs seed it, so its state beforehand says nothing.
        if isinstance(value, CodeType):
            return [value.co_code, value.co_names, value.co_consts]
        if is_jitted(value):
            return [value.py_func.__code__, self.fingerprints.source(value.__module__)]
        if isinstance(value, type | FunctionType):
            first_sight = value not in self.seen
            self.seen.add(value)
            return [value.__name__, *(self._contents(value) if first_sight else [])]
        return None

    def reducer_override(self, value: Any) -> Any:
        if hasattr(type(value), "detach") and hasattr(type(value), "numpy"):  # A tensor's pickle holds its address.
            return tuple, (value.detach().cpu().numpy(),)
        try:
            return NotImplemented if value is tuple or inspect.isbuiltin(value) else value.__reduce_ex__(4)
        except (TypeError, pickle.PicklingError):  # A lock, a file or the like, which decides nothing.
            return tuple, (type(value),)

    def _contents(self, code: Any) -> list[Any]:
        """A library's code is known by its source. A user's may also depend on data that was set as it ran."""
        if isinstance(code, type):
            return [[self.fingerprints.source(kind.__module__), _attributes(kind)] for kind in code.__mro__]
        source = self.fingerprints.source(code.__module__)
        if not _is_users_code(code):
            return [source]
        used = [(name, code.__globals__[name]) for name in sorted(_names_in(code.__code__) & code.__globals__.keys())]
        enclosed = sorted(inspect.getclosurevars(code).nonlocals.items())
        return [source, code.__code__, code.__defaults__, code.__kwdefaults__, enclosed, used]


def _attributes(kind: type) -> list[tuple[str, Any]]:
    """The methods and data of a user's class."""
    found = []
    for name, held in vars(kind).items() if _is_users_code(kind) else []:
        held = getattr(held, "__func__", None) or getattr(held, "fget", None) or held
        if isinstance(held, FunctionType) or not name.startswith(("__", "_abc_")):
            found.append((name, held))
    return found


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names_in(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


def _is_users_code(code: Any) -> bool:
    module = sys.modules.get(code.__module__)
    return module is None or module.__name__ == "__main__" or _is_users(module)


def _files_behind(module: ModuleType, seen: set[Path]) -> set[Path]:
    file = _file(module)
    if file is None or file in seen:
        return seen
    seen.add(file)
    if _is_users(module) or _package(module) in _OURS:
        # A package's attributes depend on what happens to have been imported.
        for value in [] if hasattr(module, "__path__") else list(vars(module).values()):
            home = value if isinstance(value, ModuleType) else sys.modules.get(getattr(value, "__module__", ""))
            if home is not None and (_package(home) == _package(module) or _is_users(home)):
                _files_behind(home, seen)
    return seen


def _is_users(module: ModuleType) -> bool:
    file = _file(module)
    return bool(file and _package(module) not in _OURS and not any(map(file.is_relative_to, _LIBRARIES)))


def _package(module: ModuleType) -> str:
    return module.__name__.partition(".")[0]


def _file(module: ModuleType) -> Path | None:
    name = getattr(module, "__file__", None)
    return Path(name).resolve() if name and name.endswith(".py") and Path(name).is_file() else None
