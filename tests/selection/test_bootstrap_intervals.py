import numpy as np
import pandas as pd

from rstyle import boot, boot_ci, set_seed


def test_the_influence_on_a_mean_is_found_exactly_from_many_resamples():
    x = np.random.default_rng(1).exponential(size=60)
    set_seed(1)
    means = boot(x, lambda x, i: x[i].mean(), 2500)
    known = boot_ci(means, type="bca", L=x - x.mean())
    np.testing.assert_allclose(boot_ci(means, type="bca").bca, known.bca, rtol=1e-10)


def test_a_statistic_may_be_logical_with_gaps():
    found = boot(np.arange(5.0), lambda x, i: pd.Series([True, None], dtype="boolean"), 3)
    np.testing.assert_array_equal(found.t, [[1, np.nan]] * 3)
