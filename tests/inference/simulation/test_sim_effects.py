"""`sim_ame` and `sim_apply`."""

import numpy as np
import pytest

import rstyle as r
from rstyle import RStyleError, coef, confint, data, glm, lm, predict, sim_ame, sim_apply, summary

mtcars, birthwt = data("mtcars"), data("birthwt")


def mean_with(fit, d, **changes):
    return predict(fit, d.assign(**changes), type="response").mean()


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("low ~ log(lwt) * smoke + age", r.binomial),
        ("low ~ ns(lwt, 3) + factor(race)", r.binomial("probit")),
        ("bwt ~ bs(lwt, df = 4) + I(lwt > 120.5)", r.Gamma("log")),
        ("bwt ~ poly(lwt, 2) * factor(race)", r.gaussian),
        ("ftv ~ age + offset(log(lwt))", r.poisson),
    ],
)
@pytest.mark.filterwarnings("ignore:.*boundary")
def test_a_slope_is_that_of_the_mean_prediction(formula, family):
    fit = glm(formula, family, birthwt)
    above, below = (mean_with(fit, birthwt, lwt=birthwt["lwt"] + h) for h in (1e-3, -1e-3))
    assert coef(sim_ame(fit, "lwt", num=2))["lwt"] == pytest.approx(
        (above - below) / 2e-3, rel=1e-6
    )


@pytest.mark.parametrize(
    ("term", "x", "derivative"),
    [
        ("log(x)", np.geomspace(1e-2, 1e5, 32), lambda x: 1 / x),
        ("log(x + 1)", np.append([0, 0], np.geomspace(1e3, 1e7, 30)), lambda x: 1 / (x + 1)),
        ("I(x + 5)", np.linspace(-1, 1, 32) ** 9, np.ones_like),
        ("x", 1.7e9 + np.arange(32), np.ones_like),
    ],
)
def test_slopes_on_awkward_scales(term, x, derivative):
    fit = lm(f"mpg ~ {term}", mtcars.assign(x=x))
    expected = coef(fit).iloc[1] * derivative(x).mean()
    assert coef(sim_ame(fit, "x", num=2))["x"] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("family", [r.binomial, r.gaussian])
def test_a_factors_levels_are_contrasted_with_the_first(family):
    fit = glm("low ~ factor(race) * lwt", family, birthwt)
    first, *others = (mean_with(fit, birthwt, race=race) for race in (1, 2, 3))
    found = coef(sim_ame(fit, "race"))
    assert list(found.index) == ["race2", "race3"]
    np.testing.assert_allclose(found, np.subtract(others, first))


def test_the_draws_are_those_of_sim():
    fit = glm("low ~ smoke * lwt", r.binomial, birthwt)
    r.set_seed(1)
    ame = sim_ame(fit, "smoke", num=500, vcov="HC1")
    r.set_seed(1)
    s = r.sim(fit, birthwt.assign(smoke=0), birthwt.assign(smoke=1), num=500, vcov="HC1")
    np.testing.assert_allclose(ame.draws["smoke"], s.qi.fd.mean(axis=1))


def test_many_blocks_of_rows():
    many = birthwt.iloc[np.tile(np.arange(189), 300)]
    few, large = (glm("low ~ smoke * log(lwt)", r.binomial, d) for d in (birthwt, many))
    for name in ("smoke", "lwt"):
        np.testing.assert_allclose(*(coef(sim_ame(fit, name, num=3)) for fit in (few, large)), 1e-6)


def test_weighted_rows_count_as_repeated_ones():
    repeated = mtcars.iloc[np.repeat(np.arange(32), mtcars["carb"] - 1)]
    weighted = lm("mpg ~ wt * hp", mtcars, weights="carb - 1")
    expected = coef(sim_ame(lm("mpg ~ wt * hp", repeated), "wt"))
    np.testing.assert_allclose(coef(sim_ame(weighted, "wt", weighted=True)), expected)


def test_intervals_converge_to_the_coefficients_own():
    fit = lm("mpg ~ wt + am + hp + I(2 * hp)", mtcars.head(10))
    r.set_seed(1)
    for name in ("wt", "am"):
        found, exact = confint(sim_ame(fit, name, num=200_000), level=0.9), confint(fit, name, 0.9)
        assert list(found) == list(exact)
        np.testing.assert_allclose(found, exact, atol=0.01 * np.ptp(exact.to_numpy()))
    found = confint(sim_apply(fit, lambda b: np.exp(b), num=10_000), "wt")
    np.testing.assert_allclose(np.log(found), confint(fit, "wt"), atol=0.25)


