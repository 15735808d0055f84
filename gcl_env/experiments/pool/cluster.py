"""The workers of a user's Dask cluster."""

from concurrent.futures import Future

from gcl_env.core.errors import InputError
from gcl_env.core.version import versions
from gcl_env.experiments.pool.processes import run_packed

JOBS_IN_FLIGHT = 2_000
"""Enough for a large cluster, and few enough that results cannot pile up in its memory."""
_DECIDE_RESULTS = ["gcl-env", "networkx", "numba", "numpy", "scipy"]
"""Users' learners, rules and network functions draw on these too."""


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("a scheduler needs Dask: install gcl-env with its dask extra") from None
        try:
            self._client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
        self._executor = self._client.get_executor(pure=False)

    def submit(self, packed: bytes) -> Future[bytes]:
        return self._executor.submit(_run_if_same_version, packed, _deciding_versions())

    def retried(self, done: Future[bytes]) -> None:
        """Never, since Dask itself runs a job again if its worker dies."""
        from distributed import KilledWorker

        if isinstance(error := done.exception(), KilledWorker):
            raise ChildProcessError(f"Dask's workers keep dying on one job: {error}")

    def close(self) -> None:
        self._client.close()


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
    return run_packed(packed)
