"""R's linear modelling in Python: R's formulas, R's numbers and R's printout.

>>> from rstyle import *
>>> coef(lm("dist ~ speed", data("cars")))
(Intercept)       speed
 -17.579095    3.932409
"""

from rstyle.base.random import rbinom, rexp, rnorm, rpois, runif, sample, set_seed
from rstyle.base.sequences import seq, which_max, which_min
from rstyle.core.errors import RStyleError, RStyleWarning
from rstyle.core.settings import options

__version__ = "0.1.0"

__all__ = [
    "RStyleError",
    "RStyleWarning",
    "options",
    "rbinom",
    "rexp",
    "rnorm",
    "rpois",
    "runif",
    "sample",
    "seq",
    "set_seed",
    "which_max",
    "which_min",
]
