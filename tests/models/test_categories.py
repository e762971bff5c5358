"""`polr` and `multinom` on any frame, on awkward data and on bad input."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import optimize

import rstyle as r
from rstyle import RStyleError, RStyleWarning, multinom, polr

METHODS = ["logistic", "probit", "loglog", "cloglog", "cauchit"]
both = pytest.mark.parametrize("fitter", [polr, multinom])


@pytest.fixture
def d():
    rng, n = np.random.default_rng(2), 300
    d = pd.DataFrame({"x": rng.normal(size=n), "t": rng.integers(-15, 15, n) * 1.0})
    d["g"], d["w"] = rng.choice(list("abc"), n), rng.integers(0, 4, n)
    latent = d.x + d.t / 20 + rng.logistic(size=n)
    d["y"] = pd.cut(latent, [-np.inf, -1, 1, np.inf], labels=["low", "mid", "high"])
    d[["a", "b", "c"]] = rng.poisson(np.exp(np.outer(d.x, [0, 0.3, -0.3])))
    return d


@pytest.fixture(params=["memory", "dask"])
def held(request):
    return lambda d: d if request.param == "memory" else dd.from_pandas(d, npartitions=4)


def assert_same(one, other, tolerance=1e-8):
    assert_allclose(r.coeftest(one).iloc[:, :2], r.coeftest(other).iloc[:, :2], tolerance)
    assert_allclose(r.AIC(one), r.AIC(other), tolerance)


@both
def test_weights_count_cases(fitter, d):
    fit, cases = (
        fitter("y ~ x + g", d, weights="w"),
        fitter("y ~ x + g", d.loc[d.index.repeat(d.w)]),
    )
    assert_same(fit, cases)
    assert_allclose(r.BIC(fit), r.BIC(cases))


@both
def test_a_row_of_weight_zero_may_hold_anything(fitter, d):
    wild = d.assign(x=d.x.mask(d.w == 0, 1e200))
    fit, same = fitter("y ~ x", wild, weights="w"), fitter("y ~ x", d[d.w > 0], weights="w")
    assert_same(fit, same)
    assert_allclose(r.vcovHC(fit, "HC0"), r.vcovHC(same, "HC0"))


@both
def test_subset_and_missing_values(fitter, d):
    gaps = d.assign(y=d.y.mask(d.index % 9 == 0))
    fit = fitter("y ~ x + g", gaps, subset="g != 'a'", na_action="na.exclude")
    assert_same(fit, fitter("y ~ x + g", gaps[gaps.g != "a"].dropna()))
    assert r.fitted(fit)["mid"].isna().equals(gaps.y[gaps.g != "a"].isna())
    with pytest.raises(RStyleError, match="missing"):
        fitter("y ~ x", gaps, na_action="na.fail")


@both
def test_polars(fitter, d):
    table = pl.DataFrame({"x": d.x.to_numpy(), "y": list(d.y)}).cast(
        {"y": pl.Enum(list(d.y.cat.categories))}
    )
    fit, same = fitter("y ~ x", table), fitter("y ~ x", d)
    assert_same(fit, same)
    assert list(r.predict(fit, table)) == list(r.predict(same))


@pytest.mark.parametrize(
    ("fitter", "response"),
    [(polr, "y"), (multinom, "y"), (multinom, "as.character(y)"), (multinom, "cbind(a, b, c)")],
)
def test_dask_with_a_partition_that_lacks_a_category(fitter, response, d):
    d, formula = d.sort_values("y", ignore_index=True), f"{response} ~ poly(x, 2) + g"
    fit, same = (fitter(formula, e, weights="w") for e in (dd.from_pandas(d, npartitions=4), d))
    assert_same(fit, same)
    for verb in r.drop1, r.glance, lambda f: r.confint(f, "gb"), lambda f: r.vcovCL(f, "~ t"):
        assert_allclose(verb(fit), verb(same), 1e-7)
    assert_allclose(r.fitted(fit).compute(), r.fitted(same))
    assert list(r.predict(fit).compute()) == list(r.predict(same))


@both
@pytest.mark.parametrize(
    ("terms", "origin", "unit"), [("t + I(t^2) + I(t^3)", 2005, 1), ("t", 1.7e9, 1), ("t", 0, 1e40)]
)
def test_origin_and_units_change_nothing(fitter, d, terms, origin, unit):
    near, far = (fitter(f"y ~ x + {terms}", e) for e in (d, d.assign(t=d.t * unit + origin)))
    assert_allclose(r.fitted(far), r.fitted(near), 1e-6)
    assert_allclose(r.confint(far, "x"), r.confint(near, "x"), 1e-6)
    last = [
        r.Anova(fit, test_statistic="Wald", vcov="HC0")["Chisq"].iloc[-1] for fit in (far, near)
    ]
    assert_allclose(*last, 1e-5)


def test_polr_leaves_out_an_aliased_column(d):
    with pytest.warns(RStyleWarning, match=r"determine 'I\(2 \* x\)'"):
        fit = polr("y ~ x + I(2 * x) + g", d)
    same = polr("y ~ x + g", d)
    for verb in r.coef, r.vcov, r.confint, r.coefci, r.tidy, r.coeftest, lambda f: r.confint(f, 2):
        assert str(verb(fit)) == str(verb(same))
    assert np.isnan(r.coef(fit, complete=True).iloc[1])


def test_multinom_has_na_for_an_aliased_column(d):
    fit, same = multinom("y ~ x + u + g", d.assign(u=2 * d.x)), multinom("y ~ x + g", d)
    assert r.coef(fit)["u"].isna().all()
    assert_allclose(r.coef(fit, complete=False), r.coef(same))
    assert_allclose(r.vcov(fit, complete=False), r.vcov(same))
    with pytest.warns(RStyleWarning, match="aliased|rank"):
        found = r.predict(fit, r.data_frame(x=1, u=[2, 3], g="a"), type="probs")
    assert list(found["low"].isna()) == [False, True]


def test_counts_are_cases(d):
    cases = d.melt(["x"], ["a", "b", "c"], "kind", "n")
    assert not d[["a", "b", "c"]].sum(axis=1).all()
    assert_same(multinom("cbind(a, b, c) ~ x", d), multinom("kind ~ x", cases, weights="n"))


def test_two_categories_are_a_logit(d):
    formula = "x > 0 ~ t + g + offset(a / 3)"
    assert_same(multinom(formula, d), r.glm(formula, r.binomial, d, epsilon=1e-13), 1e-6)


def test_the_baseline_changes_no_probability(d):
    fit, other = multinom("y ~ x", d), multinom("relevel(factor(y, ordered=FALSE), 'high') ~ x", d)
    assert_allclose(r.fitted(other)[fit.lev], r.fitted(fit))


def test_reversed_levels_mirror_the_link(d):
    reverse = d.assign(y=d.y.cat.reorder_categories(["high", "mid", "low"]))
    fit, mirror = polr("y ~ x", d, method="loglog"), polr("y ~ x", reverse, method="cloglog")
    assert_allclose([*r.coef(fit), *fit.zeta], [*-r.coef(mirror), *-mirror.zeta.iloc[::-1]])
    with pytest.raises(RStyleError, match="one kind, family and link"):
        r.anova(fit, polr("y ~ 1", d))


@pytest.mark.parametrize("method", METHODS)
def test_a_far_start_and_a_large_offset_reach_the_same_maximum(d, method):
    fit = polr("y ~ x", d, method=method)
    assert_same(polr("y ~ x", d, start=[-3, 4, 4.5], method=method), fit)
    shifted = polr("y ~ x + offset(0 * x + 500)", d, method=method)
    assert_allclose(shifted.zeta - 500, fit.zeta)


@pytest.mark.parametrize("method", METHODS)
def test_a_far_new_row_is_in_an_end_category(d, method):
    far = r.data_frame(x=[-1e300, 1e300])
    found = r.predict(polr("y ~ x", d, method=method), far, type="probs")
    assert_allclose(found, [[1, 0, 0], [0, 0, 1]], atol=1e-100)


def test_an_outlier_whose_probability_underflows():
    rng, n = np.random.default_rng(0), 50_000
    d = pd.DataFrame({"x": rng.normal(size=n)})
    d["y"] = pd.cut(d.x + rng.normal(size=n), [-np.inf, -1, 1, np.inf])
    d.loc[0] = -50, d.y.max()
    fit = polr("y ~ x", d, method="probit")
    assert fit.converged
    assert r.fitted(fit).iloc[0, 2] == 0


def test_polr_keeps_its_intercept(d):
    with pytest.warns(RStyleWarning, match="thresholds stand in for an intercept"):
        assert_same(polr("y ~ g - 1", d), polr("y ~ g", d))


@both
def test_a_level_with_no_rows_is_left_out(fitter, d, held):
    gappy = d.assign(y=d.y.cat.set_categories(["none", "low", "mid", "rare", "high"]))
    gappy.loc[d.w == 0, "y"] = "rare"
    with pytest.warns(RStyleWarning, match="y has no observation of 'none', 'rare'"):
        fit = fitter("y ~ x", held(gappy), weights="w")
    assert_same(fit, fitter("y ~ x", d, weights="w"))
    assert_allclose(np.asarray(r.resid(fit))[d.w == 0].sum(axis=1), -1)


def test_a_column_with_no_counts_is_left_out(d, held):
    with pytest.warns(RStyleWarning, match="no observation of 'none'"):
        fit = multinom("cbind(none, a, b) ~ x", held(d.assign(none=0)))
    assert_same(fit, multinom("cbind(a, b) ~ x", d))


@pytest.mark.parametrize(
    ("fitter", "formula", "words"),
    [
        (polr, "factor(x > 0) ~ t", "only two categories.*glm"),
        (polr, "x > 0 ~ t", "is logical. For two categories, use glm"),
        (polr, "g ~ x", r"is text. Write factor\(g, levels = c\(...\)\).*'a', 'b', 'c'"),
        (polr, "w ~ x", r"is numeric. If its values are ranks, write factor\(w\)"),
        (polr, "x ~ t", "For a measurement, use lm"),
        (polr, "cbind(a, b, c) ~ x", "is a matrix"),
        (polr, "factor(x) ~ t", "more than 100 categories"),
        (multinom, "x ~ t", "more than 100 categories"),
        (multinom, "x > 99 ~ t", "only the category 'FALSE'"),
        (multinom, "cbind(a, t) ~ x", "must hold counts"),
        (multinom, "cbind(a, a, b) ~ x", "share a name"),
        (multinom, "y ~ 0", "no coefficient"),
        (multinom, "y ~ x + offset(t)", "offset only for two categories"),
        (multinom, "t ~ factor(x)", "8,700 parameters, past the limit of 3,000"),
    ],
)
def test_a_model_that_is_refused(d, held, fitter, formula, words):
    with pytest.raises(RStyleError, match=words):
        fitter(formula, held(d))


@pytest.mark.parametrize(
    ("fitter", "arguments", "words"),
    [
        (polr, {"method": "logit"}, "method= must be one of 'logistic'"),
        (polr, {"start": [0, 1]}, r"needs 3 values, for 'x', 'low\|mid'"),
        (polr, {"start": [0, 1, 1]}, "thresholds, which must increase"),
        (polr, {"control": {"fnscale": -1}}, "control= is a dict of 'maxit'"),
        (multinom, {"decay": 0.1}, "does not support decay="),
        (multinom, {"censored": True}, "does not support censored="),
        (multinom, {"summ": 2}, "does not support summ="),
        (multinom, {"Wts": [0]}, "no argument 'Wts'"),
        (multinom, {"offset": "t"}, "offset"),
    ],
)
def test_an_argument_that_is_refused(d, fitter, arguments, words):
    with pytest.raises(RStyleError, match=words):
        fitter("y ~ x", d, **arguments)


def test_arguments_that_only_steer_r_change_nothing(d):
    steering = {"trace": False, "MaxNWts": 5, "abstol": 1, "reltol": 1, "decay": 0, "maxit": 500}
    assert_same(multinom("y ~ x", d, Hess=True, model=True, **steering), multinom("y ~ x", d))
    assert_same(polr("y ~ x", d, Hess=True, model=False, control={"reltol": 1}), polr("y ~ x", d))


@pytest.mark.parametrize(
    ("fitter", "arguments"),
    [(polr, {"maxit": 1}), (polr, {"control": {"maxit": 1}}), (multinom, {"maxit": 1})],
)
def test_too_few_steps_are_reported(d, fitter, arguments):
    with pytest.warns(RStyleWarning, match="did not converge in 1 iterations. Raise maxit="):
        fit = fitter("y ~ x", d, **arguments)
    assert r.update(fit, maxit=50).converged


@pytest.mark.parametrize("method", [*METHODS, None])
def test_separation_names_its_term(d, held, method):
    d.loc[d.g == "c", "y"] = "high"
    with pytest.warns(RStyleWarning, match="separation by 'g':"):
        fit = (
            polr("y ~ x + g", held(d), method=method) if method else multinom("y ~ x + g", held(d))
        )
    with pytest.raises(RStyleError, match="separation by 'g'"):
        r.sim(fit, r.setx(fit, g="c"))
    assert r.sim(fit, r.setx(fit, g="a")).qi.ev.std().max() < 0.2


def is_separated(fitter, x, y):
    """By linear programming: some direction makes no row less likely, and one more so."""
    unit = np.eye(3)
    if fitter is polr:
        moves = [np.append(-row[1:], unit[k, :2]) for row, k in zip(x, y, strict=True) if k < 2]
        moves += [np.append(row[1:], -unit[k, 1:]) for row, k in zip(x, y, strict=True) if k > 0]
    else:
        moves = [np.kron((unit[k] - e)[1:], row) for row, k in zip(x, y, strict=True) for e in unit]
    moves = np.array(moves)
    return optimize.linprog(-moves.sum(0), -moves, np.zeros(len(moves)), bounds=(-1, 1)).fun < -1e-6


@both
def test_separation_is_found_just_where_it_is(fitter, recwarn):
    verdicts = set()
    for seed in range(40):
        rng = np.random.default_rng(seed)
        d = pd.DataFrame({"x": rng.normal(size=18), "g": np.arange(18) % 5 == 0})
        d["y"] = pd.qcut(2 * d.x + 2 * d.g + rng.logistic(size=18), 3)
        recwarn.clear()
        x = np.asarray(r.model_matrix(fitter("y ~ x + g", d)))
        verdicts.add(verdict := is_separated(fitter, x, d.y.cat.codes))
        assert ["separation by" in str(each.message) for each in recwarn] == [True] * verdict
    assert verdicts == {True, False}


def test_zelig_names(d):
    assert_same(r.zelig("y ~ x", "ologit", d, cite=False), polr("y ~ x", d))
    assert_same(r.zelig("y ~ x", "oprobit", d), polr("y ~ x", d, method="probit"))
    assert_same(r.zelig("y ~ x", "mlogit", d, weights="w"), multinom("y ~ x", d, weights="w"))
    with pytest.raises(RStyleError, match=r"no argument 'method'.*polr\(\)"):
        r.zelig("y ~ x", "ologit", d, method="probit")
