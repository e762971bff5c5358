"""What leaving out each row would change (Belsley, Kuh and Welsch 1980; Williams 1987)."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb
from rstyle.design.block import Block
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.fit.working_problem import WorkingProblem
from rstyle.labelled.components import Components
from rstyle.labelled.unlabelled import has_labels, row_result, unlabelled
from rstyle.labelled.unnamed import Unnamed
from rstyle.numerics.least_squares import TOLERANCE, solve
from rstyle.numerics.triangle import reduce_rows
from rstyle.rlang.arguments import as_numbers


class Deletion:
    """The measures for the rows of one block. Most are NaN for a row of leverage 1."""

    def __init__(
        self, fit: WorkingProblem, leverage: Callable[[Block], Floats], block: Block
    ) -> None:
        self.fit, self.block, self.dispersion = fit, block, fit.dispersion
        self.hat = leverage(block)
        self.slack = np.where(self.hat < 1, 1 - self.hat, np.nan)

    @cached_property
    def deviance(self) -> Floats:
        return self.fit.deviance_residuals(self.block)

    @cached_property
    def pearson(self) -> Floats:
        return self.fit.pearson_residuals(self.block)

    @cached_property
    def predictive(self) -> Floats:
        """Each row's residual from the fit without it."""
        return self.deviance / self.slack

    @cached_property
    def _pull(self) -> Floats:
        """The same, but 0 at leverage 1: the other rows' fit does not depend on such a row."""
        return np.where(self.hat < 1, self.predictive, 0.0)

    @cached_property
    def sigma(self) -> Floats:
        """The residual standard deviation without each row."""
        df = self.fit.df_residual - 1
        deviance = self.fit.residual_deviance - self.deviance * self._pull
        return np.sqrt(deviance / (df if df > 0 else math.nan))

    def standardized(self, residuals: Floats) -> Floats:
        return residuals / np.sqrt(self.dispersion * self.slack)

    def rstudent(self) -> Floats:
        squared = self.deviance**2 + self.hat * self.pearson**2 / self.slack
        residuals = np.copysign(np.sqrt(squared), self.deviance)
        if self.fit.family.name in ("binomial", "poisson"):
            return residuals
        return residuals / self.sigma

    def cooks_distance(self) -> Floats:
        return (self.pearson / self.slack) ** 2 * self.hat / (self.dispersion * self.fit.rank)

    def dffits(self) -> Floats:
        return self.predictive * np.sqrt(self.hat) / self.sigma

    def covratio(self) -> Floats:
        variance_ratio = self.sigma**2 * self.fit.df_residual / self.fit.residual_deviance
        return variance_ratio**self.fit.rank / self.slack

    def dfbeta(self) -> Floats:
        return self._changes(self.fit.bread_root, self._pull)

    def dfbetas(self) -> Floats:
        root = self.fit.bread_root
        unit_root = root / np.hypot.reduce(root, axis=1, initial=0.0, keepdims=True)
        return self._changes(unit_root, self._pull / self.sigma)

    def _changes(self, root: Floats, pull: Floats) -> Floats:
        changes = root @ self.fit.q(self.block)
        changes *= pull
        return changes.T


def by_block(
    fit: WorkingProblem, measure: Callable[[Deletion], Floats]
) -> Callable[[Block], Floats]:
    leverage = fit.leverages()

    def of_block(block: Block) -> Floats:
        with np.errstate(all="ignore"):
            return measure(Deletion(fit, leverage, block))

    return of_block


def counted_only(frame: MemoryFrame, values: Floats) -> Floats:
    """NaN for the rows of weight 0, which are the last axis."""
    weights = frame.outcome.weights
    return values if weights is None else np.where(weights > 0, values, np.nan)


def whole_sigma(fit: WorkingProblem) -> float:
    """`Deletion.sigma` of a row that was not fitted."""
    deviance = max(fit.residual_deviance, 0.0)  # a perfect fit's can round to less
    return math.sqrt(deviance / fit.df_residual) if fit.df_residual else math.nan


def each_row(
    fit: WorkingProblem,
    measure: Callable[[Deletion], Floats],
    columns: Sequence[str] | None = None,
    excluded: Any = np.nan,
) -> Any:
    """A labelled measure. Rows of weight 0 are left out; `excluded` fills `na.exclude`'s gaps."""
    of_block = by_block(fit, measure)
    return fit.frame.by_part(lambda part: _shown(part, part.collect(of_block), columns, excluded))


def _shown(
    frame: MemoryFrame, values: Floats, columns: Sequence[str] | None = None, excluded: Any = np.nan
) -> Any:
    values, labels = frame.rows.padding(values, excluded)
    if frame.nobs < len(frame):
        counted, _ = frame.rows.padding(frame.counted, True)
        values, labels = values[counted], labels[counted]
    return row_result(values, labels, columns)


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
        hat=_shown(frame, found[:, 0], excluded=0.0),
        **({"coefficients": _shown(frame, found[:, 3:], fit.kept_names, 0.0)} if do_coef else {}),
        sigma=_shown(frame, found[:, 1], excluded=whole_sigma(fit)),
        wt_res=_shown(frame, found[:, 2]),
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
