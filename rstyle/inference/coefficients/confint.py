"""Confidence intervals for coefficients."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import confidence_level
from rstyle.core.arrays import Floats
from rstyle.core.verbs import verb
from rstyle.fit.capabilities import HasCovariance, Profiled
from rstyle.inference.coefficients.profile import profile_intervals
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.noted import noted
from rstyle.labelled import matrix
from rstyle.numerics.significance import critical_value
from rstyle.printing.numbers import signif

Parm = str | int | Sequence[str | int] | None


def interval_table(bounds: Floats, names: Sequence[str], level: float) -> pd.DataFrame:
    """Lower and upper bounds, under R's headings such as "2.5 %"."""
    tail = 100 * (1 - level) / 2
    needed = (np.format_float_positional(signif(x, 3), trim="-") for x in (tail, 100 - tail))
    decimals = max(len(text.partition(".")[2]) for text in needed)
    return matrix(bounds, names, [f"{x:.{decimals}f} %" for x in (tail, 100 - tail)])


def wald_intervals(
    fit: HasCovariance, parm: Parm, level: float, vcov: Any, df: float | None = None
) -> pd.DataFrame:
    covariance = covariance_for(fit, vcov)
    chosen = fit.chosen(parm)
    size, level = len(fit.estimates), confidence_level(level)
    critical = critical_value(level, covariance.coefficient_df(size) if df is None else df)
    margins = (critical * covariance.standard_errors(size))[chosen]
    bounds = fit.estimates[chosen, None] + np.outer(margins, [-1, 1])
    table = interval_table(bounds, [fit.parameter_names[j] for j in chosen], level)
    return noted(table, covariance.note)


@verb
def confint(
    fit: HasCovariance, parm: Parm = None, level: float = 0.95, *, vcov: Any = None
) -> pd.DataFrame:
    """Confidence intervals. `parm` picks coefficients by name, or by position from 1.

    A glm's come from the profile likelihood, unless `vcov` asks for Wald intervals.

    A mixed model's do too, and it also takes `method`: "profile", "Wald" or "boot".

    >>> confint(lm("dist ~ speed", data("cars")))
                     2.5 %    97.5 %
    (Intercept) -31.167850 -3.990340
    speed         3.096964  4.767853
    """
    if vcov is not None or not isinstance(fit, Profiled):
        return wald_intervals(fit, parm, level, vcov)
    chosen = fit.chosen(parm)
    bounds = profile_intervals(fit, chosen, confidence_level(level))
    return interval_table(bounds, [fit.parameter_names[j] for j in chosen], level)


@verb
def confint_default(
    fit: HasCovariance, parm: Parm = None, level: float = 0.95, *, vcov: Any = None
) -> pd.DataFrame:
    """Wald intervals on the normal distribution, for any fit.

    >>> confint_default(glm("am ~ wt", binomial, data("mtcars")), "wt")
           2.5 %    97.5 %
    wt -6.839293 -1.208647
    """
    return wald_intervals(fit, parm, level, vcov, df=math.inf)
