"""A study's folder while work goes on: who may write to it, and which parts are done."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gcl_env.core.atomic_files import replacing, write_file
from gcl_env.core.errors import InputError
from gcl_env.core.locks import locked
from gcl_env.core.records import Records, flattened, is_ragged, ragged
from gcl_env.experiments.study.storage.manifest import MANIFEST, Manifest, first_difference, read_manifest
from gcl_env.experiments.study.storage.run_tables import files_of
from gcl_env.experiments.study.storage.tables import CURVES, RUNS, STEPS

PARTS = "unfinished"
REPORT = "report.html"
_OUR_NAMES = [PARTS, "*.parquet", "*.csv", REPORT, "figures"]


@contextmanager
def new_folder(stem: Path) -> Iterator[Path]:
    """A folder that no earlier work has used, named after the time. It stays only if it comes to hold results."""
    name = f"{stem.name}-{datetime.now():%Y%m%d-%H%M%S}"
    stem.parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        folder = stem.with_name(name if number == 1 else f"{name}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    try:
        yield folder
    finally:
        if not any(map(holds_results, [folder, *folder.glob("*/")])):
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def claimed(folder: Path, manifest: Manifest) -> Iterator[None]:
    """Hold a folder that is new or holds this very study. A second process waits for its turn."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: name a folder for the results")
    _check_free_or_same(folder, manifest)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        _check_free_or_same(folder, manifest)
        for draft in [*folder.glob(".*.draft"), *folder.glob(f"{PARTS}/.*.draft")]:
            draft.unlink()
        if not holds_results(folder):
            write_manifest(folder, manifest)
        yield


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_file(folder / MANIFEST, json.dumps(manifest, indent=1).encode())


def holds_results(folder: Path) -> bool:
    """A study that failed before it saved a run leaves nothing to protect."""
    return (folder / MANIFEST).exists() and (
        read_manifest(folder).get("complete") or any(folder.glob(f"{PARTS}/*.npz"))
    )


def damaged_table(folder: Path, finished: Manifest) -> str | None:
    """The name of a finished study's table that is missing or cut short, if there is one."""
    others = {name for condition in finished["conditions"] for name in files_of(condition)}
    for name in [RUNS, STEPS, CURVES, *sorted(others)]:
        try:
            pq.read_metadata(folder / name)
        except (FileNotFoundError, pa.ArrowInvalid):
            return name
    return None


def different_study(folder: Path, difference: str) -> InputError:
    return InputError(f"{folder} holds a different study ({difference}): choose another folder")


class Parts:
    """Finished jobs, one file each, until they are gathered into tables."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / PARTS

    def has(self, condition: int, runs: range) -> bool:
        """Whether the part is there and whole. Reading it tests its checksums."""
        try:
            return bool(self.load(condition, runs))
        except (FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError):
            return False

    def save(self, condition: int, runs: range, records: Records) -> None:
        self.folder.mkdir(exist_ok=True)
        arrays: dict[str, Any] = {"names": list(records)}
        for place, values in enumerate(records.values()):
            if is_ragged(values):
                values, arrays[f"lengths_{place}"] = flattened(values)
            arrays[str(place)] = values
        with replacing(self._path(condition, runs)) as file:
            np.savez(file, **arrays)

    def load(self, condition: int, runs: range) -> Records:
        with self._path(condition, runs).open("rb") as file, np.load(file) as saved:
            records = {}
            for place, name in enumerate(saved["names"].tolist()):
                values, lengths = saved[str(place)], saved.get(f"lengths_{place}")
                records[name] = values if lengths is None else ragged(values, lengths)
        return records

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _path(self, condition: int, runs: range) -> Path:
        return self.folder / f"{condition}-{runs.start}-{runs.stop}.npz"


def _check_free_or_same(folder: Path, manifest: Manifest) -> None:
    in_the_way = [path.name for pattern in _OUR_NAMES for path in folder.glob(pattern)]
    if (folder / MANIFEST).exists():
        if holds_results(folder) and (difference := first_difference(read_manifest(folder), manifest)):
            raise different_study(folder, difference)
    elif in_the_way:
        raise InputError(f"{folder} holds {in_the_way[0]}, which is not from this study: choose another folder")
