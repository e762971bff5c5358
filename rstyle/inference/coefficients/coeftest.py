"""Wald tests and intervals for each coefficient, with any covariance, as lmtest gives them."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import number
from rstyle.core.verbs import verb
from rstyle.fit.capabilities import HasCovariance
from rstyle.inference.coefficients.confint import Parm, wald_intervals
from rstyle.inference.coefficients.estimate_tables import estimate_table
from rstyle.inference.coefficients.table import CoefficientTable
from rstyle.inference.covariance.choice import covariance_for, with_options
from rstyle.labelled import Matrix


def _degrees_of_freedom(fit: HasCovariance, vcov: Any, df: float | None) -> float | None:
    return fit.lmtest_df(vcov) if df is None else number("df", df, 0) or math.inf


def _omits_aliased(vcov: Any, fit: HasCovariance) -> bool:
    """As in R, a covariance without the aliased coefficients leaves them out of the result."""
    if vcov is None:
        return not fit.lists_aliased
    return getattr(vcov, "shape", None) != (len(fit.estimates),) * 2


@verb
def coeftest(
    fit: HasCovariance, vcov: Any = None, df: float | None = None, **options: Any
) -> pd.DataFrame:
    """The table of coefficients, with standard errors from `vcov`.

    `vcov` is a matrix, a function of the fit, a name such as "HC3", or "~ cluster". `df` is that of
    the t tests; 0 or infinity gives z tests, the default for a glm. Further arguments, such as
    `cluster=`, go to the function.

    >>> coeftest(lm("dist ~ speed", data("cars")), vcov=vcovHC)["Std. Error"]
    (Intercept)       speed
      5.9318033   0.4275372
    """
    covariance = covariance_for(fit, with_options("coeftest", vcov, options))
    df = _degrees_of_freedom(fit, vcov, df) or covariance.df or math.inf
    tests = CoefficientTable.of(fit, replace(covariance, df=df))
    values, names = tests.values, tests.names
    if _omits_aliased(vcov, fit):
        values, names = values[covariance.kept], tuple(tests.kept_names)
    heading = [f"\n{tests.letter} test of coefficients:\n"]
    return estimate_table(values, names, tests.columns, heading, df)


@verb
def coefci(
    fit: HasCovariance,
    parm: Parm = None,
    level: float = 0.95,
    vcov: Any = None,
    df: float | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Confidence intervals for the coefficients under any covariance, to go with `coeftest`.

    parm: the coefficients, by name or by position from 1.
    The other arguments are those of `coeftest`.

    >>> coefci(lm("dist ~ speed", data("cars")), "speed", vcov="HC3")
             2.5 %  97.5 %
    speed 3.072788 4.79203
    """
    vcov = with_options("coefci", vcov, options)
    bounds = wald_intervals(fit, parm, level, vcov, _degrees_of_freedom(fit, vcov, df))
    if parm is None and _omits_aliased(vcov, fit):
        return bounds[~np.isnan(fit.estimates[fit.chosen(None)])]
    return Matrix(bounds)  # lmtest prints no note on the covariance
