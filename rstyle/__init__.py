"""R's linear modelling in Python: R's formulas, R's numbers and R's printout.

>>> from rstyle import *
>>> coef(lm("dist ~ speed", data("cars")))
(Intercept)       speed
 -17.579095    3.932409
"""

from rstyle.base.correlation import cor, var
from rstyle.base.distributions import pchisq, pf, pnorm, pt, qchisq, qf, qnorm, qt
from rstyle.base.random import rbinom, rexp, rnorm, rpois, runif, sample, set_seed
from rstyle.base.sequences import seq, which_max, which_min
from rstyle.base.statistics import fivenum, mean, median, quantile, sd
from rstyle.core.errors import RStyleError, RStyleWarning
from rstyle.core.settings import options
from rstyle.datasets.catalogue import data

__version__ = "0.1.0"

__all__ = [
    "RStyleError",
    "RStyleWarning",
    "cor",
    "data",
    "fivenum",
    "mean",
    "median",
    "options",
    "pchisq",
    "pf",
    "pnorm",
    "pt",
    "qchisq",
    "qf",
    "qnorm",
    "qt",
    "quantile",
    "rbinom",
    "rexp",
    "rnorm",
    "rpois",
    "runif",
    "sample",
    "sd",
    "seq",
    "set_seed",
    "var",
    "which_max",
    "which_min",
]
