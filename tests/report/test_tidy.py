"""`tidy`, `glance` and `augment`. broom's own numbers are in cases/tidy.toml."""

import numpy as np
import pandas as pd
import polars
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import rstyle as r

MTCARS = r.data("mtcars")
FORMULA = "carb ~ wt + log(hp)"
FITTERS = {
    "lm": lambda: r.lm(FORMULA, MTCARS, weights="gear"),
    "glm": lambda: r.glm(FORMULA, r.poisson, MTCARS),
    "glm_nb": lambda: r.glm_nb("Days ~ Age", r.data("quine")),
    "subset": lambda: r.regsubsets(FORMULA, MTCARS).select(1),
    "step": lambda: r.step(r.lm(FORMULA, MTCARS), trace=0),
    "lasso": lambda: r.lasso(FORMULA, MTCARS, lambda_=0.1),
}


@pytest.mark.parametrize("fitter", FITTERS)
def test_every_fit_gives_plain_frames_that_agree_with_its_verbs(fitter):
    fit = FITTERS[fitter]()
    terms, overall, rows = fit.tidy(), fit.glance(), fit.augment(type_predict="response")
    assert {type(terms), type(overall), type(rows)} == {pd.DataFrame}
    assert dict(zip(terms["term"], terms["estimate"], strict=True)) == fit.coef().to_dict()
    assert overall.loc[1, ["nobs", "deviance"]].tolist() == [fit.nobs(), fit.deviance()]
    assert rows.index.equals(fit.fitted().index)
    assert_allclose(rows[".fitted"], fit.fitted())
    assert_allclose(rows[".resid"], fit.resid())


def test_changing_a_result_leaves_the_fit_alone():
    fit = FITTERS["lasso"]()
    before, terms = fit.coef(), fit.tidy()
    terms.loc[:, "estimate"] = 0.0
    assert fit.coef().equals(before)


def test_glance_tests_with_the_covariance_given():
    fit = r.lm(FORMULA, MTCARS)
    wald = r.linearHypothesis(fit, ["wt", "log(hp)"], vcov="HC1")["F"].iloc[1]
    assert r.glance(fit, vcov="HC1")["statistic"].item() == pytest.approx(wald)


def test_weights_of_zero_and_excluded_rows_leave_the_others_as_they_were():
    d = r.data("airquality").assign(w=np.arange(153) % 4)
    rows = r.augment(r.lm("Ozone ~ Wind", d, weights="w", na_action="na.exclude"), d)
    counted = d.dropna(subset="Ozone").query("w > 0")
    fit = r.lm("Ozone ~ Wind", counted, weights="w")
    assert_frame_equal(rows.loc[counted.index], r.augment(fit, counted).drop(columns=".rownames"))
    idle = rows.drop(counted.index)
    assert_allclose(idle[[".hat", ".sigma"]], [[0, fit.sigma()]] * len(idle))
    assert idle[".std_resid"].isna().all()


@pytest.mark.parametrize("na_action", ["na.omit", "na.exclude"])
@pytest.mark.parametrize(
    "reshape", [lambda d: d, lambda d: d.iloc[::-1], lambda d: polars.DataFrame(d.to_dict("list"))]
)
def test_data_lines_up_with_the_fitted_rows(na_action, reshape):
    d = r.data("airquality")
    fit = r.lm("Ozone ~ Wind", d, subset="Month > 5", na_action=na_action)
    rows = r.augment(fit, reshape(d))
    assert rows.index.equals(fit.resid().index)
    assert_allclose(rows["Ozone"] - rows[".fitted"], rows[".resid"])
    assert len(r.augment(fit)) == fit.nobs()


def test_row_names_are_a_column_and_augmenting_twice_adds_nothing():
    fit = r.lm("mpg ~ wt", MTCARS)
    once = r.augment(fit, MTCARS)
    assert once.iloc[:, 0].rename(None).tolist() == once[".rownames"].tolist() == list(MTCARS.index)
    assert_frame_equal(r.augment(fit, once), once)


def test_new_rows_without_the_response():
    fit = r.lm("mpg ~ wt + hp", MTCARS)
    new = {"wt": [2, np.nan], "hp": 100}
    rows = r.augment(fit, newdata=new)
    assert list(rows) == ["wt", "hp", ".fitted"]
    assert_allclose(rows[".fitted"], r.predict(fit, new))


def test_compared_models_are_named_by_their_formulas_however_long():
    long = "mpg ~ " + " + ".join(
        f"poly({name}, 2)" for name in ["wt", "hp", "qsec", "disp", "drat"]
    )
    table = r.anova(r.lm("mpg ~ wt", MTCARS), r.lm(long, MTCARS))
    assert r.tidy(table)["term"].tolist() == ["mpg ~ wt", long]


