"""`regression_table` and `stata`."""

import html
import re

import numpy as np
import pytest

import rstyle as r
from tests.report.reading import cells

MTCARS = r.data("mtcars")
SHORT, LONG = r.lm("mpg ~ wt", MTCARS), r.lm("mpg ~ wt + factor(cyl)", MTCARS)
LOGIT = r.glm("am ~ wt", r.binomial, MTCARS)
AWKWARD = r"*a_b* <i>&amp; $x|y$ 5% \n {z} `c` [l](u) ~^#"


def test_each_fit_has_its_own_covariance_and_the_notes_say_which():
    *rows, (notes,) = cells({"A": SHORT, "B": LONG, "C": LOGIT}, vcov={"A": "HC3", "B": "~ carb"})
    tests = [r.coeftest(*each).loc["wt"] for each in [(SHORT, "HC3"), (LONG, "~ carb"), (LOGIT,)]]
    assert rows[3] == ["wt", "-5.344***", "-3.206*", "-4.024**"]
    assert rows[4][1:] == [f"({test['Std. Error']:.3f})" for test in tests]
    assert re.search("of A: .*HC3.*\n.*of B: clustered by carb.*\n.*of C: model-based", notes)
    assert ["AIC", *(f"{fit.AIC():.3f}" for fit in (SHORT, LONG, LOGIT))] in rows


def test_choosing_ordering_and_renaming():
    rows = cells(
        [SHORT, LONG],
        keep=["factor(cyl)", "wt"],
        omit="factor(cyl)6",
        rename={"wt": "Weight"},
        statistics="nobs",
        stars=[0.1],
        digits=1,
    )
    assert rows[1:-1] == [
        ["cyl: 8", "", "-6.1*"],
        ["", "", "(1.7)"],
        ["Weight", "-5.3*", "-3.2*"],
        ["", "(0.6)", "(0.8)"],
        ["Observations", "32", "32"],
    ]


def test_one_label_joins_rows_across_fits_but_never_within_one():
    fits = [r.lm("mpg ~ wt + hp", MTCARS), r.lm("mpg ~ qsec", MTCARS)]
    rename = dict.fromkeys(["wt", "hp", "qsec"], "x")
    rows = cells(fits, keep=list(rename), rename=rename, stars=False, statistics=[])
    assert rows[1:-1:2] == [["x", "-3.878", "1.412"], ["x", "-0.032", ""]]


def test_odds_ratios():
    odds = np.exp(LOGIT.coef()["wt"])
    low, high = np.exp(LOGIT.confint("wt")).iloc[0]
    shown = {"keep": "wt", "exponentiate": True, "digits": 4}
    assert cells(LOGIT, conf_int=True, **shown)[1:3] == [
        ["wt", f"{odds:.4f}**"],
        ["", f"[{low:.4f}, {high:.4f}]"],
    ]
    assert cells(LOGIT, **shown)[2][1] == f"({r.deltaMethod(LOGIT, 'exp(wt)')['SE'].item():.4f})"


def test_small_aliased_and_penalized_coefficients():
    fit = r.lm("mpg ~ I(1e6 * wt) + wt", MTCARS)
    lasso = r.lasso("mpg ~ wt + hp", MTCARS, lambda_=100)
    assert cells(fit, lasso, omit="(Intercept)", statistics=[])[1:-1] == [
        ["I(1e+06 * wt)", "-5.3e-06***", ""],
        ["", "(5.6e-07)", ""],
        ["wt", "NA", "0.000"],
        ["hp", "", "0.000"],
    ]


def awkward_table(format):
    texts = {"rename": {"wt": AWKWARD}, "title": AWKWARD, "notes": AWKWARD}
    return r.regression_table({AWKWARD: SHORT}, format=format, **texts)


@pytest.mark.parametrize(
    ("format", "written"),
    [
        ("text", AWKWARD),
        ("html", html.escape(AWKWARD)),
        (
            "markdown",
            r"\*a\_b\* &lt;i&gt;&amp;amp; \$x\|y\$ 5% \\n \{z\} \`c\` \[l\](u) \~\^\#",
        ),
        (
            "latex",
            r"{*}a\_b{*} \textless{}i\textgreater{}\&amp; \$x$|$y\$ 5\% \textbackslash{}n "
            r"\{z\} \`{}c\`{} {[}l{]}(u) "
            r"\textasciitilde{}\textasciicircum{}\#",
        ),
    ],
)
def test_names_stay_text_wherever_they_stand(format, written):
    assert awkward_table(format).replace(r"{\linebreak}", "").count(written) == 4


