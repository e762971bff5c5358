"""`summary` of a fit."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from rstyle.core.arguments import significant_digits
from rstyle.core.errors import RStyleError, warn
from rstyle.core.generic import generic
from rstyle.model.model import LeastSquares, Method, Model
from rstyle.numerics.covariance import Covariance
from rstyle.numerics.significance import f_p, two_sided_p
from rstyle.results.coefficients import CoefficientTests
from rstyle.results.linear_summary import LinearSummary
from rstyle.verbs.covariance import covariance_for
from rstyle.verbs.residual import pearson_residuals


class Request(NamedTuple):
    """The arguments of `summary`."""

    correlation: bool
    vcov: Any
    dispersion: float | None
    digits: int | None
    signif_stars: bool | None


@generic(Model, "a fit, a frame, a column or a result")
def summary(
    fit: Any,
    correlation: bool = False,
    *,
    vcov: Any = None,
    dispersion: float | None = None,
    digits: int | None = None,
    signif_stars: bool | None = None,
) -> Any:
    """R's summary of a fit, a frame or a column. Its values are attributes, such as `r_squared`.

    `vcov` is another covariance for the tests: a matrix, a name such as "HC3", or "~ cluster".
    `dispersion` fixes that of a glm. `digits` and `signif_stars` change the printout.

    >>> summary(lm("dist ~ speed", data("cars"))).coefficients
                  Estimate Std. Error   t value     Pr(>|t|)
    (Intercept) -17.579095  6.7584402 -2.601058 1.231882e-02
    speed         3.932409  0.4155128  9.463990 1.489836e-12
    """
    digits = significant_digits(digits)
    return summarise(fit.method, fit, Request(correlation, vcov, dispersion, digits, signif_stars))


@functools.singledispatch
def summarise(method: Method, fit: Model, request: Request) -> Any:
    """Each method of fitting registers its own summary."""
    raise NotImplementedError


def coefficient_tests(fit: Model, covariance: Covariance) -> CoefficientTests:
    values = np.empty((4, len(fit.beta)))
    values[0], values[1] = fit.beta, covariance.standard_errors(len(fit.beta))
    with np.errstate(all="ignore"):
        values[2] = values[0] / values[1]
    values[3] = two_sided_p(values[2], covariance.df)
    matrix = functools.partial(getattr, covariance, "matrix")
    return CoefficientTests(fit.layout.names, values.T, covariance.df, matrix, covariance.note)


def shared_fields(fit: Model, covariance: Covariance, request: Request) -> dict[str, Any]:
    """The fields of every `Summary`."""
    return {
        "call": fit.call,
        "terms": fit.layout.terms,
        "df": (fit.rank, fit.df_residual, len(fit.beta)),
        "_tests": coefficient_tests(fit, covariance),
        "_unscaled_root": fit.inference_for("summary").solution.r_inverse,
        "_omitted": fit.frame.rows.omitted,
        "_shows_correlation": request.correlation,
        "_digits": request.digits,
        "_signif_stars": request.signif_stars,
    }


@summarise.register
def _linear(method: LeastSquares, fit: Model, request: Request) -> LinearSummary:
    if request.dispersion is not None:
        raise RStyleError("dispersion= is for a glm; a linear model always estimates its own.")
    inference = fit.inference_for("summary")
    covariance = covariance_for("summary", fit, request.vcov)
    effects, intercept = inference.solution.effects, int(fit.layout.terms.intercept)
    rss, explained = method.deviance, float(effects[intercept:] @ effects[intercept:])
    if inference.dispersion < 1e-30 * float(effects @ effects) / fit.frame.nobs:
        warn("The fit is essentially perfect, so its summary reflects only rounding error.")
    slopes, df = fit.rank - intercept, fit.df_residual
    r_squared, adjusted, f_test = 0.0, 0.0, None
    if slopes:
        r_squared = explained / (explained + rss) if explained + rss else math.nan
        adjusted = 1 - (1 - r_squared) * (fit.frame.nobs - intercept) / df if df else math.nan
        if request.vcov is not None:
            with np.errstate(all="ignore"):
                f = _wald_f(fit, covariance, intercept)
        else:
            f = (
                explained / slopes / inference.dispersion
                if inference.dispersion
                else explained * math.inf
            )
        df = int(covariance.error_df(df))
        f_test = f, slopes, df, float(f_p(f, slopes, df))
    residuals = functools.partial(pearson_residuals, fit)
    return LinearSummary(
        **shared_fields(fit, covariance, request),
        sigma=math.sqrt(inference.dispersion),
        r_squared=r_squared,
        adj_r_squared=adjusted,
        _f_test=f_test,
        _unequal_weights=fit.frame.has_unequal_weights,
        _residuals=functools.partial(fit.frame.per_row, residuals, padded=False),
        _residual_quartiles=functools.partial(fit.frame.quartiles, residuals),
    )


def _wald_f(fit: Model, covariance: Covariance, first: int) -> float:
    """The test that all the slopes are zero; NaN if the covariance is too poor to make it."""
    shares = covariance.wald_shares(np.eye(fit.rank)[first:], fit.beta[covariance.kept][first:])
    return math.nan if shares is None else float(shares.mean())
