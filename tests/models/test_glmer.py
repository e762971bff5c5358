"""`glmer` against the integral that it approximates, and on what troubles lme4."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from rstyle import RStyleWarning, VarCorr, binomial, data, glm, glmer, isSingular, poisson
from tests.differential.dice import Dice
from tests.differential.optima import draw_glmer
from tests.differential.python_side import fit_of

# With an intercept that keeps the means well inside the link's range.
LINKS = [
    *((binomial(link), 0) for link in ("logit", "probit", "cloglog", "cauchit")),
    *((binomial("log"), -4), (poisson(), 1), (poisson("sqrt"), 6), (poisson("identity"), 9)),
]


def sample(family, intercept, seed=0, trials=5):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"g": rng.integers(12, size=150), "h": rng.integers(6, size=150)})
    d["x"], d["n"] = rng.uniform(-1, 1, 150), trials if family.name == "binomial" else 1
    effects = rng.normal(0, 0.7, (3, 12))
    eta = intercept + effects[0, d.g] + d.x * (0.5 + effects[1, d.g]) + effects[2, d.h]
    mu = family.linkinv(eta.to_numpy())
    return d.assign(y=rng.binomial(d.n, mu) / d.n if family.name == "binomial" else rng.poisson(mu))


def slopes(function, at, step=1e-4):
    return [
        (function(at + each) - function(at - each)) / (2 * step) for each in np.eye(len(at)) * step
    ]


@pytest.mark.parametrize(("family", "intercept"), LINKS, ids=lambda each: getattr(each, "link", ""))
def test_quadrature_finds_the_peak_of_the_integral(family, intercept):
    d = sample(family, intercept)
    fit = glmer("y ~ x + (1 | g)", d, family, nAGQ=25, weights="n")
    grid = np.linspace(-5.8, 5.8, 117)[:, None]

    def log_likelihood(parameters):
        mu = family.linkinv(parameters[0] + parameters[1] * d.x.to_numpy() + parameters[2] * grid)
        if family.name == "binomial":
            rows = stats.binom.logpmf(np.rint(d.y * d.n), d.n, mu.clip(max=1))
        else:
            rows = stats.poisson.logpmf(d.y, mu)
        groups = np.array([np.bincount(d.g, each) for each in rows]) + stats.norm.logpdf(grid)
        return special.logsumexp(groups, axis=0, b=0.1).sum()

    found = np.append(fit.fixef(), fit.theta)
    assert_allclose(fit.logLik(), log_likelihood(found), atol=1e-5)
    assert_allclose(slopes(log_likelihood, found), 0, atol=1e-3)


@pytest.mark.parametrize(("family", "intercept"), LINKS, ids=lambda each: getattr(each, "link", ""))
def test_laplace_is_at_the_peak_of_the_dense_formula(family, intercept):
    d = sample(family, intercept, seed=1)
    fit = glmer("y ~ x + (x | g) + (1 | h)", d, family, weights="n")
    g, h, x = np.eye(12)[d.g], np.eye(6)[d.h], d[["x"]].to_numpy()
    y, n = d.y.to_numpy(), d.n.to_numpy()

    def criterion(parameters):
        first, slope, a, b, c, of_h = parameters
        z, u = np.hstack([g * (a + b * x), g * c * x, h * of_h]), np.zeros(30)
        for _ in range(30):
            eta = first + slope * x[:, 0] + z @ u
            mu, rate = family.linkinv(eta), family.mu_eta(eta)
            gains = n * rate / family.variance(mu)
            m = (z.T * gains * rate) @ z + np.eye(30)
            u = u + 0.9 * np.linalg.solve(m, z.T @ (gains * (y - mu)) - u)
        return n @ family.unit_deviance(y, mu) + u @ u + np.linalg.slogdet(m)[1]

    plain, found = glm("y ~ 1", family, d, "n"), np.append(fit.fixef(), fit.theta)
    assert_allclose(2 * (plain.logLik() - fit.logLik()) + plain.deviance(), criterion(found))
    assert_allclose(slopes(criterion, found), 0, atol=1e-4)
    if family.link == "probit":
        hessian = slopes(lambda at: np.array(slopes(criterion, at, 2e-3)), found, 2e-3)
        assert_allclose(fit.vcov(), 2 * np.linalg.inv(hessian)[:2, :2], 2e-4)


def test_no_answer_depends_on_a_columns_units_or_origin():
    d = sample(binomial(), 0, seed=2)
    first, second = (
        glmer("y ~ x + (x | g)", each, binomial, weights="n")
        for each in (d, d.assign(x=d.x * 1e-7 + 1e-3))
    )
    assert_allclose(second.fitted(), first.fitted(), 1e-6)
    assert_allclose(second.vcov().loc["x", "x"], first.vcov().loc["x", "x"] * 1e14, 1e-5)


@pytest.mark.parametrize("nodes", [1, 7])
def test_a_variance_of_zero_is_exact_and_leaves_the_glm(nodes):
    d = data("birthwt")
    fit, plain = (
        glmer("low ~ smoke + (1 | ftv)", d, binomial, nAGQ=nodes),
        glm("low ~ smoke", binomial, d),
    )
    assert isSingular(fit)
    assert fit.theta.tolist() == [0]
    assert not fit.ranef().ftv.to_numpy().any()
    assert_allclose(fit.fixef(), plain.coef(), 1e-7)
    assert_allclose(fit.logLik(), plain.logLik(), 1e-11)


def test_a_correlation_of_one_is_exact():
    fit = glmer("incidence ~ size + (size | herd)", data("cbpp"), poisson)
    assert fit.theta.iloc[-1] == 0
    assert abs(VarCorr(fit).to_frame()["sdcor"].iloc[2]) == pytest.approx(1, abs=1e-14)


def test_counts_in_the_millions_converge_to_the_spread_of_the_groups():
    rng = np.random.default_rng(3)
    effects, g = rng.normal(15, 2, 30), np.arange(120) // 4
    fit = glmer("y ~ 1 + (1 | g)", {"y": rng.poisson(np.exp(effects[g])), "g": g}, poisson)
    assert_allclose([*fit.fixef(), *fit.theta], [effects.mean(), effects.std()], 1e-3)


def test_an_outcome_far_beyond_the_links_clamp_still_counts():
    rng = np.random.default_rng(4)
    x, g = rng.normal(size=4000), np.arange(4000) % 20
    y = 1.0 * (2 * x + rng.normal(size=20)[g] + rng.logistic(size=4000) > 0)
    x[0], y[0] = 40, 0
    fit = glmer("y ~ x + (1 | g)", {"x": x, "y": y, "g": g}, binomial)
    assert fit.predict()[0] > 50
    assert abs(x @ (y - fit.fitted())) < 5  # the score, but for the determinant's small part


def test_the_start_does_not_change_the_fit():
    d, formula = data("cbpp"), "incidence ~ period + (1 | herd)"
    far = glmer(formula, d, poisson, start={"theta": [6], "fixef": [3, 0, 0, -2]})
    assert_allclose(far.fitted(), glmer(formula, d, poisson).fitted(), 1e-6)


def test_a_level_without_events_is_named_and_the_rest_is_fitted_without_it():
    d = data("cbpp")
    d = d.assign(incidence=d.incidence * (d.period != "4"))
    with pytest.warns(RStyleWarning, match="separation by 'period'"):
        fit = glmer("incidence ~ period + (1 | herd)", d, poisson)
    rest = glmer("incidence ~ period + (1 | herd)", d, poisson, subset="period != 4")
    assert_allclose(fit.fixef()[:3], rest.fixef(), 1e-5)
    assert fit.summary().coefficients.iloc[3, 1] > 100


def test_the_higher_of_two_peaks_is_found():
    """From large variances, the search alone ends at 197.590. lme4 finds 197.544."""
    assert_allclose(-2 * fit_of(draw_glmer(Dice(1, 463))).logLik(), 197.544363, atol=1e-6)
