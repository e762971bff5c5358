"""`ivreg` against the closed form, in memory and on Dask."""

import dask.dataframe as dd
import numpy as np
import pytest

from rstyle import ivreg, lm, model_matrix, summary, vcovHC
from tests.kinds import same, sample

FORMULA = "y ~ x + g + z | u + v + g + z"


@pytest.mark.parametrize("seed", range(4))
def test_the_closed_form(seed):
    d = sample(firms=5 + 40 * seed, seed=seed)
    fit, root = ivreg(FORMULA, d, weights="w"), np.sqrt(d[["w"]].to_numpy())
    x, z = (model_matrix(f, d).to_numpy() * root for f in ("~ x + g + z", "~ u + v + g + z"))
    projected, y = z @ np.linalg.solve(z.T @ z, z.T @ x), d.y.to_numpy() * root[:, 0]
    inverse = np.linalg.inv(projected.T @ x)
    beta = inverse @ projected.T @ y
    errors = y - x @ beta
    same(fit.coef(), beta, 1e-9)
    same(fit.vcov(), inverse * (errors @ errors) / (len(d) - 5), 1e-9)
    same(vcovHC(fit, "HC0"), inverse @ (projected.T * errors**2) @ projected @ inverse, 1e-9)


def test_regressors_that_are_their_own_instruments_give_least_squares():
    d = sample()
    fit, plain = ivreg("y ~ x * g | g * x + u", d), lm("y ~ x * g", d)
    same(summary(fit).coefficients, summary(plain).coefficients)
    assert summary(fit).diagnostics is None


def test_the_tests_do_not_depend_on_origins():
    d = sample()
    moved = d.assign(x=d.x + 1e6, u=d.u - 1e5, z=d.z + 2e3)
    for vcov in (None, "HC3"):
        found, expected = (summary(ivreg(FORMULA, each), vcov).diagnostics for each in (moved, d))
        same(found["statistic"], expected["statistic"])


@pytest.mark.parametrize("vcov", [None, "HC3", "~ firm"])
def test_dask_gives_the_same(vcov):
    d = sample().drop(columns="grade")
    d["v"] = d.v.mask(d.year == 2)
    found, expected = (
        summary(ivreg("y ~ g + z | x | u + v", each, weights="w"), vcov)
        for each in (dd.from_pandas(d, npartitions=3), d)
    )
    same(found.coefficients, expected.coefficients)
    same(found.diagnostics["statistic"], expected.diagnostics["statistic"])
