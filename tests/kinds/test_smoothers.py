"""The contract of the fits that have no parameters, and identities that their numerics obey."""

import pickle

import numpy as np
import polars as pl
import pytest
from pandas.testing import assert_frame_equal
from scipy.interpolate import make_smoothing_spline

import rstyle
from rstyle import RStyleError, cross_validate, lm, loess, smooth_spline
from tests.kinds import same, sample
from tests.kinds.test_kinds import VERBS, lacking


def spline(formula, data, weights=None, **arguments):
    return smooth_spline(formula, data, w=weights, df=5, **arguments)


def direct(formula, data, **arguments):
    return loess(formula, data, surface="direct", **arguments)


each_fitter = pytest.mark.parametrize("fitter", [loess, direct, spline])
ANSWERED = {"anova", "augment", "fitted", "formula", "glance", "hatvalues", "model_frame"}
ANSWERED |= {
    "model_matrix",
    "nobs",
    "plot",
    "predict",
    "resid",
    "setx",
    "sigma",
    "summary",
    "update",
}
NEEDED = {"sim_ame": {"var": "x"}, "sim_apply": {"fn": np.sum}, "plot_predictions": {"by": "x"}}
NEEDED |= {name: {"variables": "x", "by": "x"} for name in ("plot_slopes", "plot_comparisons")}


@each_fitter
def test_any_other_verb_says_why_not(fitter):
    fit = fitter("y ~ x", sample())
    for verb in VERBS:
        if lacking(fit, verb) or verb not in ANSWERED:
            with pytest.raises(RStyleError, match="a curve with no coefficients"):
                getattr(fit, verb)(**NEEDED.get(verb, {}))


@each_fitter
def test_the_verbs_agree_on_the_rows(fitter):
    d = sample()
    d = d.assign(x=d.x.mask(d.firm == 3))
    fit = fitter("y ~ x", d, subset="firm > 1", weights="w", na_action="na.exclude")
    d = d[d.firm > 1]
    used = d.dropna()
    assert fit.fitted().index.equals(d.index)
    assert fit.glance().nobs.item() == fit.nobs() == len(used)
    same(fit.fitted().dropna(), fitter("y ~ x", used, weights="w").fitted())
    same(fit.predict(used[::-1]), fit.fitted().dropna()[::-1])
    same(fit.resid("pearson").dropna(), (used.y - fit.fitted_values) * np.sqrt(used.w))
    same(fit.augment()[[".fitted", ".resid"]].sum(axis=1), used.y)
    assert fit.predict(d).isna().equals(d.x.isna())


@each_fitter
def test_any_frame_and_any_units_will_do(fitter):
    d = sample()
    fit = fitter("y ~ x", d)
    same(fitter("y ~ x", pl.from_pandas(d)).fitted(), fit.fitted())
    for x in (d.x * 1e6 + 3e6, d.x * 1e-100):
        same(fit.update(data=d.assign(x=x)).fitted(), fit.fitted())
    assert_frame_equal(d, sample())
    copy = pickle.loads(pickle.dumps(fit))
    assert repr(copy.summary()) == repr(fit.summary())
    assert [name for name in dir(copy) if not hasattr(copy, name)] == []


@each_fitter
def test_lines_draws_the_curve_in_order(fitter):
    fit = fitter("y ~ x", sample())
    for axes in (fit.plot(), rstyle.lines(fit, col="red", ax=rstyle.plot("y ~ x", sample()))):
        x, y = axes.lines[-1].get_data()
        assert (np.diff(x) > 0).all()
        same(y, fit.predict({"x": x}))


@each_fitter
def test_cross_validation_predicts_the_extreme_rows_too(fitter):
    d = sample().head(60)
    fits = {"curve": fitter("I(2 * x) ~ x", d), "flat": lm("I(2 * x) ~ 1", d)}
    errors = np.asarray(cross_validate(fits, k=3))[0]
    assert errors[0] < 1e-6 < errors[1]


@pytest.mark.parametrize("terms", ["x", "x + z", "x + z + v"])
@pytest.mark.parametrize("fitter", [loess, direct])
def test_statistics_are_those_of_the_whole_operator(fitter, terms):
    d = sample(10, 4).assign(w=lambda d: d.w * (d.firm != 2))
    fit = fitter(f"y ~ {terms}", d, weights="w", degree=1, statistics="exact")
    used = (d.w > 0).to_numpy()
    columns = [fit.update(data=d.assign(y=unit)).fitted() for unit in np.eye(len(d))[used]]
    root = np.sqrt(d.w.to_numpy()[used])
    scaled = np.array(columns).T / root
    same(fit.predict(se=True).se_fit, fit.s * np.linalg.norm(scaled, axis=1))
    rest = np.eye(len(root)) - root[:, None] * scaled[used]
    same([fit.one_delta, fit.two_delta], [np.sum(rest**2), np.sum((rest @ rest.T) ** 2)])
    same(fit.s**2 * fit.one_delta, (d.w * fit.resid() ** 2).sum())


