"""What `lm` does with its arguments, and what it refuses."""

import copy
import pickle
import re
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import rstyle
from rstyle import (
    AIC,
    RStyleError,
    RStyleWarning,
    anova,
    coef,
    confint,
    contr_sum,
    data,
    data_frame,
    factor,
    fitted,
    formula,
    lm,
    model_frame,
    model_matrix,
    options,
    predict,
    relevel,
    resid,
    scale,
    summary,
    update,
)


@pytest.fixture
def mtcars():
    return data("mtcars")


@pytest.fixture
def cars():
    return data("cars")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"formula": "mpg wt"}, "character 5"),
        ({"formula": "mpg + wt"}, "no '~'"),
        ({"formula": "~ wt"}, "no response"),
        ({"formula": "mpg ~ wt + rep(1, 3)"}, "differ in length"),
        ({"data": "mtcars"}, r'data\("mtcars"\)'),
        ({"data": np.eye(3)}, "frame"),
        ({"data": pd.DataFrame([[1, 2, 3]], columns=["mpg", "wt", "wt"])}, "duplicate.*wt"),
        ({"data": {"mpg": [], "wt": []}}, "no rows"),
        ({"subset": "hp > 999"}, "subset chooses none"),
        ({"subset": "am"}, "condition"),
        ({"subset": [True, False]}, "mask of 32"),
        ({"subset": pd.Index(["Trabant"])}, "Trabant"),
        ({"weights": [1, 2]}, "weights has 2"),
        ({"weights": "0 * wt"}, "0 in every row"),
        ({"weights": "1/am"}, "weights is infinite"),
        ({"weights": "factor(am)"}, "weights.*numeric"),
        ({"na_action": "drop"}, "na.omit"),
        ({"na_action": "na.fail", "weights": [None] + [1] * 31}, "weights.*missing"),
        ({"contrasts": {"wt": "contr.sum"}}, "wt.*not a factor"),
        ({"formula": "mpg ~ factor(am)", "contrasts": {"factor(am)": "sum"}}, "contr.sum"),
        ({"tol": "small"}, "tol="),
        ({"weight": "wt"}, "weights"),
    ],
)
def test_bad_input_is_refused_by_name(mtcars, arguments, words):
    with pytest.raises(RStyleError, match=words):
        lm(**{"formula": "mpg ~ wt", "data": mtcars, **arguments})


def test_an_unknown_argument_is_also_a_type_error(cars):
    with pytest.raises(TypeError, match="se_fit"):
        lm("dist ~ speed", cars).predict(se=True)


@pytest.mark.parametrize("wrong", ["fast", True, pd.Timestamp("2020-01-01")])
def test_a_wrong_type_in_newdata_is_refused(cars, wrong):
    with pytest.raises(RStyleError, match=r"speed.*numeric"):
        predict(lm("dist ~ speed", cars), {"speed": [wrong]})


def test_an_identifier_used_as_a_factor_is_refused():
    d = data_frame(y=np.arange(20_000.0), id=[f"r{i}" for i in range(20_000)])
    with pytest.raises(RStyleError, match=r"limit.*id"):
        lm("y ~ .", d)


def test_subset_spellings_agree(cars):
    mask = cars.speed > 10
    expected = coef(lm("dist ~ speed", cars[mask]))
    rows = cars.index[mask]
    for subset in ("speed > 10", mask, mask[::-1], mask.to_numpy(), rows, list(rows), "rows"):
        assert_allclose(coef(lm("dist ~ speed", cars, subset)), expected)


def test_a_longer_series_is_matched_as_rows_but_summarised_whole(cars):
    everyone, some = cars.speed * 2.0, cars.tail(20)
    fit = lm("dist ~ I(everyone - mean(everyone))", some)
    assert_allclose(model_matrix(fit).iloc[:, 1], everyone.tail(20) - everyone.mean())


def test_a_comprehension_sees_the_locals_around_it(cars):
    shift = 3
    fits = [lm("dist ~ poly(speed + shift, k)", cars) for k in (1, 2)]
    assert [fit.rank for fit in fits] == [2, shift]
    assert "data = cars" in repr(fits[0])


def test_unnamed_arguments_print_as_placeholders(cars):
    call = repr(lm("dist ~ speed", cars.head(40), weights=np.ones(40)).call)
    assert call == "lm(formula = dist ~ speed, data = <40 x 2 frame>, weights = <40 values>)"


