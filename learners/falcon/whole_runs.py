"""A shortcut: the loop of acting, stepping the minefield and learning, compiled as a whole.

It calls the same rules as `act`, the engine and `learn` do, without Python between them. It plays one run after
another, so that only that run's networks need to stay in the processor's cache.
"""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.core.kernels import shortcuts
from gcl_env.core.kernels.arrays import NONE, Ints
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.trial_view import Seen, TrialView
from gcl_env.worlds.minefield.engine import MinefieldEngine, Terms, is_done, report, step_run
from gcl_env.worlds.minefield.state import FieldState
from learners.falcon.attention import NO_STORES, Adaptive, Attention, Fixed, Stores, close_trial, notice
from learners.falcon.imitation import (
    NO_STRATEGY,
    NOBODY,
    Bidirectional,
    Elitist,
    Imitation,
    Lesson,
    LikeAttractsLike,
    Strategy,
    advise,
)
from learners.falcon.network import Networks, Room, working_room
from learners.falcon.team import Thoughts, think
from learners.falcon.updating import Td, update
from learners.minefield.choosing import Schedule, choose

STRETCH = 50_000
"""Agents' steps between returns to Python, which shows progress and hears Ctrl-C."""
_COMPILED_PARTS = {Attention, Fixed, Adaptive, Imitation, Elitist, LikeAttractsLike, Bidirectional}


class Field(NamedTuple):
    state: FieldState
    terms: Terms
    seen: Seen


class Habits(NamedTuple):
    schedule: Schedule
    strategy: Strategy
    lesson: Lesson
    learns: bool
    td: Td
    stores: Stores


def can_play_whole_runs(engine: Any, *parts: Any) -> bool:
    return shortcuts.ENABLED and type(engine) is MinefieldEngine and set(map(type, parts)) <= _COMPILED_PARTS


def play_whole_runs(engine: MinefieldEngine, falcon: Any, td: Td) -> None:
    """The engine's observers are called after each stretch of steps, and its view is renewed only at the end."""
    team, attention, n = falcon.team, falcon.attention, engine.view.n_agents
    field = Field(engine.state, engine.terms, Seen(*map(np.copy, engine.view.seen)))
    strategy = NO_STRATEGY if falcon.frozen else falcon.imitation.strategy()
    lesson = Lesson(np.zeros(n, np.bool_), np.zeros(n, np.int32), np.zeros(n, np.int32), falcon.chance.run_keys)
    run, stores = 0, NO_STORES
    while run < len(engine.state.trials):
        if isinstance(attention, Adaptive):
            attention.make_room(n, attention.stores.table["filled"].max(initial=0))
            stores = attention.stores
        habits = Habits(falcon.schedule, strategy, lesson, not falcon.frozen, td, stores)
        run = _play_stretch(field, run, team.nets, team.thoughts, habits)
        team.make_room(n, team.nets.committed.max())
        attention.adapt(team, engine.view)
        for observer in engine.observers:
            observer(engine)
    engine.view = TrialView(engine.spec, *field.seen, True)


@kernel
def _play_stretch(field: Field, run: int, nets: Networks, thoughts: Thoughts, habits: Habits) -> int:
    """Play on from this run until Python has something to do. Returns the run to go on with."""
    rows, room = np.arange(len(thoughts.members)), working_room(nets)
    return _play_on(field, run, rows, nets, thoughts, habits, room)


@inlined
def _play_on(field: Field, run: int, rows: Ints, nets: Networks, thoughts: Thoughts, habits: Habits, room: Room) -> int:
    n_agents = field.state.agents.shape[1]
    for _ in range(STRETCH // n_agents + 1):
        if is_done(field.state, run, field.terms):
            run += 1
            if run == len(field.state.trials):
                break
        peers = rows[run * n_agents : (run + 1) * n_agents]
        _act(field.seen, peers, nets, thoughts, habits, room)
        step_run(field.state, run, habits.lesson.actions, field.terms)
        for agent in range(peers[0], peers[-1] + 1):
            for column in range(field.seen.observations.shape[1]):
                field.seen.observations[agent, column] = 0
        report(field.state, run, habits.lesson.actions, field.terms, field.seen)
        if habits.learns and _learn(field.seen, peers, nets, thoughts, habits, room):
            break
    return run


@inlined
def _act(seen: Seen, peers: Ints, nets: Networks, thoughts: Thoughts, habits: Habits, room: Room) -> None:
    lesson = habits.lesson
    for agent in range(peers[0], peers[-1] + 1):
        me, lesson.students[agent], lesson.advice[agent] = seen.situation[agent], False, NONE
        if me.acts:
            think(nets, thoughts, seen, agent, room)
            chosen = choose(thoughts.q[agent], seen.action_mask[agent], me, lesson.run_keys, habits.schedule)
            lesson.actions[agent], lesson.students[agent] = chosen
    if habits.strategy.kind != NOBODY:
        advise(nets, thoughts, seen, peers, habits.strategy, lesson, room)
        for agent in range(peers[0], peers[-1] + 1):
            if lesson.advice[agent] != NONE:
                lesson.actions[agent] = lesson.advice[agent]
                thoughts.members[agent].imitations += 1


@inlined
def _learn(seen: Seen, peers: Ints, nets: Networks, thoughts: Thoughts, habits: Habits, room: Room) -> bool:
    """Returns whether Python must make room or change δ before the next step."""
    stores, must_pause = habits.stores, False
    for agent in range(peers[0], peers[-1] + 1):
        if stores.period:
            notice(nets, thoughts, seen.situation[agent], agent, stores)
        update(nets, thoughts, seen, agent, habits.td, room)
        must_pause |= nets.committed[agent] + 2 > nets.weights.shape[2]
        if stores.period:
            close_trial(thoughts.members[agent], stores.table[agent], stores.period)
            must_pause |= stores.table[agent].due or stores.table[agent].filled == len(stores.intensities)
    return must_pause
