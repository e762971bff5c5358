"""Excess zeros, and censoring."""

from functools import partial

import numpy as np
import pytest

import rstyle
from tests.kinds import Kind, same, sample


def setx(fit, kind):
    found = fit.setx(z=[1, 2]).table
    same(found["count_z"], [1, 2])
    same(found["zero_x"], [sample().x.mean()] * 2)


def censored_simulate(fit, kind):
    draws = fit.simulate(200)
    share = np.mean(rstyle.pnorm(-fit.fitted() / fit.scale))
    assert (draws == 0).mean(axis=None) == pytest.approx(share, abs=0.01)
    assert draws.mean(axis=None) == pytest.approx(sample().censored.mean(), rel=0.05)


def censored_deviance(fit, kind):
    same(fit.deviance(), (fit.resid("deviance") ** 2).sum())


def censored_sigma(fit, kind):
    same(fit.sigma(), np.exp(fit.estimates[-1]))


def tobit(formula, data, **more):
    return rstyle.tobit(formula, data=data, **more)


REFUSED = {"stata": "layout of regress"}
KINDS = {
    "zeroinfl": Kind(rstyle.zeroinfl, "rare ~ {terms} | x", "count_z", REFUSED, {"setx": setx}),
    "hurdle": Kind(
        partial(rstyle.hurdle, dist="negbin"), "rare ~ {terms}", "count_z", REFUSED, {"setx": setx}
    ),
    "tobit": Kind(
        tobit,
        "censored ~ {terms}",
        refuses=REFUSED,
        own={"simulate": censored_simulate, "deviance": censored_deviance, "sigma": censored_sigma},
    ),
}
