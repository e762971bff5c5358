"""The sandwiches beyond HC and clusters. Each has a setting at which it is one of those."""

import numpy as np
import pytest

from rstyle import RStyleError, meat
from rstyle.fit.capabilities import Scores
from tests.kinds import checks, same, sample


def white(fit):
    """HC0, with no adjustment that a kind's own `vcovHC` may make."""
    scores, bread = np.asarray(fit.estfun()), np.asarray(fit.bread())
    return bread @ scores.T @ scores @ bread / len(scores) ** 2


@checks
def check_estfun(fit, kind):
    scores = np.asarray(fit.estfun())
    assert (np.abs(scores.sum(axis=0)) < 1e-3 * np.abs(scores).sum(axis=0)).all()


@checks
def check_bread(fit, kind):
    """The model is nearly right, so its sandwich is near its own covariance."""
    j = list(fit.bread()).index(kind.slope)
    assert np.sqrt(white(fit)[j, j]) == pytest.approx(kind.row.std_error, rel=0.3)


@checks
def check_sandwich(fit, kind):
    same(fit.sandwich(), white(fit))
    same(fit.sandwich(meat=meat), white(fit))


@checks
def check_NeweyWest(fit, kind):
    same(fit.NeweyWest(lag=0, prewhite=False), white(fit))


@checks
def check_vcovHAC(fit, kind):
    same(fit.vcovHAC(weights=[1], adjust=False), white(fit))


@checks
def check_kernHAC(fit, kind):
    same(fit.kernHAC(bw=4, kernel="Bartlett", adjust=False), fit.NeweyWest(lag=3))


@checks
def check_bwAndrews(fit, kind):
    same(fit.kernHAC(bw=fit.bwAndrews()), fit.kernHAC())


@checks
def check_bwNeweyWest(fit, kind):
    same(fit.NeweyWest(lag=int(fit.bwNeweyWest())), fit.NeweyWest())


@checks
def check_vcovPL(fit, kind):
    found = fit.vcovPL("~ firm + year", lag=0, adjust=False, aggregate=False)
    same(found, white(fit))


@checks
def check_vcovPC(fit, kind):
    """With one unit in each period, it is the covariance for a constant variance."""
    if type(fit).score_columns is Scores.score_columns:
        with pytest.raises(RStyleError, match="one residual times the regressors"):
            fit.vcovPC("~ firm + year")
        return
    found = fit.vcovPC(np.zeros(len(sample()))).loc[kind.slope, kind.slope]
    assert np.sqrt(found) == pytest.approx(kind.row.std_error, rel=0.3)
