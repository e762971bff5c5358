"""A hint is pasted blindly, so it is right for the data that raised it, or absent."""

import ast
import re

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rstyle
from rstyle import RStyleError, RStyleWarning, binomial, coef, glm, lm, read_csv


def frame(y):
    return pd.DataFrame({"y": y, "x": np.random.default_rng(0).normal(size=len(y))})


def refusal(y, match):
    """The message for this binomial response, which is the same from a Dask frame."""
    messages = set()
    for d in (frame(y), dd.from_pandas(frame(y), npartitions=3)):
        with pytest.raises(RStyleError, match=match) as raised:
            glm("y ~ x", binomial, d)
        messages.add(str(raised.value))
    (message,) = messages
    return message


@pytest.mark.parametrize(
    ("y", "found"),
    [
        ([0, 1] * 15 + [0, 4], "in 1 row\\."),
        ([0] * 30 + [4], "in 1 row\\."),
        ([0, 0, 0, 1] * 50 + [99] * 7, "in 7 rows"),
        ([1, 0] * 50 + [-9, -9], "in 2 rows"),
        ([1, 2] * 200 + [9], "in over 100 rows"),
        (["no", "yes"] * 200 + ["mo"] * 2, "'mo' is in 2 rows"),
        (["no", "yes", "No"] * 10, "misspelt"),
        (["no", "yes", "n/a"] * 10, "unknown"),
    ],
)
def test_no_condition_is_offered_that_would_model_a_slip(y, found):
    assert "I(" not in refusal(y, found)


@pytest.mark.parametrize(
    "levels",
    [(1, 2), (-1, 1), (1234567, 1234568), (0.1 + 0.2, 1.1 + 2.2), ("don't \"", "no", "yes")],
)
def test_the_condition_that_is_offered_models_the_classes(levels):
    y = list(levels) * 20
    condition = re.search(r"write (I\(.*\))\.$", refusal(y, "write I"))[1]
    expected = glm("y ~ x", binomial, frame([each != levels[0] for each in y]))
    assert_allclose(coef(glm(f"{condition} ~ x", binomial, frame(y))), coef(expected))


def test_weights_are_not_asked_for_when_they_were_given():
    with pytest.warns(RStyleWarning, match="survey weights, use quasibinomial"):
        glm("y ~ x", binomial, frame([0, 1] * 10), weights=np.full(20, 1.5))


def test_a_text_response_is_converted_only_if_it_holds_numbers():
    with pytest.raises(RStyleError, match=r"'a', 'b', 'c'\.$"):
        lm("y ~ x", frame(list("abc") * 4))
    d = frame(pd.Categorical([10, 20, 50] * 4))
    with pytest.raises(RStyleError, match="quantities") as raised:
        lm("y ~ x", d)
    pasted = re.search(r"write (.*)\.$", str(raised.value))[1]
    assert_allclose(coef(lm(f"{pasted} ~ x", d)), coef(lm("y ~ x", frame([10, 20, 50] * 4))))


def test_the_marks_for_missing_keep_na_among_them():
    text = "y,x\n1,2\n2,NA\n3,.\n4,5\n6,9\n"
    with pytest.raises(RStyleError, match="na_strings") as raised:
        lm("y ~ x", read_csv(text=text))
    marks = ast.literal_eval(re.search(r"na_strings=(\[.*\])", str(raised.value))[1])
    assert rstyle.nobs(lm("y ~ x", read_csv(text=text, na_strings=marks))) == 3


@pytest.mark.parametrize(
    ("one", "other", "advice"),
    [
        ("{} kg", "{} kg", "Take the unit off"),
        ("{} kg", "{} g", "one unit"),
        ("{}", "({})", "as -5"),
    ],
)
def test_units_are_stripped_only_if_that_keeps_the_amounts(one, other, advice):
    cells = [(one, other)[i % 2].format(i) for i in range(40)]
    with pytest.raises(RStyleError, match=advice):
        lm("x ~ y", frame(cells))


def test_position_is_offered_only_for_renamed_columns():
    x = rstyle.data("mtcars")[["wt", "hp"]]
    fit = rstyle.glmnet(x, rstyle.data("mtcars").mpg)
    with pytest.raises(RStyleError, match=r"by name\.$"):
        rstyle.predict(fit, x.rename(columns={"hp": "qsec"}), s=1)
    with pytest.raises(RStyleError, match="to_numpy"):
        rstyle.predict(fit, x.rename(columns=str.upper), s=1)


def test_the_ridge_that_separation_suggests_keeps_the_family():
    d = frame([0, 1] * 20).assign(z=lambda d: d.y + d.x / 10)
    with pytest.warns(RStyleWarning, match="separation|converge") as caught:
        glm("y ~ x + z", binomial, d)
    family = re.search(r'ridge\(\.\.\., family="(\w+)"\)', str(caught[0].message))[1]
    chances = rstyle.fitted(rstyle.ridge("y ~ x + z", d, family=family))
    assert 0 < chances.min() < chances.max() < 1


def test_the_baseline_that_is_offered_is_a_label_and_no_position():
    d = frame([2, 3, 4, 5] * 5)
    with pytest.raises(RStyleError, match="in quotes") as raised:
        lm("x ~ relevel(y, 3)", d)
    term = re.search(r"Write (.*\)),", str(raised.value))[1].replace("(x", "(y")
    fit = lm("x ~ " + term.replace('"level"', '"3"'), d)
    assert_allclose(coef(fit).iloc[0], d.x[d.y == 3].mean())


def test_aic_is_not_offered_across_scales():
    d = frame(np.arange(1.0, 21))
    with pytest.raises(RStyleError, match="on the same scale"):
        rstyle.anova(lm("log(y) ~ x", d), glm("y ~ x", rstyle.Gamma, d))


@pytest.mark.parametrize("cluster", ["~ g | h", "~ g:h"])
def test_every_way_of_clustering_that_is_offered_works_with_many_levels(cluster):
    d = np.random.default_rng(1).integers(0, 2000, (4000, 4))
    fit = lm("y ~ x", pd.DataFrame(d, columns=["y", "x", "a", "b"]).eval("g = a\nh = b"))
    with pytest.raises(RStyleError, match="Can't cluster by") as raised:
        rstyle.vcovCL(fit, cluster)
    offered = re.findall(r'"(~ [^"]*)"', str(raised.value).partition("Write")[2])
    assert [rstyle.vcovCL(fit, each).shape for each in offered] == [(2, 2)] * 3


@pytest.mark.parametrize("family", ["multinomial", binomial])
def test_three_categories_are_sent_to_multinom(family):
    d = frame(list("abc") * 10)
    with pytest.raises(RStyleError, match=r"use multinom\(\)"):
        glm("y ~ x", family, d)
    assert rstyle.multinom("y ~ x", d).lev == list("abc")


@pytest.mark.parametrize(
    ("verb", "more"),
    [
        ("coeftest", []),
        ("coefci", []),
        ("Anova", []),
        ("linearHypothesis", ["wt = hp"]),
        ("deltaMethod", ["wt / hp"]),
        ("emtrends", ["~ 1", "wt"]),
    ],
)
def test_the_dot_that_ends_vcov_in_r_may_be_retyped(verb, more):
    fit, verb = lm("mpg ~ wt + hp", rstyle.data("mtcars")), getattr(rstyle, verb)
    robust = verb(fit, *more, vcov=rstyle.vcovHC)
    assert str(verb(fit, *more, vcov_=rstyle.vcovHC)) == str(robust) != str(verb(fit, *more))
    with pytest.raises(RStyleError, match="one argument"):
        verb(fit, *more, vcov="HC1", vcov_="HC3")
