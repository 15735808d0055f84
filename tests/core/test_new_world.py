"""The recipe for a new world in docs/extending.md, followed for the smallest one."""

from types import SimpleNamespace

import numpy as np
import pytest

import gcl_env
from gcl_env.core.engine import Engine
from gcl_env.core.options import option
from gcl_env.core.stats.measures import SHARE, Measure
from gcl_env.core.world import WORLDS, World
from gcl_env.worlds.result import WorldResult


class Guesses(Engine):
    """One agent in each run wins a round by naming the last digit of the round before."""

    def __init__(self, rounds, runs):
        super().__init__()
        self.rounds, self.won = rounds, np.zeros(runs, bool)
        self.show(0)

    def advance(self, actions):
        self.won = np.equal(actions, self.round % 10)
        self.show(self.round + 1)

    def show(self, now):
        self.round, runs = now, np.arange(len(self.won))
        parts = [SimpleNamespace(acts=True, round=now) for _ in runs]
        spec, done = SimpleNamespace(env="guessing", n_actions=10), now == self.rounds
        self.view = SimpleNamespace(spec=spec, done=done, n_agents=len(runs), run=runs, number=0 * runs)
        self.view.for_agents = lambda: parts


class Wins:
    def __init__(self):
        self.wins, self.progress = [], 0

    def __call__(self, engine):
        self.wins.append(engine.won)
        self.progress = engine.round / engine.rounds

    def records(self):
        return {"wins": np.column_stack(self.wins).astype(float)}


class GuessingResult(WorldResult):
    env, time_unit = "guessing", "round"
    meanings = {"success": Measure("success", better=1, within=SHARE)}  # noqa: RUF012

    def world_measures(self):
        return {"success": self.records["wins"].mean(axis=1)}

    def curves(self):
        return {"wins": self.records["wins"]}


class Counts:
    envs = ("guessing",)

    def act(self, me):
        return me.round % 10


class SaysZero(Counts):
    def act(self, me):
        return 0


class Guessing(World):
    result_class, default_learner, baseline = GuessingResult, f"{__name__}:Counts", f"{__name__}:SaysZero"
    headline, batch_size, bytes_per_run, frame_recorder = ("success",), 10, 1000, None

    rounds: int = option(20, "rounds in a run", ge=1)

    def start(self, seeds):
        return Guesses(self.rounds, len(seeds))

    def recorder(self, engine):
        return Wins()


def test_a_listed_world_can_be_run_compared_and_checked(monkeypatch):
    monkeypatch.setitem(WORLDS, "guessing", f"{__name__}:Guessing")
    assert gcl_env.run(env="guessing", rounds=5, runs=2, workers=1).measures()["success"].tolist() == [1, 1]
    found = gcl_env.compare([Counts], env="guessing", runs=8, workers=1)
    assert [found.values("success", learner).mean() for learner in found] == pytest.approx([1, 0.1])
    assert found.differences["verdict"].tolist() == ["better", "worse"]
    gcl_env.check_learner(Counts)
