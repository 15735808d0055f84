"""What the names of columns say. They are compared without case, spaces or punctuation."""

import re
from itertools import product

from gcl_env.config.errors import InputError, unknown

WEIGHT = r"^(edge|tie|link)?(weights?|ties?|value|strength|count|freq(uency)?|w)$"
_TIME = r"^(time|date)|(time|stamp|(?<!candi)date)$|^(ts?|start|end|stop|onset|terminus|years?|month|week|day|wave)$"
NO_TIE = f"{_TIME}|^(step|key|index|edgeid)$"
NO_NODES = f"{WEIGHT}|{NO_TIE}"
_SUFFIXES = "(node|vertex)?(id|name|col)?"
_ENDS = [
    (f"(source|from|src|send|sender|ego){_SUFFIXES}", f"(target|to|dst|dest|destination|receiver?|alter){_SUFFIXES}"),
    ("(node|vertex|id)[1a]", "(node|vertex|id)[2b]"),
]
_SHORT_ENDS = [("[vx]1", "[vx]2"), ("u", "v"), ("i", "j"), ("tail", "head")]


def named_ends(header: list[str], short: bool = True) -> list[tuple[int, int]]:
    """Every pair of columns named as an edge's ends. Nodes have short names too, and `id3` makes `id2` no end."""
    names = list(map(key, header[:1000]))

    def called(pattern: str) -> list[int]:
        found = [column for column, name in enumerate(names) if re.fullmatch(pattern, name)]
        return [column for column in found if names[column].rstrip("2") + "3" not in names]

    long, brief = ([pair for a, b in ends for pair in product(called(a), called(b))] for ends in (_ENDS, _SHORT_ENDS))
    return long or (brief if short else [])


def are_default(names: list[str]) -> bool:
    """Whether these are a program's own labels, such as 0, 1, 2 or V1, V2, V3."""
    numbers = [re.sub("^[vx]", "", key(name)) for name in names]
    return any(numbers == [str(start + step) for step in range(len(names))] for start in (0, 1))


def column_index(column: int | str, header: list[str], width: int) -> int:
    if isinstance(column, int):
        if column > max(width, len(header)):
            raise InputError(f"there is no column {column}: the rows have {width}")
        return column - 1
    if key(column) not in map(key, header):
        raise unknown("column", column, header)
    return list(map(key, header)).index(key(column))


def key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
