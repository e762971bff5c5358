"""`feols` and `fepois`, with an effect for each firm and year, beside fits with their dummies."""

import numpy as np
import pytest

from rstyle import RStyleError, feols, fepois, glm, lm, poisson
from tests.kinds import Kind, same, sample


def with_dummies(kind):
    formula = kind.formula.split("|")[0].format(terms="x + g + z") + "+ factor(firm) + factor(year)"
    return glm(formula, poisson, sample()) if kind.fitter is fepois else lm(formula, sample())


def check_fixef(fit, kind):
    d, effects = sample(), fit.fixef()
    total = effects.firm.to_numpy()[d.firm] + effects["year"].to_numpy()[d.year]
    same(total + np.asarray(fit.model_matrix()) @ fit.estimates, fit.predict(type="link"))


def check_deviance(fit, kind):
    same(fit.deviance(), with_dummies(kind).deviance())


def check_logLik(fit, kind):
    found, wanted = fit.logLik(), with_dummies(kind).logLik()
    same([found, found.df], [wanted, wanted.df])


def check_sigma(fit, kind):
    same(fit.sigma(), with_dummies(kind).sigma())


def check_setx(fit, kind):
    assert np.diff(fit.setx(z=[1, 3]).table["z (within)"]) == pytest.approx(2)
    with pytest.raises(RStyleError, match=r"firm.*level"):
        fit.setx(z=1, firm=99)


OWN = {name[6:]: each for name, each in dict(globals()).items() if name.startswith("check_")}
REFUSES = {"stata": "layout of regress"}
KINDS = {
    "feols": Kind(feols, "y ~ {terms} | firm + year", refuses=REFUSES, own=OWN),
    "fepois": Kind(fepois, "count ~ {terms} | firm + year", refuses=REFUSES, own=OWN),
}
