"""Intervals that `benchmarks.coverage` measures, where an identity gives the right ones."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rstyle as r
from benchmarks.coverage.__main__ import covers, one_sample
from benchmarks.coverage.models import MODELS


@pytest.fixture(scope="module")
def groups():
    rng = np.random.default_rng(1)
    g, x = np.divmod(np.arange(60), 10)
    y = rng.normal(size=60) + 3 * rng.normal(size=6)[g]
    return pd.DataFrame({"y": y, "x": x, "z": g % 2, "g": g, "w": x + rng.normal(size=60)})


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ z + x", "y ~ I(x + 1e4) + z"])
def test_draws_of_a_balanced_mixed_model_follow_each_stratum_s_t(groups, formula):
    fit = r.lmer(f"{formula} + (1 | g)", groups)
    between = r.lm("y ~ z", groups.groupby("g").mean())
    within = r.lm("y ~ x + factor(g)", groups)
    r.set_seed(1)
    for name, exact in [("z", between), ("x", within)]:
        drawn = r.sim(fit, r.setx(fit, {name: 0}), r.setx(fit, {name: 1}), num=100_000).qi.fd
        bounds = r.confint(exact, name).to_numpy()[0]
        assert_allclose(np.quantile(drawn, [0.025, 0.975]), bounds, atol=0.015 * np.ptp(bounds))


def test_a_mixed_model_predicts_a_group_s_mean_as_the_means_of_the_groups_do(groups):
    fit, at = r.lmer("y ~ z + (1 | g)", groups), {"z": [0, 1, np.nan]}
    exact = r.predict(r.lm("y ~ z", groups.groupby("g").mean()), at, interval="confidence")
    assert_allclose(r.predict(fit, at, re_form="~0", interval="confidence"), exact, 1e-5)
    through_zero = r.lmer("y ~ 0 + z + (1 | g)", groups)
    assert_allclose(r.predict(through_zero, {"z": [0]}, re_form="~0", interval="confidence"), 0)


@pytest.mark.parametrize(
    "fitted",
    [
        lambda d: r.ivreg("y ~ x + z | w + z", data=d),
        lambda d: r.feols("y ~ z | x ~ w", d),
        lambda d: r.feols("y ~ 1 | g | x ~ w", d),
    ],
)
def test_a_prediction_needs_no_instruments(groups, fitted):
    fit = fitted(groups)
    assert_allclose(r.predict(fit, groups.drop(columns="w")), r.fitted(fit))
    assert_allclose(r.predict(fit, groups.assign(w=np.nan)), r.fitted(fit))


def test_an_interval_needs_no_instruments(groups):
    fit = r.ivreg("y ~ x + z | w + z", data=groups)
    how = {"interval": "confidence", "vcov": "HC1"}
    assert_allclose(r.predict(fit, groups[["x", "z"]], **how), r.predict(fit, **how))


def test_the_program_tells_a_miss_from_a_hit():
    rng, draws = np.random.default_rng(1), pd.DataFrame(np.linspace(0, 1, 1000))
    for result in draws, pd.DataFrame([[0.5, 0.025, 0.975]]):
        found = [covers(result, truth, rng) for truth in (0.02, 0.03, 0.97, 0.98, np.nan)]
        assert found == [False, True, True, False, False]


def test_the_program_runs_on_every_model():
    assert np.mean([hit for i, model in enumerate(MODELS) for hit in one_sample(model, i)]) > 0.8
