"""Users' own networks: a graph, a file, or a function that makes graphs."""

import copy
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, Self
from weakref import WeakValueDictionary

from gcl_env.core.errors import InputError, InputTypeError, shown
from gcl_env.core.options import as_text, option
from gcl_env.core.paths import user_path
from gcl_env.core.user_code.global_generators import GlobalGenerators
from gcl_env.core.user_code.parameters import with_parameters
from gcl_env.networks.base import Network
from gcl_env.networks.graph import Graph
from gcl_env.networks.listing import Listing, list_networkx
from gcl_env.networks.questions import Settings, refusal
from gcl_env.networks.simplifying import Source, simplify

if TYPE_CHECKING:
    import networkx as nx


class Listed(Network):
    """Its edges are read at once. They become a graph only on first use, when it is known whether weights count."""

    source: Source
    is_weighted = False

    @property
    def expected_size(self) -> tuple[int, int]:
        graph = self.source.simplified(self.is_weighted).graph
        return graph.n_agents, graph.n_edges

    def with_weights(self) -> Self:
        self.source.simplified(weighted=True)  # It refuses a network that has none.
        network = copy.copy(self)
        network.is_weighted = True
        return network

    def notes(self) -> list[str]:
        return list(self.source.simplified(self.is_weighted).notes)


class Given(Listed):
    """One graph for every run."""

    @property
    def graph(self) -> Graph:
        return self.source.simplified(self.is_weighted).graph

    def draw(self, seed: int) -> Graph:
        return self.graph


class InMemory(Given):
    """A copy of a networkx graph, a matrix or a data frame."""

    def __init__(self, listing: Listing) -> None:
        self.source = Source(listing)

    def __repr__(self) -> str:
        return "<graph of {} nodes and {} edges>".format(*self.source.size(self.is_weighted))


def _path(given: Any) -> str:
    if not isinstance(given, str | os.PathLike):
        raise InputTypeError(f"path must be text, not {shown(given)}")
    return os.fspath(given)


def _is_column(given: Any) -> bool:
    return isinstance(given, str) or (type(given) is int and given >= 1)


def _columns(given: Any) -> list[int | str]:
    if not (isinstance(given, list | tuple) and all(map(_is_column, given)) and len(set(given)) == len(given) > 1):
        raise InputError(f"columns must be two or more different names, or numbers counted from 1, not {shown(given)}")
    return list(given)


def _weight(given: Any) -> int | str | bool:
    if given is not False and not _is_column(given):
        raise InputError(f"weight must be a column's name, its number counted from 1, or false, not {shown(given)}")
    return given


class File(Given):
    """A network file: a table, a matrix, GraphML, GEXF, GML, JSON, Pajek and more. A path alone means the same."""

    path: str = option(..., "file to read", read=_path, accepts="a path")
    encoding: str = option("utf-8", "encoding of the text, such as cp1252 or utf-16")
    skip: int = option(0, "lines to pass over at the top", ge=0)

    # What is left unset is worked out from the file, or asked for.
    part: str | None = option(None, "which file of an archive, sheet or network to read", read=str, accepts="a name")
    format: Literal["edge_list", "adjacency_list", "matrix", "two_mode", "lgl"] | None = option(
        None, "what the rows of a table mean"
    )
    weight: int | str | bool | None = option(
        None, "the column of weights, where 0 is no edge", read=_weight, accepts="a name, a number, or false for none"
    )
    negative: Literal["drop", "ignore"] | None = option(None, "drop the negative ties, or ignore their signs")
    directions: Literal["sum", "mean", "max"] | None = option(None, "what an edge weighs that is listed both ways")
    separator: Literal["tab", "comma", "semicolon", "bar", "space"] | None = option(None, "what parts the columns")
    header: bool | None = option(None, "whether the first row names the columns")
    columns: list[int | str] | None = option(
        None, "a node's column, then those of its neighbors", read=_columns, accepts="names, or numbers counted from 1"
    )
    comments: bool | None = option(None, "whether lines that start with # or % are comments")
    missing: str | None = option(None, "what stands for no node, such as NA or 0", read=str, accepts="text")
    lone_nodes: bool = option(False, "a row with one name is a node, with no edge")
    verbatim: bool = option(False, "take names as text, however like a number, a gap or each other they look")

    sha256: str | None = option(None, "how the file's SHA-256 must start; filled in when it is read")

    def check(self) -> None:
        """Fill in `source` and `sha256`. All the scenarios of a study share one reading."""
        from gcl_env.networks.files.reading import fingerprint, read_file

        path = user_path(self.path)
        settings = Settings(**{key: getattr(self, key) for key in Settings._fields})
        try:
            digest = fingerprint(path, self.sha256)
            key = repr((self.path, settings, digest))
            self.source = _IN_USE.get(key) or Source(read_file(path, settings), settings, self.path)
        except (InputError, OSError) as error:
            raise refusal(error, self.path, settings) from None
        self.sha256 = digest[:12]
        _IN_USE[key] = self.source


_IN_USE: WeakValueDictionary[str, Source] = WeakValueDictionary()


class FromFunction(Listed):
    """The graphs that a user's function makes from a seed."""

    def __init__(self, function: Callable[[int], "nx.Graph"]) -> None:
        self.function = function
        # One sample gives the size, and tells the user, once, what is dropped from such graphs.
        self.source = Source(list_networkx(self._call(0), "sample of the network function"))

    def draw(self, seed: int) -> Graph:
        self.source.simplified(self.is_weighted)
        listing = list_networkx(self._call(seed), "graph of the network function")
        return simplify(listing, Settings(), self.is_weighted).graph

    def with_options(self, **more: Any) -> Self:
        return type(self)(with_parameters(self.function, more))

    def _call(self, seed: int) -> "nx.Graph":
        import networkx

        with GlobalGenerators(seed, "network"):  # It may well leave its seed unused.
            graph = self.function(seed)
        if not isinstance(graph, networkx.Graph):
            raise InputTypeError(f"network function {self!r} returned {shown(graph)}, not a networkx graph")
        return graph

    def __repr__(self) -> str:
        return as_text(self.function)
