"""The tidy Parquet tables of a finished study, and the way back from them to records."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gcl_env.core.atomic_files import replacing, write_file
from gcl_env.core.errors import InputError
from gcl_env.core.records import Records
from gcl_env.core.result import Result
from gcl_env.core.stats.intervals import mean_interval
from gcl_env.core.stats.samples import Sample
from gcl_env.core.stats.trainings import training_of
from gcl_env.experiments.study.storage.manifest import Manifest
from gcl_env.experiments.study.storage.run_tables import read_table, writing_run_tables

RUNS, STEPS, CURVES = "runs.parquet", "steps.parquet", "curves.parquet"

Pieces = Callable[[int], Iterable[tuple[range, Result]]]
"""For a condition's index, its results in pieces small enough to hold, each with its run numbers.
No piece spans two trainings."""


def write_tables(folder: Path, manifest: Manifest, pieces: Pieces) -> None:
    """Stream all results into the tables, and note in `manifest` how to get the records back."""
    conditions = manifest["conditions"]
    samples = (next(iter(pieces(index))) for index in range(len(conditions)))
    schemas = [_steps(index, conditions[index], *sample).schema for index, sample in enumerate(samples)]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    sweep_types = {key: _sweep_type([c["swept"][key] for c in conditions]) for key in manifest["sweep"]}

    per_run, curves = [], []
    with (
        replacing(folder / STEPS) as file,
        pq.ParquetWriter(file, schema) as writer,
        writing_run_tables(folder) as add_tables,
    ):
        for index, condition in enumerate(conditions):
            by_training: dict[str, dict[int, Sample]] = {}
            swept = {key: None if v is None else sweep_types[key](v) for key, v in condition["swept"].items()}
            for runs, result in pieces(index):
                steps = _steps(index, condition, runs, result)
                writer.write_table(pa.concat_tables([schema.empty_table(), steps], promote_options="permissive"))
                per_run.append(_runs(index, condition, swept, runs, result))
                add_tables(index, runs, result)
                training = training_of(runs.start, manifest["runs"], condition["trainings"])
                for name, values in result.curves().items():
                    so_far, piece = by_training.setdefault(name, {}), Sample.of(values)
                    so_far[training] = so_far[training].merged(piece) if training in so_far else piece
            condition["tables"] = [name for name in result.tables if name in result.records]
            condition["labels"] = list(result.labels)
            condition["records"] = {name: [v.dtype.str, *v.shape[1:]] for name, v in result.records.items()}
            curves += [_curve(index, condition, result, name, [*each.values()]) for name, each in by_training.items()]
    for name, tables in (RUNS, per_run), (CURVES, curves):
        with replacing(folder / name) as file:
            pq.write_table(pa.concat_tables(tables, promote_options="permissive"), file)


def check_storable(result: Result) -> None:
    """Refuse a learner's own record that has no place in the tables, or would take that of another column."""
    steps, measures = next(iter(result.records.values())).shape[1], result.measures()
    taken = np.empty(0)  # Equal to no record. A measure or curve may be the record itself, handed on.
    labels = dict.fromkeys(["condition", "scenario", "learner", "run"], taken)
    per_run = labels | {"seed": taken} | measures
    per_step = labels | {result.time_unit: taken} | _curves_by_step(result, steps)
    for name, values in _plain_records(result).items():
        column = (per_run if values.ndim == 1 else per_step).get(name, values)
        if column is not values and not np.array_equal(column, values, equal_nan=values.dtype.kind == "f"):
            problem = "a study has such a column: rename it"
        elif name in measures and measures[name].ndim > 1:
            problem = "that measure is one number for each run: rename it, or record its last value"
        elif values.shape[1:2] not in ((), (steps,)):
            problem = f"in a study the second axis must have one entry for each {result.time_unit}"
        else:
            continue
        raise InputError(f"{result.learner} has a record {name!r} of shape {values.shape}, but {problem}")


def read_records(folder: Path, manifest: Manifest, index: int) -> Records:
    records: Records = {}
    condition = manifest["conditions"][index]
    for name, (dtype, *shape) in condition["records"].items():
        if name in condition["tables"]:
            records[name] = read_table(folder, name, index, manifest["runs"], dtype)
            continue
        table = pq.read_table(folder / (STEPS if shape else RUNS), columns=[name], filters=[("condition", "=", index)])
        column = table[0].combine_chunks()
        values = (column.flatten() if len(shape) > 1 else column).to_numpy(zero_copy_only=False)
        records[name] = values.astype(dtype).reshape(manifest["runs"], *shape)
    return records


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    # A leading apostrophe keeps a spreadsheet from running a name such as "=cmd" as a formula.
    texts = frame.select_dtypes(exclude=["number", "bool"]).columns.drop("seed", errors="ignore")
    safe = frame.assign(**{name: frame[name].str.replace(r"^(?=[=+\-@\t\r])", "'", regex=True) for name in texts})
    write_file(path, safe.to_csv(index=False).encode())


def _runs(index: int, condition: dict[str, object], swept: dict[str, object], runs: range, result: Result) -> pa.Table:
    # A swept option is named apart from the measures, one of which may be its namesake.
    columns = _names(index, condition, len(runs)) | {f"sweep.{k}": pa.repeat(v, len(runs)) for k, v in swept.items()}
    columns |= {"run": np.array(runs), "seed": np.array(result.seeds)}
    per_run = {name: values for name, values in _plain_records(result).items() if values.ndim == 1}
    return pa.table(columns | result.measures() | per_run)


def _steps(index: int, condition: dict[str, object], runs: range, result: Result) -> pa.Table:
    timed = {name: values for name, values in _plain_records(result).items() if values.ndim > 1}
    length = next(iter(timed.values())).shape[1]
    timed = _curves_by_step(result, length) | timed
    columns = _names(index, condition, len(runs) * length)
    columns |= {
        "run": np.repeat(runs, length),
        result.time_unit: np.tile(np.arange(1, length + 1), len(runs)),
    }
    for name, values in timed.items():
        flat = values.reshape(-1)
        starts = np.arange(0, len(flat) + 1, values[0, 0].size)
        columns[name] = flat if values.ndim == 2 else pa.LargeListArray.from_arrays(starts, flat)
    return pa.table(columns)


def _plain_records(result: Result) -> Records:
    return {name: values for name, values in result.records.items() if name not in result.tables}


def _curves_by_step(result: Result, steps: int) -> Records:
    """Leaves out curves that are in blocks of steps."""
    return {name: curve for name, curve in result.curves().items() if curve.shape[1] == steps}


def _names(index: int, condition: dict[str, object], rows: int) -> dict[str, object]:
    names = {"condition": index, "scenario": condition["scenario"], "learner": condition["learner"]}
    return {key: pa.repeat(value, rows) for key, value in names.items()}


def _sweep_type(values: list[Any]) -> Callable[[Any], Any]:
    kinds = {type(value) for value in values if value is not None}
    return kinds.pop() if len(kinds) == 1 else float if kinds == {int, float} else str


def _curve(index: int, condition: dict[str, Any], result: Result, name: str, samples: list[Sample]) -> pa.Table:
    """There is a sample for each training."""
    sample = Sample.of(np.array([each.mean for each in samples])) if condition["is_trained"] else samples[0]
    times, band = result.times, mean_interval(sample, result.meaning_of(name), may_fail=condition["is_trained"])
    columns = {"curve": pa.repeat(name, len(times)), result.time_unit: times}
    return pa.table(_names(index, condition, len(times)) | columns | band._asdict())
