"""A shortcut: the loop of acting, stepping the minefield and learning, compiled as a whole.

It calls the same rules as `act`, the engine and `learn` do, without Python between them. It plays one run after
another, so that only that run's networks need to stay in the processor's cache.
"""

from typing import Any, NamedTuple

import numpy as np

from gcl_env.core.kernels import shortcuts
from gcl_env.core.kernels.arrays import NONE, Ints
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.trial_view import TrialView, ViewArrays
from gcl_env.worlds.minefield.engine import MinefieldEngine, StepParams, is_done, report, step_run
from gcl_env.worlds.minefield.state import FieldState
from learners.falcon.attention import NO_STORES, Adaptive, Attention, Fixed, Stores, close_trial, notice
from learners.falcon.imitation import (
    NO_IMITATION,
    NOBODY,
    AdviceState,
    Bidirectional,
    Elitist,
    Imitation,
    ImitationParams,
    LikeAttractsLike,
    advise,
)
from learners.falcon.network import Networks, Scratch, new_scratch
from learners.falcon.team import AgentState, predict_values
from learners.falcon.updating import Td, update
from learners.minefield.choosing import EpsilonSchedule, choose

STEPS_PER_CALL = 50_000
"""Agents' steps between returns to Python, which shows progress and hears Ctrl-C."""
_COMPILED_PARTS = {Attention, Fixed, Adaptive, Imitation, Elitist, LikeAttractsLike, Bidirectional}


class MinefieldState(NamedTuple):
    state: FieldState
    params: StepParams
    seen: ViewArrays


class FalconParams(NamedTuple):
    schedule: EpsilonSchedule
    imitation: ImitationParams
    advising: AdviceState
    learns: bool
    td: Td
    stores: Stores


def can_play_whole_runs(*parts: Attention | Imitation) -> bool:
    return shortcuts.ENABLED and set(map(type, parts)) <= _COMPILED_PARTS


def play_whole_runs(engine: MinefieldEngine, falcon: Any, td: Td) -> None:
    """The engine's observers are called after each call of the kernel, and its view is renewed only at the end."""
    team, attention, n = falcon.team, falcon.attention, engine.view.n_agents
    field = MinefieldState(engine.state, engine.params, ViewArrays(*map(np.copy, engine.view.seen)))
    imitation = NO_IMITATION if falcon.frozen else falcon.imitation.params()
    advising = AdviceState(np.zeros(n, np.bool_), np.zeros(n, np.int32), np.zeros(n, np.int32), falcon.chance.run_keys)
    run, stores = 0, NO_STORES
    while run < len(engine.state.trials):
        if isinstance(attention, Adaptive):
            attention.make_room(n, attention.stores.table["filled"].max(initial=0))
            stores = attention.stores
        params = FalconParams(falcon.schedule, imitation, advising, not falcon.frozen, td, stores)
        run = _play_steps(field, run, team.nets, team.agents, params)
        team.make_room(n, team.nets.committed.max())
        attention.adapt(team, engine.view)
        for observer in engine.observers:
            observer(engine)
    engine.view = TrialView(engine.spec, *field.seen, True)


@kernel
def _play_steps(field: MinefieldState, run: int, nets: Networks, agents: AgentState, params: FalconParams) -> int:
    """Play on from this run until Python has something to do. Returns the run to go on with."""
    rows, scratch = np.arange(len(agents.members)), new_scratch(nets)
    return _play_on(field, run, rows, nets, agents, params, scratch)


@inlined
def _play_on(
    field: MinefieldState,
    run: int,
    rows: Ints,
    nets: Networks,
    agents: AgentState,
    params: FalconParams,
    scratch: Scratch,
) -> int:
    n_agents = field.state.agents.shape[1]
    for _ in range(STEPS_PER_CALL // n_agents + 1):
        if is_done(field.state, run, field.params):
            run += 1
            if run == len(field.state.trials):
                break
        peers = rows[run * n_agents : (run + 1) * n_agents]
        _act(field.seen, peers, nets, agents, params, scratch)
        step_run(field.state, run, params.advising.actions, field.params)
        for agent in range(peers[0], peers[-1] + 1):
            for column in range(field.seen.observations.shape[1]):
                field.seen.observations[agent, column] = 0
        report(field.state, run, params.advising.actions, field.params, field.seen)
        if params.learns and _learn(field.seen, peers, nets, agents, params, scratch):
            break
    return run


@inlined
def _act(
    seen: ViewArrays, peers: Ints, nets: Networks, agents: AgentState, params: FalconParams, scratch: Scratch
) -> None:
    advising = params.advising
    for agent in range(peers[0], peers[-1] + 1):
        me, advising.students[agent], advising.advice[agent] = seen.situation[agent], False, NONE
        if me.acts:
            predict_values(nets, agents, seen, agent, scratch)
            chosen = choose(agents.q[agent], seen.action_mask[agent], me, advising.run_keys, params.schedule)
            advising.actions[agent], advising.students[agent] = chosen
    if params.imitation.kind != NOBODY:
        advise(nets, agents, seen, peers, params.imitation, advising, scratch)
        for agent in range(peers[0], peers[-1] + 1):
            if advising.advice[agent] != NONE:
                advising.actions[agent] = advising.advice[agent]
                agents.members[agent].imitations += 1


@inlined
def _learn(
    seen: ViewArrays, peers: Ints, nets: Networks, agents: AgentState, params: FalconParams, scratch: Scratch
) -> bool:
    """Returns whether Python must enlarge arrays or change δ before the next step."""
    stores, must_pause = params.stores, False
    for agent in range(peers[0], peers[-1] + 1):
        if stores.period:
            notice(nets, agents, seen.situation[agent], agent, stores)
        update(nets, agents, seen, agent, params.td, scratch)
        must_pause |= nets.committed[agent] + 2 > nets.weights.shape[2]
        if stores.period:
            close_trial(agents.members[agent], stores.table[agent], stores.period)
            must_pause |= stores.table[agent].due or stores.table[agent].filled == len(stores.intensities)
    return must_pause
