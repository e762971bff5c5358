"""What an R user tries first: R's subscripts, long output, and names with dots."""

import re

import numpy as np
import pandas as pd
import pytest
from IPython.lib.pretty import pretty

from rstyle import (
    RStyleError,
    coef,
    data,
    data_frame,
    glmnet,
    influence_measures,
    lm,
    options,
    poly,
    predict,
    read_csv,
    resid,
    sim,
    summary,
    update,
)

FIT = lm("mpg ~ wt + hp", data("mtcars"))
B, TABLE = coef(FIT), summary(FIT).coefficients


@pytest.mark.parametrize(
    ("x", "key", "in_r"),
    [
        (B.set_axis([10, 20, 30]), 2, B["wt"]),
        (B.set_axis([10, 20, 30]), [1, 3], B[["(Intercept)", "hp"]]),
        (TABLE, (2, 4), TABLE.loc["wt", "Pr(>|t|)"]),
        (TABLE, ("wt", 2), TABLE.loc["wt", "Std. Error"]),
        (TABLE, ("hp", "Estimate"), B["hp"]),
        (TABLE, (slice(None), 1), B),
        (TABLE, (2,), TABLE.loc["wt"]),
        (TABLE, ([2, 3], 1), B[["wt", "hp"]]),
        (TABLE, "wt", TABLE.loc["wt"]),
        (data("cars"), 2, data("cars").dist),
    ],
)
def test_an_r_subscript_is_told_a_spelling_that_gives_what_r_gives(x, key, in_r):
    with pytest.raises(RStyleError, match="Write") as refusal:
        x[key]
    spelling = re.search(r"Write (\.i?loc\[.*\])", str(refusal.value))[1]
    np.testing.assert_array_equal(eval(f"x{spelling}"), in_r)
    assert "\n" not in str(refusal.value)


@pytest.mark.skipif(pd.__version__ < "3", reason="pandas 2 takes a position, and warns")
def test_a_position_among_names():
    with pytest.raises(RStyleError, match=r"Write \.iloc\[1\]"):
        B[2]
    with pytest.raises(RStyleError, match=r"x\.drop\(x\.index\[0\]\)"):
        B[-1]


@pytest.mark.parametrize("key", [(0, 1), (9, 1), (TABLE.Estimate > 0, 1), (slice(1, 2), 1)])
def test_no_spelling_is_guessed(key):
    with pytest.raises(RStyleError, match=r"\.loc\[rows, columns\].* 3 rows and 4 columns"):
        TABLE[key]


def test_it_is_still_a_key_error():
    with pytest.raises(KeyError, match="Did you mean 'wt'") as refusal:
        B["wtt"]
    assert refusal.value.args == ("wtt",)
    assert (B.get("x", 7), TABLE.get("x", 7)) == (7, 7)


def test_a_notebook_shows_the_ends_of_a_long_frame():
    quakes = data("quakes")
    shown, whole = pretty(quakes).split("\n"), str(quakes).split("\n")
    assert len(whole) == 1001
    assert [line.split() for line in shown[:11] + shown[12:22]] == [
        line.split() for line in whole[:11] + whole[-10:]
    ]
    assert set(shown[11].split()) == {"..."}
    assert shown[22:] == [" [ the first and last 10 of 1,000 rows; print() shows the rest ]"]


def test_a_notebook_shows_the_ends_of_long_vectors_wherever_they_are():
    quakes = data("quakes")
    fit, bare = lm("mag ~ depth", quakes), lm("mag ~ depth", quakes.to_dict("list"))
    tables = poly(quakes.mag, 2), influence_measures(fit)
    for long in (resid(fit), resid(bare), predict(fit, se_fit=True), *tables):
        assert len(pretty(long).split("\n")) < 60 < len(str(long).split("\n"))
    assert f"\n [981] {quakes.mag[981]:.1f} " in pretty(quakes.mag)


def test_what_is_short_is_shown_whole():
    for short in (data("ToothGrowth"), data("rivers"), summary(FIT), B):
        assert pretty(short) == repr(short).removesuffix("\n")


@pytest.mark.parametrize("kind", [data_frame, dict])
def test_a_keyword_stands_for_a_name_with_a_dot(kind):
    iris, dotted = data("iris"), {"Petal.Width": [1.0, 2.0], "Sepal.Width": [3.0, 3.0]}
    new = kind(Petal_Width=[1.0, 2.0], Sepal_Width=[3.0, 3.0])
    fit = lm(formula := "Sepal.Length ~ log(Petal.Width) + Sepal.Width", iris)
    path = glmnet(formula, iris)
    np.testing.assert_array_equal(predict(fit, new), predict(fit, dotted))
    np.testing.assert_array_equal(predict(path, new, s=0.1), predict(path, dotted, s=0.1))
    assert np.mean(np.asarray(sim(fit, new).qi.ev)) == pytest.approx(predict(fit, new).mean(), 0.01)
    assert list(new) == ["Petal_Width", "Sepal_Width"]


def test_but_not_for_a_variable_that_has_that_name():
    d = data_frame({"y": [1, 3, 2, 5], "a.b": [1, 2, 3, 4], "a_b": [4, 1, 1, 2]})
    with pytest.raises(RStyleError, match=r"needs the column 'a\.b'"):
        predict(lm("y ~ a.b", d), data_frame(a_b=1))


def test_a_refit_keeps_the_option_of_its_first_call():
    with options(na_action="na.exclude"):
        fit = lm("Ozone ~ Wind", data("airquality"))
    assert len(resid(update(fit, "~ . + Temp"))) == 153


@pytest.mark.parametrize(
    ("in_r", "codec"),
    [("UTF-8-BOM", "utf-8-sig"), ("latin1", "latin-1"), ("UCS-2LE", "utf-16-le"), ("", "utf-8")],
)
def test_file_encoding_takes_the_names_that_r_takes(tmp_path, in_r, codec):
    (path := tmp_path / "d.csv").write_bytes("año,g\n1,é\n".encode(codec))
    assert read_csv(path, fileEncoding=in_r).to_dict("list") == {"año": [1], "g": ["é"]}
    with pytest.raises(RStyleError, match="Give one"):
        read_csv(path, fileEncoding="latin1", encoding="utf-8")
