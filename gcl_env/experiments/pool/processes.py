"""Worker processes that are replaced when they die, and that never outlive the process that started them."""

import gc
import multiprocessing
import os
import signal
import threading
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle

from gcl_env.core.user_code.loading import unpack

MAX_TRIES = 3
_ONE_THREAD_EACH = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def may_start_processes() -> bool:
    """A worker of `multiprocessing.Pool` or of Dask may not."""
    return not multiprocessing.current_process().daemon


def run_packed(packed: bytes) -> bytes:
    # Dask measures any output but bytes by sampling it with `random`, which the next job may have seeded by then.
    return cloudpickle.dumps(unpack(packed)(lambda runs: None))


class Processes:
    def __init__(self, count: int) -> None:
        self.count = count
        self._sent: dict[Future[bytes], tuple[bytes, int]] = {}
        """Each running job, and which try this is."""
        # Nothing is ever sent. The system closes our end however we die, and the workers see that.
        self._their_end, self._our_end = multiprocessing.Pipe(duplex=False)
        self._pool = self._new_pool()

    def submit(self, packed: bytes, tries: int = 1) -> Future[bytes]:
        try:
            future = self._pool.submit(_run_in_worker, packed)
        except BrokenExecutor:  # When one worker dies, loky ends the others and fails all their jobs.
            self._pool.shutdown(kill_workers=True)
            self._pool = self._new_pool()
            future = self._pool.submit(_run_in_worker, packed)
        self._sent[future] = packed, tries
        return future

    def retried(self, done: Future[bytes]) -> Future[bytes] | None:
        """The same job started again, if its worker died."""
        packed, tries = self._sent.pop(done)
        if not isinstance(done.exception(), BrokenExecutor):
            return None
        if tries == MAX_TRIES:
            raise ChildProcessError(
                f"a worker process died {MAX_TRIES} times on the same runs. Memory may have run out, or a learner may "
                "crash Python: try fewer workers, or workers=1 to see the crash"
            ) from done.exception()
        return self.submit(packed, tries + 1)

    def close(self) -> None:
        self._pool.shutdown(kill_workers=True)
        self._pool = None  # Frees its semaphores now. After Ctrl-C the command exits without cleaning up.
        self._our_end.close()
        self._their_end.close()

    def _new_pool(self) -> Any:
        import loky

        return loky.ProcessPoolExecutor(
            self.count, initializer=_begin_worker, initargs=(self._their_end,), env=_ONE_THREAD_EACH
        )


def _begin_worker(from_parent: Connection) -> None:
    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            from_parent.recv_bytes()
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which ends the workers.
    gc.set_threshold(100_000)  # Sweeping Numba's objects slows its import.


def _run_in_worker(packed: bytes) -> bytes:
    output = run_packed(packed)
    _spare_lasting_objects()
    return output


@cache
def _spare_lasting_objects() -> None:
    """loky sweeps a worker's objects each second. Those that the first job has imported are there to stay."""
    gc.collect()
    gc.freeze()
