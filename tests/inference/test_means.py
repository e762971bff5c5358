"""Marginal means and simultaneous tests: identities, bad input, and where R is not followed."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import rstyle
from rstyle import (
    RStyleError,
    TukeyHSD,
    adjusted,
    aov,
    contrast,
    data,
    emmeans,
    emmip,
    emtrends,
    glht,
    glm,
    lm,
    mcp,
    pairs,
    plot,
    predict,
    ptukey,
    qtukey,
    regrid,
    summary,
    tidy,
)
from rstyle.numerics.largest_t import LargestT

WARP, CARS = data("warpbreaks"), data("mtcars")
FIT = lm("breaks ~ wool + tension", WARP)
MEANS = emmeans(FIT, "tension")


def uneven(seed, n=90):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"a": rng.choice(list("pqrs"), n), "b": rng.choice(list("uv"), n)})
    return d.assign(x=rng.normal(size=n), y=rng.gamma(5, size=n) + 1, w=rng.integers(1, 4, n))


@pytest.mark.parametrize("seed", range(4))
def test_means_do_not_depend_on_the_coding(seed):
    d = uneven(seed)
    fits = lm("y ~ a * b + x", d), lm("y ~ 0 + a:b + scale(x)", d)
    fits += (lm("y ~ b * a + x + I(2 * x)", d, contrasts={"a": "contr.sum"}),)
    first, *others = (tidy(pairs(emmeans(f, "~ a | b")), True).select_dtypes(float) for f in fits)
    for other in others:
        assert_allclose(other, first, 1e-8)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.filterwarnings("ignore:.*involvement in interactions")
def test_cell_weights_give_the_raw_means(seed):
    d = uneven(seed)
    raw = (d.y * d.w).groupby(d.a).sum() / d.w.groupby(d.a).sum()
    assert_allclose(predict(emmeans(lm("y ~ a * b", d, weights="w"), "a", weights="cells")), raw)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("adjust", ["tukey", "dunnettx", "scheffe", "sidak", "bonferroni", "mvt"])
def test_an_interval_ends_where_its_test_rejects(seed, adjust):
    found = pairs(emmeans(lm("y ~ a + x", uneven(seed)), "a"), adjust=adjust)
    ends = found.confint(level=0.9)["lower.CL"].to_numpy()
    assert_allclose(found.test(null=ends)["p.value"], 0.1, 1e-4)


def test_pairs_of_one_factor_are_tukeys():
    fit = aov("y ~ a", uneven(1))
    ours, theirs = tidy(pairs(emmeans(fit, "a")), True), TukeyHSD(fit).a
    assert_allclose(ours[["conf_high", "adj_p_value"]] * [-1, 1], theirs[["lwr", "p adj"]])


@pytest.mark.parametrize(("means", "df"), [(3, 5), (4, np.inf), (8, 30), (15, 100)])
def test_the_largest_t_of_all_pairs_is_the_studentized_range(means, df):
    first, second = np.triu_indices(means, 1)
    law, t = LargestT(np.eye(means)[first] - np.eye(means)[second], True), np.arange(0.5, 7, 0.5)
    exact = np.asarray(ptukey(t * 2**0.5, means, df, lower_tail=False))
    assert_allclose(law.tail(t, df), exact, atol=1e-3)
    assert_allclose(law.tail(t, df), exact, 0.02)
    assert law.quantile(0.05, df) == pytest.approx(qtukey(0.95, means, df) / 2**0.5, abs=3e-3)


@pytest.mark.parametrize("size", [2, 5, 12])
def test_the_largest_of_independent_normals(size):
    z = np.array([-1.5, -0.3, 0, 0.4, 2, 3.5])
    found = LargestT(np.eye(size), False).tail(z, np.inf)
    assert_allclose(found, 1 - stats.norm.cdf(z) ** size, atol=1e-3)


@pytest.mark.parametrize(
    "response",
    [
        *("log(y, 3)", "I(log(y))", "log(y) + 1", "I(100 * log(y))", "1 / y", "I(-1 / sqrt(y))"),
        *("I(y^2)", "y^(1/3)", "bcPower(y, -0.5)", "bcPower(y, 0)", "log(log(y))", "asinh(y)"),
        *("log(50 - y)", "log1p(y)", "log2(y)", "scale(y)", "exp(y)", "I(y^-2)"),
    ],
)
def test_a_transformation_is_undone(response):
    """Within a level, y is nearly constant, so its mean on any scale comes back as itself."""
    d = pd.DataFrame({"g": list("aabb"), "y": np.repeat([2.0, 5.0], 2) + np.tile([-1e-5, 1e-5], 2)})
    found = summary(emmeans(lm(f"{response} ~ g", d, subset="y > 0"), "g", type="response"))
    assert_allclose(found["response"], [2, 5], 1e-8)
    assert (found["lower.CL"] < found["response"]).all()
    assert (found["response"] < found["upper.CL"]).all()
    one = summary(emmeans(lm(f"{response} ~ 1", d.head(2)), "~ 1", type="response"))
    assert_allclose(one["SE"], 1e-5, 1e-3)


def test_a_ratio_does_not_depend_on_the_base():
    responses = "log(breaks)", "log(breaks, 3)", "I(100 * log(breaks) + 2)"
    found = [
        predict(pairs(emmeans(lm(f"{y} ~ wool", WARP), "wool")), "response") for y in responses
    ]
    assert_allclose(found, [found[0]] * 3)


def test_an_interval_that_reaches_the_pole_of_a_reciprocal_is_open():
    d = pd.DataFrame({"y": [1.0, 30, 90]})
    found = summary(emmeans(glm("y ~ 1", rstyle.Gamma, d), "~ 1", type="response"))
    assert found["lower.CL"].iloc[0] > 0
    assert found["upper.CL"].iloc[0] == np.inf


def test_a_regridded_ratio_is_tested_against_one():
    ratios = regrid(pairs(emmeans(glm("breaks ~ wool", rstyle.poisson, WARP), "wool"))).test()
    assert_allclose(ratios["z.ratio"], (ratios["ratio"] - 1) / ratios["SE"])


def test_a_difference_may_be_estimable_where_its_means_are_not():
    d = uneven(2).assign(c=lambda d: d.b.map({"u": "m", "v": "n"}))
    means = emmeans(lm("y ~ a + b + c", d), "a", at={"b": "u", "c": "n"})
    assert "nonEst" in repr(means)
    assert np.isnan(predict(means)).all()
    assert_allclose(predict(pairs(means)), predict(pairs(emmeans(lm("y ~ a + b", d), "a"))))


def test_absorbed_effects_leave_contrasts_but_no_level():
    d = uneven(6).assign(unit=np.arange(90) // 10, time=np.arange(90) % 10)
    within = emmeans(rstyle.plm("log(y) ~ a + x", d, index=["unit", "time"]), "a", type="response")
    dummies = emmeans(lm("log(y) ~ a + x + factor(unit)", d), "a", type="response")
    assert np.isnan(predict(within)).all()
    assert "Fixed effects absorb" in repr(within)
    pd.testing.assert_frame_equal(tidy(pairs(within), True), tidy(pairs(dummies), True))


def test_a_nested_factor_is_averaged_within_its_nest():
    d = uneven(3).assign(side=lambda d: np.where(d.a == "p", "control", "treated"))
    fit, cells = lm("y ~ side + a", d), d.groupby("a").y.mean()
    assert_allclose(predict(emmeans(fit, "side")), [cells["p"], cells[1:].mean()])
    assert_allclose(predict(emmeans(fit, "~ 1")), (cells["p"] + cells[1:].mean()) / 2)
    assert tidy(emmeans(fit, "a")).side.tolist() == ["control", *["treated"] * 3]
    assert tidy(pairs(emmeans(fit, "~ a | side"))).contrast.tolist() == ["q - r", "q - s", "r - s"]


def test_each_interval_of_a_cut_is_one_level():
    found = tidy(emmeans(lm("mpg ~ cut(hp, 3)", CARS), "hp"))
    raw = CARS.mpg.groupby(rstyle.cut(CARS.hp, 3), observed=True).mean()
    assert found.hp.tolist() == raw.index.tolist()
    assert_allclose(found.estimate, raw)


def test_any_frame_gives_the_same_means_and_a_grid_is_pickled():
    d = uneven(4)
    expected = emmeans(lm("log(y) ~ a + x", d), "a", type="response")
    for given in (pl.DataFrame(d.to_dict("list")), d.to_dict("list")):
        assert repr(emmeans(lm("log(y) ~ a + x", given), "a", type="response")) == repr(expected)
    assert repr(pairs(pickle.loads(pickle.dumps(expected)))) == repr(pairs(expected))


def test_a_variable_may_have_the_name_of_a_column_of_results():
    found = summary(emmeans(lm("breaks ~ df", WARP.rename(columns={"wool": "df"})), "df"))
    assert found["df."].tolist() == ["A", "B"]
    assert found["df"].tolist() == [52, 52]


def test_coefficients_that_name_levels_are_matched_by_name():
    named = {"a": {"H": 1, "L": -1}, "b": pd.Series([1, 0, -1], list("HML"))}
    assert_allclose(predict(contrast(MEANS, named)), [predict(MEANS) @ [-1, 0, 1]] * 2)


def test_tidy_frames_have_brooms_columns():
    assert list(tidy(MEANS)) == ["tension", "estimate", "std_error", "df", "statistic", "p_value"]
    found = tidy(pairs(emmeans(FIT, "~ tension | wool")), conf_int=True)
    assert " ".join(found) == (
        "wool term contrast null_value estimate std_error df conf_low conf_high statistic "
        "adj_p_value"
    )
    found = tidy(summary(glht(FIT, mcp(tension="Tukey")), test=adjusted("none")))
    assert " ".join(found) == "term contrast null_value estimate std_error statistic p_value"


def test_glht_and_emmeans_agree():
    fit = lm("y ~ a + x", uneven(5))
    ours = tidy(glht(fit, mcp(a="Dunnett")), True)
    theirs = tidy(contrast(emmeans(fit, "a"), "dunnett", adjust="mvt"), True)
    pd.testing.assert_frame_equal(ours, theirs[ours.columns])


def test_the_right_of_an_equation_is_a_number_though_a_level_has_its_name():
    found = glht(lm("mpg ~ factor(cyl)", CARS), mcp({"factor(cyl)": "6 - 4 = 4"}))
    assert found.rhs.tolist() == [4]


def test_a_contrast_that_the_model_sets_to_zero_is_not_tested():
    means = emmeans(lm("y ~ a + b + x + factor(w)", uneven(7)), "~ a * b")
    found = summary(contrast(means, interaction="poly"))
    assert not found.estimate.any()
    assert found.p_value.isna().all()


def test_a_table_takes_means_on_any_scale_with_their_adjusted_stars():
    ratios = pairs(emmeans(lm("log(breaks) ~ wool + tension", WARP), "tension", type="response"))
    found, text = summary(ratios), str(rstyle.regression_table(ratios))
    assert 0.001 < found.p_value.iloc[1] < 0.01
    assert f"{found.ratio.iloc[1]:.3f}** " in text.replace("\n", " ")


def test_plots_show_the_means():
    fit = lm("mpg ~ factor(cyl) * wt + am", CARS)
    at = {"wt": [2, 3, 4]}
    figure = emmip(fit, "cyl ~ wt | am", CIs=True, at=at)
    drawn = [line.get_ydata() for panel in figure.axes for line in panel.lines]
    assert_allclose(np.ravel(drawn), predict(emmeans(fit, "~ wt * cyl * am", at=at)))
    tests = glht(FIT, mcp(tension="Tukey"))
    assert_allclose(plot(tests).lines[0].get_xdata(), tests.coef())
    assert_allclose(plot(MEANS).lines[0].get_xdata(), predict(MEANS))


def many_cells():
    rng = np.random.default_rng(0)
    d = pd.DataFrame({name: rng.choice(list("abcdefghij"), 200) for name in "pqrstuvw"})
    return lm("y ~ .", d.assign(y=rng.normal(size=200)))


EMPTY_CELL = lm("mpg ~ factor(cyl) * factor(gear)", CARS)
REFUSALS = {
    "No variable named 'tensoin'.*Did you mean 'tension'": lambda: emmeans(FIT, "tensoin"),
    "No variable named 'breaks'": lambda: emmeans(FIT, "wool", at={"breaks": 1}),
    "No variable named 'wool'": lambda: pairs(MEANS, by="wool"),
    'tilde: "~ wool.tension"': lambda: emmeans(FIT, "wool*tension"),
    "Left of the ~": lambda: emmeans(FIT, "breaks ~ wool"),
    "Leave out data=": lambda: emmeans(FIT, "wool", data=WARP),
    "has no level 'X'": lambda: emmeans(FIT, "wool", at={"tension": "X"}),
    "must all be finite": lambda: emmeans(lm("mpg ~ wt", CARS), "wt", at={"wt": [1, None]}),
    "no finite value": lambda: emmeans(lm("mpg ~ log(wt)", CARS), "wt", at={"wt": 0}),
    "100,000,000.*at= picks": lambda: emmeans(many_cells(), "p"),
    "has no argument 'adjsut'.*'adjust'": lambda: emmeans(FIT, "wool", adjsut="none"),
    "adjust= must be one of": lambda: pairs(MEANS, adjust="lsd"),
    "lmer_df= must be one of": lambda: emmeans(FIT, "wool", lmer_df="kenward-roger"),
    "weights= must be 3 numbers": lambda: emmeans(FIT, "wool", weights=[1, 2]),
    "needs 3 finite coefficients": lambda: contrast(MEANS, {"a": [1, -1]}),
    "at least 2 means": lambda: pairs(MEANS, include="L"),
    "ref= must be some": lambda: contrast(MEANS, "dunnett", exclude="L"),
    "nothing is left to compare": lambda: pairs(MEANS, by="tension"),
    "null= must be one number, or 3": lambda: MEANS.test(null=[1, 2]),
    "needs the result of emmeans": lambda: contrast(FIT),
    "needs standard errors": lambda: emmeans(lm("cbind(mpg, hp) ~ am", CARS), "am"),
    "'wool' is not a covariate": lambda: emtrends(FIT, "tension", "wool"),
    "needs estimable values": lambda: emmeans(EMPTY_CELL, "~ cyl * gear").test(joint=True),
    "'wt', which is not a factor": lambda: glht(lm("mpg ~ wt", CARS), mcp(wt="Tukey")),
    "the same one of": lambda: glht(FIT, ["woolB == 0", "tensionM <= 0"]),
    "a number to the right": lambda: glht(FIT, "tensionM = tensionH"),
    "write the equations with >=": lambda: glht(FIT, "woolB = 0", "less"),
    "can't be estimated": lambda: glht(EMPTY_CELL, "factor(cyl)8:factor(gear)4 = 0"),
    "type= must be one of": lambda: adjusted("Westfall"),
}


@pytest.mark.parametrize("words", REFUSALS)
def test_bad_input_is_refused(words):
    with pytest.raises(RStyleError, match=words):
        REFUSALS[words]()


def test_a_difference_without_error_is_certain():
    found = pairs(emmeans(lm("y ~ g", {"y": [1, 1, 2, 2], "g": list("aabb")}), "g"))
    assert [found.test(side=side).p_value.item() for side in "=<>"] == [0, 0, 1]


@pytest.mark.parametrize("name", ["degree_type", "degree"])
def test_trends_of_each_degree_stay_apart_whatever_a_factor_is_called(name):
    d = data("mtcars")
    fit = lm(f"mpg ~ {name} * poly(wt, 2)", d.assign(**{name: d.am.map({0: "a", 1: "b"})}))
    found = emtrends(fit, name, "wt", max_degree=2).predict()
    assert_allclose(found, [-5.33, -9.67, 0.81, -0.40], atol=0.005)  # as R prints them


def test_a_dotted_name_after_the_bar_takes_its_python_spelling_without_groups():
    fit = lm(
        "breaks ~ wool.type * tension", data("warpbreaks").rename(columns={"wool": "wool.type"})
    )
    found = emmeans(fit, "~ tension | wool_type", by=None)
    assert repr(found) == repr(emmeans(fit, ["tension", "wool.type"]))


@pytest.mark.parametrize("family", ["Tukey", "Changepoint"])
def test_comparisons_with_a_level_of_no_weight_are_refused(family):
    fit = lm("breaks ~ tension", data("warpbreaks"), weights="as.numeric(tension != 'H')")
    with pytest.raises(RStyleError, match="can't be estimated"):
        glht(fit, mcp(tension=family))


def test_trends_of_each_degree_stay_apart_within_groups():
    fit = lm("mpg ~ factor(vs) + factor(am) * poly(wt, 2)", data("mtcars"))
    # R's slopes are quotients over one step back, and so are off by the step times the bend.
    slopes, bends = np.array([-2.79264130, -8.21475972]), np.array([0.04539111, -0.57445568])
    wanted = [*(slopes + bends * np.ptp(data("mtcars").wt) / 1000), *bends]
    for by, times in (("vs", 2), (None, 1)):
        found = emtrends(fit, "am", "wt", max_degree=2, by=by).predict()
        assert_allclose(found, wanted * times, 1e-6)
