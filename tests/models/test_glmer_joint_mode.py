"""`glmer(nAGQ=0)` against its definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

from rstyle import RStyleError, RStyleWarning, binomial, data, glmer, poisson
from tests.models.test_glmer import LINKS, sample


@pytest.mark.parametrize(("family", "intercept"), LINKS, ids=lambda each: getattr(each, "link", ""))
def test_the_variance_is_the_best_for_the_joint_mode(family, intercept):
    d = sample(family, intercept)
    fit = glmer("y ~ x + (1 | g)", d, family, nAGQ=0, weights="n")
    y, n, penalty = d.y.to_numpy(), d.n.to_numpy(), np.diag([0, 0] + [1] * 12)

    def joint_mode(theta):
        x = np.column_stack([np.ones(len(d)), d.x, theta * np.eye(12)[d.g]])
        found = np.append(fit.fixef(), np.zeros(12))
        for _ in range(60):
            mu, slope = family.linkinv(x @ found), family.mu_eta(x @ found)
            gains = n * slope / family.variance(mu)
            information = (x.T * gains * slope) @ x + penalty
            found += np.linalg.solve(information, x.T @ (gains * (y - mu)) - penalty @ found)
        rows = y * np.log(mu) + ((1 - y) * np.log1p(-mu) if family.name == "binomial" else -mu)
        determinant = np.linalg.slogdet(information[2:, 2:])[1]
        return -2 * n @ rows + found[2:] @ found[2:] + determinant, found[:2]

    theta = fit.theta.item()
    best = optimize.minimize_scalar(lambda t: joint_mode(t)[0], bounds=(theta / 2, theta * 1.5))
    assert_allclose(theta, best.x, atol=2e-5)
    assert_allclose(fit.fixef(), joint_mode(theta)[1], 1e-7)


def test_without_fixed_effects_it_is_laplaces():
    rough, fit = (
        glmer("incidence ~ 0 + (1 | herd)", data("cbpp"), poisson, nAGQ=k) for k in (0, 1)
    )
    assert_allclose(rough.theta, fit.theta, 1e-6)


def test_separation_is_reported():
    d = sample(binomial(), 0, trials=1)
    with pytest.warns(RStyleWarning, match="separation by 'k'"):
        glmer("y ~ x + k + (1 | g)", d.assign(k=d.y * (d.h == 0)), binomial, nAGQ=0)


def test_it_has_no_profile():
    with pytest.raises(RStyleError, match=r"update\(fit, nAGQ=1\)"):
        glmer("incidence ~ period + (1 | herd)", data("cbpp"), poisson, nAGQ=0).confint()
