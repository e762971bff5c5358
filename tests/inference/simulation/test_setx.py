"""Scenarios: typical values, ranges, and the forms in which `sim` takes rows."""

import pickle

import numpy as np
import pandas as pd
import pytest

from rstyle import (
    RStyleError,
    coef,
    data,
    glm,
    lm,
    median,
    model_matrix,
    poisson,
    predict,
    set_seed,
    setx,
    sim,
)

mtcars = data("mtcars")


def row(x):
    return model_matrix(x).iloc[0].tolist()


def draws(fit, x):
    set_seed(1)
    return sim(fit, x, num=20).qi.ev.to_numpy()


@pytest.mark.parametrize(
    "terms",
    [
        "log(wt) * hp",
        "poly(wt, 2) + scale(hp)",
        "ns(wt, 3) + I(hp - mean(hp))",
        "bs(wt, df = 4) + offset(hp / 100)",
        "cut(wt, 3) + wt:hp",
        "0 + wt + hp",
    ],
)
def test_values_pass_through_the_formula(terms):
    fit = lm(f"mpg ~ {terms}", mtcars)
    x = setx(fit, wt=[2, 3.5])
    new = pd.DataFrame({"wt": [2, 3.5], "hp": mtcars["hp"].mean()})
    offset = 0 if x.offset is None else x.offset
    np.testing.assert_allclose(model_matrix(x) @ coef(fit) + offset, predict(fit, new))


def test_several_sequences_make_a_grid_whose_first_varies_fastest():
    x = model_matrix(setx(lm("mpg ~ wt + hp", mtcars), {"hp": range(100, 301, 100)}, wt=(2, 3)))
    assert x["hp"].tolist() == [100, 200, 300] * 2
    assert x["wt"].tolist() == [2] * 3 + [3] * 3
    assert x.index.tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ("factor(cyl)", [1, 0, 1]),
        ("factor(cyl) + I(cyl * am)", [1, 0, 1, 8 * 13 / 32]),
        ("interaction(vs, am)", [1, 0, 0, 0]),
        ("ordered(gear)", [1, 0, -np.sqrt(2 / 3)]),
        ("cut(hp, c(0, 140, 170, 400))", [1, 0, 0]),  # the mean lies in the rare middle interval
        ("hp + I(hp > 140)", [1, 146.6875, 1]),
        ("am", [1, 13 / 32]),
    ],
)
def test_typical_numbers(terms, expected):
    assert row(setx(lm(f"mpg ~ {terms}", mtcars))) == pytest.approx(expected)


def test_typical_categories():
    d = pd.DataFrame(
        {
            "y": np.sin(np.arange(10)),
            "tied": list("cccaaaBBBd"),
            "rank": pd.Categorical(list("llllmmhhhl"), list("lmh"), ordered=True),
            "flag": [True] * 7 + [False] * 3,
        }
    )
    assert row(setx(lm("y ~ tied", d))) == [1, 0, 1, 0]
    assert row(setx(lm("y ~ as.numeric(rank)", d.head(9)))) == [1, 2]
    assert row(setx(lm("y ~ flag", d))) == [1, 1]
    assert row(setx(lm("y ~ flag", d), flag=0)) == [1, 0]


def test_typical_values_come_from_the_rows_that_count():
    fit = lm("mpg ~ wt", mtcars, subset="cyl > 4", weights="1 - am")
    counted = mtcars.query("cyl > 4 and am == 0")["wt"]
    assert row(setx(fit, am=0)) == pytest.approx([1, counted.mean()])
    assert row(setx(fit, fn=median)) == pytest.approx([1, counted.median()])


def test_fn_cannot_change_the_fit():
    def lowest(values):
        values.sort()
        return values[0]

    fit = lm("mpg ~ wt", mtcars)
    assert row(setx(fit, fn=lowest)) == [1, 1.513]
    assert fit.model["wt"].tolist() == mtcars["wt"].tolist()


def test_dates_matrices_and_the_callers_vectors():
    y, both = mtcars["mpg"].to_numpy(), mtcars[["wt", "hp"]].to_numpy()
    day = pd.date_range("1970-01-01", periods=32)
    fit = lm("y ~ both + day", {"y": y, "day": day})
    assert row(setx(fit)) == pytest.approx([1, *both.mean(axis=0), 15.5])
    assert row(setx(fit, both=[3, 100], day="1970-01-11")) == [1, 3, 100, 10]


def test_a_missing_value_is_allowed_where_the_formula_reads_it():
    fit = lm("Ozone ~ is.na(Solar.R) + ifelse(is.na(Solar.R), 0, Solar.R)", data("airquality"))
    assert row(setx(fit, Solar_R=None)) == [1, 1, 0]
    assert row(setx(fit)) == pytest.approx([1, 0, 184.8018])


