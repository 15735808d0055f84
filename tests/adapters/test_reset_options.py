"""No env passes over the options of reset() in silence."""

import warnings

import numpy as np
import pytest
from drivers import SMALL
from numpy.testing import assert_array_equal

from gcl_env import coordination_v0, minefield_v0
from gcl_env.core.errors import InputError

FORMS = ["parallel_env", "env", "single_agent_env"]
ENVS = [(coordination_v0, form) for form in [*FORMS, "vector_env", "sb3_env", "rllib_env"]]
ENVS += [(minefield_v0, form) for form in FORMS]


@pytest.fixture(params=ENVS, ids=lambda param: f"{param[0].__name__}.{param[1]}")
def reset_with(request):
    world, form = request.param
    if needed := {"sb3_env": "stable_baselines3", "rllib_env": "ray"}.get(form):
        pytest.importorskip(needed)
    env = getattr(world, form)()
    return env.set_options if form == "sb3_env" else lambda options: env.reset(options=options)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"max_cycles": 3}, r"'max_cycles': give max_cycles=\.\.\. when you make the env"),
        ({"MaxCycle": 3}, "'MaxCycle': give max_cycles="),
        ({"render_mode": "ansi"}, "give render_mode="),
        ({"seed": 3}, r"reset\(seed=0\)"),
        ("max_cycles=3", "must be a dict"),
    ],
)
def test_an_option_that_belongs_elsewhere_is_refused(reset_with, options, advice):
    with pytest.raises(InputError, match=advice):
        reset_with(options)


def test_a_wrappers_key_gets_a_warning_and_pettingzoos_probe_gets_none(reset_with):
    with pytest.warns(UserWarning, match="'curriculum', so it has no effect"):
        reset_with({"curriculum": 2})
    with warnings.catch_warnings(action="error", category=UserWarning):
        for options in None, {}, {"options": 1}:
            reset_with(options)


def test_a_misspelled_layout_is_refused():
    with pytest.raises(InputError, match="did you mean 'layout'"):
        minefield_v0.parallel_env().reset(options={"layuot": {}})


def test_a_refused_reset_leaves_the_episode_running():
    env = coordination_v0.parallel_env(**SMALL)
    env.reset(seed=1)
    with pytest.raises(InputError, match="give network="):
        env.reset(seed=2, options={"network": "star"})
    assert env.episode_seed == 1 and env.step(dict.fromkeys(env.agents, 0))


def test_a_reset_mask_must_cover_every_agent():
    envs = coordination_v0.vector_env(autoreset_mode="Disabled", **SMALL | {"max_agents": 200})
    first, _ = envs.reset(seed=1, options={"reset_mask": np.ones(200, bool)})
    for _ in range(SMALL["max_cycles"]):
        truncations = envs.step(np.zeros(200, int))[3]
    for mask, cause in (truncations & (np.arange(200) != 2), "leaves out slot 2"), (truncations[:5], "200 booleans"):
        with pytest.raises(InputError, match=f"reset_mask.*{cause}"):
            envs.reset(options={"reset_mask": mask})
    assert not truncations.all()
    assert_array_equal(envs.reset(seed=1, options={"reset_mask": truncations})[0], first)
