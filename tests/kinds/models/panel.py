"""`plm`, with fixed and with random effects."""

import functools

import numpy as np
import pytest

from rstyle import RStyleError, lm, plm
from tests.kinds import Kind, same, sample


def fitter(model, formula, data, **arguments):
    return plm(formula, data, model=model, index=["firm", "year"], **arguments)


def transformed(fit, values):
    theta = fit.ercomp.theta if fit.ercomp else 1
    return values - theta * values.groupby(sample().firm).transform("mean")


def check_model_matrix(fit, kind):
    same(fit.model_matrix()["z"], transformed(fit, sample().z))


def check_fitted(fit, kind):
    same(fit.fitted(), fit.model_matrix().to_numpy() @ fit.coef().to_numpy())


def check_resid(fit, kind):
    same(fit.resid() + fit.fitted(), transformed(fit, sample().y))


def check_deviance(fit, kind):
    same(fit.deviance(), np.square(fit.resid()).sum())


def check_sigma(fit, kind):
    same(fit.sigma() ** 2, fit.deviance() / fit.df_residual)


def check_vcovCL(fit, kind):
    same(fit.vcovCL("~ firm"), fit.vcovHC(type="sss"))


def dummies_are_the_effects(fit, kind):
    same(fit.fixef(), lm("y ~ 0 + factor(firm) + x + g + z", sample()).coef().iloc[:30])


def needs_a_known_firm(fit, kind):
    same(np.diff(fit.setx(z=[1, 3]).table["z"]), [2])
    with pytest.raises(RStyleError, match="firm has a new level"):
        fit.setx(z=1, firm=99)


OWN = {name[6:]: each for name, each in dict(globals()).items() if name.startswith("check_")}
KINDS = {
    "plm within": Kind(
        functools.partial(fitter, "within"),
        own=OWN | {"fixef": dummies_are_the_effects, "setx": needs_a_known_firm},
        refuses={"stata": "layout of regress"},
    ),
    "plm random": Kind(
        functools.partial(fitter, "random"),
        own=OWN | {"fixef": None},
        refuses={"stata": "layout of regress", "weights=": "weights=", "fixef": "model='within'"},
    ),
}
