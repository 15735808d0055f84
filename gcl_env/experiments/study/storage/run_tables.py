"""The files of records that hold a table for each run, and of the labels to which those refer.

Each has only the conditions that keep it. A ragged table is stored long, and any other as one list for each run.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gcl_env.core.atomic_files import replacing
from gcl_env.core.records import Records, is_ragged, long_columns, ragged
from gcl_env.core.result import Result

_TABLE_FILE, _LABEL_FILE = "{}.parquet", "{}s.parquet"


def files_of(condition: dict[str, Any]) -> list[str]:
    return [*map(_LABEL_FILE.format, condition["labels"]), *map(_TABLE_FILE.format, condition["tables"])]


@contextmanager
def writing_run_tables(folder: Path) -> Iterator[Callable[[int, range, Result], None]]:
    """Gives the function that adds some runs of a condition."""
    writers: dict[str, pq.ParquetWriter] = {}

    def write(name: str, condition: int, columns: dict[str, Any]) -> None:
        table = pa.table(columns)
        table = table.add_column(0, "condition", pa.repeat(condition, len(table)))
        if name not in writers:
            file = files.enter_context(replacing(folder / name))
            writers[name] = files.enter_context(pq.ParquetWriter(file, table.schema))
        writers[name].write_table(table)

    def add(condition: int, runs: range, result: Result) -> None:
        for name, labels in result.labels.items() if runs.start == 0 else ():
            # A label is written as JSON, which keeps 7, "7" and (7, 0) apart in one column.
            write(
                _LABEL_FILE.format(name), condition, {name: list(map(json.JSONEncoder(default=_plain).encode, labels))}
            )
        for name in result.records.keys() & result.tables:
            write(_TABLE_FILE.format(name), condition, _columns(name, result.records[name], runs))

    with ExitStack() as files:
        yield add


def read_table(folder: Path, name: str, condition: int, runs: int, dtype: str) -> np.ndarray:
    table = _rows_of(folder / _TABLE_FILE.format(name), condition)
    if np.dtype(dtype) != object:
        return np.concatenate([part.flatten().to_numpy().astype(dtype) for part in table[name].chunks]).reshape(
            runs, -1
        )
    fields = [(field.name, field.type.to_pandas_dtype()) for field in table.drop_columns(["condition", "run"]).schema]
    rows = np.empty(len(table), fields)
    for column, _ in fields:
        rows[column] = table[column].to_numpy()
    return ragged(rows, np.bincount(table["run"].to_numpy(), minlength=runs))


def read_labels(folder: Path, names: list[str], condition: int) -> Records:
    texts = {name: _rows_of(folder / _LABEL_FILE.format(name), condition)[name].to_pylist() for name in names}
    return {name: np.fromiter(map(_hashable, json.loads(f"[{','.join(texts[name])}]")), object) for name in names}


def _columns(name: str, values: np.ndarray, runs: range) -> dict[str, Any]:
    if is_ragged(values):
        return long_columns(values, runs)
    # Conditions may differ in their size of integer, and a file has one.
    flat = values.reshape(-1).astype(np.promote_types(values.dtype, np.int32))
    return {
        "run": np.array(runs),
        name: pa.LargeListArray.from_arrays(np.arange(len(runs) + 1) * values.shape[1], flat),
    }


def _rows_of(path: Path, condition: int) -> pa.Table:
    return pq.read_table(path, filters=[("condition", "=", condition)])


def _plain(label: object) -> object:
    return label.item() if isinstance(label, np.number) else str(label)


def _hashable(label: object) -> object:
    return tuple(map(_hashable, label)) if isinstance(label, list) else label