def test_the_second_delta_of_long_direct_fits_is_close(monkeypatch):
    exact = direct("y ~ x", sample(), statistics="exact").two_delta
    monkeypatch.setattr("rstyle.models.smooth.loess.surface._MOST_FOR_DENSE", 10)
    assert 0 < abs(direct("y ~ x", sample(), statistics="exact").two_delta / exact - 1) < 1e-3


def test_a_confidence_interval_is_students():
    fit = loess("y ~ x", sample())
    found = fit.predict([0, 1], se=True, interval="confidence", level=0.9)
    same(found.fit.upr - found.fit.fit, rstyle.qt(0.95, found.df) * found.se_fit)


def test_long_data_in_pieces_gives_back_a_quadratic():
    x = np.random.default_rng(1).normal(size=40_000)
    same(loess("I(x^2 - x) ~ x", {"x": x}).fitted(), x**2 - x)


def test_a_robust_fit_ignores_an_outlier_among_exact_values():
    x = np.arange(60.0)
    fit = loess("y ~ x", {"x": x, "y": x + 50 * (x == 20)}, family="symmetric", iterations=8)
    same(fit.fitted(), x)
    assert (fit.robust == (x != 20)).all()


def test_all_knots_give_the_natural_spline_but_for_the_rounded_penalty():
    x, w = np.linspace(0, 1, 80), np.tile([0.5, 1.5], 40)
    y = np.sin(9 * x) + np.random.default_rng(2).normal(0, 0.3, 80)
    fit = smooth_spline(x, y, w, lambda_=1e-3, all_knots=True)
    assert np.abs(fit.y - make_smoothing_spline(x, y, w, 1e-3)(x)).max() < 1e-4


def test_a_leverage_is_the_pull_of_a_rows_own_response():
    cars = rstyle.data("cars")
    fit = smooth_spline("dist ~ speed", cars, w="speed", spar=0.5)
    moved = fit.update(data=cars.assign(dist=cars.dist + (cars.index == 7)))
    same((moved.fitted() - fit.fitted())[7], fit.hatvalues()[7])
    same(fit.hatvalues().sum(), fit.df)
    same(fit.update(w=None).y, smooth_spline(cars, spar=0.5).y)


def test_a_run_of_sorted_rows_is_the_same_neighbourhood():
    """A few points are fitted from all the rows, and many from runs of them."""
    d = sample().assign(x=lambda d: d.x.round(2))
    fit = direct("y ~ x + z", d, span=0.2, parametric="z", weights="w")
    same(fit.predict(d.head(20)), fit.fitted().head(20), 1e-10)


def test_the_search_goes_past_the_usual_limit_where_knots_are_close():
    rng = np.random.default_rng(1)
    x = rng.uniform(size=2000)
    y = np.sin(6 * x) + rng.normal(0, 0.3, 2000)
    assert smooth_spline(x, y, df=5, all_knots=True).df == pytest.approx(5, abs=0.01)
    assert smooth_spline(x, y, all_knots=True).df == pytest.approx(smooth_spline(x, y).df, rel=0.05)


def test_the_search_leaves_a_dip_that_a_smoother_curve_beats():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        x = np.exp(rng.normal(size=30))
        y = np.sin(x) + rng.normal(0, 0.5, 30)
        fit, line = (smooth_spline(x, y, cv=True, spar=spar) for spar in (None, 1.5))
        assert 0.9 * fit.crit <= line.crit


def test_the_search_leaves_a_dip_that_rounding_made():
    for seed in (25, 145, 203, 279, 390):  # which of them fall in depends on the compiler
        rng = np.random.default_rng(seed)
        x = np.exp(rng.normal(size=30))
        y = np.sin(x) + rng.normal(0, 0.5, 30)
        fit = smooth_spline(x, y)
        assert fit.lev.sum() == pytest.approx(fit.df, rel=1e-3)
        assert fit.crit <= smooth_spline(x, y, df=6).crit / 0.9


def test_a_dearer_df_is_not_minimised_past_the_pole_of_gcv():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=30)
        y = np.sin(2 * x) + rng.normal(0, 0.3, 30)
        assert smooth_spline(x, y, penalty=2).df < min(smooth_spline(x, y).df, 15)


def test_a_small_span_has_statistics_without_a_dense_matrix(monkeypatch):
    rng = np.random.default_rng(3)
    d = {"x": rng.normal(size=1500), "y": rng.normal(size=1500), "w": rng.uniform(1, 3, 1500)}

    def statistics():
        fit = loess("y ~ x", d, weights="w", span=0.02, statistics="exact")
        return [fit.trace_hat, fit.enp, fit.two_delta, *fit.predict(se=True).se_fit]

    with monkeypatch.context() as patch:
        patch.setattr("rstyle.models.smooth.loess.surface._MOST_UNBANDED", np.inf)
        dense = statistics()
    rstyle.options(max_dense_mb=1)
    same(statistics(), dense)
