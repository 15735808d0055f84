"""A study's tables of what each node played last. Only conditions that record their nodes are in them."""

import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gcl_env.config.atomic_files import replacing
from gcl_env.core.result import FINAL_ACTIONS, NODE_LABELS, Records, Result

NODES, ACTIONS = "nodes.parquet", "final_actions.parquet"
_SCHEMAS = {
    # A label is written as JSON, which keeps 7, "7" and (7, 0) apart in one column.
    NODES: pa.schema({"condition": pa.int64(), "node": pa.string()}),
    ACTIONS: pa.schema({"condition": pa.int64(), "run": pa.int64(), FINAL_ACTIONS: pa.large_list(pa.int32())}),
}


@contextmanager
def writing_node_tables(folder: Path) -> Iterator[Callable[[int, range, Result], None]]:
    """Gives the function that adds some runs of a condition."""

    @cache
    def writer(name: str) -> pq.ParquetWriter:
        return files.enter_context(pq.ParquetWriter(files.enter_context(replacing(folder / name)), _SCHEMAS[name]))

    def write(name: str, condition: int, *columns: Any) -> None:
        writer(name).write_table(pa.table([pa.repeat(condition, len(columns[0])), *columns], schema=_SCHEMAS[name]))

    def add(condition: int, runs: range, result: Result) -> None:
        if result.nodes is None:
            return
        if runs.start == 0:
            write(NODES, condition, list(map(json.JSONEncoder(default=_plain).encode, result.nodes)))
        actions = result.records[FINAL_ACTIONS]
        starts = np.arange(len(runs) + 1) * actions.shape[1]
        write(ACTIONS, condition, np.array(runs), pa.LargeListArray.from_arrays(starts, actions.reshape(-1)))

    with ExitStack() as files:
        yield add


def read_node_records(folder: Path, condition: int, dtype: str) -> Records:
    def column(name: str, column: str) -> pa.ChunkedArray:
        return pq.read_table(folder / name, columns=[column], filters=[("condition", "=", condition)])[0]

    labels = json.loads(f"[{','.join(column(NODES, 'node').to_pylist())}]")
    actions = [chunk.flatten().to_numpy().astype(dtype) for chunk in column(ACTIONS, FINAL_ACTIONS).chunks]
    return {
        FINAL_ACTIONS: np.concatenate(actions).reshape(-1, len(labels)),
        NODE_LABELS: np.fromiter(map(_hashable, labels), object),
    }


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.number) else str(label)


def _hashable(label: Any) -> Any:
    return tuple(map(_hashable, label)) if isinstance(label, list) else label
