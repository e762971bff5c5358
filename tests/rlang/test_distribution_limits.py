"""The laws at no degrees of freedom, and at infinitely many."""

import numpy as np
import pytest
from numpy import inf
from numpy.testing import assert_allclose
from scipy import stats

from rstyle import RStyleError, RStyleWarning, data, pchisq, pf, pnorm, pt, qchisq, qf, qt

X = np.array([0.01, 0.5, 1, 5, 40])


def test_values_recorded_from_r():
    assert_allclose(pchisq([-1, 0, 1, 5, inf], 0, 2), [0, 0.3678794, 0.5301304, 0.8686982, 1], 1e-6)
    assert_allclose(pchisq([-1, 0, 1], 0, 0), [0, 1, 1])
    assert_allclose(qchisq([0, 0.1, 0.5, 0.9, 1], 0, 2), [0, 0, 0.7934451, 5.81258, inf], 1e-6)
    assert_allclose(pf([0, 0.5, 1, 2, inf], 3, inf, 2), [0, 0.1523009, 0.3576682, 0.68477, 1], 1e-6)
    assert_allclose(qf([0, 0.3, 1], 3, inf, 2), [0, 0.8578554, inf], 1e-6)
    assert_allclose(pf([0.5, 1, 2], inf, inf), [0, 0.5, 1])
    assert_allclose(qt(0.3, inf, 2), 1.475599, 1e-6)
    assert_allclose(pf(3000, 3, inf, lower_tail=False, log_p=True), -4495.67, 1e-5)


@pytest.mark.parametrize("ncp", [0.1, 3, 60])
def test_no_degrees_of_freedom_is_a_poisson_mixture(ncp):
    counts = np.arange(1, 400)[:, None]
    upper = (stats.poisson.pmf(counts, ncp / 2) * stats.chi2.sf(X, 2 * counts)).sum(axis=0)
    assert_allclose(pchisq(X, 0, ncp, lower_tail=False), upper, 1e-9)
    assert_allclose(pchisq(X, 0, ncp), 1 - upper, atol=1e-12)


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize(
    ("p", "q", "parameters"),
    [(pchisq, qchisq, (0,)), (pf, qf, (3, inf)), (pf, qf, (inf, 3)), (pt, qt, (inf,))],
)
def test_quantiles_invert_the_limits(p, q, parameters, lower):
    x, how = X[1:4], {"ncp": 2.5, "lower_tail": lower, "log_p": True}
    assert_allclose(q(p(x, *parameters, **how), *parameters, **how), x, 1e-7)


def test_infinite_degrees_of_freedom_are_the_limit_of_many():
    assert_allclose(
        pf(X, [[3], [inf]], [[inf], [3]], 2), pf(X, [[3], [1e7]], [[1e7], [3]], 2), 1e-4, 1e-9
    )
    assert_allclose(pt(X, inf, 2), pnorm(X, 2))
    assert_allclose(pchisq(X, inf, 2), 0)
    assert qchisq(0.5, inf, 2) == inf


def test_limits_and_ordinary_values_mix_in_one_call():
    df = [0, 3, inf]
    assert_allclose(pchisq(2, df, 1), [pchisq(2, each, 1) for each in df])


@pytest.mark.parametrize(
    "call", [lambda: pchisq(1, 0, -1), lambda: pf(1, 0, inf, 2), lambda: qchisq(2, 0, 1)]
)
def test_what_has_no_limit_stays_undefined(call):
    with pytest.warns(RStyleWarning, match="NaNs produced"):
        assert np.isnan(call())


def test_two_series_in_different_orders_are_not_paired():
    cars = data("mtcars")
    with pytest.raises(RStyleError, match="another order"):
        pnorm(cars.mpg, cars.wt.sort_values())