@pytest.mark.parametrize("container", [dict, pd.DataFrame])
def test_later_changes_to_the_data_change_nothing(container):
    x, y, w = np.arange(6.0), np.array([1.0, 3, 2, 5, 4, 7]), np.arange(1.0, 7)
    d = container({"x": x, "y": y})
    fit = lm("y ~ x", d, weights=w)
    before = str(summary(fit))
    x[:], y[:], w[:] = 0, 0, 0
    if container is pd.DataFrame:
        d.iloc[:, :] = 0.0
    assert str(summary(fit)) == str(summary(update(fit))) == before


def test_changing_a_result_leaves_the_fit_alone(cars):
    fit = lm("dist ~ speed", cars)
    before = str(summary(fit)), repr(fit.model)
    for result in (coef(fit), resid(fit), fitted(fit), model_matrix(fit), fit.model, fit.qr.R):
        result.iloc[:] = 0
    assert (str(summary(fit)), repr(fit.model)) == before


def test_update_takes_other_data_and_fresh_variables(mtcars):
    w = mtcars.hp
    fit = lm("mpg ~ .", mtcars[["mpg", "wt"]], weights="w")
    w = mtcars.qsec
    assert_allclose(update(fit).weights, mtcars.hp)
    assert_allclose(update(fit, weights="w").weights, w)
    assert repr(formula(update(fit, data=mtcars[["mpg", "am"]]))) == "mpg ~ am"
    with pytest.raises(RStyleError, match="no argument 'family'"):
        update(fit, family="binomial")


def test_update_keeps_a_comparison_in_parentheses(mtcars):
    fit = update(lm("mpg ~ (hp > 100)", mtcars), ". ~ . + wt")
    assert_allclose(coef(lm(repr(formula(fit)), mtcars)), coef(fit))


def test_a_refit_keeps_the_contrasts_that_were_in_force():
    with options(contrasts=["contr.sum", "contr.poly"]):
        fit = lm("weight ~ group", data("PlantGrowth"))
    assert list(coef(update(fit)).index) == ["(Intercept)", "group1", "group2"]


def test_contrasts_by_name_function_and_matrix_agree():
    plants = data("PlantGrowth")
    shuffled = contr_sum(["ctrl", "trt1", "trt2"]).iloc[::-1]
    given = ("contr.sum", contr_sum, contr_sum(3), contr_sum(3).to_numpy(), shuffled)
    found = [coef(lm("weight ~ group", plants, contrasts={"group": each})) for each in given]
    assert_allclose(found, [found[0]] * len(given))


def test_a_pickle_carries_only_what_the_model_uses(cars):
    fit = lm("dist ~ speed", cars.assign(secret="do not share"))
    stored = pickle.dumps(fit)
    assert b"do not share" not in stored
    assert repr(update(pickle.loads(stored))) == repr(fit)


def test_models_on_other_rows_are_not_compared(cars):
    first, second = (lm("dist ~ speed", cars, rows) for rows in ("1:25", "26:50"))
    for compare in (anova, AIC):
        with pytest.raises(RStyleError, match="different rows"):
            compare(first, second)
    with pytest.raises(RStyleError, match=r"dist and log\(dist\)"):
        anova(lm("dist ~ 1", cars), lm("log(dist) ~ speed", cars))
    air = data("airquality")
    with pytest.raises(RStyleError, match="Ozone"):
        anova(lm("Wind ~ 1", air), lm("Wind ~ Ozone", air))


def test_models_on_reordered_rows_are_compared(cars):
    table = anova(lm("dist ~ 1", cars), lm("dist ~ speed", cars.iloc[::-1]))
    assert_allclose(table["F"].iloc[1], summary(lm("dist ~ speed", cars)).fstatistic["value"])


@pytest.mark.parametrize("response", ["I(2 * speed + 1)", "I(0 * speed + 3)"])
def test_a_perfect_fit_warns(cars, response):
    fit = lm(f"{response} ~ speed", cars)
    assert np.abs(resid(fit)).max() < 1e-13
    with pytest.warns(RStyleWarning, match="perfect"):
        assert summary(fit).sigma < 1e-13


@pytest.mark.parametrize("model", ["mpg ~ poly(wt, 2) + factor(cyl)", "mpg ~ ns(wt, 2)", "mpg ~ 1"])
def test_empty_newdata_gives_empty_predictions(mtcars, model):
    fit = lm(model, mtcars)
    assert predict(fit, mtcars.head(0)).shape == (0,)
    assert predict(fit, mtcars.head(0), interval="prediction").shape == (0, 3)


