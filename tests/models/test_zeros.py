"""`zeroinfl`, `hurdle` and `tobit`, against identities. R's answers are in tests/cases."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from rstyle import (
    AIC,
    RStyleError,
    RStyleWarning,
    add1,
    binomial,
    coef,
    coefplot,
    coeftest,
    cv_glm,
    data_frame,
    drop1,
    fitted,
    glm,
    glm_nb,
    hurdle,
    lm,
    logLik,
    poisson,
    predict,
    regression_table,
    resid,
    set_seed,
    setx,
    sim,
    simulate,
    step,
    summary,
    tobit,
    update,
    vcov,
    vcovHC,
    vuong,
    zeroinfl,
)
from tests.kinds import same

N = 500


def rows(seed=1, level=1.0, theta=2.0):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.normal(size=(N, 3)), columns=["x", "z", "v"])
    d["e"], d["w"], d["g"] = rng.random(N), rng.integers(0, 4, N), rng.choice(list("abc"), N)
    mean = np.exp(level + 0.5 * d.x) * rng.gamma(theta, 1 / theta, N)
    return d.assign(y=rng.poisson(mean) * (d.z + rng.logistic(size=N) < 0.7))


def censored(formula, data, **more):
    return tobit(formula.partition("|")[0], right=6, data=data, **more)


MODELS = [
    *((zeroinfl, {"link": link}) for link in ("logit", "probit", "cloglog", "cauchit")),
    *((zeroinfl, {"dist": dist}) for dist in ("negbin", "geometric")),
    *((hurdle, {"dist": "negbin", "zero_dist": d}) for d in ("binomial", "poisson", "geometric")),
    (hurdle, {"link": "cloglog"}),
    *((censored, {"dist": dist}) for dist in ("gaussian", "logistic", "extreme")),
]
FORMULA = "y ~ x + offset(e) | z + offset(e/2)"
each_model = pytest.mark.parametrize(("fitter", "arguments"), MODELS)
each_two_part = pytest.mark.parametrize("fitter", [zeroinfl, hurdle])


@each_model
def test_a_weight_repeats_a_row(fitter, arguments):
    d = rows()
    weighted = fitter(FORMULA, d, weights="w", **arguments)
    repeated = fitter(FORMULA, d.loc[d.index.repeat(d.w)], **arguments)
    same(weighted.estimates, repeated.estimates)
    same(vcov(weighted), vcov(repeated))
    same(logLik(weighted), logLik(repeated))


def assert_exact_derivatives(fit):
    problem, size = fit.problem, len(fit.estimates)
    at = fit.maximum.point.parameters + np.linspace(-0.05, 0.05, size)
    _, gradient, hessian = problem.derivatives(at)
    above, below = ([problem.derivatives(at + h) for h in s * np.eye(size)] for s in (1e-5, -1e-5))
    for order, exact in enumerate([gradient, hessian]):
        same([(a[order] - b[order]) / 2e-5 for a, b in zip(above, below, strict=True)], exact, 1e-4)


@each_model
def test_the_derivatives_are_those_of_the_likelihood(fitter, arguments):
    assert_exact_derivatives(fitter(FORMULA, rows(), weights="w", **arguments))


def test_a_hurdle_may_have_a_theta_in_each_part():
    d = rows(3, level=0.3, theta=1)
    d["y"] = np.random.default_rng(1).negative_binomial(1, 1 / (1 + np.exp(2 * d.x)))
    fit = hurdle("y ~ x", d, dist="negbin", zero_dist="negbin")
    assert_exact_derivatives(fit)
    assert list(fit.theta.index) == ["count", "zero"]
    assert logLik(fit) >= logLik(glm_nb("y ~ x", d))


@pytest.mark.parametrize("level", [1, 8, 15])
def test_the_likelihood_is_scipys_for_counts_of_any_size(level):
    d = rows(level=level)
    fit = zeroinfl("y ~ x | z", d, dist="negbin")
    mu, excess = predict(fit, type="count"), predict(fit, type="zero")
    counted = stats.nbinom.pmf(d.y, fit.theta, fit.theta / (fit.theta + mu))
    same(logLik(fit), np.log(excess * (d.y == 0) + (1 - excess) * counted).sum(), 1e-8)
    if level < 10:
        assert_exact_derivatives(fit)


@pytest.mark.parametrize(("fitter", "arguments"), MODELS[:10])
def test_the_probabilities_give_the_mean_and_the_variance(fitter, arguments):
    fit, k = fitter(FORMULA, d := rows(), **arguments), np.arange(1500)
    chances = np.asarray(predict(fit, d.head(20), "prob", at=k))
    mean = chances @ k
    same(chances.sum(axis=1), np.ones(20))
    same(mean, fitted(fit).head(20))
    same((d.y.head(20) - mean) / np.sqrt(chances @ k**2 - mean**2), resid(fit).head(20))


@each_two_part
@pytest.mark.parametrize("dist", ["poisson", "negbin"])
def test_draws_follow_the_probabilities(fitter, dist):
    fit = fitter(FORMULA, d := rows(), dist=dist)
    set_seed(1)
    shares = np.bincount(np.ravel(simulate(fit, 100)).astype(int))[:6] / (100 * N)
    assert shares == pytest.approx(np.asarray(predict(fit, type="prob")).mean(0)[:6], abs=0.006)
    drawn = np.ravel(sim(fit, d.head(1), num=20_000).qi.pv)
    assert (drawn == 0).mean() == pytest.approx(
        predict(fit, d.head(1), "prob")["0"].item(), abs=0.02
    )


def test_a_hurdles_zero_part_is_a_binary_regression():
    fit, alone = hurdle(FORMULA, rows()), glm("y > 0 ~ z + offset(e/2)", binomial, rows())
    same(coef(fit, "zero"), coef(alone))
    same(vcovHC(fit, "HC0").iloc[2:, 2:], vcovHC(alone, "HC0"), 1e-4)


def test_the_uncertainty_of_a_hurdles_mean_allows_for_theta():
    """With an intercept alone the fitted mean is the sample's, whose error is known."""
    d = rows(level=0, theta=1)
    set_seed(1)
    drawn = sim(hurdle("y ~ 1", d, dist="negbin", weights=np.full(N, 100)), num=4000).qi.ev
    assert np.std(np.ravel(drawn)) == pytest.approx(d.y.sem() / 10, rel=0.08)


