"""Where the relative paths in users' options start."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_START = ContextVar("start", default=Path())


def user_path(given: str | os.PathLike[str]) -> Path:
    return _START.get() / Path(given).expanduser()


@contextmanager
def paths_from(folder: Path) -> Iterator[None]:
    """Unlike a change of the working directory, this concerns the current thread alone."""
    token = _START.set(folder)
    try:
        yield
    finally:
        _START.reset(token)
