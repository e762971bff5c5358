"""Influence measures against refits, and the tests of a model's assumptions."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rstyle as r
from rstyle.printing.names import abbreviate


def sample(seed, n=25):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.normal(size=(n, 3)), columns=["x", "z", "y"])
    return d.assign(w=rng.uniform(0.5, 3, n), g=np.resize(["a", "b", "c"], n))


@pytest.mark.parametrize("formula", ["y ~ x * g", "y ~ 0 + x + offset(z)", "y ~ x + I(2 * x) + z"])
def test_deletion_measures_are_those_of_refitting(formula):
    d = sample(1)
    fit = r.lm(formula, d, weights="w")
    for row in (0, 7, 24):
        without = r.update(fit, data=d.drop(row))
        change = (r.coef(fit) - r.coef(without)).dropna()
        v, v_without = (r.vcov(each, complete=False) for each in (fit, without))
        assert_allclose(r.dfbeta(fit).loc[row], change, atol=1e-12)
        assert_allclose(r.cooks_distance(fit)[row], change @ np.linalg.solve(v, change) / fit.rank)
        assert_allclose(r.covratio(fit)[row], np.linalg.det(v_without) / np.linalg.det(v))
        assert_allclose(
            r.rstudent(fit)[row] * r.sigma(without), r.rstandard(fit)[row] * r.sigma(fit)
        )


@pytest.mark.parametrize("measure", [r.hatvalues, r.rstudent, r.cooks_distance, r.dfbetas])
def test_a_zero_weight_is_an_absent_row_even_beside_excluded_ones(measure):
    d = sample(2)
    d.loc[1, "w"], d.loc[4, "x"] = 0, np.nan
    fit = r.lm("y ~ x", d, weights="w", na_action="na.exclude")
    found, expected = measure(fit), measure(r.update(fit, data=d.drop(1)))
    assert found.index.equals(expected.index)
    assert_allclose(found, expected)


def test_many_rows_take_memory_in_proportion():
    fit = r.lm("y ~ x + g", sample(3, 120_000))
    tracemalloc.start()
    table = r.influence_measures(fit).infmat
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10 * table.to_numpy().nbytes
    assert_allclose(table["hat"].sum(), fit.rank)


def test_leverage_of_one_is_recognised_beside_a_large_column():
    d = sample(4).assign(t=1.7e9 + np.arange(25) * 60.0, only=np.arange(25) == 3)
    fit = r.lm("y ~ t + only", d)
    assert r.hatvalues(fit)[3] == 1
    assert r.rstandard(fit).isna().tolist() == d["only"].tolist()


def test_vif_comes_from_regressing_a_predictor_on_the_others():
    d = sample(5)
    unexplained = 1 - r.summary(r.lm("x ~ z + w", d)).r_squared
    assert_allclose(r.vif(r.lm("y ~ x + z + w", d))["x"], 1 / unexplained)


@pytest.mark.parametrize("scale", [0.01, 1, 1e4])
def test_bptest_tests_the_weighted_residuals_whatever_the_scale_of_the_weights(scale):
    d = sample(6)
    fit = r.lm("y ~ x + z", d, weights=d["w"] * scale)
    auxiliary = r.lm("u ~ x + z", d.assign(u=r.resid(fit, "pearson") ** 2))
    assert_allclose(r.bptest(fit).statistic, len(d) * r.summary(auxiliary).r_squared)


@pytest.mark.parametrize("terms", ["x", "x + z", "g"])
def test_bptest_gives_the_variance_a_constant(terms):
    d = sample(2)
    fit = r.lm(f"y ~ 0 + {terms}", d)
    auxiliary = r.lm(f"e^2 ~ {terms}", d.assign(e=r.resid(fit)))
    test = r.bptest(fit)
    assert_allclose(test.statistic, len(d) * r.summary(auxiliary).r_squared)
    assert_allclose(test.parameter, auxiliary.rank - 1)


def test_bptest_respects_offsets_and_zero_weights():
    d = sample(7)
    fit = r.lm("y ~ x + offset(z)", d, weights="as.numeric(g != 'a')")
    same = r.lm("I(y - z) ~ x", d, subset="g != 'a'")
    assert_allclose(r.bptest(fit, "~ w").p_value, r.bptest(same, "~ w", data=d[::-1]).p_value)


def test_abbreviations_stay_distinct():
    names = ["Sepal.Width", "Speciesversicolor", "Speciesvirginica", "log(x + 1)", "x y"]
    assert abbreviate(names) == ["Sp.W", "Spcsvrs", "Spcsvrg", "l(+1", "x y"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda d: r.vif(r.lm("y ~ x", d)), "two terms"),
        (lambda d: r.vif(r.lm("y ~ x + I(2 * x)", d)), "aliased"),
        (lambda d: r.bptest(r.lm("y ~ 1", d)), "a predictor"),
        (lambda d: r.bptest(r.glm("w ~ x", r.Gamma, d)), "linear models"),
        (lambda d: r.bptest(r.lm("y ~ x", d), "~ z", data=d.head(9)), "each row"),
        (lambda d: r.bptest(r.lm("y ~ x", d), "~ ifelse(z > 0, z, NA)"), "missing"),
        (lambda d: r.rstandard(r.lm("y ~ x", d), type="pearson"), "predictive"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(r.RStyleError, match=words):
        call(sample(8))


def test_leverages_keep_their_digits_under_collinearity():
    d = pd.DataFrame({"x": np.arange(1, 61) / 10, "y": np.sin(np.arange(60.0))})
    raw = r.lm("y ~ poly(x, 13, raw = TRUE)", d, tol=1e-14)
    assert_allclose(raw.hatvalues(), r.lm("y ~ poly(x, 13)", d).hatvalues(), rtol=0, atol=5e-7)


def test_curvature_is_tested_beside_a_factor_of_many_levels():
    fit = r.lm("weight ~ Time + as.character(Chick)", r.data("ChickWeight"))
    larger = r.update(fit, ". ~ . + I(Time^2)")
    found = fit.residualPlots(plot=False).loc["Time"].iloc[0]
    assert found == pytest.approx(larger.summary().coefficients["t value"].iloc[-1])
