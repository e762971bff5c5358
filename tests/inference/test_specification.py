"""Checks and remedies: identities where R has no right answer, refusals, and plots."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import rstyle as r
from rstyle import RStyleError, RStyleWarning, data, glm, lm
from rstyle.numerics.quadratic_form import chance_below_zero

TESTS = [r.dwtest, r.bgtest, r.resettest, r.gqtest]


def trees(**arguments):
    return lm("Volume ~ Girth + Height", data("trees"), **arguments)


def means(count=199):
    r.set_seed(1)
    return r.boot(data("cars")["dist"].to_numpy(), lambda x, i: x[i].mean(), count)


@pytest.mark.parametrize(("m", "n"), [(1, 1), (1, 2), (3, 9), (40, 2), (60, 70), (900, 1500)])
@pytest.mark.parametrize("p", [1e-30, 1e-6, 0.04, 0.5])
def test_a_quadratic_form_has_the_f_distribution_as_a_case(m, n, p):
    ratio = stats.beta.ppf(p, m / 2, n / 2)
    assert_allclose(chance_below_zero(np.r_[[1 - ratio] * m, [-ratio] * n]), p, 1e-7)


@pytest.mark.parametrize("test", TESTS)
def test_a_row_of_weight_zero_is_absent_and_the_scale_of_weights_is_nothing(test):
    found = test(trees(weights="7 * (Height != 80)"))
    assert_allclose(found.p_value, test(trees(subset="Height != 80")).p_value)


@pytest.mark.parametrize("test", [r.dwtest, r.bgtest, r.gqtest])
def test_weights_and_an_offset_are_those_of_the_transformed_model(test):
    plain = lm(
        "I((Volume - log(Height)) / Girth) ~ I(1 / Girth) + I(Height / Girth)", data("trees")
    )
    assert_allclose(
        test(trees(weights="Girth^-2", offset="log(Height)")).p_value, test(plain).p_value
    )


@pytest.mark.parametrize("test", [r.dwtest, r.bgtest, r.gqtest])
def test_every_way_of_ordering_agrees_with_sorting_the_data(test):
    d = data("airquality")
    wanted = test(lm("Ozone ~ Temp", d.sort_values("Wind", kind="stable"))).p_value
    fitted_rows = d.dropna(subset="Ozone")["Wind"]
    for key in "~ Wind", "Wind", d["Wind"][::-1], d["Wind"].tolist(), fitted_rows.to_numpy():
        assert_allclose(test(lm("Ozone ~ Temp", d), order_by=key).p_value, wanted)


def test_the_power_of_a_model_without_a_constant_has_the_textbooks_likelihood():
    d = data("trees")
    found = r.boxcox("Volume ~ Girth - 1", [0.2, 1], plotit=False, data=d).y
    wanted = [
        r.logLik(lm(f"bcPower(Volume, {power}) ~ Girth - 1", d)) + power * np.log(d.Volume).sum()
        for power in (0.2, 1)
    ]
    assert_allclose(np.diff(found), np.diff(wanted))


@pytest.mark.parametrize("seed", range(5))
def test_the_power_of_one_variable_is_scipys(seed):
    x = np.random.default_rng(seed).gamma(0.5 + 4 * seed, 10.0 ** (3 * seed - 6), 40)
    assert_allclose(r.powerTransform(x).lambda_, stats.boxcox(x)[1], atol=1e-5)


def test_a_smaller_model_keeps_the_rows_of_the_larger():
    d = data("airquality")
    for test in r.lrtest, r.waldtest:
        found, wanted = (test(lm("Ozone ~ Wind + Solar.R", rows), 2) for rows in (d, d.dropna()))
        assert_allclose(found, wanted)


def test_models_that_are_not_nested_get_no_p_value():
    d = data("mtcars")
    with pytest.warns(RStyleWarning, match="not nested"):
        found = r.lrtest(lm("mpg ~ wt", d), lm("mpg ~ hp", d), lm("mpg ~ qsec + gear", d))
    assert found["Pr(>Chisq)"].isna().all()


def test_a_known_theta_draws_with_that_theta():
    r.set_seed(1)
    fit = glm("breaks ~ 1", r.negative_binomial(2), data("warpbreaks"))
    draws = np.ravel(r.sim(fit, r.setx(fit), num=20_000).qi.pv)
    assert draws.var() == pytest.approx(draws.mean() + draws.mean() ** 2 / 2, rel=0.08)
    assert repr(pickle.loads(pickle.dumps(fit))) == repr(fit)


def test_log_odds_and_their_inverse_work_in_formulas_too():
    d = r.data_frame(p=[0.1, 0.4, 0.5, 0.8], x=[1, 2, 3, 5])
    assert_allclose(r.ilogit(r.logit(d.p)), d.p)
    assert_allclose(r.model_frame("logit(p) ~ invlogit(x)", d), np.c_[r.qlogis(d.p), r.plogis(d.x)])


def test_a_second_value_is_a_variance_only_on_request():
    r.set_seed(1)
    result = r.boot(data("cars")["dist"].to_numpy(), lambda x, i: [x[i].mean(), x[i].max()], 199)
    assert r.tidy(r.boot_ci(result))["type"].tolist() == ["norm", "basic", "perc", "bca"]


def test_the_plots_show_the_numbers():
    from matplotlib import pyplot

    profile = r.boxcox(trees())
    curve, _, *marks = pyplot.gca().lines
    assert_allclose(curve.get_xydata(), np.c_[profile.x, profile.y])
    assert_allclose(sorted(mark.get_xdata()[0] for mark in marks), [0.12, 0.3, 0.49], atol=0.01)
    bars, _ = r.plot(result := means()).axes
    assert_allclose(sum(bar.get_height() * bar.get_width() for bar in bars.patches), 1)
    assert bars.lines[0].get_xdata()[0] == result.t0
    trace = r.lm_ridge("mpg ~ wt + hp", data("mtcars"), lambda_=[0, 1, 5])
    assert_allclose([line.get_ydata() for line in r.plot(trace).lines], trace.scaled_coef)


def cars(formula, family=None):
    return lm(formula, data("mtcars")) if family is None else glm(formula, family, data("mtcars"))


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (lambda: r.dwtest(cars("I(2 * wt) ~ wt")), "perfect"),
        (lambda: r.dwtest("mpg ~ wt", data=data("mtcars")[:3]), "two residual degrees"),
        (lambda: r.dwtest("y ~ 1", exact=True, data={"y": np.arange(6000)}), "5,000 rows"),
        (lambda: r.bgtest(trees(), 28), "too few rows"),
        (lambda: r.gqtest(trees(), 3), "in each segment"),
        (lambda: r.resettest(cars("mpg ~ am")), "add nothing"),
        (lambda: r.ncvTest(cars("mpg ~ 1")), "is constant"),
        (lambda: r.durbinWatsonTest([1, np.nan, 2]), "missing"),
        (lambda: r.boxcox(cars("am ~ wt")), "am goes down to 0"),
        (lambda: r.bcPower([1, -2], 1), "positive values"),
        (lambda: r.bcPower(data("trees"), 1), "each of U's columns"),
        (lambda: r.powerTransform([2, 2, 2, 2]), "constant"),
        (lambda: r.powerTransform(trees(), family="yjPower"), "bcPower"),
        (lambda: r.hat([1, np.nan]), "none missing"),
        (lambda: r.lrtest(cars("mpg ~ wt"), cars("log(mpg) ~ wt + hp")), "responses"),
        (lambda: r.waldtest(cars("mpg ~ wt"), cars("mpg ~ hp + am")), "lacks 'wt'"),
        (lambda: r.waldtest(trees(), "Hieght"), "Height"),
        (lambda: r.bptest(trees(), weights="Girth"), "goes with a formula"),
        (lambda: r.bptest(cars("I(wt / 3 + hp / 7) ~ wt + hp")), "perfect"),
        (lambda: r.lrtest(trees(), None), "terms to drop"),
        (lambda: r.AICc(trees(subset="Height < 66")), "two more rows"),
        (lambda: r.lm_ridge("mpg ~ wt + I(2 * wt)", data("mtcars")), "collinear"),
        (lambda: r.lm_ridge("mpg ~ wt + I(am^0)", data("mtcars")), "constant column"),
        (lambda: r.negative_binomial(0), "positive"),
        (lambda: cars("carb ~ wt", r.negative_binomial), "theta=2"),
        (lambda: r.anova(*(cars("carb ~ wt", r.negative_binomial(k)) for k in (1, 2))), "family"),
        (lambda: r.quasi(variance="mu^4"), "variance= must be"),
        (lambda: r.coords(r.roc(cars("am ~ wt", r.binomial)), 90, "specificity"), "0 to 1"),
        (lambda: r.boot_ci(means(30), type="bca"), "as many resamples as rows"),
        (lambda: r.boot_ci(means(), type="stud"), "variance"),
        (lambda: r.boot_ci(r.boot([1, 2, 3], lambda x, i: 1, 9)), "same in every resample"),
    ],
)
def test_a_refusal_names_its_cause(attempt, words):
    with pytest.raises(RStyleError, match=words):
        attempt()


def test_the_power_of_a_weighted_fit_maximizes_the_likelihood_of_the_rows_that_count():
    rows = data("trees").assign(w=np.arange(31) % 4)
    used = rows[rows.w > 0]

    def log_likelihood(power):
        scaled = used.assign(z=r.bcPower(used.Volume, power, jacobian_adjusted=True))
        return float(r.logLik(r.lm("z ~ Girth", scaled, weights="w")))

    best = r.powerTransform(r.lm("Volume ~ Girth", rows, weights="w")).lambda_.item()
    assert log_likelihood(best) > max(log_likelihood(best - 1e-5), log_likelihood(best + 1e-5))


def test_an_aliased_column_leaves_the_durbin_watson_p_value_alone():
    aliased = r.dwtest(r.lm("Volume ~ Girth + I(2 * Girth) + Height", data("trees")))
    assert_allclose(aliased.p_value, r.dwtest(trees()).p_value)


def test_nested_models_have_offsets_of_the_same_values():
    d = data("mtcars")
    larger = r.glm("carb ~ wt + am", "poisson", d, offset=np.log(d.hp))
    found = r.waldtest(larger, r.glm("carb ~ wt + offset(log(hp))", "poisson", d))
    assert_allclose(found, r.waldtest(larger, "am"))
    for offset in (np.log(d.wt), -np.log(d.hp), None):
        with pytest.raises(r.RStyleError, match="same link and offset"):
            r.waldtest(larger, r.glm("carb ~ wt", "poisson", d, offset=offset))


def test_an_unweighted_fit_refuses_an_unknown_type_of_weights():
    with pytest.raises(r.RStyleError, match="type= must be"):
        r.weights(trees(), "posterior")
