"""The engine: a batch of independent minefields, each playing its own trials at its own pace."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gcl_env.chance import Chance
from gcl_env.core.engine import after_reset
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.actions import checked_actions
from gcl_env.core.kernels.arrays import NONE, Ints
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.seeds import count_seeds
from gcl_env.core.trial_view import SITUATION, Plain, Table, TrialView, ViewArrays
from gcl_env.core.trial_world import TrialEngine
from gcl_env.worlds.minefield.options import MinefieldOptions
from gcl_env.worlds.minefield.rules.moves import move_all, reward_of
from gcl_env.worlds.minefield.rules.placement import FieldLayout, begin_trial
from gcl_env.worlds.minefield.rules.senses import CHANNELS, sense
from gcl_env.worlds.minefield.state import MOVES, N_ACTIONS, TIMED_OUT, UNDER_WAY, FieldState

_NO_ACTIONS = np.empty(0, np.int32)


class StepParams(NamedTuple):
    """The options that a step goes by."""

    max_cycles: int
    immediate: bool
    paid_timeout: bool
    first_solo: int
    n_trials: int


class MinefieldEngine(TrialEngine):
    state: FieldState = after_reset("the run")
    """The whole truth, for recording and drawing. Learners get `view`."""

    def __init__(self, world: MinefieldOptions) -> None:
        super().__init__("minefield", CHANNELS if world.agent_sonar else CHANNELS[:2], N_ACTIONS, world.max_cycles)
        self.world, self._width = world, self.spec.observation_space.shape[0]
        self._rules = world.reward == "immediate", world.paid_timeout, world.trials, world.trials + world.solo_trials

    @property
    def params(self) -> StepParams:
        return StepParams(self.max_cycles, *self._rules)

    def reset(self, seeds: Sequence[int]) -> TrialView:
        world = self.world
        world.check_batch(count_seeds(seeds))
        self.state = FieldState.empty(Chance(seeds, "environment").run_keys, world.size, world.mines, world.n_agents)
        return self.next_trial()

    def next_trial(self) -> TrialView:
        _begin_trials(self.state)
        return self._next_view(_NO_ACTIONS)

    def arrange(self, layout: FieldLayout) -> TrialView:
        """Before a trial's first step, replace the start that was drawn."""
        if self.view.step.any():
            raise InputError("a layout can be set only before the first step of a trial")
        layout.impose(self.state)
        return self._next_view(_NO_ACTIONS)

    def advance(self, actions: object) -> None:
        """Play one action for each agent. Those of agents who do not act are ignored."""
        view = self.view
        if view.done:
            raise InputError("the last trial has ended: call reset() first")
        self._next_view(checked_actions(actions, view.n_agents, N_ACTIONS, view.name_of))

    def _next_view(self, actions: Ints) -> TrialView:
        n = self.state.agents.size
        seen = np.zeros(n, SITUATION), np.zeros((n, self._width), np.float32), np.zeros((n, N_ACTIONS), np.bool_)
        done = _step(tuple(self.state), actions, (self.max_cycles, *self._rules), seen)
        self.view = TrialView(self.spec, *seen, done)
        return self.view


@kernel
def _begin_trials(state: FieldState) -> None:
    for run in range(len(state.trials)):
        begin_trial(state, run)


@kernel
def _step(of_state: Plain, actions: Ints, of_params: Plain, of_seen: Plain) -> bool:
    """Play the actions, if there are any, fill in the view's arrays, and say whether all runs are done."""
    state, params, seen, done = FieldState(*of_state), StepParams(*of_params), ViewArrays(*of_seen), True
    for run in range(len(state.trials)):
        if len(actions):
            step_run(state, run, actions, params)
        report(state, run, actions, params, seen)
        done &= is_done(state, run, params)
    return done


@inlined
def is_done(state: FieldState, run: int, params: StepParams) -> bool:
    return state.trials[run].under_way == 0 and state.trials[run].number + 1 >= params.n_trials


@inlined
def step_run(state: FieldState, run: int, actions: Ints, params: StepParams) -> None:
    trial, n_agents = state.trials[run], state.agents.shape[1]
    if trial.under_way:
        move_all(state, run, actions[run * n_agents :], params.max_cycles)
        if trial.number < state.counts.shape[1]:
            _count(state.agents[run], state.counts[run, trial.number])
    elif trial.number + 1 < params.n_trials:
        begin_trial(state, run)
    else:
        for number in range(n_agents):
            state.agents[run, number].moved = False


@inlined
def _count(agents: Table, counts: Ints) -> None:
    for number in range(len(agents)):
        if agents[number].moved:
            counts[MOVES] += 1
            if agents[number].outcome != UNDER_WAY:
                counts[agents[number].outcome] += 1


@inlined
def report(state: FieldState, run: int, actions: Ints, params: StepParams, seen: ViewArrays) -> None:
    """Fill in the run's rows of a view, whose observations must be zero."""
    trial, n_agents = state.trials[run], state.agents.shape[1]
    solo = params.first_solo <= trial.number < params.n_trials
    for number in range(n_agents):
        row = run * n_agents + number
        agent, me = state.agents[run, number], seen.situation[row]
        me.run, me.number, me.trial, me.step, me.solo = run, number, trial.number, trial.step, solo
        me.acts, me.played = agent.outcome == UNDER_WAY, NONE
        me.reward, me.terminated, me.truncated = 0.0, False, False
        if agent.moved:
            me.played, me.reward = actions[row], reward_of(trial, agent, params.immediate, params.paid_timeout)
            me.truncated = agent.outcome == TIMED_OUT
            me.terminated = not (me.acts or me.truncated)
        if agent.moved or me.acts:
            sense(state, run, agent, seen.observations[row], seen.action_mask[row])
