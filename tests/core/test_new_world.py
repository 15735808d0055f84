"""The recipe for a new world in docs/architecture.md, followed for the smallest one."""

from types import SimpleNamespace

import numpy as np
import pytest

import gcl_env
from gcl_env.config.options import option
from gcl_env.core.result import SHARE, Measure, Result
from gcl_env.core.world import WORLDS, World


class Guesses:
    """One agent in each run wins a round by naming the last digit of the round before."""

    def __init__(self, rounds, runs):
        self.wins, self.round = np.zeros((runs, rounds)), 0

    @property
    def done(self):
        return self.round == self.wins.shape[1]

    @property
    def progress(self):
        return self.round / self.wins.shape[1]

    @property
    def view(self):
        runs = np.arange(len(self.wins))
        parts = [SimpleNamespace(acts=True, round=self.round) for _ in runs]
        spec = SimpleNamespace(env="guessing", n_actions=10)
        return SimpleNamespace(spec=spec, run=runs, number=0 * runs, for_agents=lambda: parts)

    def step(self, actions):
        self.wins[:, self.round] = np.equal(actions, self.round % 10)
        self.round += 1
        return self.view

    def records(self):
        return {"wins": self.wins}


class GuessingResult(Result):
    env, time_unit = "guessing", "round"
    meanings = {"success": Measure("success", better=1, within=SHARE)}  # noqa: RUF012

    def measures(self):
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
    headline, batch_size, bytes_per_run, film = ("success",), 10, 1000, None

    rounds: int = option(20, "rounds in a run", ge=1)

    def start(self, seeds):
        return Guesses(self.rounds, len(seeds))


def test_a_listed_world_can_be_run_compared_and_checked(monkeypatch):
    monkeypatch.setitem(WORLDS, "guessing", f"{__name__}:Guessing")
    assert gcl_env.run(env="guessing", rounds=5, runs=2, workers=1).measures()["success"].tolist() == [1, 1]
    found = gcl_env.compare([Counts], env="guessing", runs=8, workers=1)
    assert [found.values("success", learner).mean() for learner in found] == pytest.approx([1, 0.1])
    assert found.differences["verdict"].tolist() == ["better", "worse"]
    gcl_env.check_learner(Counts)
