"""A formula that is fitted again sees the data, the variables and the options as they then are."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from rstyle import RStyleError, binomial, coef, data, glm, lm, options, predict, resid, update

FORMULA = "y ~ log(x) + g + region"


def columns(rows=70):
    rng = np.random.default_rng(rows)
    return {
        "y": rng.normal(size=rows),
        "x": rng.uniform(1, 5, rows),
        "g": rng.choice(["low", "mid", "high"], rows).tolist(),
        "region": [None, *rng.choice(["north", "South", "east"], rows - 1).tolist()],
        "spare": rng.integers(9, size=rows),
    }


def by_hand(d):
    """The coefficients of FORMULA."""
    d = pd.DataFrame(d).dropna()
    dummies = [d.g == "low", d.g == "mid", d.region == "north", d.region == "South"]
    x = np.column_stack([np.ones(len(d)), np.log(d.x), *dummies])
    return np.linalg.lstsq(x, d.y, rcond=None)[0]


HOLDERS = {
    "pandas": pd.DataFrame,
    "objects": lambda d: pd.DataFrame(d).astype({"g": "category", "region": object}),
    "python strings": lambda d: pd.DataFrame(d).astype({"region": "string[python]"}),
    "arrow strings": lambda d: pd.DataFrame(d).astype({"region": "string[pyarrow]"}),
    "polars": pl.DataFrame,
    "polars categories": lambda d: pl.DataFrame(d).cast({"g": pl.Categorical}),
    "lists": dict,
    "arrays": lambda d: {name: np.array(column) for name, column in d.items()},
}


@pytest.mark.parametrize("rows", [70, 10_001])
@pytest.mark.parametrize("holder", HOLDERS)
def test_every_holder_of_the_same_columns_gives_the_same_fit(holder, rows):
    given = HOLDERS[holder](columns(rows))
    fit = lm(FORMULA, given)
    np.testing.assert_allclose(coef(fit), by_hand(columns(rows)), rtol=1e-9)
    assert np.isnan(np.asarray(predict(fit, given))).nonzero()[0].tolist() == [0]
    np.testing.assert_array_equal(coef(update(pickle.loads(pickle.dumps(fit)))), coef(fit))


@pytest.mark.parametrize("rows", [70, 10_001])
def test_a_change_to_the_frame_reaches_the_next_fit_and_not_the_last(rows):
    d = pd.DataFrame(columns(rows))
    first, wider = lm(FORMULA, d), coef(lm(f"{FORMULA} + spare", d))
    residuals = resid(first)
    d.loc[3, ["y", "x", "g", "region", "spare"]] = 9.0, 2.0, "low", "east", 100
    np.testing.assert_allclose(coef(lm(FORMULA, d)), by_hand(d), rtol=1e-9)
    np.testing.assert_array_equal(resid(first), residuals)
    np.testing.assert_array_equal(coef(update(first, ". ~ . + spare")), wider)


def test_a_change_to_a_polars_frame_does_not_reach_the_last_fit():
    d = pl.DataFrame(columns())
    first, wider = lm(FORMULA, d), coef(lm(f"{FORMULA} + spare", d))
    d[3, "spare"] = 100
    np.testing.assert_array_equal(coef(update(first, ". ~ . + spare")), wider)


def test_types_levels_variables_and_options_are_read_at_each_fit():
    d = pd.DataFrame(columns())
    assert coef(lm("y ~ spare", d)).size == 2
    d["spare"] = d.spare.astype("category")
    assert coef(lm("y ~ spare", d)).size == 9
    d.loc[d.g == "mid", "g"] = "low"
    assert list(coef(lm("y ~ g", d)).index) == ["(Intercept)", "glow"]
    with options(contrasts=["contr.sum", "contr.poly"]):
        assert list(coef(lm("y ~ g", d)).index) == ["(Intercept)", "g1"]
    with options(na_action="na.fail"), pytest.raises(RStyleError, match="has missing values"):
        lm(FORMULA, d)
    for cut in (-0.5, 0.5):
        share = (d.y > cut).mean()
        found = coef(glm("I(y > cut) ~ 1", binomial, d)).iloc[0]
        assert found == pytest.approx(np.log(share / (1 - share)))


@pytest.mark.parametrize("kind", [pd.DataFrame, type(data("cars"))])
def test_a_later_name_for_the_rows_does_not_reach_a_fit_or_a_prediction(kind):
    d = kind(columns())
    fit = lm(FORMULA, d)
    predicted = predict(fit, d)
    d.index.name = "plot"
    assert resid(fit).index.name is None and predicted.index.name is None


def test_a_column_is_remembered_with_the_type_that_it_had_in_each_fit():
    whole = pd.DataFrame({"x": [100_000, 200_000] * 3, "y": [1.0, 2, 3, 4, 5, 7]})
    for d, name in ((whole, "factor(x)200000"), (whole.astype(float), "factor(x)2e+05")):
        fit = lm("y ~ factor(x)", d)
        assert coef(fit).index[1] == name
        np.testing.assert_allclose(predict(fit, whole.astype(float)[:2]), [3, 13 / 3])


def test_a_short_arrow_dictionary_keeps_the_order_of_its_levels():
    g = pa.DictionaryArray.from_arrays([0, 1, 0, 1], ["low", "high"])
    d = pd.DataFrame({"g": pd.arrays.ArrowExtensionArray(g), "y": [1.0, 2, 3, 5]})
    assert coef(lm("y ~ g", d)).index[1] == "ghigh"
