"""Many draws at once go by blocks and tables. They must be those that come a few at a time."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rstyle import rbinom, rgamma, rpois, runif, sample, set_seed

N, FEW = 20_000, 500
SHARES = np.random.default_rng(1).random(N)
DRAWS = {
    "small means": lambda p: rpois(len(p), 9.9 * p),
    "large means in one block": lambda p: rpois(len(p), np.where(p == SHARES[-1], 40, p)),
    "few trials": lambda p: rbinom(len(p), 20, p),
    "counts past a byte": lambda p: rbinom(len(p), 1000, 0.99),
    "a hat that changes": lambda p: rbinom(len(p), 500, p.round(1)),
    "gamma": lambda p: rgamma(len(p), 4 * p),
    "categories": lambda p: sample(5, len(p), True, [0.25, 0, 0.5, 0.2499, 0.0001]),
    "aliases": lambda p: sample(300, len(p), True, SHARES[:300]),
}


@pytest.mark.parametrize("name", DRAWS)
def test_one_long_call_is_many_short_ones(name):
    set_seed(3)
    at_once = [DRAWS[name](SHARES), runif(1)]
    set_seed(3)
    in_turn = [*map(DRAWS[name], SHARES.reshape(-1, FEW)), runif(1)]
    assert_array_equal(np.concatenate(at_once), np.concatenate(in_turn))


def test_a_sample_is_rs_as_its_candidates_lose_bits_and_then_a_uniform():
    set_seed(4)
    ends = [*sample(32800, 80)[-3:], *sample(1030)[-3:]]
    assert ends == [15797, 27528, 14119, 800, 229, 20]  # from R
