"""Verbs that hand over a part of a fit."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, public
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import require, verb
from rstyle.design.evaluate import UnknownName
from rstyle.families.family import Family
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import Dispersed, HasCovariance, Likelihood
from rstyle.fit.linear_predictor import AdditiveErrors, LinearPredictor
from rstyle.formulas.formula import Formula
from rstyle.labelled import matrix, vector


@verb
def coef(fit: Fit, complete: bool = True) -> pd.Series:
    """The coefficients. Aliased ones are NA, or left out if not `complete`.

    >>> coef(lm("dist ~ speed", data("cars")))
    (Intercept)       speed
     -17.579095    3.932409
    """
    estimates = vector(fit.estimates.copy(), fit.parameter_names)
    return estimates if complete else estimates.dropna()


@verb
def fixef(fit: Fit) -> Any:
    """A mixed model's fixed coefficients; or the effects that a panel model absorbed.

    >>> fixef(lmer("Reaction ~ Days + (1 | Subject)", data("sleepstudy"))).round(2)
    (Intercept)        Days
         251.41       10.47
    """
    raise RStyleError(
        f"fixef() is for a model with random or absorbed effects. {fit.why_not()}"
        + " Use coef()." * bool(len(fit.estimates))
    )


@verb
def fitted(fit: Fit) -> pd.Series:
    """The fitted means, labelled as the data's rows are.

    >>> fitted(lm("dist ~ speed", data("cars"))).head(3)
            1         2         3
    -1.849460 -1.849460  9.947766
    """
    return fit.frame.per_row(fit.mu)


@public
def weights(fit: Fit, type: str = "prior") -> pd.Series | None:
    """The "prior" weights, or the "working" ones of a glm's last step. None if there are none.

    >>> weights(lm("dist ~ speed", data("cars"), weights="1/speed")).head(2)
       1    2
    0.25 0.25
    """
    frame, type = require("weights", fit, Fit).frame, choice("type", type, ("prior", "working"))
    if isinstance(fit, AdditiveErrors) and not frame.is_weighted:
        return None
    if type == "prior":
        return frame.per_row(lambda block: block.or_ones(block.weights))
    working = require("weights", fit, LinearPredictor).working_weights
    return frame.per_row(lambda block: block.or_ones(working(block)))


@public
def family(fit: Fit) -> Family:
    """A fit's family and link. A linear model's is the Gaussian.

    >>> family(glm("am ~ wt", binomial, data("mtcars"))).link
    'logit'
    """
    return require("family", fit, LinearPredictor).family


@verb
def deviance(fit: Likelihood) -> float:
    """The residual deviance: for a linear model, the weighted residual sum of squares.

    >>> round(deviance(lm("dist ~ speed", data("cars"))), 2)
    11353.52
    """
    return fit.residual_deviance


@verb
def nobs(fit: Fit) -> Any:
    """The number of rows that were fitted, not counting those of weight zero.

    >>> nobs(lm("Ozone ~ Wind", data("airquality")))
    116
    """
    return fit.observations


@public
def df_residual(fit: Fit) -> int:
    """The residual degrees of freedom.

    >>> df_residual(lm("dist ~ speed", data("cars")))
    48
    """
    return require("df_residual", fit, HasCovariance).df_residual


@verb
def sigma(fit: Dispersed) -> float:
    """The residual standard deviation: for a glm, the square root of the dispersion.

    >>> round(sigma(lm("dist ~ speed", data("cars"))), 4)
    15.3796
    """
    return math.sqrt(fit.dispersion)


@verb
def vcov(fit: HasCovariance, complete: bool | None = None) -> pd.DataFrame:
    """The covariance of the coefficients. Aliased ones are NA, or left out if not `complete`.

    As in MASS, a negative binomial fit leaves them out by default.

    >>> vcov(lm("dist ~ speed", data("cars")))
                (Intercept)      speed
    (Intercept)   45.676514 -2.6588234
    speed         -2.658823  0.1726509
    """
    names, kept = fit.parameter_names, fit.covariance.kept
    if not (fit.lists_aliased if complete is None else complete):
        return matrix(fit.covariance.matrix, fit.kept_names, fit.kept_names)
    fit.layout.require_room(len(names))
    full = np.full((len(names), len(names)), np.nan)
    full[np.ix_(kept, kept)] = fit.covariance.matrix
    return matrix(full, names, names)


@verb
def formula(fit: Fit) -> Formula:
    """The formula, with any `.` filled in.

    >>> formula(lm("Volume ~ .", data("trees")))
    Volume ~ Girth + Height
    """
    return fit.layout.terms.formula


@verb
def update(fit: Fit, formula: Any = None, **changes: Any) -> Any:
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
