"""How a column of the state is declared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike


@dataclass
class Column:
    """An array with an entry for each agent or for each link. Declaring it is all that births and deaths need."""

    per: Literal["agent", "link"]
    dtype: DTypeLike
    fill: Any = 0
    """What a new agent or link has, unless its rule says otherwise."""
    holds_rows: bool = False
    """Whether entries are rows of agents, which must follow those agents when others die."""
    optional: bool = False
    """Whether it is None in a world that has no use for it."""
    implied: Callable[[Any], Any] | None = None
    """How to work it out while the society has only grown, which spares storing it until then."""

    def __post_init__(self) -> None:
        self.filler = np.full(1, self.fill, self.dtype)

    def __get__(self, state: Any, kind: type | None = None) -> Any:
        # Python asks here only if the state does not store the column.
        return self if state is None else self.implied(state)  # type: ignore[misc]


def declared_columns(kind: type, per: str) -> dict[str, Column]:
    """Those that a class declares. Any that is not implied reads as None until it is stored."""
    columns = {name: held for name, held in vars(kind).items() if isinstance(held, Column) and held.per == per}
    for name, column in columns.items():
        if not column.implied:
            setattr(kind, name, None)  # Python reads a plain attribute several times as fast.
    return columns


def per_agent(dtype: DTypeLike, fill: Any = 0, **details: Any) -> Any:
    return Column("agent", dtype, fill, **details)


def per_link(dtype: DTypeLike, fill: Any = 0, **details: Any) -> Any:
    return Column("link", dtype, fill, **details)
