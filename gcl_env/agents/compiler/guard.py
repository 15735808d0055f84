"""Playing a few turns in Python too, and refusing a class whose machine code does anything else.

A program is checked in its first steps, and then whenever the number of its steps has doubled, over all the runs of a
process. So the checks soon cost nothing, and still see agents who have learned something.
"""

import random
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import TypeVar

import numpy as np

from gcl_env.agents.compiler.comparison import difference
from gcl_env.agents.compiler.library.turns import Group, Known, Link
from gcl_env.agents.compiler.machine import Machine
from gcl_env.agents.compiler.replacements import Dynamic
from gcl_env.core.kernels.arrays import NONE
from gcl_env.core.kernels.pieces import in_pieces
from gcl_env.core.user_code.global_generators import GlobalGenerators

TURNS_PER_CHECK = 4
Shown = TypeVar("Shown", bound=Known)


def play(machine: Machine, method: str, first: int, last: int, newborn: Callable[[int], object] | None = None) -> None:
    """The turns of these rows. `newborn` gives the plain agent for a row, where the loop is that of births."""
    program, take_turns = machine.program, machine.loop(method)

    # A run's agents draw from its global generators in their order, so then the rows cannot be shared out.
    work = 0 if program.draws_globally else machine.view.n_links / max(machine.view.n_agents, 1)

    def play_up_to(end: int) -> None:
        in_pieces(lambda start, stop: take_turns(first + start, first + stop), end - first, int(work * (end - first)))

    step = program.steps_played[method] = program.steps_played[method] + 1
    rows = range(first, last)
    for row in (
        sorted(random.Random(step).sample(rows, min(TURNS_PER_CHECK, len(rows)))) if step.bit_count() == 1 else ()
    ):
        play_up_to(row)
        if problem := _check(machine, method, row, partial(take_turns, row, row + 1), newborn):
            program.steps_played[method] = 0  # So that it is checked at once the next time.
            when = f"after the turn of {machine.view.name_of(row)} in generation {machine.view.generation}"
            raise program.error(
                f"it does not play as the plain class does: {when}, {problem}", program.first_line(method)
            )
        first = row + 1
    if last > first:
        play_up_to(last)


def _check(machine: Machine, method: str, row: int, turn: Callable[[], None], newborn: Dynamic) -> str | None:
    program, view = machine.program, machine.view
    if method == "learn" and (view.played[row] == NONE or not machine.columns["agents"][row]):
        turn()
        return None
    agent: Dynamic = None if newborn else machine.agent(row)
    before = machine.read("generators", view.run[row]) if program.draws_globally else None
    turn()
    with GlobalGenerators(0, "check") if before else nullcontext(), np.errstate(all="ignore"):
        if before:
            random.setstate(before.random.getstate())
            np.random.set_state(before.numpy.get_state())
        try:
            agent, choice = (newborn(row), None) if newborn else (agent, getattr(agent, method)(_PlainMe(machine, row)))
        except Exception as error:
            return f"Python raises {error!r}"
    if method == "act":
        action = machine.columns["actions"][row].item()
        if problem := difference(choice[0] if isinstance(choice, tuple | list) else choice, action, "the action"):
            return problem
    return difference(agent, machine.agent(row))


class _PlainMe(Known):
    """Made from the facts alone, since the world's own way takes time in proportion to the whole population."""

    acts = True

    def __init__(self, machine: Machine, row: int) -> None:
        facts, places = machine.program.facts, range(*machine.view.offsets[row : row + 2])
        self._links = [_with_facts(Link(), machine, facts.link, place) for place in places]
        for link in self._links:
            link.turn_ = machine.columns["turn"][0]
        _with_facts(_with_facts(self, machine, facts.shared, ()), machine, facts.own | facts.one_link, row)
        for key in facts.one_link.keys() & vars(self):
            setattr(self, key, None if getattr(self, key) in (NONE, None) else self._links[getattr(self, key)])

    @property
    def links(self) -> list[Link]:
        return self._links.copy()


def _with_facts(made: Shown, machine: Machine, paths: dict[str, str], place: int | tuple[()]) -> Shown:
    program = machine.program
    for key, path in paths.items():
        if path in program.code.columns or path in program.code.assumed:
            group, _, name = key.rpartition(".")
            value = np.asarray(machine.look_up(path))[place]
            value = value if value.ndim else None if key in program.facts.optional and value == NONE else value.item()
            vars(vars(made).setdefault(group, Group()) if group else made)[name] = value
    return made
