"""The engine: a game for each agent of each run."""

from collections.abc import Sequence

import numpy as np

from gcl_env.core.errors import InputError
from gcl_env.core.kernels.actions import checked_actions
from gcl_env.core.kernels.arrays import NONE
from gcl_env.core.seeds import checked_seeds, count_seeds, stream_key
from gcl_env.core.trial_view import SITUATION, Table, TrialView
from gcl_env.core.trial_world import TrialEngine
from gcl_env.worlds.shooter.game import DoomProcess, vizdoom
from gcl_env.worlds.shooter.options import MAX_GAMES, ShooterOptions
from gcl_env.worlds.shooter.rules import CHANNELS, MOVES, WALK, is_beaten, observation, reward_of


class ShooterEngine(TrialEngine):
    """The games close after the last trial, or with `close()`."""

    def __init__(self, world: ShooterOptions) -> None:
        vizdoom()  # Says at once what to install.
        channels, n_actions = (CHANNELS, len(MOVES)) if world.is_roamed else (CHANNELS[:-1], WALK)
        super().__init__("shooter", channels, n_actions, world.max_cycles)
        self.world = world
        self.games: list[DoomProcess] = []
        """One for each row of the view."""

    def reset(self, seeds: Sequence[int]) -> TrialView:
        n = count_seeds(seeds) * self.world.n_agents
        if n > MAX_GAMES:
            raise InputError(f"these runs need {n:,} games at once, and the limit is {MAX_GAMES}: give fewer seeds")
        self._keys = [stream_key(seed, "environment") for seed in checked_seeds(seeds)]
        situation = np.zeros(n, SITUATION)
        situation["run"], situation["number"] = np.divmod(np.arange(n), self.world.n_agents)
        situation["trial"] = -1
        return self._begin_all(situation)

    def next_trial(self) -> TrialView:
        return self._begin_all(self.view.situation)

    def advance(self, actions: object) -> None:
        view, n_agents = self.view, self.world.n_agents
        if view.done or not self._is_open:
            raise InputError("the games are closed, as the last trial has ended or close() was called: call reset()")
        actions = checked_actions(actions, view.n_agents, self.spec.n_actions, view.name_of).tolist()
        situation = _without_outcomes(view.situation)
        for first in range(0, view.n_agents, n_agents):
            team = situation[first : first + n_agents]
            if team["acts"].any():
                team["step"] += 1
                for row in first + np.flatnonzero(team["acts"]):
                    self._move(self.games[row], situation[row], actions[row])
            elif team["trial"][0] + 1 < self.world.trials:
                self._begin(situation, range(first, first + n_agents))
        self._show(situation)
        if self.view.done and situation["trial"].max() + 1 == self.world.trials:  # An env may go on past the last.
            self.close()

    def close(self) -> None:
        for game in self.games:
            game.close()

    @property
    def _is_open(self) -> bool:
        return all(game.close.alive for game in self.games)

    def _begin_all(self, last: Table) -> TrialView:
        if len(self.games) != len(last) or not self._is_open:
            self.close()
            self.games = [DoomProcess(self.world.arena) for _ in last]
        situation = _without_outcomes(last)
        self._begin(situation, range(len(situation)))
        self._show(situation)
        return self.view

    def _begin(self, situation: Table, rows: range) -> None:
        """A game's seed depends on the run's seed, the trial and the agent alone, so all learners get it."""
        for row in rows:
            me = situation[row]
            me.trial, me.step, me.acts = me.trial + 1, 0, True
            seeds = np.random.SeedSequence([self._keys[me.run], me.trial, me.number])
            self.games[row].begin(int(seeds.generate_state(1)[0]))

    def _move(self, game: DoomProcess, me: np.record, action: int) -> None:
        before = game.now
        game.play(MOVES[action])
        beaten, out_of_time = is_beaten(game.now), me.step >= self.max_cycles
        me.played, me.reward = action, reward_of(self.world, before, action, game.now, beaten or out_of_time)
        me.terminated, me.truncated, me.acts = beaten, out_of_time and not beaten, not (beaten or out_of_time)

    def _show(self, situation: Table) -> None:
        observations = np.array([observation(game.now, self.world.is_roamed) for game in self.games], np.float32)
        done = not situation["acts"].any() and situation["trial"].min() + 1 >= self.world.trials
        legal = np.ones((len(situation), self.spec.n_actions), np.bool_)
        self.view = TrialView(self.spec, situation, observations, legal, bool(done))


def _without_outcomes(last: Table) -> Table:
    situation = last.copy()
    situation["played"], situation["reward"], situation["terminated"], situation["truncated"] = NONE, 0, False, False
    return situation
