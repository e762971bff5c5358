"""Two-stage least squares on a triangle, against the textbook's formulas on the rows."""

import numpy as np
import pytest

from rstyle import RStyleError
from rstyle.numerics.triangle import reduce_rows
from rstyle.numerics.two_stage import two_stage

N = 60


def fit_of(z, w, y, exogenous):
    regressors = [*exogenous, *range(z.shape[1], z.shape[1] + w.shape[1])]
    triangle = reduce_rows(np.column_stack([z, w, y]).T.copy())
    return two_stage(triangle, z.shape[1], regressors, [f"v{j}" for j in regressors], True)


def fitted(x, y):
    return x @ np.linalg.lstsq(x, y, rcond=None)[0]


def rss(x, y):
    return np.square(y - fitted(x, y)).sum()


@pytest.fixture(params=range(3))
def rows(request):
    rng = np.random.default_rng(request.param)
    z = np.column_stack([np.ones(N), rng.normal(size=(N, 5))])
    w = z @ rng.normal(size=(6, 2)) + rng.normal(size=(N, 2))
    return z, w, w.sum(axis=1) + rng.normal(size=N)


@pytest.mark.parametrize("has_aliased_instrument", [False, True])
def test_the_closed_form(rows, has_aliased_instrument):
    z, w, y = rows
    if has_aliased_instrument:
        z[:, 3] = z[:, 1] - z[:, 2]
    fit, x = fit_of(z, w, y, [0, 1]), np.column_stack([z[:, :2], w])
    projected = fitted(z, x)
    beta = np.linalg.solve(projected.T @ x, projected.T @ y)
    residuals, rank = y - x @ beta, 6 - has_aliased_instrument
    assert fit.coefficients == pytest.approx(beta)
    assert fit.rss == pytest.approx(residuals @ residuals)
    assert z @ fit.projection == pytest.approx(projected)
    assert fit.second.unscaled_covariance == pytest.approx(np.linalg.inv(projected.T @ projected))
    assert fit.sargan(N) == pytest.approx(N * (1 - rss(z, residuals) / fit.rss))
    for stage, column in zip(fit.first_stages, w.T, strict=True):
        f = (rss(z[:, :2], column) / rss(z, column) - 1) * (N - rank) / (rank - 2)
        assert stage.f(N - rank) == pytest.approx(f)
    f = (rss(x, y) / rss(np.column_stack([x, projected[:, 2:]]), y) - 1) * (N - 6) / 2
    assert fit.wu_hausman.f(N - 6) == pytest.approx(f)


def test_an_aliased_regressor_is_left_out(rows):
    z, w, y = rows
    fit = fit_of(z, np.column_stack([w, w.sum(axis=1)]), y, [0, 1])
    expected = [*fit_of(z, w, y, [0, 1]).coefficients, np.nan]
    assert fit.coefficients == pytest.approx(expected, nan_ok=True)


def test_too_few_instruments(rows):
    z, w, y = rows
    with pytest.raises(RStyleError, match="too few instruments: 1 for the 2 endogenous"):
        fit_of(z[:, :3], w, y, [0, 1])


def test_instruments_that_explain_nothing(rows):
    z, w, y = rows
    with pytest.raises(RStyleError, match="do not identify"):
        fit_of(z, w - fitted(z, w), y, [0, 1])
