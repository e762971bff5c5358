"""No result depends on the units of a column, and clock times get their slopes."""

import numpy as np
import pandas as pd
import pytest

import rstyle as r


def made_up(seed):
    rng = np.random.default_rng(seed)
    x, z, u = rng.normal([[3], [0], [1]], size=(3, 80))
    g = rng.choice(list("abc"), 80)
    mean = 0.3 * x - 0.4 * z
    outcomes = {
        "y": mean + rng.normal(size=80) * (1 + z**2),
        "hit": rng.random(80) < 1 / (1 + np.exp(1 - mean)),
        "count": rng.negative_binomial(2, 2 / (2 + np.exp(mean))),
    }
    return pd.DataFrame({"x": x, "z": z, "u": u, "g": g, "id": np.arange(80) % 12, **outcomes})


FITTERS = {
    "lm": lambda d: r.lm("y ~ x * g + z", d),
    "logit": lambda d: r.glm("hit ~ x * g + z", r.binomial, d),
    "negative binomial": lambda d: r.glm_nb("count ~ x * g + z", d),
}
COVARIANCES = [None, "HC3", "~ id", r.vcovHC, lambda f: r.vcovCL(f, "~ id", fix=True).to_numpy()]


def per_error(fit, values):
    return np.asarray(values).T / np.sqrt(np.diag(r.vcov(fit)))


def per_errors(fit, covariance):
    return per_error(fit, per_error(fit, covariance))


WITH_COVARIANCE = {
    "summary": lambda f, v: r.summary(f, vcov=v).coefficients.iloc[:, 2:],
    "coeftest": lambda f, v: r.coeftest(f, v).iloc[:, 2:],
    "coefci": lambda f, v: per_error(f, r.coefci(f, vcov=v)),
    "confint": lambda f, v: per_error(f, r.confint(f, vcov=v)),
    "predict": lambda f, v: r.predict(f, interval="confidence", vcov=v),
    "terms": lambda f, v: r.predict(f, type="terms", se_fit=True, vcov=v).se_fit,
    "linearHypothesis": lambda f, v: r.linearHypothesis(f, ["x", "z", "x:gb = x:gc"], vcov=v),
    "mixed restrictions": lambda f, v: r.linearHypothesis(f, ["x + z", "x - z"], vcov=v),
    "deltaMethod": lambda f, v: r.deltaMethod(f, "x / z", v, rhs=0)["z value"],
    "Anova": lambda f, v: r.Anova(f, vcov=v),
    "tidy": lambda f, v: r.tidy(f, vcov=v).p_value,
    "sim": lambda f, v: r.sim(f, r.setx(f, g="a"), num=20, vcov=v).qi.ev,
    "sim_ame": lambda f, v: r.sim_ame(f, "g", 20, v).draws,
    "sim_apply": lambda f, v: r.sim_apply(f, lambda b: b["x:gb"] / b["x"], 20, v).draws,
}
OTHERS = {
    **{
        verb.__name__: verb
        for verb in (
            *(r.fitted, r.resid, r.deviance, r.logLik, r.AIC, r.BIC, r.sigma, r.anova, r.drop1),
            *(r.hatvalues, r.rstandard, r.rstudent, r.cooks_distance, r.dffits, r.dfbetas),
            *(r.covratio, r.vif, r.glance, r.extractAIC),
        )
    },
    "dfbeta": lambda f: per_error(f, r.dfbeta(f).T),
    "vcovHC": lambda f: per_errors(f, r.vcovHC(f, "HC4")),
    "vcovCL": lambda f: per_errors(f, r.vcovCL(f, "~ id", "HC2", fix=True)),
    "two ways": lambda f: per_errors(f, r.vcovCL(f, "~ id + g")),
    "add1": lambda f: r.add1(f, "~ . + u + z:g"),
    "step": lambda f: r.fitted(r.step(f, "~ . + u", trace=0)),
    "cv_glm": lambda f: r.cv_glm(f.call.data.table, f, K=4).delta,
}
ON_DATA = {
    "bptest": lambda d: r.bptest(FITTERS["lm"](d)).statistic,
    "regsubsets": lambda d: r.summary(r.regsubsets("y ~ x * g + z + u", d)).rss,
    "lasso": lambda d: r.fitted(r.lasso("y ~ x * g + z + u", d)),
    "ridge": lambda d: r.fitted(r.ridge("hit ~ x * g + z", d, family="binomial")),
    "auc": lambda d: r.auc(FITTERS["logit"](d)),
}


