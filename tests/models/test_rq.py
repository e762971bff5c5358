"""Quantile regression: its optimum, its errors and its refusals."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linprog

import rstyle
from rstyle import RStyleError, RStyleWarning, anova, coef, data, rq, set_seed, summary

ENGEL, CARS = data("engel"), data("mtcars")


def quietly(*args, **kwargs):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*nonunique", RStyleWarning)
        return rq(*args, **kwargs)


def drawn(seed, n, has_ties):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"x": rng.normal(size=n), "z": rng.lognormal(size=n)})
    d["g"] = np.where(np.arange(n) < 2, "rare", rng.choice(list("abc"), n))
    d["y"], d["w"] = d.x + d.z * rng.standard_t(2, n), rng.integers(1, 4, n)
    return (d.round() if has_ties else d), float(rng.choice([0.01, 0.25, 0.5, 0.9]))


@pytest.mark.parametrize("has_ties", [False, True])
@pytest.mark.parametrize(("seed", "n"), list(enumerate([12, 30, 200, 2500, 4000, 9000, 40_000])))
def test_the_dual_proves_the_optimum(seed, n, has_ties):
    d, tau = drawn(seed, n, has_ties)
    fit = quietly("y ~ x + z + g", tau, d, weights="w")
    x, w = rstyle.model_matrix(fit).to_numpy(), d.w.to_numpy()
    scores, r = np.asarray(fit.dual) - (1 - tau), np.asarray(fit.resid())
    assert_allclose((w * scores) @ x, 0, atol=1e-7)
    assert_allclose([(w * scores) @ d.y, fit.rho], (w * r) @ (tau - (r < 0)), 1e-9)
    assert (abs(r) < 1e-10).sum() >= fit.rank


@pytest.mark.parametrize("seed", range(16))
def test_a_solution_is_unique_if_no_other_fits_as_well(seed):
    d, n = drawn(seed, 14, True)[0], 14
    fit = quietly("y ~ x", 0.5, d)
    rows = np.hstack([rstyle.model_matrix(fit), np.eye(n), -np.eye(n)])
    loss, free = np.r_[0, 0, np.full(2 * n, 0.5)], [(None, None)] * 2 + [(0, None)] * 2 * n
    aim = np.r_[1, np.pi, np.zeros(2 * n)]
    low, high = (linprog(way * aim, [loss], [fit.rho], rows, d.y, free).fun for way in (1, -1))
    assert fit.unique == (-high - low < 1e-6)


def test_a_median_of_an_even_number_warns():
    with pytest.warns(RStyleWarning, match="nonunique at tau = 0.5:"):
        rq("y ~ 1", [0.3, 0.5], {"y": [1, 2, 3, 4]})
    assert rq("y ~ 1", 0.5, {"y": [1, 2, 2, 4]}).unique


def test_a_coefficient_of_zero_is_exact():
    assert coef(rq("stack.loss ~ .", 0.25, data("stackloss")))["Acid.Conc."] == 0


@pytest.mark.parametrize("se", ["rank", "iid", "nid", "ker", "boot"])
def test_errors_follow_units_and_ignore_origins_and_rows_of_no_weight(se):
    def slope(formula, d, **more):
        set_seed(1)
        return coef(summary(rq(formula, 0.4, d, **more), se=se)).to_numpy()[1, :2]

    plain, more = slope("foodexp ~ income", ENGEL), pd.concat([ENGEL, ENGEL * 3], ignore_index=True)
    assert_allclose(slope("I(foodexp * 1e-12) ~ I(income * 1e9)", ENGEL), plain * 1e-21, 1e-8)
    assert_allclose(slope("I(foodexp + 1e10) ~ I(income + 2e9)", ENGEL), plain, 1e-5)
    assert_allclose(slope("foodexp ~ income", more, weights=np.repeat([2, 0], 235)), plain, 1e-8)


def test_an_offset_is_taken_from_the_response():
    fit, other = (rq(f, 0.3, CARS) for f in ("mpg ~ wt + offset(qsec)", "I(mpg - qsec) ~ wt"))
    assert_allclose(coef(fit), coef(other))
    assert_allclose(fit.predict(CARS), other.predict(CARS) + CARS.qsec)


def test_several_quantiles_are_each_fit_with_a_joint_covariance():
    fits = pickle.loads(pickle.dumps(rq("foodexp ~ income", [0.75, 0.25], ENGEL)))
    lower = rq("foodexp ~ income", 0.25, ENGEL)
    assert_allclose(fits[0.25].update().estimates, lower.estimates)
    assert_allclose(fits.vcov().iloc[:2, :2], lower.vcov())
    assert_allclose(summary(fits)[0.25].coefficients, summary(lower).coefficients)
    assert_allclose(fits.tidy().std_error[:2], lower.tidy().std_error)
    assert_allclose(fits.glance().AIC, fits.AIC())
    test = fits.linearHypothesis([[0, 1, 0, -1]], test="F")
    assert_allclose(test["F"].iloc[1], anova(fits)["F value"].iloc[0])
    set_seed(1)
    joint = fits.confint(vcov="boot").iloc[:2]
    set_seed(1)
    assert_allclose(joint, lower.confint(vcov="boot"))
    assert "tau= 0.75" in repr(rstyle.regression_table(fits))


def test_nesting_goes_by_the_columns_and_not_their_names():
    small, *larger = (rq(f"mpg ~ {x}", 0.5, CARS) for x in ("wt", "wt + I(wt^2)", "poly(wt, 2)"))
    assert_allclose(*(anova(small, each, se="ker") for each in larger))


def test_a_rank_interval_with_no_limit_is_infinite():
    table = summary(rq("mpg ~ wt", 0.5, CARS[:3])).coefficients
    assert table.loc["wt"].tolist()[1:] == [-np.inf, np.inf]


def test_singular_resamples_are_left_out():
    fit = rq("mpg ~ wt + I(carb == 8)", 0.41, CARS)
    set_seed(1)
    with pytest.warns(RStyleWarning, match="resamples leave a coefficient undetermined"):
        assert 100 < len(summary(fit, se="boot").B) < 160
    assert len(summary(fit, se="boot", bsmethod="wxy").B) == 200


def test_the_plot_has_each_coefficient_in_its_band_beside_least_squares():
    fits = rq("foodexp ~ income", [0.2, 0.5, 0.8], ENGEL)
    ax, bounds = rstyle.plot(summary(fits), "income"), summary(fits).tidy()[1::2]
    heights = [line.get_ydata() for line in ax.lines]
    assert_allclose(heights[0], coef(fits).loc["income"])
    least_squares = rstyle.lm("foodexp ~ income", ENGEL).confint(level=0.9).loc["income"]
    assert_allclose([each[0] for each in heights[-2:]], least_squares)
    band = ax.collections[-1].get_paths()[0].vertices[:, 1]
    assert_allclose(np.unique(band), np.unique([bounds.conf_low, bounds.conf_high]))
    assert len(rstyle.plot(fits).axes) == 2


def cars(terms="wt", tau=0.41, **more):
    return rq(f"mpg ~ {terms}", tau, CARS, **more)


REFUSALS = {
    "Name the data": lambda: rq("mpg ~ wt", CARS),
    "strictly between 0 and 1": lambda: cars(tau=[0.5, 1]),
    "not 'a'": lambda: cars(tau="a"),
    "at least 1e-06": lambda: cars(tau=1e-9),
    "limit of 1,000": lambda: cars(tau=np.linspace(0.1, 0.9, 1001)),
    "a coefficient to estimate": lambda: cars("0"),
    "not 'lasso'": lambda: cars(method="lasso"),
    "through every row": lambda: summary(rq("mpg ~ wt", 0.5, CARS[:2])),
    "needs 4 rows": lambda: summary(rq("mpg ~ wt", 0.5, CARS[:3]), se="iid"),
    "too few distinct values": lambda: summary(rq("am ~ wt", 0.1, CARS), se="nid"),
    'only with se="boot"': lambda: summary(cars(), R=50),
    "and no covariance": lambda: summary(cars(), "rank", True),
    "Give one of them": lambda: summary(cars(), "nid", vcov="ker"),
    "alpha=0.05": lambda: summary(cars(tau=[0.3, 0.6])).plot(level=0.95),
    "nested fits at one tau, or": lambda: anova(cars()),
    "special case of the largest": lambda: anova(cars(), cars("hp + qsec"), se="ker"),
    "not in both": lambda: anova(cars(), cars("hp", 0.6)),
    "different offsets": lambda: anova(cars(), cars("wt + hp + offset(qsec)")),
    "only with others from rq": lambda: anova(cars(), rstyle.lm("mpg ~ wt", CARS)),
    "there are none": lambda: anova(cars("1", [0.3, 0.6])),
    "no tau of 0.5": lambda: cars(tau=[0.3, 0.6])[0.5],
    "several quantiles. Take one": lambda: cars(tau=[0.3, 0.6]).predict(interval="confidence"),
}


@pytest.mark.parametrize("words", REFUSALS)
def test_bad_input_is_refused(words):
    with pytest.raises(RStyleError, match=words):
        REFUSALS[words]()


@pytest.mark.filterwarnings("ignore:The solution is nonunique")
@pytest.mark.parametrize("seed", range(5))
def test_rank_limits_follow_units_and_ignore_the_order_of_rows_where_edges_tie(seed):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"x": rng.integers(-6, 7, 40), "y": rng.normal(size=40)})
    plain = coef(summary(rq("y ~ x", 0.25, d))).to_numpy()
    other = coef(summary(rq("y ~ I(x * 0.3)", 0.25, d[::-1]))).to_numpy()
    assert_allclose(other[1, 1:] * 0.3, plain[1, 1:])