def test_a_prediction_interval_evaluates_the_weights_on_new_rows(cars):
    fit, new = lm("dist ~ speed", cars, weights="1/speed"), {"speed": [5, 25]}
    expected = predict(fit, new, interval="prediction", weights=[1 / 5, 1 / 25])
    assert_allclose(predict(fit, new, interval="prediction"), expected)
    assert_allclose(predict(fit, new, interval="prediction", weights="~1/speed"), expected)


@pytest.mark.parametrize("idle", [{"terms": 1}, {"weights": 2}, {"level": 0.5}, {"vcov": "HC3"}])
def test_predict_refuses_an_argument_that_would_do_nothing(cars, idle):
    with pytest.raises(RStyleError, match=f"{next(iter(idle))}= goes with"):
        predict(lm("dist ~ speed", cars), **idle)


def test_a_warning_points_at_the_callers_line(cars):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        lm("dist ~ speed^2", cars)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_misspelt_component_suggests_the_right_one(cars):
    fit = lm("dist ~ speed", cars)
    with pytest.raises(AttributeError, match="coef"):
        _ = fit.coeff
    with pytest.raises(RStyleError, match="speed"):
        confint(fit, "sped")


def test_a_bare_model_matrix_keeps_unused_levels():
    few = data("iris").head(60)
    assert model_matrix("~ Species", few).shape == (60, 3)
    assert list(model_frame("Species ~ log(Petal.Width)", few)) == ["Species", "log(Petal.Width)"]


def test_data_frame_recycles_aligns_and_copies():
    x = pd.Series([1, 2, 3, 4], index=list("abcd"))
    values = np.arange(4.0)
    d = data_frame(x=x, back=x[:0:-1], g=["u", "v"], v=values, m=np.eye(4)[:, :2], none=None)
    values[:] = 0
    assert list(d) == ["x", "back", "g", "v", "m.1", "m.2", "none"]
    assert d.loc["d", ["x", "back", "g", "v"]].tolist() == [4, 4, "v", 3]
    with pytest.raises(RStyleError, match="g has 3"):
        data_frame(x=x, g=[1, 2, 3])


def test_factor_relevel_and_scale_fit_back_into_a_frame(mtcars):
    d = mtcars.assign(cyl=relevel(factor(mtcars.cyl), "8"), wt=scale(mtcars.wt))
    expected = coef(lm("mpg ~ relevel(factor(cyl), '8') + scale(wt)", mtcars))
    assert_allclose(coef(lm("mpg ~ cyl + wt", d)), expected)


def test_a_categorical_of_numbers_is_predicted_from_numbers(mtcars):
    expected = predict(lm("mpg ~ factor(cyl)", mtcars), {"cyl": 6})
    fit = lm("mpg ~ cyl", mtcars.astype({"cyl": "category"}))
    assert_allclose(predict(fit, {"cyl": 6}), expected)


def test_each_method_is_the_function_of_the_same_name():
    public = [name for name in rstyle.__all__ if callable(getattr(rstyle.Fit, name, None))]
    public.remove("lines")  # a fit's printout
    assert {"summary", "coef", "predict", "anova"} <= set(public)
    assert all(getattr(rstyle.Fit, name) is getattr(rstyle, name) for name in public)


def test_a_lambda_sees_the_locals_around_it_through_other_frames(mtcars):
    degree = 3
    ranks = mtcars.groupby("am")[["mpg", "wt"]].apply(
        lambda d: lm("mpg ~ poly(wt, degree)", d).rank
    )
    assert list(ranks) == [degree + 1] * 2


def test_series_are_paired_by_label_wherever_they_come_from(mtcars, cars):
    y, x, bare = mtcars.mpg, mtcars.wt.sort_values(), mtcars.mpg.to_numpy()
    expected = fitted(lm("mpg ~ wt", mtcars))
    for source in (None, {}, cars, {"knots": [1, 2], "y": y, "x": x}):
        pd.testing.assert_series_equal(fitted(lm("y ~ x", source)), expected)
    hp = mtcars.hp
    assert_allclose(coef(update(lm("bare ~ 1"), ". ~ hp + x")), coef(lm("mpg ~ hp + wt", mtcars)))
    x = x.reset_index(drop=True)
    with pytest.raises(RStyleError, match="x is matched to the rows by label"):
        lm("y ~ x", cars)
    assert len(bare) == len(hp)


