"""Identities that tie each distribution's four functions together."""

import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import rstyle
from rstyle import data, glm, inverse_gaussian, lm, mvrnorm, set_seed, simulate

CONTINUOUS = {
    "norm": (1, 2),
    "t": (3.5,),
    "f": (3, 11),
    "chisq": (3e5,),
    "unif": (-1, 4),
    "exp": (0.3,),
    "gamma": (0.6, 2),
    "beta": (0.7, 3),
    "logis": (1, 2),
    "lnorm": (0.5, 0.4),
    "weibull": (1.7, 3),
}
COUNTS = {"binom": (300, 0.4), "pois": (25,), "nbinom": (1.5, 0.1)}


def functions(stem):
    parameters = (CONTINUOUS | COUNTS)[stem]
    found = (getattr(rstyle, letter + stem) for letter in "dpqr")
    return [lambda x, f=f, **settings: f(x, *parameters, **settings) for f in found]


@pytest.mark.parametrize("stem", CONTINUOUS)
def test_the_density_is_the_slope_of_the_probability_that_the_quantile_inverts(stem):
    d, p, q, _ = functions(stem)
    chances = np.linspace(0.01, 0.99, 50)
    assert_allclose(p(q(chances)), chances, 1e-8)
    assert_allclose(d(q(chances)), 2e-4 / (q(chances + 1e-4) - q(chances - 1e-4)), 1e-3)


@pytest.mark.parametrize("stem", COUNTS)
@pytest.mark.parametrize("lower_tail", [True, False])
@pytest.mark.parametrize("log_p", [True, False])
def test_the_quantile_of_a_counts_probability_is_the_count(stem, lower_tail, log_p):
    d, p, q, r = functions(stem)
    set_seed(1)
    k, settings = r(500), {"lower_tail": lower_tail, "log_p": log_p}
    assert_array_equal(q(p(k, **settings), **settings), k)
    assert_allclose(p(k), np.cumsum(d(np.arange(k.max() + 1)))[k], 1e-10)


@pytest.mark.parametrize("stem", CONTINUOUS)
def test_draws_follow_the_distribution(stem):
    _, p, _, r = functions(stem)
    set_seed(2)
    assert stats.kstest(p(r(20_000)), "uniform").pvalue > 0.001


def test_the_signatures_are_rs():
    assert list(inspect.signature(rstyle.qnbinom).parameters) == [
        *("p", "size", "prob", "mu", "lower_tail", "log_p")
    ]


def test_a_star_import_leaves_df_and_dt_alone():
    exec("df = dt = 1\nfrom rstyle import *", names := {})
    assert names["df"] == names["dt"] == 1


def test_mvrnorm_matches_means_and_covariances_by_name():
    sigma = pd.DataFrame([[4, 1], [1, 9]], ["a", "b"], ["a", "b"])
    draws = pd.DataFrame(mvrnorm(10, {"b": 5, "a": 0}, sigma, empirical=True))
    assert draws.mean().to_dict() == pytest.approx({"a": 0, "b": 5})
    assert draws.var().to_dict() == pytest.approx({"a": 4, "b": 9})


def test_inverse_gaussian_responses_follow_the_fitted_distribution():
    fit = glm("mpg ~ wt", inverse_gaussian("log"), data("mtcars"), weights="gear")
    mu, shape = fit.fitted().iloc[0], 4 / fit.dispersion
    draws = simulate(fit, 5000, seed=1).iloc[0]
    assert stats.kstest(draws, stats.invgauss(mu / shape, scale=shape).cdf).pvalue > 0.001


def test_responses_of_unlabelled_rows_go_by_position():
    fit = lm("y ~ x", {"x": [1, 2, 3, 4], "y": [1, 3, 2, 5]})
    assert isinstance(simulate(fit).sim_1, np.ndarray)


@pytest.mark.filterwarnings("ignore:NaNs produced")
def test_a_quantile_that_overflows_does_not_cost_the_others():
    found = rstyle.qf([1e-100, 0.5], 3, 8, ncp=2, lower_tail=False)
    assert found[1] == pytest.approx(rstyle.qf(0.5, 3, 8, ncp=2))
