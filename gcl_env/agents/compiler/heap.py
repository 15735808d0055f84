"""The memory in which a learner's compiled agents keep their objects.

Making an object only moves a pointer. Most turns leave nothing behind, and the next turn uses the same bytes again.
What other turns leave is sorted out between steps, by copying all that can still be reached (Cheney, 1970).
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numba
import numpy as np
from numba.extending import intrinsic

from gcl_env.agents.compiler.conversion import SIZE_SHIFT, STRIDE_SHIFT, Image
from gcl_env.agents.compiler.replacements import Dynamic
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import Ints
from gcl_env.core.kernels.compiling import kernel
from gcl_env.core.memory import MAX_TABLE_CELLS

TOP, LIMIT, MARK, ROW, ANSWER = range(5)
"""The words of a workspace. The objects from MARK to TOP are those that only the present turn knows of."""
CHUNK_WORDS = 1 << 15
LEAST_GARBAGE_WORDS = 1 << 18


class Heap:
    def __init__(self) -> None:
        self.chunks: list[Ints] = []
        self.n_words = self.n_kept = 0
        self._spare: list[Ints] = []
        self._workspaces: list[Ints] = []

    @contextmanager
    def workspace(self) -> Iterator[Ints]:
        """Where one thread makes its objects."""
        try:
            words = self._workspaces.pop()
        except IndexError:
            words = np.zeros(ANSWER + 1, np.int64)
        yield words
        self._workspaces.append(words)

    def refill(self, workspace: Ints, n_bytes: int) -> int:
        chunk = self._chunk(max(CHUNK_WORDS, n_bytes // 4))
        workspace[[TOP, MARK, LIMIT]] = chunk.ctypes.data + np.array([0, 0, chunk.nbytes])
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

    def collect(self, roots: Sequence[Ints], shift: int = 0) -> None:
        """Keep only what these tables of pointers lead to. `shift` is how far the objects have moved since."""
        kept, size = np.empty(self.n_words, np.int64), 0
        for table in roots:
            size = _copy_reachable(table, kept, kept.ctypes.data, size, shift)
        self._spare += [chunk for chunk in self.chunks if chunk.base is None and len(chunk) == CHUNK_WORDS]
        self.chunks, self._workspaces = [kept[:size]], []
        self.n_words = self.n_kept = size

    def _chunk(self, n_words: int) -> Ints:
        if self.n_words + n_words > MAX_TABLE_CELLS:
            raise InputError(f"the agents' memory would take more than the limit of {8 * MAX_TABLE_CELLS // 10**9} GB")
        try:
            chunk = self._spare.pop() if n_words == CHUNK_WORDS else np.empty(n_words, np.int64)
        except IndexError:
            chunk = np.empty(n_words, np.int64)
        self.chunks.append(chunk)
        self.n_words += n_words
        return chunk


@intrinsic
def _pointer(typing: object, address: numba.types.Type) -> tuple[object, object]:
    def generate(context: Dynamic, builder: Dynamic, signature: Dynamic, arguments: Dynamic) -> object:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return numba.types.CPointer(numba.int64)(address), generate


@kernel
def _copy_reachable(roots: Ints, kept: Ints, start: int, size: int, shift: int) -> int:
    """An object that has been copied has the negative of its new address in place of its header."""

    def moved(address: int, size: int) -> tuple[int, int]:
        if address == 0:
            return 0, size
        old = _pointer(address + shift - 8)  # type: ignore[call-arg]
        if old[0] > 0:
            length = (old[0] >> SIZE_SHIFT) + 1
            for place in range(length):
                kept[np.uint64(size + place)] = old[place]
            old[0], size = -(start + 8 * size + 8), size + length
        return -old[0], size

    for row in range(roots.shape[0]):
        for column in range(roots.shape[1]):
            scanned = size
            roots[row, column], size = moved(roots[row, column], size)
            while scanned < size:
                header = kept[scanned]
                end, n_pointers = scanned + 1 + (header >> SIZE_SHIFT), header & 0xFFFF
                if n_pointers:
                    for first in range(scanned + 1, end, header >> STRIDE_SHIFT & 0xFFFF):
                        for place in range(first, first + n_pointers):
                            kept[place], size = moved(kept[place], size)
                scanned = end
    return size
