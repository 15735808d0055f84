"""Compiled kernels on disk, stored so that no crash, race or edit can make a later run load a wrong one.

Numba's own store numbers a function's variants in a shared index. Two processes can claim one number, after which the
index points to the wrong code, and a file that is cut short raises an error in every later run.
"""

import hashlib
import pickle
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.serialize import dumps

from gcl_env.core.atomic_files import write_file

_SEAL_BYTES = 16


class KernelFiles:
    """One file for each variant of a kernel, named after all that sets it apart. It stands in for Numba's store.

    A file begins with a seal over its content and the kernel's `source`. One whose seal does not fit is damaged or
    outdated, so the kernel is compiled again and replaces it.
    """

    def __init__(self, folder: str, name: str, source: bytes) -> None:
        self.folder, self.name, self.source = Path(folder), name, source

    def load(self, key: Any) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        seal, content = stored[:_SEAL_BYTES], stored[_SEAL_BYTES:]
        return pickle.loads(content) if seal == self._seal(content) else None

    def save(self, key: Any, compiled: Any) -> None:
        content = dumps(compiled)
        with suppress(OSError):  # A full disk costs the next run some time, and should not end this one.
            write_file(self._path(key), self._seal(content) + content)

    def flush(self) -> None:
        for path in self.folder.glob(f"{self.name}-*.kernel"):
            path.unlink(missing_ok=True)

    def _path(self, key: Any) -> Path:
        argument_types, *processor_and_closure = key
        versions = sys.implementation.cache_tag, numba.__version__, np.__version__
        checks_bounds = numba.config.BOUNDSCHECK  # type: ignore[attr-defined]
        variant = repr([_spelled_out(argument_types), processor_and_closure, versions, checks_bounds])
        return self.folder / f"{self.name}-{hashlib.sha256(variant.encode()).hexdigest()[:16]}.kernel"

    def _seal(self, content: bytes) -> bytes:
        return hashlib.sha256(self.source + content).digest()[:_SEAL_BYTES]


def _spelled_out(types: Iterable[Any]) -> list[Any]:
    """Numba's name for a named tuple leaves out its fields, whose order the compiled code relies on."""
    return [(str(kind), getattr(kind, "fields", None), _spelled_out(getattr(kind, "types", ()))) for kind in types]
