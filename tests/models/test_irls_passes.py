"""IRLS finds a step's deviance and the next triangle in one pass, however the rows are reduced."""

import numpy as np
import pandas as pd
import pytest

from rstyle import RStyleWarning, binomial, coef, fitted, glm, model_matrix, poisson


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
