import numpy as np

from rstyle import corAR1, gls, varIdent
from tests.kinds import Kind, checks, same


def fitter(formula, data, weights=None, **arguments):
    weights = weights or varIdent(form="~1 | g")
    return gls(formula, data, corAR1(form="~year | firm"), weights, method="ML", **arguments)


@checks
def check_intervals(fit, kind):
    same(fit.intervals().coef[["lower", "upper"]], fit.tidy(True)[["conf_low", "conf_high"]])


def sigma(fit, kind):
    same(fit.resid() * np.sqrt(fit.weights) / fit.sigma(), fit.resid("pearson"))


def plot(fit, kind):
    axes = fit.plot(id=0.01)
    assert len(axes.texts) == (abs(fit.resid("pearson")) > 2.5758).sum() > 0


REFUSES = {"weights=": "describes variances", "simulate": "a distribution", "stata": "regress"}
OWN = {"sigma": sigma, "plot": plot}
KINDS = {"gls": Kind(fitter, refuses=REFUSES, own=OWN)}
