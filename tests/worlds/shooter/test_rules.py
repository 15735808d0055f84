"""Senses and rewards on moments made by hand. None of this needs ViZDoom."""

import sys

import pytest

import gcl_env
from gcl_env.cli import main
from gcl_env.core.errors import InputError
from gcl_env.worlds.shooter import rules
from gcl_env.worlds.shooter.game import GameState, Sighting
from gcl_env.worlds.shooter.options import ShooterOptions


def moment(*edges, kills=0, category="Monster"):
    things = [Sighting("Self", -13, 15), *(Sighting(category, *each) for each in edges)]
    return GameState(things, 50, 13, kills, False, None)


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ([], rules.UNSEEN),
        ([(-30, -14)], rules.FAR_LEFT),
        ([(-30, 0)], rules.LEFT),
        ([(0, 1)], rules.AHEAD),
        ([(14, 20)], rules.RIGHT),
        ([(15, 20)], rules.FAR_RIGHT),
        ([(-60, -20), (3, 5)], rules.RIGHT),
    ],
)
def test_the_bearing_is_that_of_the_enemy_closest_to_the_sights(edges, expected):
    assert rules.bearing(moment(*edges), rules.ENEMIES) == expected


def test_an_observation_has_enemy_health_ammunition_and_item():
    seen = rules.observation(moment((-5, 5), category="Ammo"), with_items=True)
    assert seen.tolist() == [0, 0, 0, 0, 0, 1, 0.5, 0.5, 0, 0, 1, 0, 0, 0]


@pytest.mark.parametrize(
    ("options", "action", "now", "is_last", "expected"),
    [
        ({}, rules.AHEAD, moment(kills=1), False, 1),
        ({}, rules.AHEAD, moment((-5, 5)), False, 0),
        ({}, rules.LEFT, moment((-5, 5)), False, 0.5),
        ({}, rules.LEFT, moment((30, 40)), False, 0.5 / 3),
        ({}, rules.LEFT, moment(), False, 0.125),
        ({"reward": "kills"}, rules.LEFT, moment((-5, 5)), False, 0),
        ({"goal": 2}, rules.AHEAD, moment(kills=1), True, 0),
        ({"goal": 2}, rules.LEFT, moment(kills=2), True, 1),
    ],
)
def test_rewards(options, action, now, is_last, expected):
    assert rules.reward_of(ShooterOptions(**options), moment(), action, now, is_last) == expected


def test_without_the_extra_it_says_what_to_install(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "vizdoom", None)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"gcl-env\[shooter\]"):
        gcl_env.run(env="shooter", runs=1)
    assert main(["list"]) == 0
    assert main(["reproduce", "shooter", "--workers", "1"]) != 0
    assert "gcl-env[shooter]" in capsys.readouterr().err