def test_a_line_break_in_a_name_breaks_no_row():
    assert r.regression_table({"a\n\nb": SHORT}) == r.regression_table({"a b": SHORT})


def test_a_notebook_shows_html_unless_another_format_is_asked_for():
    assert awkward_table(None)._repr_html_() == awkward_table("html")
    assert repr(awkward_table(None)) == awkward_table("text")
    assert awkward_table("latex")._repr_html_() is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"keep": "wtt"}, "Did you mean 'wt'"),
        ({"rename": {"hp": "Power"}}, "'hp'"),
        ({"rename": ["Weight"]}, "dict"),
        ({"statistics": "r.squared"}, "'r_squared'"),
        ({"vcov": ["HC1"]}, "one for each"),
        ({"vcov": {"A": "HC1"}}, "'A'"),
        ({"stars": [5]}, "stars="),
        ({"format": "word"}, "'latex'"),
        ({"keep": [], "statistics": []}, "empty"),
        ({"fits": []}, "needs a fit"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(r.RStyleError, match=message):
        r.regression_table(**{"fits": [SHORT, LONG], **arguments})


def stata_row(printout, name):
    (row,) = (line for line in printout.split("\n") if line.partition("|")[0].strip() == name)
    return row.partition("|")[2].split()


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        (0.20336372, ".2033637"),
        (-0.5, "-.5"),
        (326.61304, "326.613"),
        (1200.0, "1200"),
        (9.9999999, "10"),
        (0.99999999, "1"),
        (1234567.2, "1234567"),
        (9999999.9, "1.00e+07"),
        (-12345678.0, "-1.23e+07"),
        (0.0000123456, ".0000123"),
        (0.00000123456, "1.23e-06"),
    ],
)
def test_stata_fits_a_coefficient_in_nine_columns(value, shown):
    fit = r.lm("y ~ 1", {"y": [0.5 * value, 1.5 * value]})
    assert stata_row(r.stata(fit), "_cons")[0] == shown


def test_stata_rescales_weights():
    first, second = (
        r.stata(r.lm("mpg ~ wt", MTCARS, weights=w)).split("\n") for w in ("gear", "gear * 100")
    )
    assert (first[0], second[0]) == ("(sum of wgt is 118)", "(sum of wgt is 11,800)")
    assert first[1:] == second[1:]


def test_stata_without_an_intercept_and_with_a_long_aliased_name():
    printout = r.stata(r.lm("mpg ~ 0 + wt + I(2 * wt + 0 * hp)", MTCARS))
    assert "_cons" not in printout
    assert stata_row(printout, "Total")[:2] == [f"{(MTCARS['mpg'] ** 2).sum():.2f}", "32"]
    assert stata_row(printout, "I(2 * wt + 0 * hp)") == ["0", "(omitted)"]
    assert {len(line) for line in printout.split("\n")[-6:] if "omitted" not in line} == {84}


def test_stata_tests_on_one_less_than_the_clusters():
    printout = r.stata(SHORT, level=0.9, vcov="~ carb")
    assert "F(1, 5) " in printout
    assert "[90% conf. interval]" in printout
    bounds = r.coefci(SHORT, "wt", 0.9, "~ carb", df=5).iloc[0]
    assert list(map(float, stata_row(printout, "wt")[-2:])) == pytest.approx(list(bounds))


def test_stata_refuses_a_glm():
    with pytest.raises(r.RStyleError, match="linear models"):
        r.stata(LOGIT)


def test_a_factor_is_omitted_by_the_name_that_the_table_shows():
    fit = r.lm("mpg ~ wt + factor(cyl)", r.data("mtcars"))
    shown = str(r.regression_table(fit, omit="cyl"))
    assert shown == str(r.regression_table(fit, omit="factor(cyl)"))
    assert "cyl effects" in shown
