"""One standard library: a function means the same inside a formula and outside one."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rstyle
from rstyle import (
    RStyleError,
    anova,
    bs,
    coef,
    cv_glm,
    data,
    diff,
    drop1,
    fitted,
    glm_nb,
    lm,
    mean,
    model_matrix,
    ns,
    plogis,
    pnorm,
    poly,
    predict,
    quantile,
    resid,
    rnorm,
    runif,
    set_seed,
    step,
    update,
)

MTCARS = data("mtcars")
ARRAYS = {name: column.to_numpy() for name, column in MTCARS.items()}


def column(formula, table=MTCARS):
    return model_matrix(lm(f"mpg ~ 0 + {formula}", table)).to_numpy()


@pytest.mark.parametrize(
    "call",
    [
        *("poly(wt, 3)", "poly(wt, hp, degree=2)", "bs(wt, df=5)", "ns(wt, 3)", "scale(wt)"),
        *("plogis(wt, 3, 2)", "qlogis(1 / wt)", "dnorm(wt)", "pt(wt, cyl)", "qchisq(1 / wt, 2)"),
        *("wt * mean(hp, 0.2)", "wt * sd(hp)", "wt * cor(wt, hp)", "wt * median(hp)"),
        *("seq(1, 9, length_out=32)", "rep([1, 5], 16)", "rnorm(32, wt)", "sample(wt)"),
    ],
)
def test_the_same_text_gives_the_same_on_both_sides(call):
    set_seed(1)
    outside = np.asarray(eval(call, {**vars(rstyle), **ARRAYS}))
    set_seed(1)
    assert_array_equal(column(f"I({call})"), outside.reshape(32, -1))


def test_a_formula_uses_rs_function_when_the_export_is_in_scope():
    fit = pickle.loads(pickle.dumps(lm("mpg ~ poly(wt, 2) + ns(hp, 2) + plogis(drat)", MTCARS)))
    assert_allclose(predict(fit, MTCARS.head(1)), fitted(fit).head(1))


def test_the_callers_own_function_comes_first():
    def rnorm(x):
        return 2 * x

    def poly(x, degree):
        return x**degree

    fit = lm("mpg ~ 0 + rnorm(wt) + poly(hp, 2)", MTCARS)
    assert_array_equal(model_matrix(fit), np.c_[rnorm(MTCARS.wt), poly(MTCARS.hp, 2)])


@pytest.mark.parametrize("function", [plogis, diff, lambda x: poly(x, 2), lambda x: bs(x, 4), ns])
def test_results_have_labels_only_if_the_input_has(function):
    shuffled = MTCARS.wt.sort_values()
    labelled, bare = function(shuffled), function(shuffled.to_numpy())
    assert labelled.index.equals(shuffled.index[-len(labelled) :])
    assert isinstance(bare if bare.ndim == 1 else bare["1"], np.ndarray)
    assert_array_equal(labelled, bare)
    assert repr(pickle.loads(pickle.dumps(bare))) == repr(bare)


def test_a_difference_lands_on_its_later_row():
    assert MTCARS.assign(change=diff(MTCARS.wt)).change.equals(MTCARS.wt.diff())


def test_poly_pairs_its_vectors_by_the_rule_for_equals():
    with pytest.raises(RStyleError, match="another order"):
        poly(MTCARS.wt, MTCARS.hp.sort_values(), degree=2)
    fewer = MTCARS.hp.iloc[3:]
    assert poly(MTCARS.wt, fewer, degree=2).equals(poly(MTCARS.wt.iloc[3:], fewer, degree=2))


def test_the_knots_of_a_basis_give_it_again():
    basis = ns(MTCARS.wt, 4)
    knots = {name: basis.attributes[name] for name in ("knots", "Boundary_knots")}
    assert_allclose(ns(MTCARS.wt.head(2), **knots), basis.head(2))
    assert_allclose(ns(MTCARS.wt, knots=quantile(MTCARS.wt, [0.25, 0.5, 0.75])), basis)


@pytest.mark.parametrize("function", [pnorm, plogis, lambda x: rstyle.pt(x, 3)])
def test_a_distribution_of_unlabelled_rows_stays_unlabelled(function):
    fit = lm("mpg ~ wt + hp", ARRAYS)
    terms = predict(fit, ARRAYS, type="terms")
    assert isinstance(function(terms)["wt"], np.ndarray)
    assert_array_equal(function(terms)["wt"], function(terms["wt"]))
    kept = resid(lm("mpg ~ wt", ARRAYS, subset="cyl == 8"))
    assert rstyle.names(function(kept)) == rstyle.names(kept)


def test_the_mean_of_times_is_a_time():
    days = pd.Series(pd.to_datetime(["2020-01-01", "2020-01-05", None]))
    assert mean(days, na_rm=True) == pd.Timestamp("2020-01-03")
    assert mean(days) is pd.NaT
    assert quantile(days - days[0], 0.25, na_rm=True)["25%"] == pd.Timedelta(days=1)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("I(wt * cor(wt, ifelse(hp > 99, hp, NA)))", 'use = "complete.obs"'),
        ("I(wt * var(wt, ifelse(hp > 99, hp, NA)))", "na.rm = TRUE"),
        ("rnorm(1e9)", "limit of 20,000,000"),
        ("sample(1e9)", "limit of 20,000,000"),
        ("seq(1, 1e9, by = 2)", "limit of 20,000,000"),
        ("rnorm(32, sd = -1)", "sd= must be"),
        ("rnorm(32, factor(cyl))", "numeric vector"),
        ("pt(wt, 3, lower.tail = 2)", "lower.tail= must be TRUE or FALSE"),
    ],
)
def test_refusals_in_a_formula(term, message):
    with pytest.raises(RStyleError, match=message):
        column(term)


class TestRandomTerms:
    @pytest.fixture
    def fits(self):
        """A fit with a random term, and one that has the same draws as a column."""
        set_seed(1)
        stored = lm("mpg ~ wt + noise", MTCARS.assign(noise=rnorm(32)))
        set_seed(1)
        return lm("mpg ~ wt + rnorm(32)", MTCARS), stored

    @pytest.mark.parametrize(
        "verb",
        [
            lambda fit: coef(update(fit, ". ~ . + hp", subset="cyl > 4")),
            lambda fit: coef(update(pickle.loads(pickle.dumps(fit)), ". ~ . - wt")),
            lambda fit: anova(fit, update(fit, ". ~ . + hp")).F.iloc[1],
            lambda fit: drop1(fit).AIC,
            lambda fit: coef(step(fit, {"upper": "~ . + hp + qsec"}, direction="forward", trace=0)),
            lambda fit: cv_glm(MTCARS, fit).delta,
            lambda fit: coef(fit.call.on_rows(np.arange(32)[::-2]).run()),
            lambda fit: coef(fit.call.resampled(np.arange(32) // 2).run()),
        ],
    )
    def test_refits_see_the_same_draws(self, fits, verb):
        assert_allclose(*map(verb, fits), rtol=1e-9)

    def test_a_fit_draws_once_however_often_it_builds_its_frame(self):
        set_seed(1)
        glm_nb("hp ~ rnorm(32)", MTCARS)
        after = runif(1)
        set_seed(1)
        rnorm(32)
        assert runif(1) == after

    def test_a_search_keeps_the_draws_that_it_judged(self):
        set_seed(1)
        table = MTCARS.assign(y=rnorm(32) + runif(32) / 10)
        set_seed(1)
        chosen = step(lm("y ~ 1", table), "~ wt + rnorm(32)", trace=0)
        assert_allclose(coef(chosen)["rnorm(32)"], 1, atol=0.05)

    def test_a_new_term_new_data_or_new_parameters_draw_again(self, fits):
        base = lm("mpg ~ wt", MTCARS)
        assert len({coef(update(base, ". ~ . + rnorm(32)")).iloc[2] for _ in range(2)}) == 2
        assert coef(update(fits[0], data=MTCARS)).iloc[2] != coef(fits[0]).iloc[2]
        centre = 0
        fit = lm("rnorm(32, centre) ~ 1", MTCARS)
        centre = 100
        assert_allclose(coef(update(fit, "rnorm(32, centre) ~ .")), centre, atol=2)

    def test_new_rows_have_no_draws(self, fits):
        with pytest.raises(RStyleError, match="training rows only"):
            predict(fits[0], MTCARS)
        with pytest.raises(RStyleError, match="training rows only"):
            predict(lm("mpg ~ I(wt + rnorm(32))", MTCARS), MTCARS)

    def test_one_draw_is_a_constant_for_new_rows(self):
        fit = lm("mpg ~ I(wt^runif(1))", MTCARS, weights="runif(32)")
        assert_allclose(predict(fit, MTCARS.head(3)), fitted(fit).head(3))

    def test_a_series_of_parameters_goes_by_label(self):
        centres = MTCARS.wt.sort_values()  # noqa: F841
        assert_allclose(model_matrix(lm("mpg ~ 0 + rnorm(32, centres, 0)", MTCARS)).T, [MTCARS.wt])


class TestOnPartitions:
    parts = dd.from_pandas(pd.DataFrame(ARRAYS), npartitions=3)

    def test_distributions_work_row_by_row(self):
        formula = "mpg ~ pt(wt, cyl, lower.tail = FALSE) + plogis(hp, mean(hp), sqrt(var(hp)))"
        assert_allclose(coef(lm(formula, self.parts)), coef(lm(formula, MTCARS)))

    @pytest.mark.parametrize(
        ("term", "message"),
        [
            ("rnorm(32)", r"rnorm\(\) draws in memory"),
            ("I(wt + runif(1))", r"runif\(\) draws in memory"),
            ("sample(wt)", r"sample\(\) draws in memory"),
            ("I(wt * cor(wt, hp))", r"cor\(\) can't be computed exactly"),
            ("I(wt * var(wt, hp))", r"var\(\) of several columns"),
            ("I(wt * var(cbind(wt, hp))[1, 2])", "can't be computed exactly"),
            ("I(wt - fivenum(wt))", r"fivenum\(\) can't be computed exactly"),
        ],
    )
    def test_what_is_refused(self, term, message):
        with pytest.raises(RStyleError, match=message):
            lm(f"mpg ~ {term}", self.parts)


@pytest.mark.parametrize("gap", [None, np.nan])
def test_long_integers_keep_their_digits_beside_a_gap(gap):
    table = rstyle.data_frame(id=[2**53 + 1, gap, 2**53, -1], y=[1, 2, 4, 8])
    assert table.id.dropna().tolist() == [2**53 + 1, 2**53, -1]
    for condition, expected in [
        ("pmax(id, 0) == 9007199254740993", 1),
        ("pmin(id, 9007199254740992) == 9007199254740992", 2.5),
        ("pmax(id, 0, na.rm = TRUE) == 0", 5),
    ]:
        assert_allclose(coef(lm("y ~ 1", table, subset=condition)), expected)
