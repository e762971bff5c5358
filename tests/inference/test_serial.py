"""The covariances for series and panels, against their definitions as sums over pairs of rows."""

import dask.dataframe as dd
import numpy as np
import pytest

from rstyle import NeweyWest, RStyleError, bread, estfun, lm, vcovHAC, vcovPC, vcovPL
from tests.kinds import same, sample


def over_pairs(fit, weights):
    scores, outer = estfun(fit).to_numpy(), bread(fit).to_numpy() / fit.nobs()
    return outer @ scores.T @ weights @ scores @ outer


def apart(values):
    return np.abs(np.subtract.outer(*[np.asarray(values)] * 2))


@pytest.mark.parametrize("lag", [0, 1, 7, 100, 101, 299, 1000])
def test_newey_west_at_any_lag(lag):
    fit = lm("y ~ x + g", sample())
    weights = np.maximum(1 - apart(range(300)) / (lag + 1), 0)
    same(NeweyWest(fit, lag, prewhite=False), over_pairs(fit, weights), 1e-9)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("aggregate", [True, False])
def test_a_shuffled_panel_with_gaps(seed, aggregate):
    d = sample().sample(frac=0.6, random_state=seed)
    fit = lm("y ~ x + g", d)
    weights = np.maximum(1 - apart(d.year) / 4, 0) * (aggregate | (apart(d.firm) == 0))
    found = vcovPL(fit, "~ firm + year", lag=3, adjust=False, aggregate=aggregate)
    same(found, over_pairs(fit, weights), 1e-9)


@pytest.mark.parametrize("covariance", [NeweyWest, vcovHAC])
@pytest.mark.parametrize("spelt", [float, str, lambda t: np.datetime64(t, "D")])
def test_order_by_undoes_a_shuffle(covariance, spelt):
    d = sample().assign(t=[spelt(t) for t in range(300)])
    shuffled = d.sample(frac=1, random_state=1)
    expected, fit = covariance(lm("y ~ x", d)), lm("y ~ x", shuffled)
    same(covariance(fit, order_by="~ t"), expected)
    same(covariance(fit, order_by=d.t), expected)


@pytest.mark.parametrize("covariance", [NeweyWest, vcovHAC, vcovPL, vcovPC])
def test_rows_of_weight_zero_are_left_out(covariance):
    d = sample()
    panel = {"cluster": "~ firm + year"} if covariance in (vcovPL, vcovPC) else {}
    fits = lm("y ~ x", d, weights="w * (year != 4)"), lm("y ~ x", d, "year != 4", "w")
    same(*(covariance(fit, **panel) for fit in fits))


def test_units_that_never_meet_need_no_covariance():
    d = sample().query("(firm < 10) == (year < 4)")
    fit = lm("y ~ x", d)
    errors = fit.resid().set_axis(d.set_index(["firm", "year"]).index).unstack()
    seen, filled = errors.notna().to_numpy() * 1, errors.fillna(0).to_numpy()
    between = (filled @ filled.T / np.maximum(seen @ seen.T, 1))[np.ix_(d.firm, d.firm)]
    weights = between * (apart(d.year) == 0) / np.outer(fit.resid(), fit.resid())
    same(vcovPC(fit, "~ firm + year", pairwise=True), over_pairs(fit, weights))


def test_prewhitening_keeps_its_digits_far_from_the_origin():
    d = sample()
    found, expected = (NeweyWest(lm("y ~ x", each), 3) for each in (d.assign(x=d.x + 1e5), d))
    same(found.iloc[1, 1], expected.iloc[1, 1])


def test_dask_is_refused():
    fit = lm("y ~ x", dd.from_pandas(sample()[["y", "x"]], npartitions=2))
    with pytest.raises(RStyleError, match=r"NeweyWest\(\)"):
        NeweyWest(fit)