def test_python_spellings_of_names():
    fit = lm("Sepal.Length ~ Petal.Width", data("iris"))
    assert row(fit.setx(Petal_Width=2)) == [1, 2]
    odd = lm(
        "y ~ fit + values + fn", mtcars.iloc[:, :4].set_axis(["y", "fit", "values", "fn"], axis=1)
    )
    assert row(setx(odd, {"fn": 3}, fit=1, values=2)) == [1, 1, 2, 3]


def test_an_offset_given_as_an_array_is_a_variable():
    fit = glm("carb ~ wt", poisson, mtcars, offset=np.log(mtcars["hp"]))
    assert setx(fit).offset == pytest.approx([np.log(mtcars["hp"]).mean()])
    np.testing.assert_allclose(
        draws(fit, setx(fit, offset=1)), np.e * draws(fit, setx(fit, offset=0))
    )


def test_a_scenario_prints_its_rows():
    x = setx(lm("mpg ~ wt", mtcars), wt=3.2)
    assert repr(x) == repr(model_matrix(x)) == "  (Intercept)  wt\n1           1 3.2"
    assert repr(pickle.loads(pickle.dumps(x))) == repr(x)


def test_every_form_of_x_gives_the_same_draws():
    fit = lm("mpg ~ wt + I(wt^2) + factor(am)", mtcars)
    x = setx(fit, wt=3, am=1)
    rows = model_matrix(x)
    for form in (
        {"wt": 3, "am": 1},
        setx(fit, wt=np.array(3.0), am="1"),
        pd.DataFrame({"am": [1], "wt": [3], "other": ["ignored"]}),
        rows,
        rows.iloc[:, ::-1],
        rows.iloc[0],
        rows.to_numpy(),
        [1, 3, 9, 1],
        setx(lm("hp ~ log(wt) * am", mtcars), wt=3, am=1),
    ):
        np.testing.assert_allclose(draws(fit, form), draws(fit, x))


def test_edited_design_rows_are_taken_as_they_are():
    fit = lm("mpg ~ 0 + wt + I(wt^2)", mtcars)
    x = setx(fit, wt=3)
    rows = model_matrix(x)
    rows.loc[1, "I(wt^2)"] = 0
    np.testing.assert_allclose(draws(fit, rows), draws(fit, [3, 0]))
    assert row(x) == [3, 9]


def test_design_rows_need_their_offset():
    fit = glm("carb ~ wt + offset(log(hp))", poisson, mtcars)
    x = setx(fit, hp=100)
    with pytest.raises(RStyleError, match="offset"):
        sim(fit, model_matrix(x))
    rows = model_matrix(x).assign(**{"(offset)": np.log(100)})
    np.testing.assert_allclose(draws(fit, rows), draws(fit, x))


def test_a_frame_keeps_its_row_labels():
    assert list(sim(lm("mpg ~ wt", mtcars), mtcars.head(2)).qi.ev) == list(mtcars.index[:2])


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"wgt": 3}, "Did you mean 'wt'"),
        ({"mpg": 3}, "response"),
        ({"g": "Manual"}, "Did you mean 'manual'.*'auto', 'manual'"),
        ({"cyl": 5}, "'4', '6', '8'"),
        ({"wt": "heavy"}, "numeric"),
        ({"wt": None}, "missing"),
        ({"wt": []}, "no values"),
        ({"wt": [1, 0]}, r"log\(wt\) is missing or infinite in scenario '2'"),
        ({"wt": -1}, r"log\(wt\) is missing"),
        ({"wt": 1, "wt_": 2}, "twice"),
        ({"wt": range(1, 10**12)}, "memory"),
        ({"wt": range(1, 10**5), "hp": range(10**5)}, "memory"),
        ({"fn": "median"}, "function"),
        ({"fn": np.sort}, "one number"),
    ],
)
def test_setx_refuses(values, words):
    d = mtcars.assign(g=np.where(mtcars["am"], "manual", "auto"))
    with pytest.raises(RStyleError, match=words):
        setx(lm("mpg ~ log(wt) + hp + g + factor(cyl)", d), **values)


@pytest.mark.parametrize(
    ("x", "words"),
    [
        ([1, 3], "3 numbers"),
        ("wt", "setx"),
        ([1, np.nan, 3], "finite"),
        ({"wt": 3}, "lacks the variable 'hp'"),
        ({"(Intercept)": 1, "wt": 3}, "lack the column 'hp'"),
        ({"(Intercept)": 1, "wt": 3, "hp": 1, "HP": 2}, "'HP'"),
        (mtcars.head(0), "no rows"),
    ],
)
def test_sim_refuses_rows(x, words):
    with pytest.raises(RStyleError, match=words):
        sim(lm("mpg ~ wt + hp", mtcars), x)


def test_a_logical_takes_its_printed_levels():
    fit = lm("mpg ~ manual", data("mtcars").assign(manual=lambda d: d.am == 1))
    assert setx(fit, manual=["TRUE", "FALSE"]).x[:, 1].tolist() == [1, 0]
    with pytest.raises(RStyleError, match="levels are 'FALSE', 'TRUE'"):
        setx(fit, manual="yes")
