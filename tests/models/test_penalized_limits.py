"""Limits on the slopes, at the optimum."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import lsq_linear

from rstyle import coef, glmnet, lasso, ridge


def drawn(seed):
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(60, 6)) + rng.normal(size=(60, 1))).add_prefix("x")
    limits = {
        "lower_limits": rng.choice([0, -0.2, -np.inf], 6),
        "upper_limits": rng.choice([0, 0.3, np.inf], 6),
    }
    return x, x @ rng.normal(size=6) + rng.normal(size=60), limits


@pytest.mark.parametrize("seed", range(8))
def test_no_penalty_gives_bounded_least_squares(seed):
    x, y, limits = drawn(seed)
    lower, upper = limits.values()
    best = lsq_linear(x - x.mean(), y - y.mean(), (lower, upper + 1e-14), method="bvls").x
    fit = lasso("y ~ .", x.assign(y=y), lambda_=0, **limits)
    np.testing.assert_allclose(coef(fit).iloc[1:], best, atol=1e-9)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize(("fitter", "alpha"), [(lasso, 1), (ridge, 0)])
def test_newton_and_descent_meet(seed, family, fitter, alpha):
    x, y, limits = drawn(seed)
    d = x.assign(y=y if family == "gaussian" else y > y.median())
    path = glmnet("y ~ .", d, family, alpha=alpha, lambda_=0.03, thresh=1e-22, **limits)
    fit = fitter("y ~ .", d, 0.03, family=family, **limits)
    np.testing.assert_allclose(coef(fit), np.ravel(coef(path)), atol=1e-7)
