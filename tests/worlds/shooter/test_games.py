"""The shooter with ViZDoom itself."""

import tempfile
from contextlib import closing
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test

import gcl_env
from gcl_env import shooter_v0
from gcl_env.cli import main
from gcl_env.core.errors import InputError
from gcl_env.experiments import papers

pytest.importorskip("vizdoom")


@pytest.fixture(autouse=True)
def leaves_nothing(tmp_path, monkeypatch):
    """No test may leave a file in the working folder, a temporary one, or a game."""
    working, temporary = tmp_path / "working", tmp_path / "temporary"
    for folder in working, temporary:
        folder.mkdir()
    monkeypatch.chdir(working)
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    yield
    assert [*working.iterdir(), *temporary.iterdir(), *games_in(temporary)] == []


def games_in(folder):
    return [link for link in Path("/proc").glob("[0-9]*/cwd") if str(folder) in target_of(link)]


def target_of(link):
    try:
        return str(link.readlink())
    except OSError:
        return ""


def run(learner, **options):
    return gcl_env.run(learner, env="shooter", workers=1, **options)


def test_the_standard_interfaces(tmp_path):
    with closing(shooter_v0.parallel_env(n_agents=2, max_cycles=8, trials=1)) as team:
        parallel_api_test(team, num_cycles=20)
    with closing(gymnasium.make("gcl_env/Shooter-v0", max_cycles=8, render_mode="rgb_array").unwrapped) as env:
        check_env(env, skip_render_check=True, skip_close_check=True)
        assert env.render().shape == (420, 420, 3)
        assert len(games_in(tmp_path / "temporary")) == Path("/proc").exists()
    with pytest.raises(InputError, match="call reset"):
        env.core.step([0])


def test_an_env_plays_the_games_of_a_run():
    expected, kills = run("aim_and_fire", seeds=[7], trials=2, max_cycles=40).kills[0], []
    with closing(shooter_v0.single_agent_env(max_cycles=40)) as env:
        for seed in 7, None:
            observation, ended = env.reset(seed=seed)[0], False
            while not ended:
                observation, _, terminated, truncated, info = env.step(min(observation[:6].argmax(), 4))
                ended = terminated or truncated
            kills.append(info["kills"])
    assert kills == expected.tolist() and min(kills) > 0


def test_items_are_seen_where_there_are_some():
    with closing(shooter_v0.single_agent_env(arena="deathmatch")) as env:
        env.reset(seed=0)
        assert any(env.step(4)[0][8:13].any() for _ in range(24))


def test_falcon_gets_over_half_the_scripts_kills():
    script = run("aim_and_fire", runs=1, trials=4).kills.mean()
    assert run(None, runs=3, trials=16).kills[:, -6:].mean() > script / 2


def test_too_many_games_are_refused():
    with pytest.raises(InputError, match="limit is 64"):
        shooter_v0.array_env(n_agents=33).reset([0, 1])


def test_reproduce_reports_and_draws_a_replay(tmp_path, capsys, monkeypatch):
    short, out = tmp_path / "short.toml", tmp_path / "out"
    short.write_text(papers.study_file("shooter").read_text().replace("n_agents = 3", "trials = 2\nmax_cycles = 3"))
    monkeypatch.setattr(papers, "study_file", lambda paper: short)
    assert main(["reproduce", "shooter", "--runs", "2", "--workers", "1", "--out", str(out)]) == 0
    assert {"kills", "memotypes", "imitations", "scripted"} <= set(capsys.readouterr().out.split())
    assert np.size(pd.read_csv(out / "claims.csv")["verdict"]) == 5
    assert (out / "replay.gif").read_bytes().startswith(b"GIF")


def test_the_turn_based_env_passes_pettingzoos_test():
    with closing(shooter_v0.env()) as env:
        api_test(env, 20)
