"""What a pool works on, and how it counts the runs that are done."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Protocol, TypeVar

from tqdm.auto import tqdm

Output = TypeVar("Output", covariant=True)
Advance = Callable[[float], None]


class Job(Protocol[Output]):
    @property
    def runs(self) -> int: ...
    @property
    def shares_process(self) -> bool:
        """Whether it is safe and useful to run several such jobs in the threads of one process."""

    @property
    def is_live(self) -> bool:
        """Whether it uses a live client, which must stay in the user's process."""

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
