"""The verbs that give one measure of influence for each row."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.fit.working_problem import WorkingProblem
from rstyle.inference.influence.deletion import Deletion, by_block, each_row, on_rows, whole_sigma
from rstyle.labelled.components import Components
from rstyle.labelled.unlabelled import has_labels, unlabelled
from rstyle.labelled.unnamed import Unnamed
from rstyle.numerics.least_squares import TOLERANCE, solve
from rstyle.numerics.triangle import reduce_rows
from rstyle.rlang.arguments import as_numbers


@verb
def hatvalues(fit: WorkingProblem) -> pd.Series:
    """Each row's leverage: the diagonal of the hat matrix.

    >>> hatvalues(lm("dist ~ speed", data("cars"))).head(3)
             1          2          3
    0.11486131 0.11486131 0.07150365
    """
    return each_row(fit, lambda rows: rows.hat, excluded=0.0)


@verb
def rstandard(fit: WorkingProblem, type: str | None = None) -> pd.Series:
    """Standardized residuals: each over its standard error.

    For a linear model `type` is "sd.1", or "predictive" for the leave-one-out errors. For a glm it
    is "deviance" or "pearson".

    >>> rstandard(lm("dist ~ speed", data("cars"))).head(3)
             1          2          3
     0.2660415  0.8189327 -0.4013462
    """
    types = ("sd.1", "predictive") if isinstance(fit, AdditiveErrors) else ("deviance", "pearson")
    match choice("type", types[0] if type is None else type, types):
        case "predictive":
            return each_row(fit, lambda rows: rows.predictive)
        case "pearson":
            return each_row(fit, lambda rows: rows.standardized(rows.pearson))
    return each_row(fit, lambda rows: rows.standardized(rows.deviance))


@verb
def rstudent(fit: WorkingProblem) -> pd.Series:
    """Studentized residuals: each over a standard error that is estimated without its own row.

    >>> rstudent(lm("dist ~ speed", data("cars"))).head(3)
             1          2          3
     0.2634500  0.8160784 -0.3978115
    """
    return each_row(fit, Deletion.rstudent)


@verb
def cooks_distance(fit: WorkingProblem) -> pd.Series:
    """Cook's distance: how far each row moves the coefficients, on the scale of an F statistic.

    >>> cooks_distance(lm("dist ~ speed", data("cars"))).idxmax().item()
    49
    """
    return each_row(fit, Deletion.cooks_distance)


@verb
def dffits(fit: WorkingProblem) -> pd.Series:
    """How far each row moves its own fitted value, in standard errors.

    >>> dffits(lm("dist ~ speed", data("cars"))).head(2)
             1          2
    0.09490289 0.29397684
    """
    return each_row(fit, Deletion.dffits)


@verb
def covratio(fit: WorkingProblem) -> pd.Series:
    """The determinant of the coefficients' covariance without each row, over that with it.

    >>> covratio(lm("dist ~ speed", data("cars"))).head(2)
           1        2
    1.174881 1.145655
    """
    return each_row(fit, Deletion.covratio)


@verb
def dfbeta(fit: WorkingProblem) -> pd.DataFrame:
    """How far each row moves each coefficient: the estimate with it, less that without it.

    >>> dfbeta(lm("dist ~ speed", data("cars"))).head(1)
      (Intercept)       speed
    1   0.6442855 -0.03618868
    """
    return each_row(fit, Deletion.dfbeta, fit.kept_names, excluded=0.0)


@verb
def dfbetas(fit: WorkingProblem) -> pd.DataFrame:
    """How far each row moves each coefficient, in standard errors: `dfbeta`, scaled.

    >>> dfbetas(lm("dist ~ speed", data("cars"))).head(1)
      (Intercept)       speed
    1  0.09440188 -0.08624563
    """
    return each_row(fit, Deletion.dfbetas, fit.kept_names, excluded=0.0)


def _internally_studentized(fit: WorkingProblem) -> Callable[[Deletion], Floats]:
    """With the variance estimated from the Pearson residuals, whatever the family."""
    squares = fit.frame.total(lambda block: np.square(fit.weighted_residuals(block, 0.5)).sum())
    variance = squares / fit.df_residual if fit.df_residual else math.nan
    return lambda rows: fit.weighted_residuals(rows.block, 0.5) / np.sqrt(variance * rows.slack)


@verb
def stdres(fit: WorkingProblem) -> pd.Series:
    """MASS's standardized residuals: for a linear model, `rstandard`.

    >>> stdres(lm("dist ~ speed", data("cars"))).head(2)
            1         2
    0.2660415 0.8189327
    """
    return each_row(fit, _internally_studentized(fit))


@verb
def studres(fit: WorkingProblem) -> pd.Series:
    """MASS's studentized residuals: for a linear model, `rstudent`.

    >>> studres(lm("dist ~ speed", data("cars"))).head(2)
            1         2
    0.2634500 0.8160784
    """
    standardized, df = _internally_studentized(fit), fit.df_residual

    def measure(rows: Deletion) -> Floats:
        values = standardized(rows)
        return values * np.sqrt((df - 1 if df > 1 else math.nan) / (df - values**2))

    return each_row(fit, measure)


@verb
def lm_influence(fit: WorkingProblem, do_coef: bool = True) -> Components:
    """The parts from which the measures of influence are made.

    For each row, the result has its leverage `hat`, its pull on the `coefficients` if `do_coef`,
    the `sigma` without it, and its weighted or deviance residual `wt_res`.

    >>> lm_influence(lm("dist ~ speed", data("cars"))).sigma.head(2)
           1        2
    15.53088 15.43338
    """
    frame = fit.frame.in_memory("lm_influence()")

    def parts(rows: Deletion) -> Floats:
        pulls = rows.dfbeta().T if do_coef else ()
        return np.array([rows.hat, rows.sigma, rows.deviance, *pulls]).T

    found = frame.collect(by_block(fit, parts))
    return Components(
        hat=on_rows(frame, found[:, 0], excluded=0.0),
        **({"coefficients": on_rows(frame, found[:, 3:], fit.kept_names, 0.0)} if do_coef else {}),
        sigma=on_rows(frame, found[:, 1], excluded=whole_sigma(fit)),
        wt_res=on_rows(frame, found[:, 2]),
    )


@public
def hat(x: Any, intercept: bool = True) -> Any:
    """The leverages of the rows of a matrix, to which `intercept` adds a column of ones.

    >>> hat([1, 2, 3, 4])
    [1] 0.7 0.3 0.3 0.7
    """
    values = as_numbers(x, "x")
    if values.ndim not in (1, 2) or not values.size or not np.isfinite(values).all():
        raise RStyleError("hat() needs a vector or a matrix of numbers, with none missing.")
    ones = np.ones(len(values))
    columns = np.vstack([*[ones] * intercept, values.T, ones])  # the last stands for a response
    if intercept:
        columns[1:-1] -= columns[1:-1].mean(axis=1, keepdims=True)
        columns[1:-1][np.ptp(columns[1:-1], axis=1) == 0] = 0
    solution = solve(reduce_rows(columns.copy()), TOLERANCE, False)
    q = solution.r_inverse.T @ columns[solution.kept]
    leverages = np.einsum("ij,ij->j", q, q)
    if has_labels(x):
        return Unnamed(leverages, x.index.view(), copy=False)
    return unlabelled(leverages)
