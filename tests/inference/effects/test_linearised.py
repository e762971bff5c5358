"""The delta method by differences, against derivatives that are known."""

import numpy as np
import pytest

import rstyle as r
from rstyle.inference.quantities.delta import linearised

mtcars = r.data("mtcars")


@pytest.mark.parametrize("terms", ["wt + hp", "year + I(year^2)", "wt + I(2 * wt) + hp"])
def test_the_errors_of_means_are_those_of_predict(terms):
    fit = r.glm(f"carb ~ {terms}", r.poisson, mtcars.assign(year=2000 + mtcars["qsec"]))
    x = r.model_matrix(fit).to_numpy()
    found = linearised(lambda model, draws: model.expected(x, None, draws), fit)
    expected = r.predict(fit, type="response", se_fit=True)
    np.testing.assert_allclose(found.estimate, expected.fit)
    np.testing.assert_allclose(found.standard_errors(fit.covariance), expected.se_fit, 1e-6)
