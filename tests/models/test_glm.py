"""Generalized linear models: identities, warnings and refusals."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from rstyle import (
    AIC,
    Gamma,
    RStyleError,
    RStyleWarning,
    anova,
    binomial,
    coef,
    confint,
    data,
    data_frame,
    deviance,
    fitted,
    gaussian,
    glm,
    glm_nb,
    inverse_gaussian,
    lm,
    logLik,
    poisson,
    predict,
    quasipoisson,
    resid,
    summary,
    vcov,
)


def test_the_gaussian_family_is_the_linear_model():
    arguments = {"data": data("mtcars"), "weights": "am * hp", "offset": "qsec"}
    general, linear = glm("mpg ~ wt", **arguments), lm("mpg ~ wt", **arguments)
    for verb in (coef, vcov, deviance, AIC, fitted):
        assert_allclose(verb(general), verb(linear))


def test_every_way_to_write_a_binomial_response_agrees():
    people = data("titanic").assign(yes=lambda d: d.survived == d.survived.max())
    cells = people.groupby("class", observed=True).yes.agg(s="sum", n="size").reset_index()
    expected = coef(glm("yes ~ class", binomial, people))
    for response in ("as.numeric(yes)", "factor(yes)", "ifelse(yes, 'Yes', 'no')"):
        assert_allclose(coef(glm(f"{response} ~ class", "binomial", people)), expected)
    assert_allclose(coef(glm("cbind(s, n - s) ~ class", binomial(), cells)), expected, 1e-6)
    assert_allclose(coef(glm("s/n ~ class", binomial, cells, "n")), expected, 1e-6)


def test_a_factor_keeps_its_meaning_when_one_level_is_absent():
    d = data("Carseats").query("US == 'Yes'")
    with (
        pytest.warns(RStyleWarning, match="separation"),
        pytest.warns(RStyleWarning, match="did not converge"),
    ):
        assert fitted(glm("US ~ 1", binomial, d)).min() > 0.99


@pytest.mark.parametrize("family", [poisson, Gamma, gaussian("log")])
def test_a_row_of_weight_zero_is_absent(family):
    d = data("warpbreaks").assign(w=np.arange(54) % 3)
    d.loc[d.w == 0, "breaks"] = -1
    with_zeros, without = (glm("breaks ~ tension", family, rows, "w") for rows in (d, d[d.w > 0]))
    for verb in (coef, vcov, AIC):
        assert_allclose(verb(with_zeros), verb(without))
    assert_allclose((resid(with_zeros) ** 2).sum(skipna=False), deviance(without))


@pytest.mark.parametrize("family", [poisson, Gamma, quasipoisson("sqrt")])
def test_a_confidence_interval_is_the_links_transformed_back(family):
    fit = glm("breaks ~ tension", family, data("warpbreaks"))
    link = predict(fit, interval="confidence").to_numpy()
    response = predict(fit, interval="confidence", type="response")
    back = {"log": np.exp, "inverse": np.reciprocal, "sqrt": np.square}[fit.family.link](link)
    assert_allclose(response[["lwr", "fit", "upr"]], np.sort(back, axis=1))


def test_an_interval_that_crosses_the_links_pole_is_unbounded():
    fit = glm("mpg ~ wt", Gamma, data("mtcars").head(5))
    row = predict(fit, {"wt": -2}, interval="confidence", type="response").iloc[0]
    assert 0 < row.lwr < row.fit < row.upr == np.inf


def test_negative_binomial_maximises_its_likelihood():
    quine = data("quine")
    fit = glm_nb("Days ~ Sex + Eth", quine)

    def likelihood(theta):
        return stats.nbinom.logpmf(quine.Days, theta, theta / (theta + fitted(fit))).sum()

    assert_allclose(logLik(fit), likelihood(fit.theta))
    assert likelihood(fit.theta) > max(likelihood(fit.theta * k) for k in (0.9999, 1.0001))


def test_counts_with_no_extra_variation_have_no_theta():
    d = data_frame(y=[3, 4, 3, 4, 5, 4, 5, 6], x=range(8))
    with pytest.warns(RStyleWarning, match="poisson"):
        assert_allclose(coef(glm_nb("y ~ x", d)), coef(glm("y ~ x", poisson, d)), 1e-5)


@pytest.mark.parametrize("family", [binomial, binomial("probit"), binomial("cloglog"), poisson])
@pytest.mark.parametrize("rows", [60, 20_000])
def test_separation_names_only_its_terms(family, rows):
    rng = np.random.default_rng(rows)
    d = data_frame(y=rng.integers(2, size=rows), noise=rng.normal(size=rows), group="common")
    d.loc[:4, ["y", "group"]] = 0, "rare"
    with pytest.warns(RStyleWarning, match="separation by 'group':"):
        glm("y ~ noise + group", family, d)


def test_complete_separation_warns():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        glm("I(wt > 3) ~ wt", binomial, data("mtcars"))
    assert "separation by 'wt'" in str(caught[0].message)


def test_extreme_probabilities_alone_are_not_separation():
    rng = np.random.default_rng(1)
    x = rng.normal(scale=15, size=2000)
    fit = glm("y ~ x", binomial, data_frame(x=x, y=x + rng.logistic(size=2000) > 0))
    assert fitted(fit).min() < 1e-15


def test_too_few_iterations_warn():
    with pytest.warns(RStyleWarning, match="did not converge in 2"):
        assert not glm("am ~ wt", binomial, data("mtcars"), control={"maxit": 2}).converged


@pytest.mark.parametrize(
    ("formula", "arguments", "words"),
    [
        ("am ~ wt", {"family": "binomal"}, "binomial"),
        ("am ~ wt", {"family": data("cars")}, "data=d"),
        ("gear ~ wt", {"family": binomial}, "from 0 to 1"),
        ("am ~ wt", {"family": Gamma}, "zero"),
        ("am ~ wt", {"family": gaussian("log")}, "start="),
        ("am ~ wt", {"start": [1]}, "2 values"),
        ("am ~ wt", {"control": {"trace": True}}, "maxit"),
    ],
)
def test_bad_input_is_refused_by_name(formula, arguments, words):
    with pytest.raises(RStyleError, match=words):
        glm(formula, data=data("mtcars"), **arguments)


def test_a_link_must_suit_its_family():
    with pytest.raises(RStyleError, match="probit"):
        binomial("sqrt")


def test_a_glm_has_no_prediction_interval():
    with pytest.raises(RStyleError, match="sim"):
        predict(glm("am ~ wt", binomial, data("mtcars")), interval="prediction")


def test_a_far_row_is_not_separation():
    d = {"x": [1, 2, 3, 4, 5, 6, 7, 8, 9999], "y": [0, 0, 1, 0, 1, 0, 1, 1, 1]}
    assert_allclose(
        coef(glm("y ~ x", binomial, d)), coef(glm("y ~ x", binomial, d, subset="x < 9")), 1e-5
    )


@pytest.mark.parametrize("weight", [500, 5000, 1e6])
def test_large_weights_do_not_make_the_iteration_run_away(weight):
    mtcars = data("mtcars")
    heavy = glm("vs ~ mpg", binomial, mtcars, weights=np.full(32, weight))
    assert_allclose(coef(heavy), coef(glm("vs ~ mpg", binomial, mtcars)), 1e-6)


@pytest.mark.filterwarnings("ignore:The fit did not converge")
@pytest.mark.parametrize("maxit", [1, 2, 25])
def test_a_halved_step_keeps_the_share_of_an_aliased_column(maxit):
    d = {"x": [0, 1, 2, 3, 4, 5], "y": [0, 0, 1, 3, 6, 12]}
    aliased = glm("y ~ x + I(2 * x)", poisson("identity"), d, start=[3, 1, 1], maxit=maxit)
    plain = glm("y ~ x", poisson("identity"), d, start=[3, 3], maxit=maxit)
    assert_allclose(fitted(aliased), fitted(plain), atol=1e-9)


def test_the_units_of_the_response_do_not_end_the_iteration():
    plain, tiny = (glm(f"I(mpg * {k}) ~ wt", gaussian("log"), data("mtcars")) for k in (1, 1e-6))
    assert_allclose(coef(tiny)["wt"], coef(plain)["wt"], 1e-4)


def test_a_separated_fit_has_no_profile_interval():
    with pytest.warns(RStyleWarning, match="separation"):
        fit = glm("y ~ x", binomial, {"x": range(6), "y": [0, 0, 0, 1, 1, 1]}, maxit=50)
    with pytest.warns(RStyleWarning, match="no bound"):
        assert confint(fit).isna().all(axis=None)


def test_fits_with_different_links_are_not_nested():
    mtcars = data("mtcars")
    with pytest.raises(RStyleError, match="link"):
        anova(glm("vs ~ 1", binomial, mtcars), glm("vs ~ wt", binomial("probit"), mtcars))


def test_a_separated_aliased_fit_predicts_the_rows_that_it_was_fitted_to():
    d = data_frame(
        won=[12, 0, 1, 0, 7, 12, 14],
        lost=[4, 9, 0, 3, 1, 3, 1],
        g=list("bcaaddd"),
        x=[19.5517, 17.9276, 18.8543, 19.9598, 19.5715, 20.6897, 20.1376],
    )
    with pytest.warns(RStyleWarning, match="separation"):
        fit = glm("cbind(won, lost) ~ g * cbind(x, x^2)", binomial, d)
    assert_allclose(fit.predict(d), fit.linear_predictors)


def test_a_profile_goes_on_where_a_refit_must_descend():
    # Scoring oscillates here once the intercept is held under 11.
    y = [11.3, 31.3, 6.9, 7.6, 18.9, 9.7, 8.3, 25.9, 5.2, 7.1, 7.6, 8.1, 19.2, 11.6, 24.2, 7.8,
         10.5, 13.9, 11.6, 23.5, 15, 10.8, 5.3, 9.2, 6.5, 15.8, 15, 7, 21.8, 8.8]  # fmt: skip
    d = data_frame(y=y, g=np.repeat(list("abcd"), [5, 3, 8, 14]))
    family = inverse_gaussian("identity")
    fit = glm("y ~ ordered(g)", family, d)
    x = fit.model_matrix().to_numpy()[:, 1:]
    for bound in confint(fit, 1).iloc[0]:
        held = optimize.minimize(
            lambda beta, bound: np.sum((y / (bound + x @ beta) - 1) ** 2 / y),
            coef(fit).iloc[1:],
            bound,
        )
        root = np.sqrt((held.fun - deviance(fit)) / summary(fit).dispersion)
        assert root == pytest.approx(stats.norm.ppf(0.975), abs=0.01)


@pytest.mark.parametrize("log_mean", [-30, 0, 30, 40, 60])
def test_a_negative_binomial_deviance_holds_at_any_mean(log_mean):
    y, mu = np.array([2, 30, 200, 0, 9]), np.exp([log_mean, 3, 4, 1, 2])
    fit = glm_nb("y ~ 0 + offset(log(mu))", data_frame(y=y, mu=mu))
    theta = fit.theta
    each = special.xlogy(y, y / mu) - (y + theta) * np.log((y + theta) / (mu + theta))
    assert deviance(fit) == pytest.approx(2 * each.sum())