@pytest.mark.parametrize("fitter", [zeroinfl, hurdle, censored])
def test_dask_gives_the_same_fit(fitter):
    d, more = rows(), {} if fitter is censored else {"dist": "negbin"}
    here, there = (fitter(FORMULA, each, weights="w", **more) for each in (d, dd.from_pandas(d, 3)))
    same(there.estimates, here.estimates)
    same(vcovHC(there, "HC0"), vcovHC(here, "HC0"))
    same(there.predict().compute(), here.predict())
    assert repr(summary(there)).splitlines()[-4:] == repr(summary(here)).splitlines()[-4:]


@each_two_part
def test_searches_and_edits_go_part_by_part(fitter):
    d = rows(theta=100)
    fit, smaller = fitter("y ~ x + v | z + v", d), fitter("y ~ x | z + v", d)
    same(drop1(fit)["AIC"]["v"], AIC(smaller))
    same(add1(smaller, "~ . + v")["AIC"]["v"], AIC(fit))
    chosen = pickle.loads(pickle.dumps(step(fit, k=8, trace=0)))
    same(chosen.estimates, smaller.estimates)
    same(update(chosen, ". ~ . | . - v").estimates, fitter("y ~ x | z", d).estimates)
    with pytest.raises(RStyleError, match="Only the terms before the bar"):
        step(smaller, "~ . | . + g")
    same(drop1(fitter("y ~ x + v", d))["AIC"]["v"], AIC(fitter("y ~ x", d)))


@each_two_part
@pytest.mark.parametrize("formula", [FORMULA, "y ~ x + g"])
def test_cross_validation_refits_both_parts(fitter, formula):
    d = rows()
    set_seed(1)
    by_weights = cv_glm(d, fitter(formula, d), K=4).delta
    set_seed(1)
    by_calls = cv_glm(d, fitter(formula, d, start={}), K=4).delta  # a start forces whole refits
    same(by_weights, by_calls, 1e-5)


@each_two_part
def test_a_scenario_sets_the_variables_of_both_parts(fitter):
    fit = fitter(FORMULA, rows())
    wanted = predict(fit, data_frame(x=1, z=2, e=0.9)).item()
    set_seed(1)
    for more in ({"num": 2000}, {"num": 40, "bootstrap": True}):
        drawn = np.ravel(sim(fit, setx(fit, x=1, z=2, e=0.9), **more).qi.ev)
        assert abs(np.median(drawn) - wanted) < 0.5 * drawn.std()


@each_two_part
def test_a_column_aliased_in_the_zero_part_leaves_some_rows_unknown(fitter):
    d = rows().assign(twice=lambda d: 2 * d.z)
    fit = fitter("y ~ x | z + twice", d)
    with pytest.warns(RStyleWarning, match="1 of the predictions"):
        found = predict(fit, data_frame(x=0, z=1, twice=[2, 3]))
    assert found.isna().tolist() == [False, True]


def test_its_own_covariance_may_be_passed_back():
    fit = hurdle("y ~ x", rows(), dist="negbin")
    same(coeftest(fit, vcov=vcov(fit)), coeftest(fit))


def test_a_start_changes_nothing():
    start = {"count": [0, 0], "zero": [1, 0], "theta": 5}
    plain = zeroinfl("y ~ x | z", rows(), dist="negbin")
    same(update(plain, control={"start": start}).estimates, plain.estimates)
    same(censored("y ~ x", rows(), init=[1, 0]).estimates, censored("y ~ x", rows()).estimates)


