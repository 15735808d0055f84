"""The memory in which a learner's compiled agents have their objects.

Making an object only moves a pointer through scratch memory, which the next turn uses again. What a turn leaves in an
older object is first copied to memory that is kept. Between steps, that is now and then rid of its garbage.
"""

import ctypes
from collections.abc import Callable

import numpy as np

from gcl_env.agents.compiler.conversion import Image
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.memory import MAX_TABLE_CELLS

START, TOP, LIMIT, KEPT_START, KEPT_TOP, KEPT_LIMIT, CHANGED, ROW, ANSWER = range(9)
"""The words of a thread's workspace. CHANGED begins a chain of the pointers in older objects that this turn has set."""
CHUNK_WORDS = 1 << 13
LEAST_GARBAGE_WORDS = 1 << 18


class Workspace(ctypes.Array[ctypes.c_int64]):
    _type_, _length_ = ctypes.c_int64, ANSWER + 1


def too_much_memory() -> InputError:
    return InputError(f"the agents' memory would take more than the limit of {8 * MAX_TABLE_CELLS // 10**9} GB")


class Heap:
    def __init__(self) -> None:
        self.chunks: list[Ints] = []
        self.n_words = self.n_kept = 0
        self._workspaces: list[Workspace] = []

    def take_workspace(self) -> Workspace:
        try:
            return self._workspaces.pop()
        except IndexError:
            return Workspace()

    def hand_back(self, workspace: Workspace) -> None:
        """But not after an error, as older objects may then lead into its scratch memory."""
        self._workspaces.append(workspace)

    def refill(self, workspace: Workspace, which: int, n_bytes: int) -> int:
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

    def collect(self, copy_reachable: Callable[[Workspace], object]) -> None:
        """Keep only what that function copies."""
        kept, words = np.empty(self.n_words, np.int64), Workspace()
        words[KEPT_TOP] = kept.ctypes.data
        copy_reachable(words)
        self.n_words = self.n_kept = (words[KEPT_TOP] - kept.ctypes.data) // 8
        self.chunks, self._workspaces = [kept[: self.n_kept]], []

    def _chunk(self, n_words: int) -> Ints:
        if self.n_words + n_words > MAX_TABLE_CELLS:
            raise too_much_memory()
        self.chunks.append(chunk := np.empty(n_words, np.int64))
        self.n_words += n_words
        return chunk
