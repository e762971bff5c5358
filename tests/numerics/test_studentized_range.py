"""`ptukey` and `qtukey`, against identities and SciPy's quadrature."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from rstyle import RStyleWarning, ptukey, qtukey

DEGREES = [1, 2, 7.5, 40, 1e4, 1e10, np.inf]


@pytest.mark.parametrize("df", DEGREES)
def test_the_range_of_two_is_students_t_far_into_both_tails(df):
    q = np.array([1e-4, 0.01, 0.5, 2, 5, 10, 40])
    assert_allclose(ptukey(q, 2, df, lower_tail=False), 2 * stats.t.sf(q / 2**0.5, df), 1e-10)
    nodes, weights = np.polynomial.legendre.leggauss(40)  # near 0, SciPy's cdf has fewer digits
    reach = q[:4] / 2**0.5
    central = reach * (stats.t.pdf(np.outer(reach, nodes), df) @ weights)
    assert_allclose(ptukey(q[:4], 2, df), central, 1e-10)


@pytest.mark.parametrize(("q", "means", "df"), [(4, 10, 7), (6, 100, 3), (1, 3, 50)])
def test_more_means_agree_with_scipy(q, means, df):
    assert_allclose(ptukey(q, means, df), stats.studentized_range.cdf(q, means, df), 1e-9)


@pytest.mark.parametrize("df", DEGREES)
@pytest.mark.parametrize(("means", "ranges"), [(3, 1), (200, 1), (5, 20)])
def test_the_tails_make_one_and_the_quantile_undoes_each(df, means, ranges):
    p, law = np.array([1e-20, 0.01, 0.5, 0.95]), (means, df, ranges)
    for lower in (True, False):
        q = qtukey(p, *law, lower)
        assert_allclose(ptukey(q, *law, lower), p, 1e-10)
        assert_allclose(ptukey(q, *law, not lower), 1 - p, 1e-10)
        assert_allclose(qtukey(ptukey(q, *law, not lower, True), *law, not lower, True), q, 1e-9)


def test_the_ends_the_gaps_and_the_labels():
    assert_array_equal(ptukey([-1, 0, np.inf, np.nan], 3, 9), [0, 0, 1, np.nan])
    assert_array_equal(qtukey([0, 1, np.nan], 3, 9), [0, np.inf, np.nan])
    both = ptukey(pd.Series([3.0, 3.0], ["a", "b"]), [5, 3], 9)
    assert both.to_dict() == {"a": ptukey(3, 5, 9), "b": ptukey(3, 3, 9)}


@pytest.mark.parametrize("arguments", [(0.5, 1, 9), (0.5, 3, 0), (0.5, 3, 9, 0), (2, 3, 9)])
def test_a_parameter_out_of_range_gives_nan(arguments):
    with pytest.warns(RStyleWarning, match="NaNs produced"):
        assert np.isnan(qtukey(*arguments))
