import json
from pathlib import Path

import numpy as np
import pytest

import gcl_env
from gcl_env import minefield_v0
from gcl_env.core.errors import InputError
from gcl_env.experiments.train import train
from learners.falcon import Falcon, SavedAgent

FORMAT_1 = Path(__file__).with_name("falcon_agent_format_1.json")


def test_a_saved_agent_comes_back_exactly_and_plays_as_before(tmp_path):
    learner, options = (
        "falcon(attention=adaptive, period=20, choice=[0.2, 0.1, 0.1])",
        {"trials": 80, "size": 6, "mines": 2},
    )
    agent = train(learner, minefield_v0.parallel_env(**options), 80).learner.agent()
    agent.save(tmp_path / "agent.json")
    assert SavedAgent.load(tmp_path / "agent.json") == agent and agent.delta != (0.5, 0.5)
    assert [path.name for path in tmp_path.iterdir()] == ["agent.json"]

    again = train(Falcon.load(tmp_path / "agent.json", frozen=True), minefield_v0.parallel_env(**options), 3)
    assert again.learner.agent() == agent
    with pytest.raises(InputError, match=r"needs choice=\[0.2"):
        Falcon(start=agent)


def test_a_file_of_format_1_still_plays():
    result = gcl_env.run(f"falcon(start='{FORMAT_1}', frozen=true)", env="minefield", runs=4, trials=100)
    assert result.success.mean() > 0.85
    assert (result.memotypes == len(SavedAgent.load(FORMAT_1).nodes)).all()


def test_rules_are_read_in_the_units_of_the_observation():
    agent = SavedAgent(
        settings={}, channels=[("speed", 1), ("gear", 2, True)], low=[-10, 0, 0], high=[10, 1, 1], n_actions=2,
        delta=[1, 1], nodes=[[0.25, 0.5, 0, 1, 0, 1, 0.8, 0.1], [0, 0, 0, 0, 1, 0, 0.3, 0.7]],
    )  # fmt: skip
    assert agent.rules().to_dict("list") == {
        "action": [1, 0],
        "q": [0.8, 0.3],
        "speed_0_low": [-5, -10],
        "speed_0_high": [0, 10],
        "gear": [1, None],
    }


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format version 2"),
        ({"format": "other"}, "not a saved FALCON agent"),
        ({"nodes": [[0.5]]}, "each node needs 25 weights"),
        ({"nodes": [[np.nan] * 25]}, "damaged: nodes.0.0"),
        ({"delta": [1]}, "one delta for each channel"),
        ({"settings": {"attention": "mine.py:Part"}}, "may not hold attention"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, change, message):
    (tmp_path / "agent.json").write_text(json.dumps(json.loads(FORMAT_1.read_text()) | change))
    with pytest.raises(InputError, match=message):
        Falcon.load(tmp_path / "agent.json")


def test_other_mistakes_are_refused(tmp_path):
    with pytest.raises(InputError, match="cannot read"):
        Falcon.load(tmp_path / "missing.json")
    with pytest.raises(InputError, match="not a saved FALCON agent"):
        Falcon.load(__file__)
    with pytest.raises(InputError, match="cannot write"):
        SavedAgent.load(FORMAT_1).save(tmp_path / "missing" / "agent.json")
    with pytest.raises(InputError, match=r"but this env has .* agent \(5\)"):
        train(Falcon.load(FORMAT_1), minefield_v0.parallel_env(n_agents=2), 1)
    with pytest.raises(InputError, match="no agent 1"):
        train("falcon", minefield_v0.parallel_env(), 1).learner.agent(1)
