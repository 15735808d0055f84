"""Spreading jobs over a Dask cluster."""

from collections.abc import Generator, Sequence
from itertools import islice
from typing import Any

from gcl_env import __version__
from gcl_env.errors import InputError
from gcl_env.importing import pack
from gcl_env.spreading import Job, Progress, run_packed

JOBS_IN_FLIGHT = 2_000
"""Enough for a large cluster, and few enough that results cannot pile up in its memory."""


def spread_on_dask(
    jobs: Sequence[Job[Any]], address: str, progress: Progress
) -> Generator[tuple[int, Any], None, None]:
    """Yield each job's index and output. Dask runs a job again if its worker dies, which gives the same output."""
    try:
        from distributed import Client, as_completed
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
                future = client.submit(_run_if_same_version, pack(job), __version__, pure=False)
                index_of[future] = index
                running.add(future)
            if not index_of:
                return
            future = next(running)
            index = index_of.pop(future)
            progress.advance(jobs[index].runs)
            yield index, future.result()


def _run_if_same_version(packed: bytes, version: str) -> Any:
    if version != __version__:
        raise InputError(f"a Dask worker has gcl-env {__version__}, but this study began with {version}")
    return run_packed(packed)
