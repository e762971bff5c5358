"""Work that is split into pieces gives what it gives whole."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rstyle import RStyleError, lm, lowess, nobs, pt, qchisq


@pytest.mark.parametrize("function", [pt, qchisq])
def test_distribution_functions_broadcast_over_many_values(function):
    p, df = np.random.default_rng(1).random((15_000, 1)), np.array([1, 4.5, 30])
    assert_array_equal(function(p, df), np.hstack([function(p, each) for each in df]))


@pytest.mark.parametrize("rows", [4, 6, 50, 30_000])
def test_lowess_reproduces_a_line(rows):
    x = np.sort(np.random.default_rng(rows).normal(size=rows))
    assert_allclose(lowess(x, 3 - 2 * x)["y"], 3 - 2 * x, atol=1e-9)


def test_missing_and_infinite_values_are_found_among_many_rows():
    d = pd.DataFrame(np.random.default_rng(1).normal(size=(20_000, 2)), columns=["x", "y"])
    d.loc[7, "x"] = np.nan
    assert nobs(lm("y ~ x", d)) == 19_999
    d.loc[[7, 8], "x"] = [np.inf, -np.inf]
    with pytest.raises(RStyleError, match="infinite"):
        lm("y ~ x", d)
