"""`tidy` and `glance`: a fit's coefficients and its statistics, under broom's column names."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import confidence_level
from rstyle.core.errors import RStyleError
from rstyle.core.generic import extends, generic
from rstyle.labelled import numbered
from rstyle.model.model import Model
from rstyle.model.penalized import Penalized
from rstyle.model.submodels import null_deviance
from rstyle.numerics.significance import critical_value
from rstyle.results.coefficients import CoefficientTests
from rstyle.results.linear_summary import LinearSummary, Summary
from rstyle.verbs.covariance import covariance_for
from rstyle.verbs.extract import lists_aliased
from rstyle.verbs.generalized import df_null
from rstyle.verbs.likelihood import AIC, BIC, logLik
from rstyle.verbs.profile import profile_intervals
from rstyle.verbs.summary import coefficient_tests, summary

Columns = dict[str, Any]


def plain(columns: Mapping[str, Any]) -> pd.DataFrame:
    """A frame with pandas' own printout, whose rows count from 1. A scalar fills its column."""
    sizes = (len(values) for values in columns.values() if not np.isscalar(values))
    return pd.DataFrame(columns, numbered(next(sizes, 1)))


def wanted_level(conf_int: bool, conf_level: float) -> float | None:
    """The level of the interval, or None if there is to be no interval."""
    if not conf_int and conf_level != 0.95:
        raise RStyleError("conf_level= goes with conf_int=True.")
    return confidence_level(conf_level, "conf_level") if conf_int else None


def wald_bounds(columns: Columns, level: float, df: float) -> Columns:
    margin = critical_value(level, df) * columns["std_error"]
    return {"conf_low": columns["estimate"] - margin, "conf_high": columns["estimate"] + margin}


def exponentiated(columns: Columns) -> Columns:
    """As in broom, the standard errors stay on the scale of the link."""
    scaled = columns.keys() & {"estimate", "conf_low", "conf_high"}
    with np.errstate(over="ignore"):
        return columns | {name: np.exp(columns[name]) for name in scaled}


def _test_columns(tests: CoefficientTests) -> Columns:
    names = "estimate", "std_error", "statistic", "p_value"
    return {"term": list(tests.names), **dict(zip(names, tests.values.T, strict=True))}


def coefficient_columns(
    verb: str, fit: Model, level: float | None, vcov: Any, shown: list[int] | None = None
) -> tuple[Columns, str | None]:
    """The columns of `tidy`, with an interval at any `level`; and the covariance's note.

    A profile is slow, so only the coefficients that will be `shown` get one.
    """
    if fit.inference is None and level is None and vcov is None:
        return {"term": list(fit.layout.names), "estimate": fit.beta}, None
    covariance = covariance_for(verb, fit, vcov)
    columns = _test_columns(coefficient_tests(fit, covariance))
    if level is not None and (fit.is_linear or vcov is not None):
        columns |= wald_bounds(columns, level, covariance.df)
    elif level is not None:
        shown = list(range(len(fit.beta))) if shown is None else shown
        profiled = np.full((len(fit.beta), 2), np.nan)
        profiled[shown] = profile_intervals(fit, shown, level)
        columns["conf_low"], columns["conf_high"] = profiled.T
    return columns, covariance.note


@generic(Model, "a fit, a table of tests, a path or a simulation")
def tidy(
    fit: Any,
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
    if not lists_aliased(fit):
        columns = {name: np.asarray(each)[~np.isnan(fit.beta)] for name, each in columns.items()}
    return plain(exponentiated(columns) if exponentiate else columns)


@extends(tidy, Summary)
def _tidy_summary(
    fit: Summary, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False
) -> pd.DataFrame:
    tests = fit._tests
    columns = _test_columns(tests)
    if level := wanted_level(conf_int, conf_level):
        columns |= wald_bounds(columns, level, tests.df)
    columns = exponentiated(columns) if exponentiate else columns
    return plain({name: np.asarray(values)[~tests.aliased] for name, values in columns.items()})


def _explained_variance(found: LinearSummary) -> Columns:
    statistic, df, _, p_value = found._f_test or (math.nan,) * 4
    return {
        "r_squared": found.r_squared,
        "adj_r_squared": found.adj_r_squared,
        "sigma": found.sigma,
        "statistic": statistic,
        "p_value": p_value,
        "df": df,
    }


def fit_statistics(fit: Model, vcov: Any = None) -> Columns:
    """The columns of `glance`. `vcov` bears only on a linear model's F test."""
    method, nobs = fit.method, fit.frame.nobs
    if isinstance(method, Penalized):
        found = summary(fit)
        names = "lambda_", "alpha", "nonzero", "dev_ratio", "null_deviance", "deviance", "nobs"
        return {name.rstrip("_"): getattr(found, name) for name in names}
    if fit.is_linear:
        leading = _explained_variance(summary(fit, vcov=vcov))
    else:
        leading = {"null_deviance": null_deviance(fit), "df_null": df_null(fit)}
    return leading | {
        "logLik": float(logLik(fit)),
        "AIC": AIC(fit),
        "BIC": BIC(fit),
        "deviance": method.deviance,
        "df_residual": fit.df_residual,
        "nobs": nobs,
    }


@generic(Model, "a fit or a path of penalties")
def glance(fit: Any, *, vcov: Any = None) -> pd.DataFrame:
    """A plain frame with one row of statistics. `vcov` is for a linear model's F test.

    >>> glance(lm("dist ~ speed", data("cars")))[["r_squared", "sigma", "AIC", "nobs"]].round(3)
       r_squared  sigma      AIC  nobs
    1      0.651  15.38  419.157    50
    """
    if vcov is not None and not fit.is_linear:
        raise RStyleError("vcov= changes only a linear model's F test. Pass it to tidy().")
    return plain(fit_statistics(fit, vcov))


@extends(glance, LinearSummary)
def _glance_summary(fit: LinearSummary) -> pd.DataFrame:
    rank, df, _ = fit.df
    return plain(_explained_variance(fit) | {"df_residual": df, "nobs": rank + df})
