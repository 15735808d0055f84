"""The seeds that results list."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import gcl_env
from gcl_env import coordination_v0, minefield_v0
from gcl_env.core.seeds import MAX_RUNS, run_seeds

SHORT = {"max_cycles": 3, "imitation": "off"}


@pytest.mark.parametrize("asked", [{"seed": 0}, {"seed": 20270101}, {"seed": 2**80}, {"seeds": [1, 2**61 + 1]}])
def test_a_row_of_the_table_replays_its_run(asked):
    result = gcl_env.run(**SHORT, **asked, **{} if "seeds" in asked else {"runs": 2})
    seed = result.table().loc[1].seed
    for given in seed, int(seed):
        assert np.array_equal(gcl_env.run(seeds=[given], **SHORT).shares[0], result.shares[1])


@pytest.mark.parametrize("seed", [0, 999, 4_999_999, 5_000_000, 2**32, 2**80])
def test_seeds_survive_fifteen_digits(seed):
    last = run_seeds(seed, MAX_RUNS)[-1]
    assert int(float(f"{last:.15g}")) == int(json.loads(str(last), parse_int=float)) == last
    assert pd.read_csv(io.StringIO(f"seed\n{last}"), dtype=float).seed[0] == last


def test_small_seeds_have_blocks_of_their_own():
    assert run_seeds(0, 3) == range(3)
    assert run_seeds(6, MAX_RUNS).stop == run_seeds(7, 1).start
    assert run_seeds(4_999_999, MAX_RUNS).stop <= min(run_seeds(seed, 1).start for seed in range(5_000_000, 5_000_100))


def test_an_episode_seed_survives_a_float():
    env = coordination_v0.parallel_env(max_cycles=1)
    env.reset(seed=0)
    env.reset()
    assert int(float(f"{env.episode_seed:.15g}")) == env.episode_seed


def test_a_seed_that_has_lost_digits_is_refused():
    with pytest.raises(ValueError, match="lost digits"):
        gcl_env.run(seeds=[float(2**61 + 1)])


def test_a_repeated_seed_is_refused():
    with pytest.raises(ValueError, match="seed 4 is given 2 times"):
        gcl_env.run(seeds=[4, 5, 4])


@pytest.mark.parametrize("count", [10**8, 10**9, 10**30])
@pytest.mark.parametrize(
    "begin", [lambda seeds: gcl_env.run(seeds=seeds), coordination_v0.array_env().reset, minefield_v0.array_env().reset]
)
def test_too_many_seeds_are_refused_unlisted(begin, count):
    with pytest.raises(ValueError, match="limit"):
        begin(range(count))