@pytest.mark.parametrize("verb", [summary, coef, rstyle.vcov, rstyle.logLik])
def test_a_misplaced_argument_does_not_count_as_true(cars, verb):
    with pytest.raises(RStyleError, match="True or False"):
        verb(lm("dist ~ speed", cars), "HC3")


def test_a_decorated_function_of_ones_own_comes_before_rs(cars):
    @np.vectorize
    def log(value):
        return 2.0 * value

    assert_allclose(model_matrix(lm("dist ~ log(speed)", cars)).iloc[:, 1], log(cars.speed))


def test_a_column_that_a_pickle_dropped_is_not_taken_from_elsewhere(mtcars):
    hp = np.arange(32.0)
    fit = lm("mpg ~ wt", mtcars)
    with pytest.raises(RStyleError, match="pass data="):
        update(pickle.loads(pickle.dumps(fit)), ". ~ . + hp")
    assert not np.allclose(model_matrix(update(copy.deepcopy(fit), ". ~ hp"))["hp"], hp)


def test_disjoint_frames_are_not_compared(mtcars):
    with pytest.raises(RStyleError, match="different rows"):
        AIC(lm("mpg ~ wt", mtcars.head(16)), lm("mpg ~ wt", mtcars.tail(16)))


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_a_response_whose_squares_leave_the_range_is_refused(cars, scale):
    with pytest.raises(RStyleError, match="units"):
        lm("dist ~ speed", cars.assign(dist=cars.dist * scale))


def test_polars_and_arrow_keep_levels_and_ignore_unused_columns():
    d = data("warpbreaks").sample(frac=1, random_state=1)
    expected = coef(lm("breaks ~ .", d))
    pd.testing.assert_series_equal(coef(lm("breaks ~ .", pa.Table.from_pandas(d))), expected)
    polars = pl.DataFrame(d.to_dict("list")).with_columns(
        pl.col("tension").cast(pl.Enum(["L", "M", "H"])),
        nested=pl.struct("wool"),
        wide=pl.lit(1, pl.Int128),
    )
    pd.testing.assert_series_equal(coef(lm("breaks ~ wool + tension", polars)), expected)
    with pytest.raises(RStyleError, match="differ in length"):
        lm("breaks ~ wool", polars.head(30), weights=d.breaks)


def test_update_warns_of_a_power_outside_i(cars):
    with pytest.warns(RStyleWarning, match=r"I\(speed\^2\)"):
        update(lm("dist ~ speed", cars), ". ~ . + speed^2")


def test_a_raw_polynomial_keeps_the_digits_that_the_platform_allows():
    """The top coefficient and its t value are those of the well-conditioned orthogonal basis."""
    rng = np.random.default_rng(1)
    d = {"x": rng.uniform(3, 9, 80).round(6), "y": rng.normal(size=80).round(4)}
    powers = " + ".join(f"I(x^{k})" for k in range(1, 11))
    raw, orthogonal = (
        summary(lm(f"y ~ {terms}", d, tol=1e-11)) for terms in (powers, "poly(x, 10)")
    )
    found, expected = (each.coefficients["t value"].iloc[-1] for each in (raw, orthogonal))
    assert_allclose(found, expected, rtol=1e10 * np.finfo(np.longdouble).eps)


@pytest.mark.parametrize("stray", ["n.d.", "<0.1", "(0.8)", "0.8-"])
def test_a_short_column_of_numbers_with_a_stray_cell_is_no_factor(stray):
    d = {"y": range(11), "x": [stray, *(f"{k}.5" for k in range(10))]}
    with pytest.raises(RStyleError, match=re.escape(stray)):
        lm("y ~ x", d)


@pytest.mark.parametrize("dtype", ["category", "int64", "Float64", "float32", "bool"])
@pytest.mark.parametrize("columns", [["am"], ["am", "vs"]])
def test_a_frame_is_read_by_its_own_types_whatever_came_before(mtcars, dtype, columns):
    other = mtcars[columns].astype(dtype)
    expected = model_frame("~ am", {"am": other.am})
    model_frame("~ am", mtcars[columns].astype(float))
    pd.testing.assert_frame_equal(model_frame("~ am", other), expected)


def test_renaming_the_datas_index_later_changes_no_result(mtcars):
    fit = lm("mpg ~ wt", mtcars)
    mtcars.index.name = "car"
    assert resid(fit).index.name is None
