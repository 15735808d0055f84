"""Copying the objects that can still be reached (Cheney, 1970). All numbers here are addresses."""

from gcl_env.agents.compiler.conversion import SIZE_SHIFT, STRIDE_SHIFT
from gcl_env.agents.compiler.heap import CHANGED, KEPT_LIMIT, KEPT_START, KEPT_TOP, START, TOP
from gcl_env.agents.compiler.kinds import NONE, POINTER, WHOLE, Number, Value
from gcl_env.agents.compiler.replacements import primitive
from gcl_env.agents.compiler.translation.objects import WORKSPACE
from gcl_env.agents.compiler.translation.translator import Translator


@primitive
def word_at(code: Translator, address: Value, new: Value | None = None) -> Value:
    """Read a word, or write it."""
    pointer = code.convert("inttoptr", code.word(address), POINTER)
    if new:
        code.store(code.word(new), pointer, 0, "any")
    return NONE if new else Value(Number(int), (code.load(WHOLE, pointer, 0, "any"),))


workspace = primitive(lambda code: Value(Number(int), (code.convert("ptrtoint", WORKSPACE, WHOLE),)))
refill_kept = primitive(lambda code, n_bytes: code.ask(-1 - KEPT_START, code.word(n_bytes)) and NONE)
# Without it, LLVM may assume that words which are read in another way are other words.
fence = primitive(lambda code: code.do('fence syncscope("singlethread") seq_cst'))
cell = primitive(Translator.cell)
changes_pointers = primitive(lambda code: code.constant(code.changes_pointers))


def _copy_from(root: int, low: int, high: int, shift: int, top: int) -> int:
    """What one pointer leads to among the objects above `low` and up to `high`. The result is the new top."""
    scanned, pointer, end, stride, n_pointers, column = top, root, root + 8, 1, 1, 0
    while True:
        if pointer < end and n_pointers:
            if low < (address := word_at(pointer + 8 * column)) <= high:
                old = address + shift - 8
                if (header := word_at(old)) > 0:  # Otherwise it is the negative of where the copy lies.
                    n_bytes = 8 * (header >> SIZE_SHIFT) + 8
                    for offset in range(0, n_bytes, 8):
                        word_at(top + offset, word_at(old + offset))
                    word_at(old, header := -top - 8)
                    top += n_bytes
                word_at(pointer + 8 * column, -header)
            pointer, column = (pointer, column + 1) if column + 1 < n_pointers else (pointer + 8 * stride, 0)
        elif scanned < top:
            header, pointer = word_at(scanned), scanned + 8
            scanned = end = pointer + 8 * (header >> SIZE_SHIFT)
            stride, n_pointers = header >> STRIDE_SHIFT & 0xFFFF, header & 0xFFFF
        else:
            return top


def end_turn() -> None:
    fence()
    start, top, own = word_at(workspace() + 8 * START), word_at(workspace() + 8 * TOP), workspace()
    if changes_pointers() and (change := word_at(own + 8 * CHANGED)):
        if word_at(own + 8 * KEPT_TOP) + top - start > word_at(own + 8 * KEPT_LIMIT):
            refill_kept(top - start)
        while change:
            word_at(own + 8 * KEPT_TOP, _copy_from(word_at(change), start, top, 0, word_at(own + 8 * KEPT_TOP)))
            change = word_at(change + 8)
        word_at(own + 8 * CHANGED, 0)
    word_at(own + 8 * TOP, start)
    fence()


def collect(first: int, last: int) -> None:
    """From a table of pointers. The column "roots" has its address, its width and stride, and how far all has moved."""
    top = word_at(workspace() + 8 * KEPT_TOP)
    for row in range(first, last):
        for column in range(cell("roots", 1)):
            top = _copy_from(cell("roots", 0) + row * cell("roots", 2) + 8 * column, 0, 2**62, cell("roots", 3), top)
    word_at(workspace() + 8 * KEPT_TOP, top)
