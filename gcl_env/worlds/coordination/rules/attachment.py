"""Attachment: whom a child is linked to."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from gcl_env.chance import Chance, KeySource, all_keys, uniform
from gcl_env.core.errors import InputError, shown
from gcl_env.core.kernels.arrays import Floats, Ints
from gcl_env.core.kernels.compiling import brief_kernel
from gcl_env.core.options import Catalog, Configured
from gcl_env.worlds.coordination.model.adjacency import Adjacency
from gcl_env.worlds.coordination.model.society import Society
from gcl_env.worlds.coordination.model.state import SocietyState, SomeAgents
from gcl_env.worlds.coordination.model.weights import draw_among, draw_place
from gcl_env.worlds.coordination.rules.own_rule import OwnRule


class Attachment(Configured, ABC):
    @abstractmethod
    def edges(self, state: SocietyState, parents: SomeAgents, links: Ints, chance: Chance) -> tuple[Ints, Ints]:
        """The new edges, child after child: the row of each one's partner, and that of its child.

        The child of `parents.row[c]` counts as the row `state.n_agents + c`.
        `links[run]` is the number of links that would keep the mean degree of that run.
        """


class Local(Attachment):
    """The parent and `links - 1` of its neighbors, which keeps the mean degree."""

    def edges(self, state: SocietyState, parents: SomeAgents, links: Ints, chance: Chance) -> tuple[Ints, Ints]:
        keys = chance.key_source(parents, "attachment")
        return _parent_and_neighbors(state.adjacency, state.weight, parents.row, parents.run, links, keys)


class Parent(Local):
    """The parent alone."""

    def edges(self, state: SocietyState, parents: SomeAgents, links: Ints, chance: Chance) -> tuple[Ints, Ints]:
        return super().edges(state, parents, np.ones_like(links), chance)


class Inherit(Local):
    """The parent and all its neighbors."""

    def edges(self, state: SocietyState, parents: SomeAgents, links: Ints, chance: Chance) -> tuple[Ints, Ints]:
        return super().edges(state, parents, np.full_like(links, len(state.run) + 1), chance)


class OwnAttachment(OwnRule, Attachment):
    """A user's function, which returns the agents that one parent's child is linked to."""

    what, arguments = "attachment rule", ("society", "parent", "rng")

    def edges(self, state: SocietyState, parents: SomeAgents, links: Ints, chance: Chance) -> tuple[Ints, Ints]:
        members = state.members
        societies = {run: Society(state, members.of(run)) for run in set(parents.run)}
        chosen = []
        for run, parent, key in zip(parents.run, parents.row, chance.keys(parents, "attachment"), strict=True):
            rows = members.of(run)
            given = self.call(societies[run], int(np.searchsorted(rows, parent)), key=key)
            with self.blamed(state):
                chosen.append(rows[_checked_partners(given, len(rows))])
        return np.concatenate(chosen), state.n_agents + np.arange(len(chosen)).repeat(list(map(len, chosen)))


def _checked_partners(given: Any, n_agents: int) -> Ints:
    listed = given.tolist() if isinstance(given, np.ndarray) else given
    if not isinstance(listed, list | tuple | set | range) or not all(_is_agent(each, n_agents) for each in listed):
        raise InputError(f"expected a list of agents, each an integer from 0 to {n_agents - 1}, not {shown(listed)}")
    if len(set(listed)) < len(listed):
        raise InputError(f"a child is linked to an agent once at most, but {shown(listed)} repeats one")
    return np.array(list(listed), np.int64)


def _is_agent(value: Any, n_agents: int) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool) and 0 <= int(value) < n_agents


ATTACHMENTS = Catalog("attachment", Attachment, Local, Parent, Inherit, adapt=OwnAttachment.if_callable)


@brief_kernel
def _parent_and_neighbors(
    graph: Adjacency, weight: Floats | None, parents: Ints, run: Ints, wanted: Ints, source: KeySource
) -> tuple[Ints, Ints]:
    offsets, neighbor = graph
    keys, n_links, total = all_keys(source), np.empty(len(parents), np.int64), 0
    for child, parent in enumerate(parents):
        n_links[child] = min(wanted[run[child]], 1 + offsets[parent + 1] - offsets[parent])
        total += n_links[child]
    partners, children, first = np.empty(total, np.int64), np.empty(total, np.int64), 0
    for child, parent in enumerate(parents):
        links = np.empty(offsets[parent + 1] - offsets[parent], np.uint32)
        for place in range(len(links)):
            links[place] = offsets[parent] + place
        partners[first] = parent
        for place in range(1, n_links[child]):
            left = len(links) + 1 - place
            draw = uniform(keys[child], left)
            # If all are taken, weights do not matter.
            drawn = (
                draw_place(None, 0, left, draw)
                if n_links[child] > len(links)
                else draw_among(links, 0, left, weight, draw)
            )
            partners[first + place], links[drawn] = neighbor[links[drawn]], links[left - 1]
        for place in range(n_links[child]):
            children[first + place] = len(offsets) - 1 + child
        first += n_links[child]
    return partners, children
