"""The memory in which a learner's compiled agents have their objects.

Making an object only moves a pointer through scratch memory, which the next turn uses again. What a turn leaves in an
older object is first copied to memory that is kept. Between steps, that is now and then rid of its garbage.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import numpy as np

from gcl_env.agents.compiler.conversion import Image
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.memory import MAX_TABLE_CELLS

START, TOP, LIMIT, KEPT_START, KEPT_TOP, KEPT_LIMIT, CHANGED, ROW, ANSWER = range(9)
"""The words of a thread's workspace. CHANGED begins a chain of the pointers in older objects that this turn has set."""
CHUNK_WORDS = 1 << 13
LEAST_GARBAGE_WORDS = 1 << 18


def too_much_memory() -> InputError:
    return InputError(f"the agents' memory would take more than the limit of {8 * MAX_TABLE_CELLS // 10**9} GB")


class Heap:
    def __init__(self) -> None:
        self.chunks: list[Ints] = []
        self.n_words = self.n_kept = 0
        self._workspaces: list[Ints] = []

    @contextmanager
    def workspace(self) -> Iterator[Ints]:
        """After an error it is not used again, as older objects may lead into it."""
        words = np.zeros(ANSWER + 1, np.int64)
        with suppress(IndexError):
            words = self._workspaces.pop()
        yield words
        self._workspaces.append(words)

    def refill(self, workspace: Ints, which: int, n_bytes: int) -> int:
        """`which` is START or KEPT_START. The scratch memory that is given up counts as kept from then on."""
        chunk = self._chunk(max(CHUNK_WORDS, n_bytes // 4))
        workspace[which : which + 3] = (start := chunk.ctypes.data), start, start + chunk.nbytes
        return 1

    def place(self, image: Image, copies: int = 1) -> Ints:
        """The address at which each copy begins."""
        size = len(image.words)
        chunk = self._chunk(copies * size).reshape(copies, size)
        starts = chunk.ctypes.data + 8 * size * np.arange(copies)
        chunk[:] = np.frombuffer(image.words, np.int64)
        chunk[:, image.pointers] += starts[:, None]
        return starts

    @property
    def is_untidy(self) -> bool:
        return self.n_words > 3 * self.n_kept + LEAST_GARBAGE_WORDS

    def collect(self, copy_reachable: Callable[[int], object]) -> None:
        """Keep only what that function copies. It gets the address of a workspace."""
        kept, words = np.empty(self.n_words, np.int64), np.zeros(ANSWER + 1, np.int64)
        words[KEPT_TOP] = kept.ctypes.data
        copy_reachable(words.ctypes.data)
        self.n_words = self.n_kept = int(words[KEPT_TOP] - kept.ctypes.data) // 8
        self.chunks, self._workspaces = [kept[: self.n_kept]], []

    def _chunk(self, n_words: int) -> Ints:
        if self.n_words + n_words > MAX_TABLE_CELLS:
            raise too_much_memory()
        self.chunks.append(chunk := np.empty(n_words, np.int64))
        self.n_words += n_words
        return chunk
