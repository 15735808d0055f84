"""Pajek's networks (.net) and projects (.paj).

networkx's reader is not used, because it misreads valid files without a word: it merges vertices that share a name,
takes a row of *Edgeslist for one weighted edge, and the heading `*Arcs :2 "likes"` for an edge.
"""

import re
from array import array

import numpy as np

from gcl_env.core.errors import InputError, shown
from gcl_env.networks.graph import check_node_count
from gcl_env.networks.listing import Listing, lost
from gcl_env.networks.settings import Settings, chosen_part

_SECTIONS = ("*network", "*vertices", "*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")
_ATTRIBUTES = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")
"""What else a project holds. Each has a *Vertices line of its own."""
_VERTEX = re.compile(r'\s*\S+\s+(?:"([^"]*)"|(\S+))')


def read_pajek(text: str, settings: Settings) -> Listing:
    networks, is_attribute = [_Network()], False
    for number, line in enumerate(text.split("\n"), 1):
        words = line.split()
        if not words or words[0][0] in "%#":
            continue
        if words[0][0] == "*":
            heading = words[0].lower()
            is_attribute = heading in _ATTRIBUTES or (is_attribute and heading != "*network")
            if heading == "*network":
                networks.append(_Network(" ".join(words[1:])))
        try:
            if not is_attribute:
                networks[-1].add(line, words)
        except (ValueError, IndexError) as error:
            reason = error if isinstance(error, InputError) else "a number is missing"
            raise InputError(f"line {number} ({shown(line.strip())}) is not valid Pajek: {reason}") from None
    networks = [network for network in networks if network.n_vertices]
    names = [network.name for network in networks]
    if "" in names or len(set(names)) < len(names):
        names = [str(number + 1) for number in range(len(names))]
    return networks[chosen_part(names, "networks", settings)].listing(keep_zeros=settings.weight is False)


class _Network:
    def __init__(self, name: str = "") -> None:
        self.name, self.section, self.n_vertices = name, "*network", 0
        self.first_mode = 0
        """In a two-mode network, the number of vertices of the first kind. They are the rows of its matrix."""
        self.entries = 0
        self.names: dict[int, str] = {}
        self.ends, self.weights = array("q"), array("d")
        self.directed = False

    def add(self, line: str, words: list[str]) -> None:
        if words[0][0] == "*":
            self._begin(words)
        elif self.section == "*vertices":
            vertex = self._vertex(words[0])
            if named := _VERTEX.match(line):
                self.names[vertex] = named[1] or named[2] or ""
        elif self.section == "*matrix":
            for entry in map(float, words):  # A long row may go on over several lines.
                if entry:
                    row, column = divmod(self.entries, self.n_vertices - self.first_mode)
                    self._link(row + 1, self.first_mode + column + 1, entry)
                self.entries += 1
        elif self.section != "*network":
            source, *rest = words[1:] if words[0][-1] == ":" else words  # `2:` names the relation.
            if self.section.endswith("list"):
                for target in rest:
                    self._link(source, target, 1)
            else:
                is_weighted = len(rest) > 1 and rest[1][0] in "0123456789+-."
                self._link(source, rest[0], float(rest[1].replace(",", ".")) if is_weighted else 1)

    def listing(self, keep_zeros: bool) -> Listing:
        self._check_matrix()
        ends, numbers = np.array(self.ends) - 1, range(1, self.n_vertices + 1)
        is_named = len(set(self.names.values())) == self.n_vertices
        labels = [self.names[number] for number in numbers] if is_named else numbers
        form, dropped = f"Pajek, nodes by {'name' if is_named else 'number'}", lost(direction=self.directed)
        return Listing(form, ends[::2], ends[1::2], labels, dropped).weighed(np.array(self.weights), keep_zeros)

    def _begin(self, words: list[str]) -> None:
        self._check_matrix()
        self.section, self.entries = words[0].lower(), 0
        if self.section not in _SECTIONS or (self.section == "*vertices" and self.n_vertices):
            raise InputError(f"one network has each of its vertices once, and the sections {', '.join(_SECTIONS)}")
        if self.section == "*vertices":
            self.n_vertices = int(words[1])
            check_node_count(self.n_vertices)
            self.first_mode = (
                self._vertex(words[2]) % self.n_vertices if words[2:] and words[2].isdigit() and int(words[2]) else 0
            )

    def _check_matrix(self) -> None:
        rows, columns = self.first_mode or self.n_vertices, self.n_vertices - self.first_mode
        if self.section == "*matrix" and self.entries != rows * columns:
            raise InputError(f"the matrix needs {rows:,} rows of {columns:,} entries, and has {self.entries:,} in all")

    def _link(self, source: int | str, target: int | str, weight: float) -> None:
        self.ends.extend([self._vertex(source), self._vertex(target)])
        self.weights.append(weight)
        self.directed |= not self.section.startswith("*edges")

    def _vertex(self, word: int | str) -> int:
        if not 1 <= int(word) <= self.n_vertices:
            raise InputError(f"the vertices are numbered 1 to {self.n_vertices}")
        return int(word)
