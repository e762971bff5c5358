"""Verbs that hand over a part of a fit."""

import math
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.errors import RStyleError
from rstyle.core.generic import extends
from rstyle.design.block import Block
from rstyle.design.evaluate import UnknownName
from rstyle.formulas.formula import Formula
from rstyle.labelled import matrix, vector
from rstyle.model.families import NegativeBinomial
from rstyle.model.model import Model
from rstyle.results.linear_summary import Summary
from rstyle.verbs.verb import verb

M = TypeVar("M", bound=Model)


@verb
def coef(fit: Model, complete: bool = True) -> pd.Series:
    """The coefficients. Aliased ones are NA, or left out if not `complete`.

    >>> coef(lm("dist ~ speed", data("cars")))
    (Intercept)       speed
     -17.579095    3.932409
    """
    estimates = vector(fit.beta.copy(), fit.layout.names)
    return estimates if complete else estimates.dropna()


@extends(coef, Summary)
def _coef_of_summary(summary: Summary) -> pd.DataFrame:
    return summary.coefficients


@verb
def fitted(fit: Model) -> pd.Series:
    """The fitted means, labelled as the data's rows are.

    >>> fitted(lm("dist ~ speed", data("cars"))).head(3)
            1         2         3
    -1.849460 -1.849460  9.947766
    """
    return fit.frame.per_row(fit.mu)


@verb
def weights(fit: Model, type: str = "prior") -> pd.Series | None:
    """The "prior" weights, or the "working" ones of a glm's last step. None if there are none.

    >>> weights(lm("dist ~ speed", data("cars"), weights="1/speed")).head(2)
       1    2
    0.25 0.25
    """
    working = choice("type", type, ("prior", "working")) == "working"

    def of_block(block: Block) -> Any:
        return block.or_ones(fit.working_weights(block) if working else block.weights)

    return fit.frame.per_row(of_block) if fit.frame.is_weighted or not fit.is_linear else None


@verb
def deviance(fit: Model) -> float:
    """The residual deviance: for a linear model, the weighted residual sum of squares.

    >>> round(deviance(lm("dist ~ speed", data("cars"))), 2)
    11353.52
    """
    return fit.method.deviance


@verb
def nobs(fit: Model) -> int:
    """The number of rows that were fitted, not counting those of weight zero.

    >>> nobs(lm("Ozone ~ Wind", data("airquality")))
    116
    """
    return fit.frame.nobs


@verb
def df_residual(fit: Model) -> int:
    """The residual degrees of freedom.

    >>> df_residual(lm("dist ~ speed", data("cars")))
    48
    """
    return fit.df_residual


@verb
def sigma(fit: Model) -> float:
    """The residual standard deviation: for a glm, the square root of the dispersion.

    >>> round(sigma(lm("dist ~ speed", data("cars"))), 4)
    15.3796
    """
    return math.sqrt(fit.inference_for("sigma").dispersion)


def lists_aliased(fit: Model) -> bool:
    """Whether R's covariance for this kind of fit has rows for aliased coefficients."""
    return not isinstance(fit.family, NegativeBinomial)


@verb
def vcov(fit: Model, complete: bool | None = None) -> pd.DataFrame:
    """The covariance of the coefficients. Aliased ones are NA, or left out if not `complete`.

    As in MASS, a negative binomial fit leaves them out by default.

    >>> vcov(lm("dist ~ speed", data("cars")))
                (Intercept)      speed
    (Intercept)   45.676514 -2.6588234
    speed         -2.658823  0.1726509
    """
    inference = fit.inference_for("vcov")
    names, kept = fit.layout.names, inference.solution.kept
    if not (lists_aliased(fit) if complete is None else complete):
        return matrix(inference.covariance, [names[j] for j in kept], [names[j] for j in kept])
    fit.layout.require_room(len(names))
    full = np.full((len(names), len(names)), np.nan)
    full[np.ix_(kept, kept)] = inference.covariance
    return matrix(full, names, names)


@verb
def formula(fit: Model) -> Formula:
    """The formula, with any `.` filled in.

    >>> formula(lm("Volume ~ .", data("trees")))
    Volume ~ Girth + Height
    """
    return fit.layout.terms.formula


@verb
def update(fit: M, formula: Any = None, **changes: Any) -> M:
    """Fit again with another formula, in which `.` is what was there, or other arguments.

    The data is the fit's own snapshot, unless `data=` is among the changes.

    >>> formula(update(lm("mpg ~ wt + hp", data("mtcars")), "log(.) ~ . - hp + qsec"))
    log(mpg) ~ wt + qsec
    """
    try:
        return fit.call.changed(formula, **changes).run()
    except UnknownName as error:
        if "data" in changes:
            raise
        advice = "A fit keeps the data as it was, so for a newer column pass data= too."
        raise RStyleError(f"{error} {advice}") from None


coefficients, fitted_values = coef, fitted

__all__ = ["coefficients", "fitted_values"]
