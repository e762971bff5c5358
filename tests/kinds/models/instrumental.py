"""`ivreg`, with `u` as the instrument for `x`."""

import numpy as np

from rstyle import ivreg, lm
from tests.kinds import Kind, same, sample

FORMULA = "y ~ {terms} | g + z + u"


def check_hatvalues(fit, kind):
    d = sample()
    second = lm("y ~ x + g + z", d.assign(x=lm("x ~ u + g + z", d).fitted()))
    same(fit.hatvalues(), second.hatvalues())


def check_deviance(fit, kind):
    same(fit.deviance(), np.square(fit.resid()).sum())


def check_sigma(fit, kind):
    same(fit.sigma() ** 2, fit.deviance() / fit.df_residual)


def check_anova(fit, kind):
    same(fit.anova(kind.without_z)["F"].iloc[1], (kind.row.estimate / kind.row.std_error) ** 2)


OWN = {name[6:]: each for name, each in dict(globals()).items() if name.startswith("check_")}
KINDS = {"ivreg": Kind(ivreg, FORMULA, own=OWN, refuses={"stata": "layout of regress"})}
