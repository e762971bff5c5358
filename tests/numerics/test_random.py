"""What R's recorded draws can't show: the stream's independence, and the types that it returns."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from rstyle import (
    rbeta,
    rbinom,
    rexp,
    rgamma,
    rnbinom,
    rnorm,
    rpois,
    rt,
    runif,
    sample,
    seq,
    set_seed,
)
from rstyle.numerics.random.stream import numpy_generator

DRAWS = {
    "runif": runif,
    "rnorm": rnorm,
    "rexp": rexp,
    "rbinom": lambda n: rbinom(n, 500, 0.3),
    "rpois": lambda n: rpois(n, 11),
    "rgamma": lambda n: rgamma(n, 0.4),
    "rbeta": lambda n: rbeta(n, 2, 3),
    "rt": lambda n: rt(n, 4),
    "rnbinom": lambda n: rnbinom(n, 2, mu=12),
    "sample": lambda n: sample(70_000, n, replace=True),
    "aliases": lambda n: sample(300, n, replace=True, prob=seq(300)),
}


@pytest.mark.parametrize("name", DRAWS)
def test_draws_do_not_depend_on_how_they_are_batched(name):
    sizes = [1, 0, 7, 150, 150, 20_000, 3]
    set_seed(3)
    pieces = [*map(DRAWS[name], sizes), runif(1)]
    set_seed(3)
    np.testing.assert_array_equal(np.concatenate(pieces), [*DRAWS[name](sum(sizes)), *runif(1)])


def test_threads_share_the_stream_without_loss():
    set_seed(4)
    expected = rnorm(8 * 40_000).reshape(8, -1)
    set_seed(4)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(rnorm, [40_000] * 8))
    assert sorted(map(bytes, found)) == sorted(map(bytes, expected))


def test_numpy_state_is_left_alone():
    before = np.random.get_state()
    set_seed(1)
    sample(100), rnorm(100), numpy_generator().random()
    np.testing.assert_equal(np.random.get_state(), before)


def test_a_numpy_generator_follows_the_seed():
    set_seed(1)
    first, second = numpy_generator().random(), numpy_generator().random()
    set_seed(1)
    assert numpy_generator().random() == first != second


def test_no_seed_is_unpredictable():
    set_seed(None)
    first = runif(3)
    set_seed(None)
    assert (runif(3) != first).any()


def test_a_shuffled_column_stays_shuffled_when_assigned():
    set_seed(1)
    d = pd.DataFrame({"x": range(20), "g": pd.Categorical(list("ab") * 10)})
    shuffled = d.assign(x=sample(d.x), g=sample(d.g))
    assert sorted(shuffled.x) == list(d.x) != list(shuffled.x)
    assert shuffled.g.dtype == d.g.dtype


@pytest.mark.parametrize("one", [[10], np.array([10]), pd.Index([10]), pd.Series([10])])
def test_a_vector_of_one_number_is_not_a_range(one):
    assert list(sample(one)) == [10]


def test_mixed_items_keep_their_types():
    assert set(sample([1, "a", None, (2, 3)])) == {1, "a", None, (2, 3)}


def test_huge_binomials_have_the_right_variance():
    set_seed(1)
    assert rbinom(40_000, 2e9, 0.5).var() == pytest.approx(5e8, rel=0.03)


def test_tiny_weights_are_still_drawn_in_proportion():
    set_seed(1)
    seconds = [sample(3, prob=[1, 1e-20, 3e-20])[1] for _ in range(1000)]
    assert np.mean(np.equal(seconds, 3)) == pytest.approx(0.75, abs=0.05)
