"""Records: what runs leave behind, as named arrays with one row for each run.

A record is a number for each run, a series over time, or a *table*, which a world's `Result` lists in `tables`.
A table whose length differs from run to run is *ragged*: an array of objects, each a structured array of rows.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Records = dict[str, np.ndarray]
MAX_RESULT_BYTES = 16 * 10**9


def joined(parts: Sequence[Records]) -> Records:
    return parts[0] if len(parts) == 1 else {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def is_ragged(values: np.ndarray) -> bool:
    return values.dtype == object and isinstance(values[0], np.ndarray)


def ragged(rows: np.ndarray, lengths: np.ndarray) -> NDArray[np.object_]:
    """A table from the rows of all runs, in order of run, and how many each run has."""
    return np.fromiter(np.split(rows, np.cumsum(lengths)[:-1]), object, len(lengths))


def flattened(table: NDArray[np.object_]) -> tuple[np.ndarray, np.ndarray]:
    """The reverse of `ragged`."""
    return np.concatenate(list(table)), np.array([len(rows) for rows in table])


def long_columns(table: NDArray[np.object_], runs: Sequence[int]) -> Records:
    """A ragged table's columns, after one that holds these numbers of its runs."""
    lengths = [len(rows) for rows in table]
    columns = {name: np.concatenate([rows[name] for rows in table]) for name in table[0].dtype.names}
    return {"run": np.repeat(np.asarray(runs, np.int32), lengths), **columns}
