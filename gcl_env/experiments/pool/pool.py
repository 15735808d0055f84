"""The pool that `run`, studies and `evolve` give their jobs to.

Threads start at once, and suffice while the time goes into kernels. Processes take a second to start, so they
are brought in only when the threads would leave cores idle for longer. A cluster takes the place of both.
Results never depend on which ran.
"""

import pickle
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from types import FrameType
from typing import Any, Self

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.compiling import compiled_since
from gcl_env.core.kernels.pieces import on_cores
from gcl_env.core.user_code.loading import pack
from gcl_env.experiments.pool.cluster import JOBS_IN_FLIGHT, Cluster
from gcl_env.experiments.pool.jobs import Job, Output, Progress
from gcl_env.experiments.pool.processes import Processes, may_start_processes

WATCH_SECONDS = 0.4
START_SECONDS = 1.2


class Pool:
    """Workers for so many runs in all. Within `with`, they last from one call of `outputs` to the next."""

    def __init__(self, runs: int, workers: int, scheduler: str | None = None, progress: bool = True) -> None:
        self.remote: Cluster | Processes | None = None if scheduler is None else Cluster(scheduler)
        self.workers, self.progress, self.threads = workers, Progress(runs, progress), ThreadPoolExecutor(workers)
        self.may_send = may_start_processes()
        self.here: dict[Future[Any], int] = {}
        self.away: dict[Future[Any], int] = {}
        """The running jobs' indices."""
        self.mark = self._now()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.progress.close()
        self.threads.shutdown(wait=False, cancel_futures=True)
        if self.remote:
            self.remote.close()

    def add_processes(self, most: int) -> None:
        """Beside this process, which goes on with one job at a time."""
        if self.may_send and not self.remote and (count := min(self.workers - 1, most)):
            self.remote = Processes(count)

    def outputs(self, jobs: Sequence[Job[Output]]) -> Iterator[tuple[int, Output]]:
        """Each job's index and output, in the order they finish."""
        if not self.remote and (self.workers == 1 or len(jobs) == 1):
            for index, job in enumerate(jobs):
                with _clean_interrupts(self.progress):
                    output = self._work(job, self.workers)
                yield index, output
            return
        waiting = deque(range(len(jobs)))
        while waiting or self.here or self.away:
            if isinstance(self.remote, Cluster):
                self._fill_cluster(self.remote, jobs, waiting)
            else:
                self._fill_threads(jobs, waiting)
                self._fill_processes(jobs, waiting)
            for future in wait([*self.here, *self.away], WATCH_SECONDS, FIRST_COMPLETED).done:
                if future in self.here:
                    yield self.here.pop(future), future.result()
                elif self.remote and (again := self.remote.retried(future)):
                    self.away[again] = self.away.pop(future)
                else:
                    self.progress.advance(jobs[index := self.away.pop(future)].runs)
                    yield index, pickle.loads(future.result())

    def _work(self, job: Job[Output], cores: int) -> Output:
        """Cores that no other job needs help with this one's kernels."""
        with on_cores(cores):
            return job(self.progress.advance)

    def _fill_cluster(self, cluster: Cluster, jobs: Sequence[Job[object]], waiting: deque[int]) -> None:
        while waiting and len(self.away) < JOBS_IN_FLIGHT:
            if jobs[index := waiting.popleft()].is_live:
                raise InputError("a live client stays in your process, so it cannot go with a scheduler")
            self.away[cluster.submit(pack(jobs[index]))] = index

    def _fill_threads(self, jobs: Sequence[Job[object]], waiting: deque[int]) -> None:
        while waiting and len(self.here) < self.workers:
            may_share = all(jobs[index].shares_process for index in [*self.here.values(), waiting[0]])
            if self.here and ((self.remote and self.may_send) or not may_share):
                return
            index, cores = waiting.popleft(), max(1, self.workers // len(jobs))
            self.here[self.threads.submit(self._work, jobs[index], cores)] = index

    def _fill_processes(self, jobs: Sequence[Job[object]], waiting: deque[int]) -> None:
        if waiting and not self.remote and self._threads_fall_short():
            self.add_processes(len(waiting))
        while waiting and self.may_send and self.remote:
            # One job in reserve keeps each process busy, but near the end it would leave this one idle.
            if len(self.away) >= (self.workers - 1) * (2 if len(waiting) > 2 * self.workers else 1):
                return
            if packed := _packed(jobs[waiting[0]]):
                self.away[self.remote.submit(packed)] = waiting.popleft()
            else:
                self.may_send = False

    def _threads_fall_short(self) -> bool:
        now, before = self._now(), self.mark
        seconds, cpu_seconds, runs = (new - old for new, old in zip(now, before, strict=True))
        if seconds < WATCH_SECONDS:
            return False
        self.mark = now
        # Processes are worth it if the idle cores would add up to more time than starting them takes.
        idle = self.workers * seconds - cpu_seconds
        remaining = self.progress.runs - self.progress.finished
        return idle * remaining > START_SECONDS * self.workers * runs and not compiled_since(before[0])

    def _now(self) -> tuple[float, float, float]:
        return time.monotonic(), time.process_time(), self.progress.finished


def _packed(job: Job[object]) -> bytes | None:
    """None if it must stay in this process."""
    try:
        return None if job.is_live else pack(job)
    except (pickle.PicklingError, TypeError, RuntimeError) as error:  # TorchScript raises the last.
        warnings.warn(f"staying in one process, as the job cannot be pickled: {error}", stacklevel=2)
        return None


@contextmanager
def _clean_interrupts(progress: Progress) -> Iterator[None]:
    """Ctrl-C that lands while a kernel hands back its result would crash Numba, so it waits for the step to end."""

    def on_interrupt(number: int, frame: FrameType | None) -> None:
        progress.interrupted = True
        in_numba = frame is not None and frame.f_globals.get("__name__", "").startswith("numba.")
        if not in_numba or compiled_since(time.monotonic()):  # The compiler is slow, and safe to interrupt.
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, on_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if progress.interrupted:
        raise KeyboardInterrupt
