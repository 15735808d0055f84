"""Spreading jobs over the cores of one machine.

Threads start at once, and suffice while the time goes into kernels. Processes take a second to start, so they
are brought in only when the threads would leave cores idle for longer. Results never depend on which ran.
"""

import pickle
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from types import FrameType
from typing import Any, Protocol, TypeVar

from tqdm.auto import tqdm

from gcl_env.core.kernels.compiling import compiled_since
from gcl_env.core.kernels.pieces import on_cores
from gcl_env.core.user_code.loading import StaysInProcess, pack
from gcl_env.experiments.pool.processes import Processes, may_start_processes

WATCH_SECONDS = 0.4
START_SECONDS = 1.2

Output = TypeVar("Output", covariant=True)
Advance = Callable[[float], None]


class Job(Protocol[Output]):
    @property
    def runs(self) -> int: ...
    @property
    def shares_process(self) -> bool:
        """Whether it is safe and useful to run several such jobs in the threads of one process."""

    def __call__(self, advance: Advance) -> Output:
        """Do the work, telling `advance` of each fraction of a run that is done."""


class Progress:
    """Counts finished runs for a bar that appears on a terminal once the work proves long."""

    def __init__(self, runs: int, shown: bool) -> None:
        self.runs, self.finished, self.stopped, self.interrupted = runs, 0.0, False, False
        layout = "{percentage:3.0f}%|{bar}| {n:,.0f}/{total:,} runs [{elapsed}<{remaining}]"
        self.bar = tqdm(total=runs, delay=1, leave=False, disable=None if shown else True, bar_format=layout)

    def advance(self, runs: float) -> None:
        if self.interrupted:
            raise KeyboardInterrupt
        if self.stopped:
            raise CancelledError
        self.finished += runs
        self.bar.update(min(self.finished, self.runs) - self.bar.n)

    def close(self) -> None:
        self.stopped = True
        self.bar.close()


def spread(jobs: Sequence[Job[Output]], workers: int, progress: Progress) -> Generator[tuple[int, Output], None, None]:
    """Yield each job's index and output, in the order they finish."""
    if workers == 1 or len(jobs) <= 1:
        for index, job in enumerate(jobs):
            with _clean_interrupts(progress):
                output = _work(job, workers, progress)
            yield index, output
        return
    lanes = _Lanes(jobs, workers, progress)
    try:
        while lanes.fill():
            yield from lanes.collect()
    finally:
        lanes.close()


def _work(job: Job[Output], cores: int, progress: Progress) -> Output:
    """Cores that no other job needs help with this one's kernels."""
    with on_cores(cores):
        return job(progress.advance)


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


class _Lanes:
    def __init__(self, jobs: Sequence[Job[Any]], workers: int, progress: Progress) -> None:
        self.jobs, self.workers, self.progress = jobs, workers, progress
        self.waiting = deque(range(len(jobs)))
        self.threads = ThreadPoolExecutor(workers)
        self.processes: Processes | None = None
        self.portable = may_start_processes()
        self.here: dict[Future[Any], int] = {}
        self.mark = self._now()

    @property
    def away(self) -> list[Future[Any]]:
        return list(self.processes.running) if self.processes else []

    def fill(self) -> bool:
        """Hand out jobs to free lanes, and say whether any job is running."""
        while self.waiting and len(self.here) < self._thread_lanes():
            index, cores = self.waiting.popleft(), max(1, self.workers // len(self.jobs))
            self.here[self.threads.submit(_work, self.jobs[index], cores, self.progress)] = index
        if self.waiting and self.portable and self.processes is None and self._threads_fall_short():
            self.processes = Processes(min(self.workers - 1, len(self.waiting)))
        while self.waiting and self.portable and self.processes and len(self.away) < self._process_lanes():
            self._send_away(self.processes)
        return bool(self.here or self.away)

    def collect(self) -> Iterator[tuple[int, Any]]:
        for future in wait([*self.here, *self.away], WATCH_SECONDS, FIRST_COMPLETED).done:
            if future in self.here:
                yield self.here.pop(future), future.result()
            elif self.processes:
                for index, output in self.processes.take(future):
                    self.progress.advance(self.jobs[index].runs)
                    yield index, output

    def close(self) -> None:
        self.progress.stopped = bool(self.here)
        self.threads.shutdown(wait=False, cancel_futures=True)
        if self.processes:
            self.processes.close()

    def _thread_lanes(self) -> int:
        upcoming = [*self.here.values(), self.waiting[0]]
        alone = (self.processes and self.portable) or not all(self.jobs[i].shares_process for i in upcoming)
        return 1 if alone else self.workers

    def _process_lanes(self) -> int:
        # One job in reserve keeps each process busy, but near the end it would leave this one idle.
        return (self.workers - 1) * (2 if len(self.waiting) > 2 * self.workers else 1)

    def _send_away(self, processes: Processes) -> None:
        try:
            packed = pack(self.jobs[self.waiting[0]])
        except StaysInProcess:
            self.portable = False
        except (pickle.PicklingError, TypeError, RuntimeError) as error:  # TorchScript raises the last.
            warnings.warn(f"staying in one process, as the job cannot be pickled: {error}", stacklevel=2)
            self.portable = False
        else:
            processes.submit(self.waiting.popleft(), packed)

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
