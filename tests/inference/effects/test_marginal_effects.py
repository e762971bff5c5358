"""Predictions, comparisons and slopes: identities, rows, and what is refused."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rstyle as r
from rstyle import RStyleError, RStyleWarning, avg_predictions, avg_slopes, datagrid, glm, lm

mtcars, birthwt, airquality = r.data("mtcars"), r.data("birthwt"), r.data("airquality")
linear = lm("mpg ~ wt * hp + factor(cyl)", mtcars)
BOTH = ["estimate", "std_error"]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("vcov", [None, "HC3", "~ firm"])
def test_the_slopes_of_a_plane_are_its_coefficients_in_any_units(seed, vcov):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.normal(size=(40, 3)), columns=["a", "b", "y"])
    d = (d + 10.0 ** rng.integers(0, 5, 3)) * 10.0 ** rng.integers(-9, 9, 3)
    fit = lm("y ~ a + b", d.assign(firm=np.arange(40) % 8))
    found = avg_slopes(fit, vcov=vcov or True, df="residual")
    expected = r.tidy(fit, conf_int=True, vcov=vcov).iloc[1:]
    assert_allclose(found[[*BOTH, "conf_low"]], expected[[*BOTH, "conf_low"]], 1e-5)


@pytest.mark.parametrize("link", ["inverse", "log", "1/mu^2"])
def test_a_slopes_error_is_that_of_the_delta_method(link):
    fit = glm("mpg ~ wt", r.quasi(link=link, variance="mu^2"), mtcars)
    eta = "(Intercept + 3 * wt)"
    slope = {"inverse": f"-wt/{eta}^2", "log": f"wt*exp{eta}", "1/mu^2": f"-wt/2/{eta}^1.5"}[link]
    expected = r.deltaMethod(fit, slope).iloc[:, :2]
    assert_allclose(r.slopes(fit, {"wt": 3})[BOTH], expected, 1e-6)


def test_two_categories_have_the_effects_of_a_logit_even_beside_zero():
    d = birthwt.assign(x=np.geomspace(1e-9, 5, 189)[np.argsort(birthwt["lwt"].to_numpy())])
    logit, several = glm("low ~ x + age", r.binomial, d), r.multinom("factor(low) ~ x + age", d)
    for slope in ("dydx", "eyex"):
        found = r.slopes(several, slope=slope).query("group == '1'")
        assert_allclose(found[BOTH], r.slopes(logit, slope=slope)[BOTH], 1e-3)


def test_one_new_row_takes_its_step_from_the_fitted_ones():
    fit = lm("mpg ~ I(x + 5)", mtcars.assign(x=mtcars["wt"] - 3))
    assert_allclose(r.slopes(fit, {"x": 1e-13}).estimate, r.coef(fit).iloc[1], 1e-6)


def test_a_variable_of_integers_may_be_given_fractions():
    fit = lm("bwt ~ lwt", birthwt)
    found = r.predictions(fit, datagrid(lwt=[100.5]))
    assert found.lwt.tolist() == [100.5]
    assert_allclose(found.estimate, r.predict(fit, {"lwt": 100.5}))


def test_many_blocks_of_rows_give_the_same():
    few = birthwt.assign(g=(np.arange(189) % 40).astype(str))
    many = few.iloc[np.tile(np.arange(189), 400)].reset_index(drop=True)
    small, large = (glm("ftv + 1 ~ log(lwt) + g", r.poisson, d) for d in (few, many))
    found = avg_slopes(large, variables="lwt", by="race")
    assert_allclose(found[BOTH] * [1, 20], avg_slopes(small, None, "lwt", by="race")[BOTH], 1e-4)
    each = r.slopes(large, variables="lwt")[BOTH].tail(189) * [1, 20]
    assert_allclose(each, r.slopes(small, variables="lwt")[BOTH], 1e-4, 1e-8)


def test_a_table_of_frequencies_has_the_effects_of_its_cases():
    table = birthwt.groupby(["low", "smoke", "race"], as_index=False).size()
    fit = glm("low ~ smoke + factor(race)", r.binomial, table, weights="size")
    expected = avg_slopes(glm(r.formula(fit), r.binomial, birthwt))[BOTH]
    assert_allclose(avg_slopes(fit, wts=True)[BOTH], expected, 1e-4)


def test_results_and_weights_keep_to_their_rows():
    d = airquality.sample(frac=1, random_state=1)
    fit = lm("Ozone ~ Solar.R * Wind", d)
    assert_allclose(d.assign(p=r.predictions(fit).estimate).p, r.fitted(fit).reindex(d.index))
    assert_allclose(r.predictions(fit, d).estimate, r.predict(fit, d))
    expected = avg_slopes(fit, wts="Day")[BOTH]
    for wts in (airquality["Day"], d["Day"].to_numpy()):
        assert_allclose(avg_slopes(fit, wts=wts)[BOTH], expected)
    with pytest.warns(RStyleWarning, match="7 of the rows lack"):
        assert_allclose(avg_predictions(fit, d).estimate, r.predict(fit, d).mean())


def test_a_row_at_which_a_term_is_undefined_spoils_no_other():
    fit, new = lm("mpg ~ cut(wt, c(1, 3, 6))", mtcars), {"wt": [2, 7, 4]}
    assert_allclose(r.predictions(fit, new).estimate, r.predict(fit, new))


def test_levels_keep_their_order():
    order = ["none", "some", "many"]
    visits = pd.Categorical.from_codes(birthwt["ftv"].clip(upper=2), order)
    fit = lm("bwt ~ visits", birthwt.assign(visits=visits))
    assert avg_slopes(fit).contrast.tolist() == ["some - none", "many - none"]
    assert r.predictions(fit, datagrid(visits=sorted(order))).visits.tolist() == order
    assert avg_predictions(fit, {"visits": sorted(order)}, by="visits").visits.tolist() == order


def test_variables_may_have_the_names_of_the_tables_columns():
    d = birthwt.rename(columns={"smoke": "group", "lwt": "estimate", "age": "type"})
    fit = r.multinom("factor(race) ~ group + estimate + type", d)
    expected = avg_slopes(r.multinom("factor(race) ~ smoke + lwt + age", birthwt), by="smoke")
    found = avg_slopes(fit, by="group")
    assert found["x.group"].unique().tolist() == [0, 1]
    assert_allclose(np.sort(found.estimate), np.sort(expected.estimate))
    assert_allclose(r.predictions(fit)["x.estimate"][:189], d["estimate"])


def test_named_grids_have_the_five_numbers():
    fit = lm("mpg ~ wt + factor(cyl)", mtcars)
    assert_allclose(r.predictions(fit, "tukey").wt, [1.513, 2.5425, 3.325, 3.65, 5.424])
    assert len(r.predictions(fit, "grid")) == 15


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        ("wt + twice", "aliased"),
        ("round(wt)", "only in jumps"),
        ("sqrt(wt - 1.513)", "undefined"),
    ],
)
def test_what_cannot_be_estimated_is_marked_and_spoils_nothing_else(terms, words):
    fit = lm(f"mpg ~ hp + {terms}", mtcars.assign(twice=2 * mtcars["wt"]))
    with pytest.warns(RStyleWarning, match=words):
        found = avg_slopes(fit).set_index("term")
    assert found.loc["wt", BOTH].isna().all()
    assert found.estimate["hp"] == pytest.approx(r.coef(fit)["hp"])
    with pytest.raises(RStyleError, match=words):
        avg_slopes(fit, variables="wt")


def test_a_variable_with_nothing_to_compare_is_left_out_unless_it_is_named():
    fit = lm("Temp ~ Wind + is.na(Ozone)", airquality)
    with pytest.warns(RStyleWarning, match="'Ozone' has one level"):
        assert avg_slopes(fit).term.tolist() == ["Wind"]
    with pytest.raises(RStyleError, match="'Ozone' has one level"):
        avg_slopes(fit, variables=["Wind", "Ozone"])


def test_an_effect_that_separation_leaves_open_is_refused():
    with pytest.warns(RStyleWarning, match="separation"):
        fit = glm("am ~ factor(gear)", r.binomial, mtcars)
    with pytest.raises(RStyleError, match="really infinite"):
        avg_slopes(fit, type="link")


def test_the_result_is_a_frame_that_prints_as_effects_while_it_has_their_columns():
    found = pickle.loads(pickle.dumps(avg_slopes(linear)))
    assert "Term: wt" in repr(found[found.term == "wt"])
    assert "std_error" in repr(found[BOTH])
    assert list(r.coef(found).index) == ["cyl: 6 - 4", "cyl: 8 - 4", "hp", "wt"]
    assert type(r.tidy(found)) is pd.DataFrame
    expected = r.tidy(avg_slopes(linear, conf_level=0.8))
    pd.testing.assert_frame_equal(r.tidy(found, conf_level=0.8), expected)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"variables": "wgt"}, "Did you mean 'wt'"),
        ({"variables": "mpg"}, "is the response"),
        ({"variables": []}, "is empty"),
        ({"variables": {"cyl": "sd"}}, "'reference'"),
        ({"variables": {"wt": [1, 2, 3]}}, "two values"),
        ({"by": "gears"}, "Did you mean 'gear'"),
        ({"by": 3}, "names of columns"),
        ({"wts": [1, 2]}, "2 values for 32 rows"),
        ({"wts": "am", "by": "gear"}, "throughout a group"),
        ({"wts": True, "newdata": mtcars}, "name a column"),
        ({"wts": -mtcars["wt"]}, "not negative"),
        ({"type": "terms"}, "'response', 'link'"),
        ({"comparison": "lnor"}, "undefined"),
        ({"df": "satterthwaite"}, "mixed model"),
        ({"newdata": {"wt": 2}}, "lacks the variable 'hp'"),
        ({"newdata": mtcars.head(0)}, "no rows"),
        ({"newdata": datagrid(cyl=5)}, "new level '5'"),
        ({"newdata": datagrid(wt=range(10**5), hp=range(10**5))}, "too large"),
        ({"hypothesis": "b5 = 0"}, "b1 to b4"),
        ({"hypothesis": "b1 >= 0"}, "one equation"),
        ({"hypothesis": "~ pairwise | am"}, "Name it in by="),
        ({"hypothesis": [1, -1]}, "each of the 4"),
        ({"transform": np.sum}, "a number for each"),
        ({"cross": True}, "no argument 'cross'"),
    ],
)
def test_refusals(arguments, words):
    with pytest.raises(RStyleError, match=words):
        r.avg_comparisons(linear, **arguments)


def test_a_penalized_fit_has_effects_but_no_errors():
    fit = r.ridge("mpg ~ wt + hp", mtcars, lambda_=1)
    with pytest.raises(RStyleError, match="vcov=False"):
        avg_slopes(fit)
    assert_allclose(avg_slopes(fit, vcov=False).estimate, r.coef(fit)[["hp", "wt"]])


def test_ratios_of_single_rows_are_not_labelled_as_means():
    fit = glm("am ~ wt + vs", "binomial", mtcars)
    assert set(r.comparisons(fit, variables="vs", comparison="ratio", by=None).contrast) == {
        "1 / 0"
    }