def test_the_delta_method_keeps_its_interval():
    fit = r.lm("mpg ~ wt", MTCARS)
    row = r.tidy(r.deltaMethod(fit, "wt", level=0.9))
    assert_allclose(row[["conf_low", "conf_high"]], r.confint_default(fit, "wt", level=0.9))


def test_classification_results():
    fit = r.glm("am ~ wt", r.binomial, MTCARS)
    curve = r.tidy(r.roc(fit))
    heights = curve["sensitivity"].rolling(2).mean()
    assert (curve["specificity"].diff() * heights).sum() == pytest.approx(r.auc(fit))
    measures = r.tidy(r.confusion_matrix(tp=3, fp=1, fn=2, tn=4)).set_index("term")["estimate"]
    assert measures[["precision", "recall", "accuracy"]].tolist() == [0.75, 0.6, 0.7]


def test_errors_by_size():
    errors = r.regsubsets(FORMULA, MTCARS).cv(foldid=[1, 2, 3, 4] * 8)
    assert_allclose(
        r.tidy(errors)[["size", "estimate", "std_error"]].T, [[1, 2], errors.error, errors.se]
    )


def test_a_simulation_has_a_row_for_each_quantity_and_scenario():
    fit = r.lm("mpg ~ wt + quantity", MTCARS.assign(quantity=MTCARS["hp"]))
    s = r.sim(fit, r.setx(fit, wt=[2, 3], quantity=90), r.setx(fit, wt=[2, 3], quantity=120))
    table = r.tidy(s, conf_level=0.8).set_index("quantity")
    assert table.index.tolist() == list(np.repeat(["ev", "pv", "ev1", "pv1", "fd"], 2))
    assert_allclose(table.loc["fd", "estimate":"conf_high"], r.summary(s, level=0.8).fd)
    assert table["wt"].tolist() == [2, 3] * 5
    assert_allclose(table["x.quantity"], [90] * 4 + [120] * 4 + [np.nan] * 2)


def test_a_simulated_effect_keeps_the_estimate_at_the_fit():
    fit = r.lm("mpg ~ wt", MTCARS)
    effect = r.sim_ame(fit, "wt")
    row = r.tidy(effect)
    assert row["estimate"].item() == pytest.approx(fit.coef()["wt"])
    assert_allclose(row[["conf_low", "conf_high"]], effect.confint())


@pytest.mark.parametrize(
    ("fitter", "call", "message"),
    [
        ("lasso", lambda fit: r.tidy(fit, conf_int=True), "penalized"),
        ("lasso", lambda fit: r.augment(fit, se_fit=True), "penalized"),
        ("glm", lambda fit: r.glance(fit, vcov="HC1"), "F test"),
        ("lm", lambda fit: r.tidy(fit, conf_int=True, conf_level=95), "conf_level"),
        ("lm", lambda fit: r.tidy(fit.anova(), conf_int=True), "conf_int"),
        ("lm", lambda fit: r.augment(fit, MTCARS.head()), "newdata="),
        ("lm", lambda fit: r.augment(fit, MTCARS.reset_index()), "by label"),
        ("lm", lambda fit: r.augment(fit, MTCARS, MTCARS), "fitted rows"),
    ],
)
def test_refusals(fitter, call, message):
    with pytest.raises(r.RStyleError, match=message):
        call(FITTERS[fitter]())


def test_augment_refuses_other_rows_under_the_same_labels():
    d = MTCARS.reset_index(drop=True)
    other = d.sort_values("hp", ignore_index=True)
    for given in (other, polars.DataFrame(other.to_dict("list"))):
        with pytest.raises(r.RStyleError, match="not what was fitted"):
            r.augment(r.lm("mpg ~ wt", d), given)


def test_a_level_without_an_interval_is_refused():
    for verb in (r.tidy, r.regression_table):
        with pytest.raises(r.RStyleError, match="conf_int=True"):
            verb(r.lm("mpg ~ wt", MTCARS), conf_level=0.9)


@pytest.mark.parametrize("newdata", [None, MTCARS])
def test_the_added_columns_can_be_edited(newdata):
    fit = FITTERS["lm"]()
    before = fit.augment(newdata=newdata, se_fit=True, interval="confidence")
    rows = fit.augment(newdata=newdata, se_fit=True, interval="confidence")
    for name in rows.select_dtypes(float):
        rows.loc["Valiant", name] = 0.0
    assert_frame_equal(fit.augment(newdata=newdata, se_fit=True, interval="confidence"), before)
