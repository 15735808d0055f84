import numba
import numpy as np

from gcl_env.agents.compiler import draws
from gcl_env.agents.compiler.draws import choice, integers, random, uniform

BOUNDS = np.array([1, 2, 7, 3 * 2**30, 2**32 - 1, 2**32, 2**32 + 1, 3 * 2**61])
CHANCES = np.array([0.2, 0.0, 0.5, 0.3])


def test_seeding_is_numpys():
    keys, numbers = [0, 5, 2**32 - 1, 2**32, 2**64 - 1, 0xDEADBEEFCAFEF00D], [0, 3, 1, 0, 2**31 - 1, 77]
    expected = [draws.words_of(np.random.default_rng([*pair, 0])) for pair in zip(keys, numbers, strict=True)]
    assert draws.seeded(np.array(keys, np.uint64), np.array(numbers, np.int32)).tolist() == expected


def test_every_draw_is_numpys():
    @numba.njit
    def ours(rng, bound):
        whole = integers(rng, bound), integers(rng, -3, 9), choice(rng, BOUNDS), choice(rng, 4, p=CHANCES)
        return (*whole, random(rng), uniform(rng, 2, 5), random(rng, 2)[1])

    rng = np.random.default_rng(1)
    words = np.array(draws.words_of(rng), np.uint64)
    for bound in np.tile(BOUNDS, 200):
        whole = rng.integers(bound), rng.integers(-3, 9), rng.choice(BOUNDS), rng.choice(4, p=CHANCES)
        assert ours(words, bound) == (*whole, rng.random(), rng.uniform(2, 5), rng.random(2)[1])
        assert draws.words_of(draws.generator_of(words.tolist())) == draws.words_of(rng)
