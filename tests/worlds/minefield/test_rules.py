"""The world's rules, on fields that are laid out by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import gcl_env
from gcl_env import minefield_v0
from gcl_env.core.errors import InputError
from gcl_env.worlds.minefield.state import DX, DY, MINE, TARGET, UNDER_WAY

N, NE, E, SE, S, SW, W, NW = range(8)
LEFT, _, FRONT, RIGHT_FRONT, RIGHT = range(5)
EXAMPLE = {"agents": [(2, 5, N)], "target": (9, 1), "mines": [(2, 3), (3, 5), (5, 2)]}


def field(agents, target=(15, 15), mines=(), **options):
    env = minefield_v0.parallel_env(n_agents=len(agents), mines=len(mines), **options)
    return env, *env.reset(0, {"layout": {"agents": agents, "target": target, "mines": mines}})


def play(env, *actions):
    """Observations, rewards, terminations and truncations, each as a list."""
    return [list(part.values()) for part in env.step(dict(zip(env.agents, actions, strict=True)))[:4]]


def test_the_worked_example():
    env, observations, infos = field(**EXAMPLE)
    assert observations["agent_0"] == pytest.approx([1 / 3, 1 / 3, 1 / 2, 1 / 3, 1, *np.eye(8)[1]])
    assert infos["agent_0"]["action_mask"].tolist() == [1] * 5
    assert play(env, RIGHT_FRONT)[1:] == [[1 / 7], [False], [False]]
    assert env.core.state.agents[0, 0].tolist()[:3] == (3, 4, NE)
    assert play(field(**EXAMPLE)[0], RIGHT)[1:] == [[0], [True], [False]]


def test_delayed_reward_pays_at_the_target_only():
    env = field([(5, 5, N)], target=(5, 3), reward="delayed")[0]
    assert [play(env, FRONT)[1:] for _ in range(2)] == [[[0], [False], [False]], [[1], [True], [False]]]
    assert env.agents == []


@pytest.mark.parametrize(("target", "ending"), [((5, 0), [[0], [False], [True]]), ((5, 4), [[1], [True], [False]])])
def test_the_last_step_pays_nothing_and_truncates_unless_it_arrives(target, ending):
    assert play(field([(5, 5, N)], target, max_cycles=1)[0], FRONT)[1:] == ending


def test_the_last_step_can_be_paid():
    assert play(field([(5, 5, N)], (5, 0), max_cycles=1, paid_timeout=True)[0], FRONT)[1:] == [[1 / 5], [False], [True]]


@pytest.mark.parametrize("heading", range(8))
def test_the_bearing_is_relative_to_the_heading_and_rounds_no_angle(heading):
    observation = field([(5, 5, heading)], target=(15, 6))[1]["agent_0"]
    assert observation[5:].tolist() == np.eye(8)[(SE - heading) % 8].tolist()


def test_an_illegal_move_turns_the_agent_and_pays_nothing():
    env, _, infos = field([(5, 0, E)])
    assert infos["agent_0"]["action_mask"].tolist() == [0, 0, 1, 1, 1]
    assert play(env, LEFT)[1:] == [[0], [False], [False]]
    assert env.core.state.agents[0, 0].tolist()[:3] == (5, 0, N)


def test_an_agent_facing_into_a_corner_is_turned_around():
    env = field([(1, 1, NW)])[0]
    assert play(env, FRONT)[1] == [1 / 16]
    assert env.core.state.agents[0, 0].tolist()[:3] == (0, 0, SE)
    assert env.view().action_mask[0].tolist() == [False, True, True, True, False]


@pytest.mark.parametrize(
    ("agents", "terminated"),
    [
        ([(4, 5, E), (6, 5, W)], [True, True]),
        ([(4, 5, E), (6, 5, W), (5, 6, N), (9, 9, N)], [True, True, True, False]),
        ([(4, 5, E), (5, 5, W)], [True, True]),
        ([(4, 5, E), (5, 5, E)], [False, False]),
        ([(5, 5, E), (4, 5, E)], [False, False]),
        ([(4, 4, SE), (5, 4, SW)], [False, False]),
        ([(5, 0, N), (4, 0, E)], [True, True]),
    ],
    ids=["meet", "three meet", "swap", "follow", "lead", "cross", "run into one who stays"],
)
def test_collisions(agents, terminated):
    env = field(agents)[0]
    _, rewards, terminations, _ = play(env, *[FRONT] * len(agents))
    assert terminations == terminated == [reward == 0 for reward in rewards]
    assert np.count_nonzero(env.core.state.cells >= 0) == len(env.agents) == terminated.count(False)


def test_the_target_never_causes_a_collision():
    assert play(field([(4, 5, E), (6, 5, W)], target=(5, 5))[0], FRONT, FRONT)[1] == [1, 1]


def test_each_sonar_sees_its_own_kind_and_the_walls_and_finished_agents_vanish():
    env, observations, _ = field([(5, 9, N), (5, 5, S)], mines=[(5, 6)])
    assert observations["agent_0"][[2, 15]] == pytest.approx([1 / 3, 1 / 4])
    assert play(env, FRONT, FRONT)[0][0][[2, 15]] == pytest.approx([1 / 2, 1 / 9])
    assert env.agents == ["agent_0"]


def test_starts_are_uniform_and_face_the_target_along_an_axis():
    fields = minefield_v0.array_env(size=4, mines=3)
    fields.reset(range(4000))
    trials, agents, mines = fields.state.trials, fields.state.agents[:, 0], fields.state.mines[:, 2]
    for x, y in (agents["x"], agents["y"]), (trials["target_x"], trials["target_y"]), mines.T:
        assert stats.chisquare(np.bincount(4 * x + y)).pvalue > 1e-3
    dx, dy = trials["target_x"] - agents["x"], trials["target_y"] - agents["y"]
    assert np.array_equal(agents["heading"], np.select([dy < 0, dy > 0, dx > 0], [N, S, E], W))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(2, 6), st.floats(0, 1), st.floats(0, 1), st.integers(0, 1000))
def test_the_grid_stays_true_under_any_actions(size, crowding, mining, seed):
    n_agents = 1 + int(crowding * (size**2 - 2))
    mines = int(mining * (size**2 - 1 - n_agents))
    fields, rng = minefield_v0.array_env(size=size, n_agents=n_agents, mines=mines), np.random.default_rng(seed)
    view = fields.reset([seed])
    for _ in range(40):
        cells, agents = fields.state.cells[0], fields.state.agents[0]
        assert (np.count_nonzero(cells == MINE), np.count_nonzero(cells == TARGET)) == (mines, 1)
        live = np.flatnonzero(agents["outcome"] == UNDER_WAY)
        assert np.array_equal(cells[agents["x"][live], agents["y"][live]], live)
        headings = (agents["heading"][live, None] + np.arange(5) - 2) % 8
        ahead = np.array([agents["x"][live, None] + DX[headings], agents["y"][live, None] + DY[headings]])
        assert np.array_equal(view.action_mask[live], ((ahead >= 0) & (ahead < size)).all(axis=0))
        assert view.action_mask[live].any(axis=1).all()
        view = fields.step(rng.integers(5, size=n_agents))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"size": 3, "mines": 7, "n_agents": 2}, "9 cells, but 7 mines, 2 agents and the target need 10"),
        ({"size": 10**6}, "size must be"),
        ({"mines": -1}, "mines must be"),
        ({"reward": "delay"}, "did you mean 'delayed'"),
        ({"trials": 10**8}, "would take"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        gcl_env.run("random", env="minefield", **options)


def test_too_large_a_batch_is_refused():
    with pytest.raises(InputError, match="fewer seeds"):
        minefield_v0.array_env(size=10_000).reset(range(100))


@pytest.mark.parametrize(
    "change", [{"target": (16, 0)}, {"target": (2, 3)}, {"agents": [(2, 5, 8)]}, {"mines": []}, {"target": "x"}]
)
def test_a_bad_layout_or_action_changes_nothing(change):
    env = field(**EXAMPLE)[0]
    before = env.state()
    with pytest.raises(InputError, match="layout"):
        env.reset(options={"layout": EXAMPLE | change})
    with pytest.raises(InputError, match="agent_0 must be a whole number from 0 to 4"):
        env.step({"agent_0": 5})
    assert np.array_equal(env.state(), before)
