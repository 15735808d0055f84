"""Users' own networks: a graph, a file, or a function that makes graphs."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from gcl_env.config.errors import InputError, InputTypeError, shown
from gcl_env.config.options import as_text, option
from gcl_env.networks.base import Network
from gcl_env.networks.graph import Graph, from_networkx
from gcl_env.networks.listing import list_networkx

if TYPE_CHECKING:
    import networkx as nx


class Given(Network):
    """One graph for every run."""

    graph: Graph

    def draw(self, seed: int) -> Graph:
        return self.graph

    @property
    def expected_size(self) -> tuple[int, int]:
        return self.graph.n_agents, self.graph.n_edges


class InMemory(Given):
    """A copy of a networkx graph or a sparse matrix."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def __repr__(self) -> str:
        return f"<graph of {self.graph.n_agents} nodes and {self.graph.n_edges} edges>"


def _path(given: Any) -> str:
    if not isinstance(given, str | os.PathLike):
        raise InputTypeError(f"path must be text, not {shown(given)}")
    return os.fspath(given)


def _columns(given: Any) -> list[int | str]:
    is_pair = isinstance(given, list | tuple) and len(given) == 2 and given[0] != given[1]
    if not is_pair or not all(isinstance(each, str) or (type(each) is int and each >= 1) for each in given):
        raise InputError(f"columns must be two different names, or numbers counted from 1, not {shown(given)}")
    return list(given)


class File(Given):
    """An edge list, CSV, GraphML, GEXF, GML, Pajek or Matrix Market file. A path alone means the same."""

    path: str = option(..., "file to read", read=_path, accepts="a path")
    encoding: str = option("utf-8", "encoding of the text, such as cp1252 or utf-16")
    skip: int = option(0, "lines to pass over at the top", ge=0)

    # These concern edge lists. What is left unset is worked out from the file, or asked for.
    separator: Literal["tab", "comma", "semicolon", "bar", "space"] | None = option(None, "what parts the columns")
    header: bool | None = option(None, "whether the first row names the columns")
    columns: list[int | str] | None = option(
        None, "the columns that hold an edge's ends", read=_columns, accepts="two names, or numbers counted from 1"
    )
    comments: bool | None = option(None, "whether lines that start with # or % are comments")
    lone_nodes: bool = option(False, "a row with one name is a node, with no edge")
    verbatim: bool = option(False, "take names as text, however like a number, a gap or each other they look")

    sha256: str | None = option(None, "how the file's SHA-256 must start; filled in when it is read")

    def check(self) -> None:
        from gcl_env.networks.files.reading import load

        load(self)


class FromFunction(Network):
    """The graphs that a user's function makes from a seed."""

    def __init__(self, function: Callable[[int], "nx.Graph"]) -> None:
        self.function = function

    def draw(self, seed: int) -> Graph:
        return from_networkx(self._call(seed))

    @cached_property
    def expected_size(self) -> tuple[int, int]:
        """That of one sample, which also tells the user, once, what is dropped from such graphs."""
        return InMemory(list_networkx(self._call(0), "sample of the network function").to_graph()).expected_size

    def _call(self, seed: int) -> "nx.Graph":
        import networkx

        graph = self.function(seed)
        if not isinstance(graph, networkx.Graph):
            raise InputTypeError(f"network function {self!r} returned {shown(graph)}, not a networkx graph")
        return graph

    def __repr__(self) -> str:
        return as_text(self.function)
