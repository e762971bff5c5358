"""What leaving out each row would change (Belsley, Kuh and Welsch 1980; Williams 1987)."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.verbs import verb
from rstyle.design.block import Block
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.fit.working_problem import WorkingProblem
from rstyle.labelled.unlabelled import row_result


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


def each_row(
    fit: WorkingProblem,
    measure: Callable[[Deletion], Floats],
    columns: Sequence[str] | None = None,
    excluded: Any = np.nan,
) -> Any:
    """A labelled measure. Rows of weight 0 are left out; `excluded` fills `na.exclude`'s gaps."""

    leverage = fit.leverages()

    def of_block(block: Block) -> Floats:
        with np.errstate(all="ignore"):
            return measure(Deletion(fit, leverage, block))

    def of_part(frame: MemoryFrame) -> Any:
        values, labels = frame.rows.padding(frame.collect(of_block), excluded)
        if frame.nobs < len(frame):
            counted, _ = frame.rows.padding(frame.counted, True)
            values, labels = values[counted], labels[counted]
        return row_result(values, labels, columns)

    return fit.frame.by_part(of_part)


@verb
def hatvalues(fit: WorkingProblem) -> pd.Series:
    """The leverages: the diagonal of the hat matrix.

    >>> hatvalues(lm("dist ~ speed", data("cars"))).head(3)
             1          2          3
    0.11486131 0.11486131 0.07150365
    """
    return each_row(fit, lambda rows: rows.hat, excluded=0.0)


@verb
def rstandard(fit: WorkingProblem, type: str | None = None) -> pd.Series:
    """Residuals over their standard errors.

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
    """Residuals over their standard errors, each estimated without its own row.

    >>> rstudent(lm("dist ~ speed", data("cars"))).head(3)
             1          2          3
     0.2634500  0.8160784 -0.3978115
    """
    return each_row(fit, Deletion.rstudent)


@verb
def cooks_distance(fit: WorkingProblem) -> pd.Series:
    """How far each row moves the coefficients, on the scale of an F statistic.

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
    """`dfbeta` in standard errors.

    >>> dfbetas(lm("dist ~ speed", data("cars"))).head(1)
      (Intercept)       speed
    1  0.09440188 -0.08624563
    """
    return each_row(fit, Deletion.dfbetas, fit.kept_names, excluded=0.0)
