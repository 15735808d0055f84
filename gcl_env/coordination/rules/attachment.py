"""Attachment: whom a child is linked to."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from gcl_env.chance import Chance, KeySource, all_keys, take_one
from gcl_env.config.errors import InputError, shown
from gcl_env.config.options import Catalog, Configured
from gcl_env.coordination.model.society import OwnRule, Society
from gcl_env.coordination.model.state import SocietyState
from gcl_env.kernels.arrays import Ints
from gcl_env.kernels.compiling import kernel
from gcl_env.networks.graph import rows_by_run


class Parents(NamedTuple):
    """The agents that have a child in this generation."""

    generation: int
    row: Ints
    run: Ints
    number: Ints


class Attachment(Configured, ABC):
    @abstractmethod
    def partners(self, state: SocietyState, parents: Parents, links: Ints, chance: Chance) -> tuple[Ints, Ints]:
        """Child c is linked to the agents in rows `partners[starts[c]:starts[c + 1]]`. Returns both arrays.

        `links[c]` is the number of links that would keep the mean degree of the child's society.
        """


class Local(Attachment):
    """The parent and `links - 1` of its neighbors, which keeps the mean degree."""

    def partners(self, state: SocietyState, parents: Parents, links: Ints, chance: Chance) -> tuple[Ints, Ints]:
        keys = chance.key_source(parents, "attachment")
        return _parent_and_neighbors(state.offsets, state.neighbor, parents.row, links - 1, keys)


class Parent(Local):
    """The parent alone."""

    def partners(self, state: SocietyState, parents: Parents, links: Ints, chance: Chance) -> tuple[Ints, Ints]:
        return super().partners(state, parents, np.ones_like(links), chance)


class Inherit(Local):
    """The parent and all its neighbors."""

    def partners(self, state: SocietyState, parents: Parents, links: Ints, chance: Chance) -> tuple[Ints, Ints]:
        return super().partners(state, parents, np.full_like(links, len(state.run)), chance)


class OwnAttachment(OwnRule, Attachment):
    """A user's function, which returns the agents that one parent's child is linked to."""

    what, arguments = "attachment", ("society", "parent", "rng")

    def partners(self, state: SocietyState, parents: Parents, links: Ints, chance: Chance) -> tuple[Ints, Ints]:
        starts, rows = rows_by_run(state.run, state.number, state.population)
        members = np.split(rows, starts[1:-1])
        societies = {run: Society(state, members[run]) for run in set(parents.run)}
        chosen = []
        for run, parent, key in zip(parents.run, parents.number, chance.keys(parents, "attachment"), strict=True):
            given = self.function(societies[run], int(parent), np.random.default_rng(key))
            with self.blamed(state):
                chosen.append(members[run][_checked_partners(given, len(members[run]))])
        return np.cumsum([0, *map(len, chosen)]), np.concatenate(chosen)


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


@kernel
def _parent_and_neighbors(
    offsets: Ints, neighbor: Ints, parents: Ints, wanted: Ints, source: KeySource
) -> tuple[Ints, Ints]:
    keys, starts = all_keys(source), np.zeros(len(parents) + 1, np.int64)
    for child, parent in enumerate(parents):
        starts[child + 1] = starts[child] + 1 + min(wanted[child], offsets[parent + 1] - offsets[parent])
    partners = np.empty(starts[-1], np.int64)
    for child, parent in enumerate(parents):
        circle = neighbor[offsets[parent] : offsets[parent + 1]].copy()
        partners[starts[child]] = parent
        for taken in range(starts[child + 1] - starts[child] - 1):
            partners[starts[child] + 1 + taken] = take_one(circle, len(circle) - taken, keys[child])
    return starts, partners
