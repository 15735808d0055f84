"""Looking inside a value: a digest of its data, and the code and generators that it holds."""

import inspect
import pickle
import sys
import sysconfig
import zlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from gcl_env.config.options import Configured, Option
from gcl_env.config.user_code.global_generators import is_generator

OURS = "gcl_env", "learners"
_CONTAINERS = {"array", "builtins", "collections", "functools", "itertools", "numpy", "pandas", "types", *OURS}
"""The packages whose objects hold nothing but what was put into them."""


class Sealed:
    """What nobody need look into, since it looks after its own contents."""


class Contents:
    """What a value holds. `packages` are installed ones that count as the user's, and learners met are added.

    It does not look into the objects for which `passes_over` is true.
    """

    def __init__(self, value: Any, packages: set[str], passes_over: Callable[[Any], bool] | None = None) -> None:
        self.digest, self.object_bytes, self.array_bytes = 0, 0, 0
        self.code: list[Any] = []
        self.generators: list[Any] = []
        self.is_plain = True
        """Whether it consists of Python's own numbers, texts and containers."""
        self._packages, self._passes_over = packages, passes_over
        try:
            _Reader(self).dump(value)
        except RecursionError:  # What lies deeper than pickle can go stays unseen.
            self.is_plain, self.digest, self.object_bytes = False, 0, sys.maxsize

    def write(self, data: bytes) -> None:
        self.digest, self.object_bytes = zlib.crc32(data, self.digest), self.object_bytes + len(data)

    def reduced(self, value: Any) -> Any:
        if value is tuple:
            return NotImplemented
        self.is_plain = False
        return tuple, (), self._parts(value)  # As the state, parts may refer back to the value.

    def _parts(self, value: Any) -> Any:
        kind, torch = type(value), sys.modules.get("torch")
        if issubclass(kind, Option | Sealed) or (self._passes_over and self._passes_over(value)):
            return None
        if issubclass(kind, type | FunctionType | ModuleType) or is_cache(value):
            self.code.append(value)
            return getattr(value, "__name__", None)
        if is_generator(value):
            self.generators.append(value)
            return None
        if inspect.ismethod(value) or inspect.isbuiltin(value):
            return value.__self__, getattr(value, "__func__", None)
        if issubclass(kind, staticmethod | classmethod | property):
            return [getattr(value, name, None) for name in ("__func__", "fget", "fset")]
        if issubclass(kind, np.ndarray):
            return value.tolist() if value.dtype.hasobject else self._array(value)
        if torch and issubclass(kind, torch.Tensor):
            is_dense = value.layout == torch.strided
            return is_dense and self._array(value.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy())
        is_own = is_users_class(kind, self._packages)
        if torch and issubclass(kind, torch.nn.Module):
            added = {name: held for name, held in vars(value).items() if is_own and name not in _fields_of(torch)}
            return kind, added, list(value.parameters()), list(value.buffers())
        if torch and issubclass(kind, torch.optim.Optimizer):
            return value.param_groups, list(value.state.values())
        if package_of(kind) == "networkx" and hasattr(value, "add_edge"):
            return list(value.nodes(data=True)), list(value.edges(data=True))
        if kind is np.vectorize:
            return value.pyfunc
        if is_own or package_of(kind) in _CONTAINERS:
            return kind, _pickled_parts(value)
        # Other libraries keep notes in their objects even when these are only read, so only weights count.
        weights = np.ndarray, torch.nn.Module if torch else ()
        held = getattr(value, "__dict__", {})
        return [part for name, part in held.items() if isinstance(part, weights) and not name.startswith("_")]

    def _array(self, array: Any) -> Any:
        self.array_bytes += array.nbytes
        data = np.asarray(array).ravel("K").view(np.uint8) if array.nbytes else np.zeros(0, np.uint8)
        # Adding up rows of a prime length is several times as fast as a checksum of everything.
        whole = len(data) - len(data) % (8 * 1021)
        sums = data[:whole].view(np.uint64).reshape(-1, 1021).sum(axis=0).tobytes() if whole else b""
        return array.shape, zlib.crc32(data[whole:].tobytes(), zlib.crc32(sums))


class Skimmed(Contents):
    """For finding code and generators, which arrays cannot hold."""

    def _array(self, array: Any) -> Any:
        self.array_bytes += array.nbytes


class _Reader(pickle.Pickler):
    """Pickle walks plain data at the speed of C. Its bytes are never loaded."""

    def __init__(self, contents: Contents) -> None:
        super().__init__(contents, protocol=4)
        self.contents = contents

    def reducer_override(self, value: Any) -> Any:
        return self.contents.reduced(value)


def _pickled_parts(value: Any) -> Any:
    try:
        parts = value.__reduce_ex__(4)
    except Exception:  # A lock, a file, a running generator function, or a class that forbids pickling.
        if inspect.isgenerator(value):
            return dict(inspect.getgeneratorlocals(value))
        return getattr(value, "__dict__", None)
    return parts if isinstance(parts, str) else [*parts[1:3], *(list(items or ()) for items in parts[3:5])]


@lru_cache
def _fields_of(torch: Any) -> set[str]:
    return set(vars(torch.nn.Module()))


def is_transparent(value: Any, packages: set[str]) -> bool:
    """Whether `Contents` sees all of it, unlike a marker that is known by its identity, or a library's model."""
    kind = type(value)
    is_known = package_of(kind) in {*_CONTAINERS, "networkx", "random", "torch"} or is_users_class(kind, packages)
    return is_known and kind is not object


def is_cache(value: Any) -> bool:
    return hasattr(type(value), "cache_info")


def package_of(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


def is_users_class(kind: type, packages: set[str]) -> bool:
    is_learner = issubclass(kind, Configured) or inspect.isfunction(vars(kind).get("act"))
    if is_learner and package_of(kind) not in OURS:
        packages.add(package_of(kind))
    return is_users_module(str(kind.__module__), packages)


def is_users_module(name: str, packages: set[str]) -> bool:
    package = name.partition(".")[0]
    if package in OURS or package in sys.builtin_module_names:
        return False
    file = getattr(sys.modules.get(package), "__file__", None) or getattr(sys.modules.get(name), "__file__", None)
    return package in packages or package == "__main__" or file is None or not is_installed(file)


@lru_cache(1000)
def is_installed(file: str) -> bool:
    path = Path(file)
    return bool({"site-packages", "dist-packages"} & set(path.parts)) or path.is_relative_to(
        sysconfig.get_path("stdlib")
    )
