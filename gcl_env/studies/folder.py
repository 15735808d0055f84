"""A study's folder while work goes on: who may write to it, and which parts are done."""

import json
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from gcl_env.errors import InputError
from gcl_env.files import replacing, write_file
from gcl_env.results import Records
from gcl_env.studies.manifest import MANIFEST, Manifest, first_difference, read_manifest

PARTS = "unfinished"
REPORT = "report.html"
_OUR_NAMES = [PARTS, "*.parquet", "*.csv", REPORT, "figures"]


@contextmanager
def claimed(folder: Path, manifest: Manifest) -> Iterator[None]:
    """Hold a folder that is new or holds this very study. A second process waits for its turn."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: name a folder for the results")
    _check_free_or_same(folder, manifest)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print(f"Waiting for another process that is working in {folder}.", file=sys.stderr)
        lock.acquire()
    try:
        _check_free_or_same(folder, manifest)
        for draft in folder.glob(".*.draft"):
            draft.unlink()
        if not _holds_results(folder):
            write_manifest(folder, manifest)
        yield
    finally:
        lock.release()


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_file(folder / MANIFEST, json.dumps(manifest, indent=1).encode())


class Parts:
    """Finished jobs, one file each, until they are gathered into tables."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / PARTS

    def has(self, condition: int, runs: range) -> bool:
        return self._path(condition, runs).exists()

    def save(self, condition: int, runs: range, records: Records) -> None:
        self.folder.mkdir(exist_ok=True)
        with replacing(self._path(condition, runs)) as file:
            np.savez(file, list(records), *records.values())

    def load(self, condition: int, runs: range) -> Records:
        with np.load(self._path(condition, runs)) as saved:
            names, *arrays = saved.values()
        return dict(zip(names.tolist(), arrays, strict=True))

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _path(self, condition: int, runs: range) -> Path:
        return self.folder / f"{condition}-{runs.start}-{runs.stop}.npz"


def _holds_results(folder: Path) -> bool:
    """A study that failed before it saved a run leaves nothing to protect."""
    return (folder / MANIFEST).exists() and (
        read_manifest(folder).get("complete") or any(folder.glob(f"{PARTS}/*.npz"))
    )


def _check_free_or_same(folder: Path, manifest: Manifest) -> None:
    in_the_way = [path.name for pattern in _OUR_NAMES for path in folder.glob(pattern)]
    if (folder / MANIFEST).exists():
        if _holds_results(folder) and (difference := first_difference(read_manifest(folder), manifest)):
            raise InputError(f"{folder} holds a different study ({difference}): choose another folder")
    elif in_the_way:
        raise InputError(f"{folder} holds {in_the_way[0]}, which is not from this study: choose another folder")
