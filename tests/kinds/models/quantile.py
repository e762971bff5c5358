"""Quantile regression."""

import numpy as np

import rstyle
from tests.kinds import Kind, same

TAU = 0.413  # no group's size times this is whole, so the solution is unique


def rq(formula, data, **more):
    return rstyle.rq(formula, TAU, data, **more)


def anova(fit, kind):
    wald = (kind.row.estimate / kind.row.std_error) ** 2
    same(kind.without_z.anova(fit)["F value"].iloc[0], wald)


def log_likelihood(fit, kind):
    losses = fit.resid() * (TAU - (fit.resid() < 0))
    densities = TAU * (1 - TAU) / losses.mean() * np.exp(-losses / losses.mean())
    same(float(fit.logLik()), np.log(densities).sum())


OWN = {"anova": anova, "logLik": log_likelihood}
KINDS = {"rq": Kind(rq, refuses={"stata": "layout of regress"}, own=OWN)}
