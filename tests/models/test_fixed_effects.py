"""`feols` and `fepois` against dummies and closed forms, and on bad input."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from rstyle import (
    RStyleError,
    RStyleWarning,
    feols,
    fepois,
    fitstat,
    fixef,
    glm,
    iplot,
    ivreg,
    lm,
    poisson,
    regression_table,
    ssc,
    vcovCL,
    vcovHC,
)
from tests.kinds import same, sample

EXACT = ssc(K_exact=True)
EFFECTS = ["a", "a + b", "a + b + c", "b^c + a"]


def islands(seed, rows=150):
    """Up to three sets of groups that no row connects."""
    rng = np.random.default_rng(seed)
    island = rng.integers(1 + seed % 3, size=rows)
    d = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["x", "z", "u", "o"])
    d["a"], d["b"] = (100 * island + rng.integers(size, size=rows) for size in (5, 3))
    d["c"], d["wt"] = rng.choice(["p", "q"], rows), rng.uniform(0.2, 5, rows)
    d["w"] = d.z + d.u + rng.normal(size=rows)
    d["y"] = d.x - d.w + d.a % 7 + rng.normal(size=rows)
    return d.assign(k=rng.poisson(np.exp(1.5 + 0.3 * d.x + d.a % 3 / 3)))


def dummies(effects):
    return effects.replace("^", ":").replace("a", "factor(a)").replace("b", "factor(b)")


@pytest.mark.parametrize("seed", range(24))
def test_feols_is_lm_with_dummies(seed):
    d, effects = islands(seed), EFFECTS[seed % 4]
    how = [{}, {"weights": "wt"}, {"offset": "o"}, {"weights": "wt", "offset": "o"}][seed // 6]
    fit = feols(f"y ~ x + w | {effects}", d, fixef_rm="none", ssc=EXACT, **how)
    full, slopes = lm(f"y ~ x + w + {dummies(effects)}", d, **how), ["x", "w"]
    same(fit.resid(), full.resid(), 1e-9)
    same(fit.predict(d), full.fitted(), 1e-9)
    assert fit.df_residual == full.df_residual
    same(fit.coeftable, full.summary().coefficients.loc[slopes], 1e-8)
    if full.hatvalues().max() < 0.99:
        for name in ("HC1", "HC3"):
            same(fit.vcov(name), vcovHC(full, name).loc[slopes, slopes], 1e-8)
            same(vcovHC(fit, name), fit.vcov(name))
    d["lot"] = np.arange(len(d)) % 9
    same(fit.vcov(cluster=d.lot), vcovCL(full, d.lot).loc[slopes, slopes], 1e-8)


@pytest.mark.parametrize("seed", range(8))
def test_fepois_is_glm_with_dummies(seed):
    d, effects = islands(seed), EFFECTS[seed % 4]
    how = {"weights": "wt", "offset": "o / 4"} if seed > 3 else {}
    fit = fepois(
        f"k ~ x + w | {effects}", d, fixef_rm="none", ssc=ssc(K_adj=False, K_exact=True), **how
    )
    full = glm(f"k ~ x + w + {dummies(effects)}", poisson, d, epsilon=1e-11, **how)
    same(fit.coeftable.iloc[:, :2], full.summary().coefficients.loc[["x", "w"]].iloc[:, :2], 1e-5)
    same(fit.fitted(), full.fitted())
    same([fit.logLik(), fit.AIC()], [full.logLik(), full.AIC()])


@pytest.mark.parametrize("seed", range(8))
def test_instruments_give_the_closed_form(seed):
    d, effects = islands(seed), EFFECTS[seed % 4]
    d["wt"] = d.wt if seed % 2 else 1.0
    how = {"weights": "wt", "offset": "o"}
    fit = feols(
        f"y ~ x | {effects} | w ~ z + u", d, fixef_rm="none", cluster="~b", ssc=EXACT, **how
    )
    swept = {v: lm(f"{v} ~ {dummies(effects)}", d, weights="wt").resid() for v in "yoxwzu"}
    e = pd.DataFrame(swept).mul(d.wt**0.5, axis=0)
    x, z, y = e[["w", "x"]].to_numpy(), e[["z", "u", "x"]].to_numpy(), (e.y - e.o).to_numpy()
    projected = z @ np.linalg.lstsq(z, x, rcond=None)[0]
    beta = np.linalg.solve(projected.T @ x, projected.T @ y)
    same(fit.coef(), beta, 1e-9)
    variance = np.square(y - x @ beta).sum() / fit.df_residual
    same(fit.vcov("iid"), variance * np.linalg.inv(projected.T @ projected), 1e-9)
    full = ivreg(f"y ~ x + {dummies(effects)} | w | z + u", data=d, **how).summary().diagnostics
    same([each.stat for each in vars(fitstat(fit, "ivf + wh + sargan")).values()], full.statistic)


def test_a_large_poisson_fit_solves_its_score_equations():
    rng = np.random.default_rng(0)
    a = np.repeat(np.arange(4000), 8)
    b = np.where(rng.random(len(a)) < 0.1, rng.integers(1200, size=len(a)), a % 1200)
    d = pd.DataFrame({"a": a, "b": b, "x": rng.normal(size=len(a)), "fixed": np.sqrt(a) - b})
    d["y"] = rng.gamma(2, np.exp(d.x + rng.normal(0, 4, 4000)[a]))
    with pytest.warns(RStyleWarning, match="collinearity.*'fixed'"):
        fit = fepois("y ~ x + fixed | a + b", d)
    assert fit.convStatus
    for factor in ("a", "b"):
        same(
            fit.fitted().groupby(d[factor]).sum() / d.y.groupby(d[factor]).sum(),
            np.ones(d[factor].nunique()),
        )
    assert abs(fit.resid() @ d.x) < 1e-8 * d.y.sum()
    with pytest.raises(RStyleError, match="did not converge in 2 iterations"):
        feols("y ~ x | a + b", d, fixef_iter=2)


def test_effects_are_counted_by_fixests_rule_unless_asked():
    d = islands(2)
    exact, counted = feols("y ~ x | a + b", d, ssc=EXACT), feols("y ~ x | a + b", d)
    assert counted.df_residual == exact.df_residual - 2
    same(counted.vcov() / exact.vcov(), [[exact.df_residual / (exact.df_residual - 2)]])


def test_lags_follow_units_and_gaps_and_outrank_the_callers_names():
    d = sample().sample(frac=0.8, random_state=1)

    def f(x):
        raise AssertionError

    def at(shift):
        keys = pd.MultiIndex.from_arrays([d.firm, d.year + shift])
        return d.set_index(["firm", "year"]).x.reindex(keys).to_numpy()

    made = d.assign(before=at(-1), after=at(2), change=d.x - at(-3))
    how = {"subset": "year > 3", "fixef_rm": "none"}
    fit = feols("y ~ l(x) + f(x, 2) + d(x, 3) | firm", d, panel_id="firm,year", **how)
    same(fit.coef(), feols("y ~ before + after + change | firm", made, **how).coef())
    again = pickle.loads(pickle.dumps(fit))
    same(again.update().coef(), fit.coef())
    known = d[d.firm.isin(d.firm[fit.fitted().index])]
    same(again.predict(known[::-1])[fit.fitted().index], fit.fitted())


def test_removed_rows_are_reported_and_keep_their_places():
    d = sample()
    d.loc[100, "firm"], d.loc[d.firm == 5, "count"] = 99, 0
    with pytest.warns(RStyleWarning, match=r"2/0 fixed-effects \(11 observations\) removed"):
        fit = fepois("count ~ x | firm + year", d, na_action="na.exclude")
    assert fit.resid().isna().equals(d.firm.isin([5, 99]))
    with pytest.warns(RStyleWarning, match="11 of the predictions are NaN"):
        same(fit.predict(d).dropna(), fit.fitted().dropna())
    with pytest.warns(RStyleWarning, match="separation by 'the fixed effects'"):
        same(fepois("count ~ x | firm + year", d, fixef_rm="none").coef(), fit.coef())


def test_separation_by_a_regressor_is_reported():
    d = sample()
    with pytest.warns(RStyleWarning, match="separation by 'none'"):
        fepois("count ~ x + none | firm", d.assign(none=(d["count"] == 0) & (d.year < 3)))


def test_what_the_fit_does_not_determine_is_not_predicted():
    d = islands(1).assign(size=lambda d: d.a**2)
    with pytest.warns(RStyleWarning, match="collinearity.*'size'"):
        fit = feols("y ~ x + size | a + b", d)
    same(fit.predict(d), fit.fitted())
    row = {"x": [0.0], "a": [1], "b": [1], "size": [1]}
    with pytest.raises(RStyleError, match="a has the new level '77'"):
        fit.predict(row | {"a": [77]})
    with pytest.warns(RStyleWarning, match="no chain of fitted rows connects"):
        assert np.isnan(fit.predict(row | {"b": [101]})).all()
    with pytest.warns(RStyleWarning, match="aliased columns"):
        assert np.isnan(fit.predict(row | {"size": [2]})).all()
    with pytest.warns(RStyleWarning, match="not regular"):
        assert fixef(fit).references.tolist() == [0, 2]


def test_an_indicator_of_a_level_outside_the_subset_is_neither_reported_nor_predicted():
    d = sample()
    fit = feols("y ~ i(year) | firm", d, subset="year > 1 & year < 9")
    same(fit.coef(), feols("y ~ factor(year) | firm", d[d.year.between(2, 8)]).coef())
    with pytest.raises(RStyleError, match="new level"):
        fit.predict(d)


def test_rows_without_a_cluster_are_left_out():
    d = sample().assign(lot=lambda d: (d.firm // 2).mask(d.year == 0))
    same(*(feols("y ~ x | firm", each, cluster="lot").coeftable for each in (d, d.dropna())))


def test_an_update_replaces_the_errors_and_a_table_names_them():
    fit = feols("y ~ x | firm + g^year", sample(), "hetero", notes=False).update(cluster="~firm")
    table = repr(regression_table(fit))
    assert all(words in table for words in ("g × year", "Within", "Clusters", "clustered by firm"))


def test_iplot_draws_the_intervals_and_the_reference():
    fit = feols("y ~ i(year, x, ref = 4) | firm", sample(), cluster="~firm")
    points, _, (bars,) = iplot(fit).containers[0]
    same(points.get_xydata(), np.c_[range(10), np.insert(fit.estimates, 4, 0)])
    same(np.delete(np.array(bars.get_segments())[..., 1], 4, axis=0), fit.confint())


@pytest.mark.parametrize(
    ("formula", "arguments", "words"),
    [
        ("y ~ 1 | firm | x + z ~ u", {}, "too few instruments"),
        ("y ~ z | firm | x ~ I(firm^2)", {}, "too few instruments"),
        ("y ~ x | firm | x ~ u", {}, "x is in two parts"),
        ("y ~ l(x) | firm", {"panel_id": "~firm + g"}, "is duplicated"),
        ("y ~ x", {"vcov": "NW ~ firm + g"}, "is duplicated"),
        ("y ~ l(x) | firm", {}, "panel_id="),
        ("y ~ l(x, 0.5)", {"panel_id": "~firm + year"}, "whole numbers"),
        ("y ~ x", {"panel_id": "~firm"}, "the unit and the time"),
        ("y ~ sqrt(firm) | firm", {}, "no variation within"),
        ("I(2 * firm) ~ x | firm", {}, "response has no variation"),
        ("y ~ x | firm", {"cluster": "~g", "subset": "g == 'a'"}, "one cluster"),
        ("y ~ x | firm^year", {}, "No row is left"),
        ("y ~ x | firm[x]", {}, "Varying slopes"),
        ("y ~ i(year, ref = 77)", {}, "ref has '77'"),
        ("y ~ x", {"vcov": "conley"}, "vcov= must be one of"),
        ("y ~ x", {"vcov": "DK"}, "need the time"),
        ("y ~ x | firm", {"vcov": "twoway"}, "the model has fewer"),
        ("y ~ x", {"vcov": "hetero", "cluster": "~firm"}, "Give one of them"),
        ("y ~ x", {"split": "~g"}, "no argument 'split'"),
    ],
)
def test_bad_input_is_refused(formula, arguments, words):
    with pytest.raises(RStyleError, match=words):
        feols(formula, sample(), notes=False, **arguments)


def test_more_refusals():
    d = sample()
    with pytest.raises(RStyleError, match=r"feols\(\) needs all the rows in memory"):
        feols("y ~ x | firm", dd.from_pandas(d, 2))
    with pytest.raises(RStyleError, match="negative values"):
        fepois("y ~ x | firm", d)
    with pytest.raises(RStyleError, match="takes no instruments"):
        fepois("count ~ z | firm | x ~ u", d)
    with pytest.raises(RStyleError, match="without fixed effects"):
        feols("y ~ x | firm", d).predict(d, se_fit=True)
    with pytest.warns(RStyleWarning, match="did not converge in 1 iterations"):
        fepois("count ~ x | firm", d, glm_iter=1)


def test_without_effects_augment_has_the_intervals_of_lm():
    how, columns = {"interval": "confidence", "se_fit": True}, [".fitted", ".se_fit", ".upper"]
    same(*(fitter("y ~ x", sample()).augment(**how)[columns] for fitter in (feols, lm)))


def test_a_first_stage_is_a_fit_of_its_own():
    d = sample()
    first = feols(fml="y ~ z | firm | x ~ u", data=d).iv_first_stage["x"]
    same(first.predict(d.head()), feols("x ~ u + z | firm", d).fitted().head())


def test_clusters_given_as_an_array_follow_a_refit_s_rows():
    d, rows = sample(), np.arange(40, 300)
    refit = feols("y ~ x | year", d, cluster=d.firm.to_numpy()).call.on_rows(rows).run()
    same(refit.se, feols("y ~ x | year", d.iloc[rows], cluster="firm").se)