def test_too_few_steps_are_reported():
    with pytest.warns(RStyleWarning, match="did not converge in 1 iter"):
        hurdle("y ~ x", rows(), maxit=1)
    with pytest.warns(RStyleWarning, match="Raise maxiter="):
        tobit("y ~ x", data=rows(), maxiter=1)


def underdispersed():
    d = rows()
    return d.assign(y=np.random.default_rng(2).binomial(5, 1 / (1 + np.exp(-0.3 * d.x))))


def test_no_inflation_is_reported():
    d = underdispersed()
    with pytest.warns(RStyleWarning, match=r"no zero inflation.*glm\(family=poisson\)"):
        fit = zeroinfl("y ~ x | 1", d)
    plain = glm("y ~ x", poisson, d, epsilon=1e-13)
    same(coef(fit, "count"), coef(plain))
    same(vcov(fit, "count"), vcov(plain), 1e-4)


@each_two_part
def test_an_infinite_theta_is_reported(fitter):
    d = underdispersed()
    d["y"] *= d.z < 0.3 + d.v
    with pytest.warns(RStyleWarning, match="theta is infinite.*dist='poisson'"):
        fit = fitter("y ~ x | z", d, dist="negbin")
    plain = fitter("y ~ x | z", d)
    same(coef(fit), coef(plain))
    same(vcov(fit), vcov(plain), 1e-4)
    same(logLik(fit), logLik(plain), 1e-9)
    set_seed(1)
    ours, theirs = (np.ravel(sim(each, num=3000).qi.pv).var() for each in (fit, plain))
    assert ours == pytest.approx(theirs, rel=0.15)


@pytest.mark.parametrize(
    ("fitter", "formula"), [(zeroinfl, "y ~ x | g"), (hurdle, "y ~ x | g"), (censored, "y ~ x + g")]
)
def test_separation_is_reported(fitter, formula):
    d = rows()
    with pytest.warns(RStyleWarning, match="separation by 'g'"):
        fit = fitter(formula, d.assign(y=d.y * (d.g != "b")))
    with pytest.raises(RStyleError, match="really infinite"):
        sim(fit, setx(fit, g="b"))


def test_vuong_weighs_rows_and_counts_theta():
    d = rows()
    fits = zeroinfl("y ~ x | z", d, weights="w"), hurdle("y ~ x | z", d, weights="w", dist="negbin")
    z = vuong(*fits).table.iloc[:, 0]
    repeated = (update(fit, data=d.loc[d.index.repeat(d.w)], weights=None) for fit in fits)
    same(vuong(*repeated).table.iloc[:, 0], z)
    same(
        z.iloc[1] / z.iloc[0], (AIC(fits[1]) - AIC(fits[0])) / 2 / (fits[0].loglik - fits[1].loglik)
    )


@pytest.mark.parametrize("unit", [1e-120, 1e-6, 1e9, 1e120])
def test_a_tobit_does_not_depend_on_the_units_of_the_response(unit):
    d = rows()
    plain, scaled = (tobit("y ~ x", data=each) for each in (d, d.assign(y=d.y * unit)))
    same(coef(scaled) / unit, coef(plain))
    same(summary(scaled).wald, summary(plain).wald)


def test_censoring_on_the_right_mirrors_that_on_the_left():
    left, right = tobit("y ~ x", data=rows()), tobit("-y ~ x", -np.inf, 0, data=rows())
    same(coef(right), -coef(left))
    same(logLik(right), logLik(left))


def test_a_tobit_without_censoring_is_least_squares():
    fit, plain = tobit("y ~ x + offset(e)", left=-1, data=rows()), lm("y ~ x + offset(e)", rows())
    same(predict(fit, rows(2)), predict(plain, rows(2)))
    same(logLik(fit), logLik(plain))


def test_tables_and_figures_have_both_parts():
    fit = hurdle("y ~ x | z", rows(), dist="negbin")
    labels = [
        line.split()[0] for line in repr(regression_table(fit)).splitlines() if line[0] != " "
    ]
    assert labels.index("count") < labels.index("Log(theta)") < labels.index("zero")
    assert [x.get_text() for x in coefplot(fit).axes.get_yticklabels()] == ["count: x", "zero: z"]


def test_a_peak_above_the_boundary_that_the_first_climb_reaches_is_found():
    rng = np.random.default_rng(290)
    x, z = rng.normal(size=(2, 100))
    y = rng.negative_binomial(3, 3 / (3 + np.exp(x / 2))) * (rng.random(100) > 0.25)
    d = {"x": x, "y": y, "z": z}
    fit = zeroinfl("y ~ x + z", d, dist="negbin")
    assert fit.theta < 100
    assert fit.loglik == pytest.approx(zeroinfl("y ~ x + z", d, dist="negbin", start={}).loglik)
