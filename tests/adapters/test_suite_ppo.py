"""The scoreboard's PPO trains for a moment, and plays every task."""

from importlib import import_module
from pathlib import Path

import pytest

import gcl_env

pytest.importorskip("torch")


@pytest.mark.parametrize("recurrent", [False, True])
def test_it_trains_and_is_scored_on_every_task(recurrent, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    script = import_module("suite_ppo")
    fresh, saved = (script.trained(recurrent, seed=0, budget=300_000, folder=tmp_path) for _ in range(2))
    board = gcl_env.compare({"ppo": fresh}, suite="learning-v0", runs=2, baseline=False, workers=1)
    scores = board.scores.set_index("task")
    assert len(scores) == 12 and not scores["refusal"].any()
    assert scores.loc["partners", "score"] > 0.3  # Random play scores 0.
    weights = saved.function.state_dict()
    assert all(weights[name].equal(each) for name, each in fresh.function.state_dict().items())
