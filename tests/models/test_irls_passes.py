"""IRLS finds a step's deviance and the next triangle in one pass, however the rows are reduced."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rstyle import RStyleWarning, binomial, coef, fitted, glm, logLik, model_matrix, poisson


@pytest.mark.parametrize("rows", [60, 5000, 90_000])
def test_a_logit_solves_its_score_equations(rows):
    rng = np.random.default_rng(rows)
    d = pd.DataFrame({"x": rng.normal(50, 1, rows), "z": rng.normal(size=rows)})
    d["y"] = 1 * (d.x - 50 + rng.logistic(size=rows) > 0)
    fit = glm("y ~ x + z", binomial, d, epsilon=1e-14)
    x, mu = model_matrix(fit).to_numpy(), fitted(fit).to_numpy()
    np.testing.assert_allclose((d.y - mu) @ x / rows, 0, atol=1e-10)
    information = x.T @ (x * (mu * (1 - mu))[:, None])
    np.testing.assert_allclose(fit.vcov(), np.linalg.inv(information), rtol=1e-5)


def test_a_step_out_of_range_is_halved_beside_a_factor_of_many_levels():
    rng = np.random.default_rng(4)
    d = pd.DataFrame({"g": np.arange(300) % 30, "x": rng.uniform(size=300)})
    d["y"] = rng.poisson(0.2 + 6 * d.x**3)
    dummies = d.assign(**{f"g{level}": 1 * (d.g == level) for level in range(1, 30)})
    start = [2.0, *[0.0] * 30]
    with pytest.warns(RStyleWarning, match="left the range|did not converge"):
        grouped = glm("y ~ x + factor(g)", poisson("identity"), d, start=start, maxit=3)
    with pytest.warns(RStyleWarning, match="left the range|did not converge"):
        dense = glm("y ~ . - g", poisson("identity"), dummies, start=start, maxit=3)
    assert grouped.boundary
    np.testing.assert_allclose(coef(grouped), coef(dense), rtol=1e-6)


@pytest.mark.parametrize("rows", [5, 61, 90_001])
def test_a_logit_has_the_deviances_and_the_likelihood_of_its_probabilities(rows):
    rng = np.random.default_rng(rows)
    d = pd.DataFrame({"x": rng.normal(size=rows), "y": np.arange(rows) % 3 // 2})
    fit = glm("y ~ x", binomial, d)
    own, null = (stats.bernoulli.logpmf(d.y, p).sum() for p in (fitted(fit), d.y.mean()))
    found = [logLik(fit), fit.deviance() / -2, fit.null_deviance / -2]
    np.testing.assert_allclose(found, [own, own, null], rtol=1e-12)


def test_a_share_in_one_block_counts_in_the_likelihood_as_the_nearer_outcome():
    rng = np.random.default_rng(1)
    d = pd.DataFrame({"x": rng.normal(size=90_001), "y": rng.integers(2, size=90_001) * 1.0})
    d.loc[7, "y"] = 0.8
    with pytest.warns(RStyleWarning, match="non-integer"):
        fit = glm("y ~ x", binomial, d)
    expected = stats.bernoulli.logpmf(d.y.round(), fitted(fit)).sum()
    assert logLik(fit) == pytest.approx(expected, rel=1e-12)
