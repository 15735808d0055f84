"""Events: options that change in the middle of a run, and agents who become zealots."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from gcl_env.chance import Chance
from gcl_env.core.errors import InputError, InputTypeError, shown, unknown
from gcl_env.core.kernels.arrays import NONE
from gcl_env.core.notation import parse_value
from gcl_env.core.options import Configured, spelled_out
from gcl_env.worlds.coordination.model.change import Change, apply
from gcl_env.worlds.coordination.model.params import CHANGEABLE
from gcl_env.worlds.coordination.model.state import SocietyState
from gcl_env.worlds.coordination.rules.founders import checked_action_name

ZEALOTS = "zealots"
Event = dict[str, Any]
"""Checked values of changeable options, and perhaps of ZEALOTS."""


class Zealots(NamedTuple):
    share: float
    action: int


class Schedule(dict[int, Event]):
    """The events by generation, in order. Its repr is the text that builds it again."""

    def values_of(self, name: str) -> list[Any]:
        return [event[name] for event in self.values() if name in event]

    def __repr__(self) -> str:
        return repr({time: {name: _plain(value) for name, value in event.items()} for time, event in self.items()})


def _plain(value: Any) -> Any:
    if isinstance(value, Zealots):
        return value._asdict()
    return spelled_out(value) if isinstance(value, Configured) else value


def checked_schedule(given: Any, options: Any) -> Schedule:
    given = parse_value(given) if isinstance(given, str) else given
    if not isinstance(given, Mapping):
        raise InputTypeError(f"events must be a dict such as {{50: {{'tremble': 0.1}}}}, not {shown(given)}")
    schedule = {}
    for key, event in given.items():
        time = parse_value(key) if isinstance(key, str) else key  # In TOML every key is text.
        if isinstance(time, bool) or not isinstance(time, Integral) or not 1 <= int(time) <= options.max_cycles:
            raise InputError(f"events: {shown(key)} is not a generation from 1 to max_cycles={options.max_cycles:,}")
        if time in schedule:
            raise InputError(f"events: generation {time} is given twice")
        try:
            schedule[int(time)] = _checked_values(event, options)
        except InputError as error:
            raise type(error)(f"events at generation {time}: {error}") from None
    return Schedule(sorted(schedule.items()))


def checked_event(given: Any, options: Any) -> Event:
    """One that is given during a run, after which deaths may still be turned on wherever rows can move."""
    event = _checked_values(given, options)
    idle = options.idle_options(may_die=options.spec.has_turnover)
    idle.pop("imitation_noise", None)  # The rule may have been changed too, or may yet be.
    if options.reproduction:
        idle.pop("mutation_rate", None)  # Likewise the birth rate.
    options.check_has_effect(event, idle)
    return event


def _checked_values(given: Any, options: Any) -> Event:
    if not isinstance(given, Mapping):
        raise InputTypeError(f"expected a dict of options, not {shown(given)}")
    event = {}
    for name, value in given.items():
        if name == ZEALOTS:
            event[name] = _checked_zealots(value, options)
        elif name in CHANGEABLE:
            event[name] = options.options[name].check(name, value)
        elif name in options.options:
            raise InputError(f"{name} cannot change during a run. These can: {', '.join([*CHANGEABLE, ZEALOTS])}")
        else:
            raise unknown("option", name, [*CHANGEABLE, ZEALOTS])
    return event


def _checked_zealots(given: Any, options: Any) -> Zealots:
    given = given._asdict() if isinstance(given, Zealots) else given
    if not isinstance(given, Mapping) or given.keys() != {"share", "action"}:
        raise InputError(f"zealots must be a dict such as {{'share': 0.1, 'action': 1}}, not {shown(given)}")
    share, n = given["share"], options.network.expected_size[0]
    if isinstance(share, bool) or not isinstance(share, Real) or not 0 <= float(share) <= 1:
        raise InputError(f"the share of zealots must be a number from 0 to 1, not {shown(share)}")
    if share and math.floor(float(share) * n + 0.5) == 0:
        raise InputError(f"the share of zealots is {share:g}, which is nobody among {n:,} agents")
    return Zealots(float(share), checked_action_name(given["action"], options.n_actions, options.game.action_names))


def happen(state: SocietyState, event: Event, chance: Chance) -> SocietyState:
    """The state after the event."""
    changes = {name: value for name, value in event.items() if name != ZEALOTS}
    state = apply(state, Change(params=state.params.changed(**changes)))
    if ZEALOTS in event:
        _commit(state, event[ZEALOTS], chance)
    return state


def _commit(state: SocietyState, zealots: Zealots, chance: Chance) -> None:
    """That share of each run's living become zealots. They are drawn uniformly from those who are still free."""
    fixed = np.full(state.n_agents, NONE, np.int32) if state.fixed_action is None else state.fixed_action.copy()
    order = np.lexsort((chance.keys(state, "zealots"), fixed != NONE, state.run))
    run = state.run[order]
    rank = np.arange(len(order)) - (state.population.cumsum() - state.population)[run]
    chosen = order[(rank < np.floor(zealots.share * state.population + 0.5)[run]) & (fixed[order] == NONE)]
    fixed[chosen] = zealots.action
    state.fixed_action = fixed
    state.behavior = state.unless_fixed(state.behavior)
