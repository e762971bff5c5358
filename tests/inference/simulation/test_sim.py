"""Simulations against the exact limits that they must approach."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rstyle as r
from rstyle import RStyleError, RStyleWarning, coef, data, glm, lm, predict, setx, sim, summary

mtcars, quine, trees = data("mtcars"), data("quine"), data("trees")
MANY = 200_000


@pytest.fixture(autouse=True)
def seeded():
    r.set_seed(1)


def assert_interval(draws, limits):
    """The exact 95% limits cut off 2.5% each, within four standard errors of the simulation."""
    for side, share in (("lwr", 0.025), ("upr", 0.975)):
        below = (draws.to_numpy() < limits[side].to_numpy()).mean(axis=0)
        np.testing.assert_allclose(below, share, atol=4 * np.sqrt(0.025 * 0.975 / len(draws)))


@pytest.mark.parametrize(
    "fit",
    [
        lm("mpg ~ wt + hp", mtcars.head(6)),
        lm("mpg ~ poly(wt, 2) + offset(hp / 50)", mtcars),
        lm("mpg ~ wt", mtcars.head(9), weights="1000 / hp^2"),
        lm("mpg ~ wt + I(2 * wt) + hp", mtcars.head(9)),
    ],
    ids=["three df", "offset", "weights", "aliased"],
)
def test_a_linear_model_converges_to_predict(fit):
    new = pd.DataFrame({"wt": [2, 4], "hp": [100, 250]})
    qi = sim(fit, new, num=MANY).qi
    assert_interval(qi.ev, predict(fit, new, interval="confidence"))
    assert_interval(qi.pv, predict(fit, new, interval="prediction"))


@pytest.mark.parametrize(
    ("family", "response"),
    [
        (r.binomial("cloglog"), "am"),
        (r.binomial, "cbind(gear, carb)"),
        (r.quasibinomial, "vs"),
        (r.poisson("sqrt"), "carb"),
        (r.quasipoisson, "carb"),
        (r.Gamma, "mpg"),
        (r.inverse_gaussian("log"), "mpg"),
        (r.gaussian("log"), "mpg"),
    ],
)
def test_a_glm_converges_to_its_confidence_interval(family, response):
    fit, new = glm(f"{response} ~ wt", family, mtcars), pd.DataFrame({"wt": [2.5, 3.5]})
    limits = predict(fit, new, type="response", interval="confidence")
    assert_interval(sim(fit, new, num=MANY).qi.ev, limits)


@pytest.mark.parametrize("vcov", ["HC3", "~ carb", np.diag([4.0, 1.0])], ids=str)
def test_another_covariance(vcov):
    fit, new = lm("mpg ~ wt", mtcars), pd.DataFrame({"wt": [5]})
    s = sim(fit, new, num=MANY, vcov=vcov)
    assert_interval(s.qi.ev, predict(fit, new, interval="confidence", vcov=vcov))
    assert "Standard errors" in repr(s)


@pytest.mark.parametrize("family", [r.Gamma("log"), r.inverse_gaussian("log"), r.gaussian("log")])
def test_the_dispersion_is_drawn(family):
    fit = glm("Volume ~ log(Girth)", family, trees.head(12))
    qi = sim(fit, num=MANY).qi
    pearson = (qi.pv - qi.ev) ** 2 / family.variance(qi.ev)
    assert np.mean(pearson) == pytest.approx(summary(fit).dispersion * 10 / 8, rel=0.02)


def test_counts_are_poisson_about_each_draw():
    qi = sim(glm("carb ~ wt", r.poisson, mtcars), num=MANY).qi
    assert np.mean(qi.pv == 2) == pytest.approx(stats.poisson.pmf(2, qi.ev).mean(), abs=0.004)


def test_each_negative_binomial_outcome_has_its_own_theta():
    fit = r.glm_nb("Days ~ 1", quine.head(30))
    qi = sim(fit, num=MANY).qi
    shape = (fit.theta / fit.SE_theta) ** 2
    thetas = 1 / stats.gamma.ppf(
        (np.arange(MANY) + 0.5) / MANY, shape, scale=1 / (shape * fit.theta)
    )
    zeros = stats.nbinom.pmf(0, thetas, thetas / (thetas + qi.ev[1].to_numpy())).mean()
    assert np.mean(qi.pv == 0) == pytest.approx(zeros, rel=0.04)
    assert np.mean(((qi.pv - qi.ev) ** 2 - qi.ev) / qi.ev**2) == pytest.approx(
        1 / fit.theta, rel=0.03
    )


def test_an_unbounded_theta_gives_poisson_counts():
    with pytest.warns(RStyleWarning, match="theta"):
        fit = r.glm_nb("gear ~ wt", mtcars)
    qi = sim(fit, num=50_000).qi
    assert np.mean((qi.pv - qi.ev) ** 2 / qi.ev) == pytest.approx(1, abs=0.05)


def test_one_set_of_draws_serves_every_scenario():
    fit = glm("am ~ wt", r.binomial, mtcars)
    qi = sim(fit, setx(fit, wt=3), setx(fit, wt=[2, 3, 4]), num=50).qi
    assert qi.ev.shape == qi.pv.shape == (50, 1)
    assert qi.ev1.shape == qi.pv1.shape == qi.fd.shape == qi.rr.shape == (50, 3)
    np.testing.assert_allclose(qi.fd[2], 0, atol=1e-14)
    np.testing.assert_allclose(qi.rr[1], qi.ev1[1] / qi.ev[1])
    assert set(qi.pv[1]) == {0, 1}


def test_quantities_that_are_absent_say_why():
    s = sim(glm("carb ~ wt", r.quasipoisson, mtcars))
    assert "no distribution" in " ".join(repr(s).split()) and not hasattr(s.qi, "pv")
    weighted = sim(lm("mpg ~ wt", mtcars, weights="hp"), [1, 3], [1, 4])
    for qi, name, words in [
        (s.qi, "pv", "quasipoisson"),
        (s.qi, "fd", "x1="),
        (weighted.qi, "rr", "binary"),
        (weighted.qi, "pv", "weight"),
    ]:
        with pytest.raises(RStyleError, match=words):
            qi[name]


def test_draws_outside_the_familys_range_are_replaced():
    fit = glm("mpg ~ wt", r.Gamma("identity"), mtcars)
    with pytest.warns(RStyleWarning, match="outside the range"):
        s = sim(fit, setx(fit, wt=7.5))
    assert np.min(s.qi.ev) > 0 and np.min(s.qi.pv) > 0
    with pytest.raises(RStyleError, match="outside the range"):
        sim(fit, setx(fit, wt=20))


def test_the_summary_has_zeligs_layout():
    fit = glm("am ~ wt", r.binomial, mtcars)
    s = sim(fit, setx(fit, wt=3.2), setx(fit, wt=2.6), vcov=np.zeros((2, 2)))
    ones = np.mean(s.qi.pv)
    assert repr(summary(s)).splitlines()[:16] == [
        *("Values of X", "  (Intercept)  wt", "1           1 3.2", ""),
        *("Values of X1", "  (Intercept)  wt", "1           1 2.6", ""),
        *("Expected Values: E(Y|X)", "    mean sd   2.5%  97.5%", "1 0.3023  0 0.3023 0.3023", ""),
        *("Predicted Values: Y|X", "      0     1", f"1 {1 - ones:.3f} {ones:.3f}", ""),
    ]
    assert repr(s).splitlines()[16:21:4] == [
        "First Differences in Expected Values: E(Y|X1)-E(Y|X)",
        "Risk Ratios: P(Y=1|X1)/P(Y=1|X)",
    ]


def test_the_summary_describes_the_draws():
    s = sim(lm("mpg ~ wt", mtcars), [1, 3], [1, 4])
    table, pv = s.summary(level=0.9).pv, s.qi.pv[1]
    assert list(table) == ["mean", "sd", "5%", "95%"] and "Risk" not in repr(s)
    np.testing.assert_allclose(table.loc[1], [pv.mean(), pv.std(), *pv.quantile([0.05, 0.95])])
    assert repr(pickle.loads(pickle.dumps(s))) == repr(s)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"x": [[1, 2]] * 2, "x1": [[1, 2]] * 3}, "2 rows and x1 has 3"),
        ({"num": 10**11}, "memory"),
        ({"num": 0}, "num="),
        ({"bootstrap": 200}, "True or False"),
        ({"bootstrap": True, "vcov": "HC3"}, "one of them"),
        ({"n": 5}, "num"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(RStyleError, match=words):
        sim(lm("mpg ~ wt", mtcars), **arguments)


def test_what_cannot_be_estimated_is_refused():
    fit = lm("mpg ~ factor(cyl) * factor(gear)", mtcars)
    assert np.mean(sim(fit, setx(fit, cyl=8, gear=5)).qi.ev) == pytest.approx(15.4, abs=0.5)
    with pytest.raises(RStyleError, match="Scenario '2' can't be estimated"):
        sim(fit, setx(fit, cyl=8, gear=[3, 4]))
    with pytest.raises(RStyleError, match="degrees of freedom"):
        sim(lm("mpg ~ wt", mtcars.head(2)))


@pytest.mark.parametrize(
    ("model", "direct"),
    [
        ("ls", lm),
        ("normal", glm),
        ("logit", lambda formula, data: glm(formula, r.binomial, data)),
        ("probit", lambda formula, data: glm(formula, r.binomial("probit"), data)),
        ("poisson", lambda formula, data: glm(formula, r.poisson, data)),
        ("negbin", r.glm_nb),
        ("gamma", lambda formula, data: glm(formula, r.Gamma, data)),
    ],
)
def test_zelig_gives_the_fitters_own_fit(model, direct):
    formula = "I(Days > 9) ~ Age" if model.endswith("it") else "I(Days + 1) ~ Age"
    fit, expected = r.zelig(formula, model=model, data=quine), direct(formula, data=quine)
    assert coef(fit).equals(coef(expected)) and fit.family == expected.family
    assert "data = quine" in " ".join(repr(fit.call).split())


def test_zelig_refuses():
    with pytest.raises(RStyleError, match="'ls', 'normal'"):
        r.zelig("mpg ~ wt", "tobit", mtcars)
    with pytest.raises(RStyleError, match="family"):
        r.zelig("mpg ~ wt", "normal", mtcars, family=r.poisson)


def test_an_undefined_covariance_is_refused():
    with pytest.raises(RStyleError, match="covariance is undefined"):
        sim(lm("mpg ~ wt", data("mtcars")), vcov=np.full((2, 2), np.nan))
