"""Digests that tell whether stored results came from the learners and worlds at hand.

They are the same on every version of Python and NumPy. No digest of code can cover all that the code reads, so
resuming also replays a run, and compares its `digest_of_first_run`.
"""

import hashlib
import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from gcl_env.agents.loading import LearnerSource
from gcl_env.agents.seeded import unwrapped
from gcl_env.core.options import Configured
from gcl_env.core.records import Records, is_ragged

_WRAPPED = "blueprint", "given", "policy", "function", "func"
"""Where adapters, rules, networks and partial functions keep what a user gave them."""
_PLATFORM = {*sys.stdlib_module_names, "numba", "numpy"}


def digest_of_first_run(records: Records) -> str:
    first = {name: _digest(v[0].tobytes()) if is_ragged(v) else v[:1].tolist() for name, v in records.items()}
    return _digest(repr(sorted(first.items())).encode())


class Fingerprints:
    """Reads each source file and graph once, however many fingerprints it enters."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[object, str]] = {}

    def of(self, value: object) -> str:
        """Covers the files that define a learner or a world and its parts, and a graph that was given."""
        return _digest(" ".join(map(self._of_dependency, _dependencies(value))).encode())

    def _of_dependency(self, dependency: object) -> str:
        if id(dependency) not in self._known:  # It is kept, so that nothing else can get its id.
            self._known[id(dependency)] = dependency, _digest(_content(dependency))
        return self._known[id(dependency)][1]


def _dependencies(value: object) -> Iterator[Any]:
    value = unwrapped(value.build() if isinstance(value, LearnerSource) else value)
    if isinstance(value, list | tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _dependencies(each)
    elif callable(value) or hasattr(value, "act") or isinstance(value, Configured):
        code = value if inspect.isclass(value) or inspect.isroutine(value) else type(value)
        home = getattr(code, "__module__", None) or "builtins"
        if home == "__main__":  # A script is edited for many reasons, so only the class or function itself counts.
            yield code
        elif home.partition(".")[0] not in _PLATFORM:
            yield sys.modules.get(home)
    if isinstance(value, Configured):
        yield from _dependencies(list(value.settings().values()))
    if isinstance(value, partial) or type(value).__module__.startswith("gcl_env."):
        yield from _dependencies([getattr(value, name) for name in _WRAPPED if hasattr(value, name)])
        yield from [value.graph] if hasattr(value, "graph") else []


def _content(dependency: Any) -> bytes:
    if isinstance(dependency, tuple):  # A graph, whose labels may hold an address.
        offsets, neighbor, labels, weight = dependency
        arrays = [offsets.astype("<i8"), neighbor.astype("<i8"), *([] if weight is None else [weight.astype("<f8")])]
        names = re.sub(" at 0x[0-9a-fA-F]+", "", ascii(list(map(str, labels))))
        return b"".join([*(array.tobytes() for array in arrays), names.encode()])
    with suppress(OSError, TypeError):  # Code that is compiled, or was typed at a prompt, has no source.
        return inspect.getsource(dependency).encode()
    return b""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
