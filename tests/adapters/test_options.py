"""Users can see which options an env has, and are told where another one belongs."""

import copy
import inspect
import pydoc
import runpy
from pathlib import Path

import numpy as np
import pytest
from drivers import MORTAL
from numpy.testing import assert_array_equal

import gcl_env
from gcl_env import coordination_v0, minefield_v0
from gcl_env.core.errors import InputError

FORMS = ["parallel_env", "env", "array_env", "single_agent_env", "vector_env"]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("world", [coordination_v0, minefield_v0], ids=["coordination", "minefield"])
def test_the_signature_lists_options_that_the_env_takes(world, form):
    make = getattr(world, form)
    defaults = {name: each.default for name, each in inspect.signature(make).parameters.items()}
    make(**defaults).close()
    assert ("render_mode" in defaults) == (form != "array_env") and ("societies" in defaults) == (form == "vector_env")
    assert "max_cycles: " in pydoc.render_doc(make, renderer=pydoc.plaintext)


def test_the_typed_dicts_for_editors_are_current():
    for path, text in runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "write_keywords.py"))["files"]():
        assert path.read_text("utf-8") == text, "run scripts/write_keywords.py"


@pytest.mark.parametrize(
    ("make", "option", "home"),
    [
        (coordination_v0.parallel_env, "runs", r"gcl_env.run and gcl_env.compare; vector_env\(societies="),
        (coordination_v0.vector_env, "seed", r"reset\(seed="),
        (coordination_v0.array_env, "workers", "gcl_env.run"),
        (coordination_v0.env, "alpha", r"a learner, as in \"\w+\(alpha="),
        (coordination_v0.parallel_env, "societies", "coordination_v0: vector_env, sb3_env, torchrl_env$"),
        (coordination_v0.parallel_env, "agent", "single_agent_env$"),
        (coordination_v0.parallel_env, "k", r"network=\"small_world\(k="),
        (coordination_v0.parallel_env, "mines", "the minefield world"),
        (minefield_v0.parallel_env, "network", "the coordination world"),
        (gcl_env.run, "reward", "these envs of coordination_v0: parallel_env"),
        (gcl_env.run, "suite", "belongs to gcl_env.compare$"),
    ],
)
def test_a_misplaced_option_is_told_where_it_belongs(make, option, home):
    with pytest.raises(InputError, match=f"'{option}': .*{home}"):
        make(**{option: 1})


@pytest.mark.parametrize(
    "options", [{}, {"observation": "neighbors(max_degree=20)"}, {"game": "crossing", "encounters": "pairs"}], ids=str
)
def test_the_named_parts_cover_each_column_once(options):
    for env in coordination_v0.parallel_env(**options), minefield_v0.parallel_env(n_agents=2):
        columns = np.arange(env.observation_space("agent_0").shape[0])
        named = np.concatenate([columns[part].ravel() for part in env.observation_parts.values()])
        assert_array_equal(np.sort(named), columns)


def test_the_named_parts_hold_what_the_view_does():
    societies = coordination_v0.array_env(observation="neighbors(max_degree=19)", **MORTAL)
    view = societies.step(societies.reset([0]).behavior)
    rows, parts = view.observations, view.spec.observation_parts
    linked = rows[:, parts["linked"]] == 1
    assert_array_equal(rows[:, parts["behavior"]].argmax(axis=1), view.behavior)
    assert_array_equal(rows[:, parts["neighbor_behavior"]][linked].argmax(axis=1), view.neighbor_behavior)
    assert_array_equal(rows[:, parts["link_reward"]][linked], view.link_reward)


@pytest.mark.parametrize(("world", "options"), [(coordination_v0, MORTAL), (minefield_v0, {})])
def test_the_array_api_gives_the_state_of_each_run(world, options):
    many, one = world.array_env(**options), world.parallel_env(**options)
    with pytest.raises(InputError, match="has not begun"):
        many.state()
    many.step(np.zeros(many.reset([4, 5]).n_agents, int))
    one.reset(seed=5), one.step(dict.fromkeys(one.agents, 0))
    assert_array_equal(copy.deepcopy(many).state()[1], one.state())


def test_a_worlds_option_given_to_a_learner_is_sent_to_the_world():
    with pytest.raises(ValueError, match=r'belongs to the world, as in gcl_env.run\("collective_q", death_rate='):
        gcl_env.run("collective_q(death_rate=0.1)")
