"""Passing on strategies. An agent's strategy is its group, which says what learner plays it, and its heritable traits.

Zealots stand outside all this. They take no strategy, and who copies one takes only its action.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gcl_env.chance import Agents, Chance
from gcl_env.core.kernels.arrays import NONE, Floats, Ints, unsigned
from gcl_env.core.kernels.compiling import kernel
from gcl_env.worlds.coordination.model.adjacency import links_of_all
from gcl_env.worlds.coordination.model.state import SocietyState, SomeAgents
from gcl_env.worlds.coordination.model.traits import Trait


class Copies(NamedTuple):
    """Each `agent` copies its `model`. All three are rows."""

    agent: Ints
    model: Ints
    drawer: Ints
    """Whose random numbers decide whether the copy mutates. Nobody appears twice."""
    in_turn: bool
    """Whether a model passes on what an earlier copy has just given it."""

    def of(self, held: Floats | Ints, mutations: Floats | None = None, steps_within: Any = None) -> Floats:
        """What all agents hold afterward."""
        after = held.astype(np.float64)
        _copy(after if self.in_turn else after.copy(), self.model, after, self.agent, mutations, steps_within)
        return after


def fresh_traits(state: SocietyState, agents: Agents, purpose: str, chance: Chance) -> dict[str, Any]:
    """The traits of founders and strangers, as the state's column."""
    drawn = [trait.drawn(chance.uniform(agents, f"{purpose} {name}")) for name, trait in state.declared_traits.items()]
    return {"traits": np.column_stack(drawn)} if drawn else {}


def inherited_strategy(
    state: SocietyState, parents: Ints, drawers: SomeAgents, purpose: str, chance: Chance
) -> dict[str, Any]:
    """A child has its parent's group and heritable traits, unless they mutate, and draws its other traits anew."""
    columns = fresh_traits(state, drawers, f"{purpose} or new", chance)
    if state.group is not None:
        columns["group"] = state.group[parents]
    for place, held, trait, name in _parts_of_strategy(state):
        inherited, children = np.empty(len(parents)), np.arange(len(parents))
        mutations = _mutations(state, trait, drawers, f"{purpose} of {name}", chance)
        _copy(held.astype(np.float64), parents.astype(np.int64), inherited, children, mutations, trait.steps_within)
        if place is None:
            columns["group"] = np.where(state.is_zealot[parents], columns["group"], inherited)
        else:
            columns["traits"][:, place] = inherited
    return columns


def pass_on_strategies(state: SocietyState, copies: Copies, chance: Chance) -> None:
    """Whoever has copied a model takes its strategy, each part of which may mutate."""
    if state.fixed_action is not None:
        is_free = ~(state.is_zealot[copies.agent] | state.is_zealot[copies.model])
        copies = Copies(copies.agent[is_free], copies.model[is_free], copies.drawer[is_free], copies.in_turn)
    drawers, traits = state.some(copies.drawer), None if state.traits is None else state.traits.copy()
    for place, held, trait, name in _parts_of_strategy(state):
        after = copies.of(held, _mutations(state, trait, drawers, f"imitation of {name}", chance), trait.steps_within)
        if place is None:
            _convert(state, np.flatnonzero(after != held))
            state.group = after.astype(np.int32)
        elif traits is not None:
            traits[:, place] = after
    if traits is not None:
        state.traits = traits


def strategies(state: SocietyState) -> list[Floats | Ints]:
    """An array over the agents for each part of a strategy."""
    return [held for _, held, _, _ in _parts_of_strategy(state)]


def _parts_of_strategy(state: SocietyState) -> Iterator[tuple[int | None, Any, Trait, str]]:
    """The place among the traits, the agents' values, the declaration and the name. The group mutates as a trait."""
    if state.group_as_trait is not None:
        yield None, state.group, state.group_as_trait, "group"
    for place, (name, trait) in enumerate(state.declared_traits.items()):
        if trait.heritable and state.traits is not None:
            yield place, state.traits[:, place], trait, name


def _mutations(state: SocietyState, trait: Trait, drawers: SomeAgents, purpose: str, chance: Chance) -> Floats:
    """For each copy NaN or, with the chance `mutation_rate`, a mutation."""
    mutations, rate = np.full(len(drawers.row), np.nan), state.params.mutation_rate
    if rate:
        draws = chance.uniform(drawers, purpose)
        mutates = np.flatnonzero(draws < rate)
        mutations[mutates] = trait.mutations(draws[mutates] / rate)  # A draw below the rate is uniform below it.
    return mutations


def _convert(state: SocietyState, converts: Ints) -> None:
    """To the learner of their new group they are new agents, with new links."""
    if len(converts) and state.joined is not None:
        state.joined = state.joined.copy()
        state.joined[converts] = state.generation
        state.note_reuse(state.link_id[links_of_all(state.offsets, converts)[0]])


@kernel
def _copy(
    source: Floats, model: Ints, target: Floats, agent: Ints, mutations: Floats | None,
    steps_within: tuple[float, float] | None,
) -> None:  # fmt: skip
    """A mutation replaces the value, or is a step that is reflected at these bounds."""
    for copy in range(len(agent)):
        value = source[unsigned(max(model[copy], NONE + 1))]  # A child without a parent is dropped later.
        if mutations is not None and not np.isnan(mutations[copy]):
            if steps_within is None:
                value = mutations[copy]
            else:
                low, high = steps_within
                value = max(low, high - abs((value + mutations[copy] - low) % (2 * (high - low)) - (high - low)))
        target[unsigned(agent[copy])] = value