def assert_free_of_units(result, seed):
    d, found = made_up(seed), []
    x, z, u = 10.0 ** np.random.default_rng(seed).permutation([-9, 4, 12])
    for each in (d, d.assign(x=d.x * x, z=d.z * z, u=d.u * u)):
        r.set_seed(seed)
        found.append(np.asarray(result(each), dtype=float))
    assert np.isfinite(found[0]).any()
    np.testing.assert_allclose(found[1], found[0], rtol=1e-5, atol=1e-8)


@pytest.mark.parametrize("fitter", FITTERS)
@pytest.mark.parametrize("verb", WITH_COVARIANCE)
def test_a_verb_with_any_covariance_is_free_of_units(verb, fitter):
    for seed, vcov in enumerate(COVARIANCES):
        assert_free_of_units(lambda d, v=vcov: WITH_COVARIANCE[verb](FITTERS[fitter](d), v), seed)


@pytest.mark.parametrize("fitter", FITTERS)
@pytest.mark.parametrize("verb", OTHERS)
def test_a_verb_is_free_of_units(verb, fitter):
    assert_free_of_units(lambda d: OTHERS[verb](FITTERS[fitter](d)), len(verb) % 5)


@pytest.mark.parametrize("name", ON_DATA)
def test_a_search_or_a_test_is_free_of_units(name):
    assert_free_of_units(ON_DATA[name], 1)


@pytest.mark.parametrize(
    "formula",
    [
        *("y ~ 0 + g + t", "y ~ 0 + t + g", "y ~ 0 + one + t", "y ~ 0 + t + a + I(1 - a)"),
        *("y ~ g * t", "y ~ g / t", "y ~ 0 + g + g:t", "y ~ z * t", "y ~ 0 + g:factor(a) + t"),
        *("y ~ 0 + g + cbind(z, t)", "y ~ 0 + g + t + I(2 * t) + elapsed", "y ~ 0 + many + t"),
    ],
)
@pytest.mark.parametrize("size", [200, 3000])
def test_clock_times_fit_as_elapsed_times_do(formula, size):
    rng = np.random.default_rng(0)
    elapsed, z, noise = rng.integers(0, 100, size), *rng.normal(size=(2, size))
    d = pd.DataFrame({"elapsed": elapsed, "z": z, "one": 1.0, "a": rng.integers(0, 2, size)})
    d = d.assign(g=rng.choice(list("abc"), size), many=(np.arange(size) % 30).astype(str))
    d["y"] = elapsed * (1 + (d.g == "b")) + 20 * noise
    near = r.lm(formula, d.assign(t=elapsed))
    far = r.lm(formula, d.assign(t=elapsed + 1.7e9))
    assert r.coef(far).isna().tolist() == r.coef(near).isna().tolist()
    np.testing.assert_allclose(r.fitted(far), r.fitted(near), atol=1e-4)
    if "0 +" not in formula:  # dropping the constant would make the origin matter
        np.testing.assert_allclose(r.drop1(far), r.drop1(near), rtol=1e-5)


def test_a_clock_time_can_join_a_model_without_an_intercept():
    d = made_up(0).assign(t=lambda d: d.x + 1.7e9)
    table = r.add1(r.lm("y ~ 0 + g", d), "~ . + t + x")
    assert table.loc["t"].tolist() == pytest.approx(table.loc["x"].tolist(), rel=1e-5)


def test_what_is_constant_up_to_rounding_stays_aliased():
    d = made_up(0).assign(t=lambda d: 1.7e9 + 1e-6 * d.x)
    assert np.isnan(r.coef(r.lm("y ~ 0 + g + t", d))["t"])


@pytest.mark.parametrize("rows", [80, 100_000])
def test_a_far_column_makes_its_own_shift_aliased_in_any_number_of_blocks(rows):
    p = np.arange(rows) % 21
    d = r.data_frame(p=p, x=np.cos(np.arange(rows)), y=p + np.sin(np.arange(rows) ** 2))
    far, near = (r.coef(r.lm(f"y ~ I(p + {shift}) + p + x", d)) for shift in (123456789012, 1))
    assert far.iloc[1:].tolist() == pytest.approx(near.iloc[1:].tolist(), abs=1e-5, nan_ok=True)


def test_a_product_that_would_leave_no_digit_stays_aliased():
    d = made_up(0).assign(p=np.arange(80) % 21)
    fit = r.lm("y ~ I(p + 123456789012) * p", d)
    assert np.square(r.resid(fit)).sum() == pytest.approx(r.deviance(r.lm("y ~ p", d)), rel=1e-4)


def test_a_saturated_gamma_fit_has_no_likelihood():
    assert np.isnan(r.AIC(r.glm("mpg ~ wt", r.Gamma, r.data("mtcars").iloc[[0, 4]])))
