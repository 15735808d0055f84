"""Spreading jobs over a Dask cluster."""

import pickle
from collections.abc import Generator, Sequence
from itertools import islice
from typing import Any

from gcl_env.core.errors import InputError
from gcl_env.core.user_code.loading import pack
from gcl_env.core.version import versions
from gcl_env.experiments.pool.processes import run_packed
from gcl_env.experiments.pool.spreading import Job, Progress

JOBS_IN_FLIGHT = 2_000
"""Enough for a large cluster, and few enough that results cannot pile up in its memory."""
_DECIDE_RESULTS = ["gcl-env", "networkx", "numba", "numpy", "scipy"]
"""Users' learners, rules and network functions draw on these too."""


def spread_on_dask(
    jobs: Sequence[Job[Any]], address: str, progress: Progress
) -> Generator[tuple[int, Any], None, None]:
    """Yield each job's index and output. Dask runs a job again if its worker dies, which gives the same output."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InputError("a scheduler needs Dask: install gcl-env with its dask extra") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        waiting, running = iter(enumerate(jobs)), as_completed(loop=client.loop)
        index_of: dict[Any, int] = {}
        while True:
            for index, job in islice(waiting, JOBS_IN_FLIGHT - len(index_of)):
                future = client.submit(_run_if_same_version, pack(job), _deciding_versions(), pure=False)
                index_of[future] = index
                running.add(future)
            if not index_of:
                return
            future = next(running)
            index = index_of.pop(future)
            progress.advance(jobs[index].runs)
            try:
                output = pickle.loads(future.result())
            except KilledWorker as error:
                raise ChildProcessError(f"Dask's workers keep dying on one job: {error}") from None
            yield index, output


def _deciding_versions() -> dict[str, str]:
    python = ".".join(versions()["python"].split(".")[:2])  # Pickled code needs the same minor version.
    return {"Python": python} | {name: versions()[name] for name in _DECIDE_RESULTS}


def _run_if_same_version(packed: bytes, wanted: dict[str, str]) -> bytes:
    """Each job checks, because a worker may join at any time."""
    for name, found in _deciding_versions().items():
        if found != wanted[name]:
            raise InputError(
                f"a Dask worker has {name} {found}, but this study began with {wanted[name]}, and their results "
                "could differ: install the same version on every node"
            )
    # Dask measures anything but bytes by sampling it with `random`, which the next job may have seeded by then.
    return pickle.dumps(run_packed(packed))
