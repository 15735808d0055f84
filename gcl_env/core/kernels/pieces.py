"""Large jobs for a kernel, cut into pieces that idle cores can share.

Each piece writes only the entries of its own agents or links, and draws from their keys. So no result depends on where
the cuts fall, or on who works on which piece.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

PIECE_LINKS = 60_000
FEWEST_PIECES = 5
"""With fewer, waking another core costs about what it saves."""


class _Crew(threading.local):
    pool: Any = None
    n_helpers = 0


_CREW = _Crew()


@contextmanager
def on_cores(cores: int) -> Iterator[None]:
    """Let so many cores share the pieces of this thread's kernels. Their threads start only once there are pieces."""
    outer = _CREW.pool, _CREW.n_helpers
    with ThreadPoolExecutor(cores) as pool:
        _CREW.pool, _CREW.n_helpers = pool, cores - 1
        try:
            yield
        finally:
            _CREW.pool, _CREW.n_helpers = outer


def in_pieces(kernel: Callable[..., None], count: int, n_links: int, *arguments: Any) -> None:
    """Call `kernel(*arguments, first, last)` on ranges that cover `range(count)`. `n_links` measures the whole job."""
    if n_links < FEWEST_PIECES * PIECE_LINKS or count < 2 or not _CREW.n_helpers:
        return kernel(*arguments, 0, count)
    n_pieces = min(count, n_links // PIECE_LINKS)
    waiting = deque(pairwise(count * piece // n_pieces for piece in range(n_pieces + 1)))

    def work(take: Callable[[], tuple[int, int]]) -> None:
        while True:
            try:
                piece = take()
            except IndexError:
                return
            kernel(*arguments, *piece)

    # Working from opposite ends gives a core much the same agents in each kernel, and so keeps them in its cache.
    helpers = [_CREW.pool.submit(work, waiting.pop) for _ in range(min(_CREW.n_helpers, n_pieces - 1))]
    try:
        work(waiting.popleft)
    finally:
        waiting.clear()
        wait(helpers)
    for helper in helpers:
        helper.result()
