"""`tidy` and `glance`: a fit's coefficients and its statistics, under broom's column names."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError, type_name
from rstyle.core.verbs import require, verb, verb_or
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import HasCovariance, Likelihood, Profiled
from rstyle.inference.coefficients.profile import profile_intervals
from rstyle.inference.coefficients.table import CoefficientTable
from rstyle.inference.comparison.criteria import AIC, BIC, logLik
from rstyle.inference.covariance.choice import covariance_for
from rstyle.labelled import Table
from rstyle.labelled.tidy import TidyColumns, exponentiated, plain, table_columns, wanted_level
from rstyle.numerics.covariance import Covariance


def coefficient_columns(
    verb: str, fit: Fit, level: float | None, vcov: Any, shown: list[int] | None = None
) -> tuple[TidyColumns, Covariance | None]:
    """The columns of `tidy`, with an interval at any `level`; and the covariance that was used.

    A profile is slow, so only the coefficients that will be `shown` get one.
    """
    if not isinstance(fit, HasCovariance) and level is None and vcov is None:
        return {"term": list(fit.parameter_names), "estimate": fit.estimates}, None
    fit = require(verb, fit, HasCovariance)
    table = CoefficientTable.of(fit, covariance := covariance_for(fit, vcov))
    columns = table.tidy_columns(level)
    if level is not None and vcov is None and isinstance(fit, Profiled):
        shown = list(range(len(fit.estimates))) if shown is None else shown
        bounds = profile_intervals(fit, shown, level)
        columns["conf_low"][shown], columns["conf_high"][shown] = bounds.T
    return columns, covariance


def fit_statistics(fit: Fit, vcov: Any = None) -> TidyColumns:
    """The columns of `glance`."""
    columns = fit.statistics(vcov)
    if isinstance(fit, Likelihood):
        deviance = columns.pop("deviance", fit.residual_deviance)  # a kind may have its own
        columns |= {"logLik": float(logLik(fit)), "AIC": AIC(fit), "BIC": BIC(fit)}
        columns |= {"deviance": deviance, "df_residual": fit.df_residual}
    return columns | {"nobs": fit.observations}


def _tidy_table(fit: Any) -> pd.DataFrame:
    if not isinstance(fit, Table):
        raise RStyleError(
            f"tidy() needs a fit, a table of tests, a path or a simulation, not a {type_name(fit)}."
        )
    return plain(table_columns(fit))


@verb_or(_tidy_table)
def tidy(
    fit: Fit,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    *,
    vcov: Any = None,
) -> pd.DataFrame:
    """A plain frame with a row for each coefficient; or each term, test, model or scenario.

    conf_int, conf_level: add the interval of `confint`.
    exponentiate: give the estimate and the interval as odds or rate ratios.
    vcov: another covariance: a matrix, a name such as "HC3", or "~ cluster".

    >>> tidy(lm("dist ~ speed", data("cars"))).round(3)
              term  estimate  std_error  statistic  p_value
    1  (Intercept)   -17.579      6.758     -2.601    0.012
    2        speed     3.932      0.416      9.464    0.000
    """
    columns, _ = coefficient_columns("tidy", fit, wanted_level(conf_int, conf_level), vcov)
    if isinstance(fit, HasCovariance) and not fit.lists_aliased:
        columns = {
            name: np.asarray(each)[~np.isnan(fit.estimates)] for name, each in columns.items()
        }
    return plain(exponentiated(columns) if exponentiate else columns)


@verb
def glance(fit: Fit, *, vcov: Any = None) -> pd.DataFrame:
    """A plain frame with one row of statistics. `vcov` is for a linear model's F test.

    >>> glance(lm("dist ~ speed", data("cars")))[["r_squared", "sigma", "AIC", "nobs"]].round(3)
       r_squared  sigma      AIC  nobs
    1      0.651  15.38  419.157    50
    """
    columns = fit_statistics(fit, vcov)
    if vcov is not None and "statistic" not in columns:
        raise RStyleError("vcov= changes only a linear model's F test. Pass it to tidy().")
    return plain(columns)
