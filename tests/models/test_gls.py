"""`gls` against the textbook's dense formulas, and on what R can't fit."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import linalg

from rstyle import (
    RStyleError,
    corAR1,
    corCompSymm,
    data,
    gls,
    intervals,
    lm,
    update,
    varIdent,
    varPower,
)
from rstyle.models.gls.structures import varExp


def panel(seed, lag=0.6):
    """Shuffled rows, in groups of unequal size, with gaps in time."""
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"g": np.arange(120) // 10, "t": np.arange(120) % 10})
    d["x"], d["v"], d["s"] = rng.normal(size=120), rng.uniform(1, 9, 120), rng.choice([*"ab"], 120)
    noise = np.convolve(rng.normal(size=121), [1, lag], "valid")
    d["y"] = 3 + d.x + noise * d.v**0.5
    return d.sample(90, random_state=seed)


def covariance(d, series, rho, power, sigma):
    lags = abs(np.subtract.outer(*[d.t.to_numpy()] * 2))
    within = rho**lags if series else np.where(lags, rho, 1)
    deviations = sigma * d.v.to_numpy() ** power
    return within * np.equal.outer(*[d.g.to_numpy()] * 2) * np.outer(deviations, deviations)


def dense_fit(d, v, is_restricted):
    root = linalg.cholesky(v, lower=True)
    white = linalg.solve_triangular(root, np.c_[np.ones(len(d)), d.x, d.y], lower=True)
    beta, (rss,), _, singular = np.linalg.lstsq(white[:, :2], white[:, 2], rcond=None)
    logs = np.log(root.diagonal()).sum() + is_restricted * np.log(singular).sum()
    return beta, -logs - rss / 2 - (len(d) - 2 * is_restricted) * np.log(2 * np.pi) / 2


@pytest.mark.parametrize("method", ["REML", "ML"])
@pytest.mark.parametrize("series", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_the_fit_is_the_peak_of_the_dense_likelihood_and_its_intervals_the_curvature(
    seed, series, method
):
    d, structure = panel(seed, -0.6 if series and seed else 0.9), corAR1 if series else corCompSymm
    fit = gls("y ~ x", d, structure(form="~t | g"), varPower(form="~v"), method=method)
    found, lowest = intervals(fit), -1 if series else -1 / (d.g.value_counts().max() - 1)
    rho = found.corStruct.to_numpy()[0]
    ends = np.array(
        [np.log((rho - lowest) / (1 - rho)), found.varStruct.iloc[0], np.log(found.sigma)]
    )

    def at(shift):
        odds, power, log_sigma = ends[:, 1] + shift
        rho = (np.exp(odds) + lowest) / (np.exp(odds) + 1)
        return dense_fit(d, covariance(d, series, rho, power, np.exp(log_sigma)), method == "REML")

    assert_allclose(fit.estimates, at(0)[0], 1e-9)
    assert_allclose(fit.logLik(), at(0)[1], 1e-11)
    steps = np.eye(3) * 2e-4
    assert_allclose([(at(a)[1] - at(-a)[1]) / 4e-4 for a in steps], 0, atol=1e-4)
    bends = [
        [at(a + b)[1] - at(a - b)[1] - at(b - a)[1] + at(-a - b)[1] for a in steps] for b in steps
    ]
    errors = np.sqrt(np.linalg.inv(np.divide(bends, -16e-8)).diagonal())
    assert_allclose(ends[:, 2] - ends[:, 1], 1.959964 * errors, 1e-4)
    assert_allclose((fit.resid("normalized") ** 2).sum(), len(d) - 2 * (method == "REML"))


def test_the_order_of_the_rows_and_the_units_do_not_matter():
    d, structures = panel(4), (corAR1(form="~t | g"), varPower(form="~v"))
    other = d.sort_values("x").assign(y=d.y * 1e-9 + 1e-5, x=d.x + 1e7, t=d.t + 1e9, v=d.v * 1e40)
    first, second = (gls("y ~ x", each, *structures) for each in (d, other))
    assert_allclose(second.resid("normalized")[d.index], first.resid("normalized"), atol=1e-6)


def test_a_long_series_takes_memory_in_proportion():
    rng, n = np.random.default_rng(1), 50_000
    d = {"x": rng.normal(size=n), "y": np.convolve(rng.normal(size=n), 0.7 ** np.arange(60))[:n]}
    tracemalloc.start()
    fit = gls("y ~ x", d, corAR1())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fit.nuisance["Phi"] == pytest.approx(0.7, abs=0.01)
    assert peak < 40 * 8 * n


def test_times_far_apart_give_the_same_series():
    d = data("longley")
    near, far = (gls("Employed ~ GNP", d, corAR1(form=t)) for t in ("~Year", "~I(365 * Year)"))
    assert_allclose(far.nuisance["Phi1"] ** 365, near.nuisance["Phi"], 1e-7)


def test_without_a_structure_it_is_least_squares_with_offsets_and_variances():
    d = panel(5)
    fit, plain = (
        gls("y ~ x + offset(t)", d, weights="~1/v"),
        lm("y ~ x + offset(t)", d, weights="v"),
    )
    assert_allclose(fit.vcov(), plain.vcov())
    assert_allclose(fit.fitted(), plain.fitted())
    assert_allclose(fit.logLik(), plain.logLik(REML=True))


def test_a_structure_can_be_changed_and_its_variables_outlive_a_pickle():
    d = panel(6)
    stratum = d.s.to_numpy()  # noqa: F841 (the form finds it)
    fit = gls("y ~ x", d, corAR1(form="~t | g"), varIdent(form="~1 | stratum"))
    thawed = pickle.loads(pickle.dumps(fit))
    assert_allclose(update(thawed, method="REML").logLik(), fit.logLik())
    assert_allclose(update(thawed, correlation=None, weights=None).coef(), lm("y ~ x", d).coef())
    changed = update(fit, weights=varPower(form="~v"))
    assert list(changed.nuisance) == ["dispersion", "Phi1", "power"]


def test_a_dask_frame_is_refused():
    frame = pytest.importorskip("dask.dataframe").from_pandas(panel(0), 2)
    with pytest.raises(RStyleError, match="sorts the rows"):
        gls("y ~ x", frame)


def test_an_exponential_variance_depends_on_no_origin_or_unit():
    d = data("cars")
    near, far = (
        gls("dist ~ speed", d.assign(v=v), weights=varExp(form="~ v"))
        for v in (d.speed - 4, d.speed * 1e-9 + 1e-4)
    )
    assert_allclose(far.resid("pearson"), near.resid("pearson"), atol=1e-6)
