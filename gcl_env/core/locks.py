"""Letting one process at a time work on a folder or a file."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

LEASE_SECONDS = 60
"""Where files cannot be locked, a process that has been silent for this long counts as dead."""


@contextmanager
def locked(place: Path) -> Iterator[None]:
    """A second process waits for its turn."""
    stem = f"{place}/" if place.is_dir() else place.with_name(f".{place.name}")
    try:
        lock = _acquired(FileLock(f"{stem}.lock", fallback_to_soft=False), place)
    except OSError:  # Many network file systems have no locks, and each says so with another error.
        lock = _acquired(SoftFileLease(f"{stem}.lease", lease_duration=LEASE_SECONDS), place)
    try:
        yield
    finally:
        lock.release()


def _acquired(lock: BaseFileLock, place: Path) -> BaseFileLock:
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"Waiting for another process that is working in {place}.", file=sys.stderr)
        lock.acquire()
    return lock
