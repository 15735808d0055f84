"""Pajek's .net files.

networkx's reader is not used, because it misreads valid files without a word: it merges vertices that share a name,
takes a row of *Edgeslist for one weighted edge, and the heading `*Arcs :2 "likes"` for an edge.
"""

import re
from array import array

import numpy as np

from gcl_env.config.errors import InputError, shown
from gcl_env.networks.graph import check_node_count
from gcl_env.networks.listing import Listing, lost

_SECTIONS = ("*network", "*vertices", "*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")
_VERTEX = re.compile(r'\s*\S+\s+(?:"([^"]*)"|(\S+))')


def read_pajek(text: str) -> Listing:
    network = _Network()
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not line.lstrip().startswith(("%", "#")):
            try:
                network.add(line)
            except (ValueError, IndexError) as error:
                reason = error if isinstance(error, InputError) else "a number is missing"
                raise InputError(f"line {number} ({shown(line.strip())}) is not valid Pajek: {reason}") from None
    return network.listing()


class _Network:
    def __init__(self) -> None:
        self.section, self.n_vertices, self.matrix_row = "*network", 0, 0
        self.names: dict[int, str] = {}
        self.ends = array("q")
        self.directed = self.weighted = False

    def add(self, line: str) -> None:
        words = line.split()
        if words[0].startswith("*"):
            self._begin(words)
        elif self.section == "*vertices":
            vertex = self._vertex(words[0])
            if named := _VERTEX.match(line):
                self.names[vertex] = named[1] or named[2] or ""
        elif self.section == "*matrix":
            if len(words) != self.n_vertices:
                raise InputError(f"a row of the matrix needs {self.n_vertices} entries")
            self.matrix_row += 1
            self._link(self.matrix_row, [column for column, entry in enumerate(words, 1) if float(entry)])
            self.weighted |= any(float(entry) not in (0, 1) for entry in words)
        elif self.section.endswith("list"):
            self._link(words[0], words[1:])
        elif self.section != "*network":
            self._link(words[0], [words[1]])
            self.weighted |= words[2:3] not in ([], ["1"], ["1.0"])

    def listing(self) -> Listing:
        ends, numbers = np.array(self.ends) - 1, range(1, self.n_vertices + 1)
        dropped = lost(direction=self.directed, weights=self.weighted)
        if len(set(self.names.values())) == self.n_vertices:
            return Listing("Pajek, nodes by name", ends[::2], ends[1::2], [self.names[n] for n in numbers], dropped)
        return Listing("Pajek, nodes by number", ends[::2], ends[1::2], numbers, dropped)

    def _begin(self, words: list[str]) -> None:
        self.section, self.matrix_row = words[0].lower(), 0
        if self.section not in _SECTIONS or (self.section == "*vertices" and self.n_vertices):
            raise InputError(f"the file must hold one network, in the sections {', '.join(_SECTIONS)}")
        if self.section == "*vertices":
            self.n_vertices = int(words[1])
            check_node_count(self.n_vertices)

    def _link(self, source: int | str, targets: list[int] | list[str]) -> None:
        for target in targets:
            self.ends.extend([self._vertex(source), self._vertex(target)])
        self.directed |= not self.section.startswith("*edges")

    def _vertex(self, word: int | str) -> int:
        if not 1 <= int(word) <= self.n_vertices:
            raise InputError(f"the vertices are numbered 1 to {self.n_vertices}")
        return int(word)
