"""Plots by formula, of `gls` and mixed fits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rstyle import RStyleError, data, gls, lmer, plot


def points(axes):
    return np.asarray(axes.collections[0].get_offsets())


@pytest.mark.parametrize(("fitter", "random"), [(gls, ""), (lmer, " + (1 | Subject)")])
def test_each_panel_has_its_own_rows(fitter, random):
    d = data("Orthodont").sample(frac=1, random_state=1)
    d.loc[d.index[d.age > 8][0], "distance"] = np.nan
    fit = fitter(f"distance ~ age{random}", d, subset="age > 8", na_action="na.exclude")
    boys, girls = plot(fit, "abs(resid(., type = 'pe')) ~ I(age + fitted(.)) | Sex", abline=0).axes
    used = d[d.age > 8].dropna()
    expected = np.column_stack([used.age + fit.fitted().dropna(), fit.resid("pe").dropna().abs()])
    assert_allclose(points(girls), expected[used.Sex == "Female"])
    assert (girls.get_title(), girls.axis()) == ("Female", boys.axis())


def test_a_factor_on_the_left_gives_boxes():
    fit = lmer("distance ~ age + (1 | Subject)", data("Orthodont"))
    axes = plot(fit, form="Sex ~ resid(.)")
    assert [label.get_text() for label in axes.get_yticklabels()] == ["Male", "Female"]


@pytest.mark.parametrize(
    ("form", "abline", "words"),
    [
        ("~ speed", None, "two sides"),
        ("resid(fit) ~ speed", None, "a dot stands for the fit"),
        ("resid(.) ~ 1", None, "one value for each row"),
        (None, (1, 2, 3), "an intercept and a slope"),
    ],
)
def test_refusals(form, abline, words):
    with pytest.raises(RStyleError, match=words):
        plot(gls("dist ~ speed", data("cars")), form, abline)