def test_what_fn_returns_is_named():
    fit = lm("mpg ~ wt + I(2 * wt)", mtcars)
    assert list(coef(sim_apply(fit, lambda b: b["wt"])).index) == ["1"]
    assert list(coef(sim_apply(fit, lambda b: [b["wt"], b["wt"] > 0])).index) == ["1", "2"]
    everything = sim_apply(fit, lambda b: b)
    assert everything.coef().equals(coef(fit)) and everything.draws["I(2 * wt)"].isna().all()
    assert list(summary(everything).table) == ["estimate", "mean", "sd", "2.5%", "97.5%"]
    assert repr(everything).splitlines()[-1].split()[-5:] == ["NA"] * 5


@pytest.mark.parametrize(
    ("terms", "var", "words"),
    [
        ("wt", "wgt", "Did you mean 'wt'"),
        ("wt", ["wt"], "one predictor"),
        ("floor(hp / 10)", "hp", "jumps"),
        ("sqrt(carb - 1)", "carb", "undefined"),
        ("wt + twice", "wt", "aliased"),
        ("factor(cyl) * factor(gear)", "cyl", "aliased"),
    ],
)
def test_sim_ame_refuses(terms, var, words):
    with pytest.raises(RStyleError, match=words):
        sim_ame(lm(f"mpg ~ {terms}", mtcars.assign(twice=2 * mtcars["wt"])), var)


@pytest.mark.parametrize("fn", ["wt", str, lambda b: None, lambda b: b[b > -5.3]])
def test_sim_apply_refuses(fn):
    with pytest.raises(RStyleError, match="fn must"):
        sim_apply(lm("mpg ~ wt", mtcars), fn)


@pytest.mark.parametrize(
    ("terms", "names"),
    [
        ("I(cyl == 6) + I(cyl == 8)", ["cyl6", "cyl8"]),
        ("I(cyl > 7) + I(cyl > 5)", ["cyl6", "cyl8"]),
    ],
)
def test_several_conditions_on_one_number_make_one_factor(terms, names):
    fit, same = lm(f"mpg ~ {terms}", mtcars), lm("mpg ~ factor(cyl)", mtcars)
    effects = coef(sim_ame(fit, "cyl", num=2))
    assert list(effects.index) == names
    np.testing.assert_allclose(effects, coef(same).iloc[1:])
    assert r.setx(fit).variables["cyl"].values == [8]


def test_a_contrast_of_a_condition_is_named_for_it():
    fit = lm("mpg ~ I(wt > 3)", mtcars)
    assert coef(sim_ame(fit, "wt", num=2)).to_dict() == pytest.approx(coef(fit).iloc[1:].to_dict())


@pytest.mark.parametrize("term", ["round(wt)", "as.numeric(wt > 3)", "I(wt > drat + 0.001)"])
def test_a_staircase_has_no_slope(term):
    with pytest.raises(RStyleError, match="only in jumps"):
        sim_ame(lm(f"mpg ~ {term}", mtcars), "wt")


def test_a_slope_says_which_jumps_it_leaves_out():
    assert "jumps of I(wt > 3)" in repr(sim_ame(lm("mpg ~ wt * I(wt > 3)", mtcars), "wt", num=2))


@pytest.mark.parametrize(
    ("fn", "message"),
    [
        (lambda b: b["w"], "iloc"),
        (lambda b: [1, [2]], "a number"),
        (lambda b: {"a": b}, "a number"),
    ],
)
def test_a_mistaken_function_is_explained(fn, message):
    with pytest.raises(RStyleError, match=message):
        sim_apply(lm("mpg ~ wt", mtcars), fn)


def test_undefined_draws_warn():
    r.set_seed(1)
    with pytest.warns(r.RStyleWarning, match="undefined for"):
        sim_apply(lm("mpg ~ wt", mtcars), lambda b: 1 if b["wt"] < -5 else np.nan, num=50)


def test_a_table_of_frequencies_has_the_effect_of_its_trials():
    table = birthwt.groupby(["low", "smoke", "race"], as_index=False).size()
    fit = glm("low ~ smoke * factor(race)", r.binomial, table, weights="size")
    expected = coef(sim_ame(glm(r.formula(fit), r.binomial, birthwt), "smoke", num=2))
    np.testing.assert_allclose(coef(sim_ame(fit, "smoke", num=2)), expected, rtol=1e-6)
